package io.fastqueue;

import io.fastqueue.internal.TinyStores;

/** The real queue below its smallest capacity, so that a few calls fill it and cross its segments. */
public final class TinyQueue<T> extends QueueFront<T> {

    private TinyQueue(QueueBuilder<T> settings, long firstIndex) {
        super(
                settings,
                settings.implementation,
                release -> TinyStores.of(settings.implementation, settings.capacity, firstIndex, release));
    }

    public static <T> IQueue<T> of(QueueBuilder<T> settings, int capacity) {
        return aged(settings, capacity, 0);
    }

    /** Returns an empty queue as it is after {@code traffic} elements have passed through. */
    public static <T> IQueue<T> aged(QueueBuilder<T> settings, int capacity, long traffic) {
        settings.capacity = capacity;
        return new TinyQueue<>(settings, traffic);
    }
}
