package io.fastqueue;

import io.fastqueue.internal.LockedStore;

/**
 * The queue with locks, one for producers and one for consumers. Its {@link #size()} is always exact.
 *
 * @param <T> the type of the elements
 */
public final class StdQueue<T> extends QueueFront<T> {

    /**
     * Creates a queue with no rate or byte limit. {@link QueueBuilder} has the other settings.
     *
     * @param capacity the number of slots, from {@value IQueue#MIN_CAPACITY} to {@value IQueue#MAX_CAPACITY}
     * @throws IllegalArgumentException if the capacity is out of range
     */
    public StdQueue(int capacity) {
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
    public StdQueue(int capacity, double perSecond, long burst) {
        this(QueueBuilder.<T>named(UNNAMED).capacity(capacity).rate(perSecond).burst(burst));
    }

    StdQueue(QueueBuilder<T> settings) {
        super(settings, Implementation.STDQUEUE, release -> new LockedStore(settings.capacity, release));
    }
}
