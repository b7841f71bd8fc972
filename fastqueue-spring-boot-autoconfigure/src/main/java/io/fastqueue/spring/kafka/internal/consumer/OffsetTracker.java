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

    private final Deque<FetchedRecord> decoded = new ArrayDeque<>();

    /** The records after the decoded ones, which wait for room before they are decoded. */
    private final Deque<ConsumerRecord<byte[], byte[]>> undecoded = new ArrayDeque<>();

    private final AtomicLong bytes = new AtomicLong();
    private long finished = NONE;
    private long committed = NONE;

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

    /** Decodes polled records until they have used up {@code room} bytes. Returns the room left, which may be negative. */
    public long decode(long room, Function<ConsumerRecord<byte[], byte[]>, FetchedRecord> decoder) {
        long left = room;
        while (left > 0 && hasUndecoded()) {
            ConsumerRecord<byte[], byte[]> record = undecoded.getFirst();
            decoded.add(decoder.apply(record));
            undecoded.remove(); // only now, so that a failure leaves no gap for a commit to pass
            left -= sizeOf(record);
        }
        bytes.addAndGet(room - left);
        return left;
    }

    public void release(ConsumerRecord<?, ?> record) {
        bytes.addAndGet(-sizeOf(record));
    }

    private static long sizeOf(ConsumerRecord<?, ?> record) {
        return (long) Math.max(0, record.serializedKeySize()) + Math.max(0, record.serializedValueSize());
    }

    /** Forgets the oldest records as far as they are done, and returns how many remain. */
    public int advance() {
        while (!decoded.isEmpty() && decoded.getFirst().state() == FetchedRecord.State.DONE) {
            finished = decoded.remove().offset + 1;
        }
        return decoded.size() + undecoded.size();
    }

    /** Notes that all before an offset is done. That can be beyond the last record, since transactions leave gaps. */
    void skipTo(long offset) {
        finished = offset;
    }

    /** Returns the size of the records that are decoded and not done. */
    public long bytes() {
        return bytes.get();
    }

    boolean has(FetchedRecord.State state) {
        return decoded.stream().anyMatch(fetched -> fetched.state() == state);
    }

    /** Returns the offset that may be committed: all records before it are done. */
    long finished() {
        return finished;
    }

    boolean isCommitted() {
        return finished == committed;
    }

    void committed(long offset) {
        committed = offset;
    }

    /** Notes that the partition has left this instance, so that what is not committed will be delivered again. */
    void markRevoked() {
        owned = false;
        undecoded.clear(); // a record in a stuck call keeps this tracker alive
    }

    public boolean isOwned() {
        return owned;
    }
}
