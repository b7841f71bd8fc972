package io.fastqueue.internal;

import org.jspecify.annotations.Nullable;

/** Finds the transaction that the current thread's pushes belong to. */
public interface Transactions {
    /** A quick test that every push makes. It is false only if {@link #current()} would return null. */
    boolean mayBeActive();

    /** Returns the open transaction, or null if a push takes effect at once. */
    @Nullable
    Transaction current();
}
