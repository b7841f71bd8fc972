package io.fastqueue.internal.backend;

import io.fastqueue.internal.Store;
import java.util.function.BiFunction;
import java.util.function.LongConsumer;
import java.util.function.ToLongFunction;
import java.util.function.UnaryOperator;

/** A queue builder. Extending this lets a durable queue put the builder's limits in front of its own store. */
public abstract class QueueSettings {
    /** Returns the name of the queue. */
    protected abstract String queueName();

    /**
     * Returns an {@code IQueue} of a store's items, which have the elements inside them.
     *
     * @param elementOf gives the element of an item, for the user's size function
     * @param sizeOf gives the size of an item where the user has no such function
     */
    protected abstract BackedQueue frontOf(
            BiFunction<Integer, LongConsumer, Store> newStore,
            UnaryOperator<Object> elementOf,
            ToLongFunction<Object> sizeOf);

    /** See {@link #queueName}. */
    public static String nameOf(QueueSettings settings) {
        return settings.queueName();
    }

    /** See {@link #frontOf}. The function that makes the store gets the capacity, and what releases bytes. */
    public static BackedQueue front(
            QueueSettings settings,
            BiFunction<Integer, LongConsumer, Store> newStore,
            UnaryOperator<Object> elementOf,
            ToLongFunction<Object> sizeOf) {
        return settings.frontOf(newStore, elementOf, sizeOf);
    }
}
