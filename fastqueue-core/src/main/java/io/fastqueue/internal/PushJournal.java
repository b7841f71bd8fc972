package io.fastqueue.internal;

import org.jspecify.annotations.Nullable;

/**
 * Where a durable queue keeps the pushes of a transaction during its commit. An entry that a crash leaves unsettled becomes
 * dead letters at the next start, so a push that was committed is never lost in silence.
 */
public interface PushJournal {

    /** The journal of a queue in memory, which keeps nothing. */
    PushJournal NONE = (items, sizes) -> Entry.NONE;

    /** Items that were written together. One call settles them. */
    interface Entry {
        /** The entry of items that are not written. */
        Entry NONE = new Entry() {};

        default void rolledBack() {}

        /** Forgets the first {@code accepted} items, which the queue has now, and makes dead letters of the others. */
        default void committed(int accepted) {}

        /** Makes dead letters of the items, since nobody knows whether their transaction has committed. */
        default void inDoubt() {}
    }

    /**
     * Writes items, all or none.
     *
     * @param sizes their sizes against the byte budget, or null if they are not measured
     * @throws IllegalStateException if they cannot be stored
     */
    Entry write(Object[] items, long @Nullable [] sizes);
}
