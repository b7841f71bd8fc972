package io.fastqueue.spring.kafka.internal.consumer;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/**
 * The fetched records of one partition, from the oldest that is not done. Records finish in any order, and an offset may
 * be committed once all before it are done. Only the fetcher's thread uses it, except for {@link #release},
 * {@link #polledTo} and {@link #isOwned}.
 */
public final class OffsetTracker {

    private static final long NONE = -1;

    private final Deque<FetchedRecord> deliveries = new ArrayDeque<>();

    /** The records after those, which wait for room before they are decoded. */
    private final Deque<ConsumerRecord<byte[], byte[]>> undecoded = new ArrayDeque<>();

    private final AtomicLong releasedBytes = new AtomicLong();
    private long addedBytes;
    private long finished = NONE;
    private long committed = NONE;
    private long lastHandled = NONE;
    private volatile long polledTo;
    private volatile boolean owned = true;

    void addPolled(List<ConsumerRecord<byte[], byte[]>> records) {
        undecoded.addAll(records);
        if (!records.isEmpty()) {
            polledTo = undecoded.getLast().offset() + 1;
        }
    }

    /** Returns the offset after the last record that was polled, or 0. */
    long polledTo() {
        return polledTo;
    }

    boolean hasUndecoded() {
        return !undecoded.isEmpty();
    }

    /** Makes deliveries of the polled records until they have used up some bytes. Returns the rest of those, or less than 0. */
    public long decode(long room, Function<ConsumerRecord<byte[], byte[]>, FetchedRecord> decoder) {
        long left = room;
        while (left > 0 && hasUndecoded()) {
            ConsumerRecord<byte[], byte[]> record = undecoded.getFirst();
            deliveries.add(decoder.apply(record));
            undecoded.remove(); // only now, so that a failure leaves no gap for a commit to pass
            left -= sizeOf(record);
        }
        addedBytes += room - left;
        return left;
    }

    public void release(ConsumerRecord<?, ?> record) {
        releasedBytes.addAndGet(sizeOf(record));
    }

    private static long sizeOf(ConsumerRecord<?, ?> record) {
        return (long) Math.max(0, record.serializedKeySize()) + Math.max(0, record.serializedValueSize());
    }

    /** Forgets the oldest records as far as they are done, and returns how many remain. */
    public int advance() {
        while (!deliveries.isEmpty() && deliveries.getFirst().state() == FetchedRecord.State.DONE) {
            lastHandled = deliveries.remove().offset;
            finished = lastHandled + 1;
        }
        return deliveries.size() + undecoded.size();
    }

    /** Says that nothing before an offset is left to do, though no record may end there: transactions leave gaps. */
    void skipTo(long offset) {
        finished = offset;
    }

    /** Returns the size of the records that are decoded and not done. */
    public long bytes() {
        return addedBytes - releasedBytes.get();
    }

    boolean has(FetchedRecord.State state) {
        return deliveries.stream().anyMatch(delivery -> delivery.state() == state);
    }

    /** Returns the offset after the last record of which it and all before it are done. */
    long finished() {
        return finished;
    }

    boolean isCommitted() {
        return finished == committed;
    }

    /** Returns whether the partition's next owner would get a record that is finished here. */
    boolean wouldRepeat() {
        return lastHandled != NONE && lastHandled >= committed;
    }

    void committed(long offset) {
        committed = offset;
    }

    /** Says that the partition has left this instance, so that what is not committed will be delivered again. */
    void markRevoked() {
        owned = false;
        undecoded.clear(); // a delivery in a stuck call keeps this tracker alive
    }

    public boolean isOwned() {
        return owned;
    }
}
