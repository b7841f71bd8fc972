package io.fastqueue;

import io.fastqueue.internal.SegmentStore;

/**
 * The fast queue, and the default. A push or pop is one compare-and-set, and so is a whole batch. A consumer may wait
 * briefly for a producer that has claimed a slot and not yet written it. Pushes take a short lock only under a byte
 * limit or to evict.
 *
 * @param <T> the type of the elements
 */
public final class CQueue<T> extends QueueFront<T> {

    /**
     * Creates a queue with no rate or byte limit. {@link QueueBuilder} has the other settings.
     *
     * @param capacity the number of slots, from {@value IQueue#MIN_CAPACITY} to {@value IQueue#MAX_CAPACITY}
     * @throws IllegalArgumentException if the capacity is out of range
     */
    public CQueue(int capacity) {
        this(capacity, 0, 0);
    }

    /**
     * Creates a queue whose pops are limited as by {@link #setRateLimit}.
     *
     * @param capacity the number of slots, from {@value IQueue#MIN_CAPACITY} to {@value IQueue#MAX_CAPACITY}
     * @param perSecond the sustained rate, or 0 for no limit
     * @param burst the size of the token bucket, or 0 for the rate rounded up
     * @throws IllegalArgumentException if the capacity is out of range, the rate or burst is negative, or the rate is
     *     NaN or infinite
     */
    public CQueue(int capacity, double perSecond, long burst) {
        this(QueueBuilder.<T>named(UNNAMED).capacity(capacity).rate(perSecond).burst(burst));
    }

    CQueue(QueueBuilder<T> settings) {
        super(settings, Implementation.CQUEUE, release -> new SegmentStore(settings.capacity, release));
    }
}
