package io.fastqueue.spring.kafka.internal;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/**
 * The fetched records of one partition, from the oldest that is not done. Records finish in any order, and an offset may
 * be committed once all before it are done. Only the fetcher's thread uses it, except for {@link #release} and {@link #isOwned}.
 */
final class OffsetTracker {

    private static final long NONE = -1;

    private final Deque<Delivery> deliveries = new ArrayDeque<>();
    private final AtomicLong releasedBytes = new AtomicLong();
    private long addedBytes;
    private long finished = NONE;
    private long committed = NONE;
    private volatile boolean owned = true;

    void add(Delivery delivery, ConsumerRecord<?, ?> record) {
        deliveries.add(delivery);
        addedBytes += sizeOf(record);
    }

    void release(ConsumerRecord<?, ?> record) {
        releasedBytes.addAndGet(sizeOf(record));
    }

    private static long sizeOf(ConsumerRecord<?, ?> record) {
        return (long) Math.max(0, record.serializedKeySize()) + Math.max(0, record.serializedValueSize());
    }

    /** Forgets the oldest records as far as they are done, and returns how many remain. */
    int advance() {
        while (!deliveries.isEmpty() && deliveries.getFirst().state() == Delivery.State.DONE) {
            finished = deliveries.remove().offset + 1;
        }
        return deliveries.size();
    }

    /** Says that nothing before an offset is left to do, though no record may end there: transactions leave gaps. */
    void skipTo(long offset) {
        finished = offset;
    }

    /** Returns the size of the records that are not done. */
    long bytes() {
        return addedBytes - releasedBytes.get();
    }

    boolean has(Delivery.State state) {
        return deliveries.stream().anyMatch(delivery -> delivery.state() == state);
    }

    /** Returns the offset after the last record of which it and all before it are done. */
    long finished() {
        return finished;
    }

    boolean isCommitted() {
        return finished == committed;
    }

    void committed(long offset) {
        committed = offset;
    }

    /** Says that the partition has left this instance, so that what is not committed will be delivered again. */
    void markRevoked() {
        owned = false;
    }

    boolean isOwned() {
        return owned;
    }
}
