package io.fastqueue.internal;

import org.jspecify.annotations.Nullable;

/**
 * Counts a queue's <em>held</em> elements: those that a consumer has taken out of the store and keeps waiting, behind
 * their key or for a retry. To everyone else they have not left the queue, so they take a slot and their bytes.
 *
 * <p>An element is held a moment after it was taken, and a push may get its room in between. So a queue can exceed its
 * bounds, by no more than the workers had in hand.
 */
public interface Holds {

    /** For an input that cannot count held elements. */
    Holds NONE = (count, bytes) -> {};

    /** What keeps held elements. */
    interface Holder {

        /** Returns for how many nanoseconds its oldest element has been held, or 0 if it has none. */
        long oldestAge();

        /** Drops its oldest element and returns it in an {@link Envelope}, or returns null if it has none. */
        @Nullable
        Object evictOldest();
    }

    /** Counts elements as held or, with negative numbers, as gone. */
    void add(int count, long bytes);

    /** Says whether a holder is there to be asked. */
    default void setHolder(Holder holder, boolean present) {}

    /** Returns whether a push may evict held elements. */
    default boolean evicts() {
        return false;
    }
}
