package io.fastqueue.internal;

import org.jspecify.annotations.Nullable;

/**
 * Remembers which queue the current thread consumes. Its pushes to that queue are refused when it is full, even under
 * {@code BLOCK}, since it would wait for itself.
 */
public final class WorkerThread {

    private static final ThreadLocal<@Nullable Object> CONSUMED = new ThreadLocal<>();

    private WorkerThread() {}

    /** Takes the waiting consumers of one of our queues, which stand for it, or the name of a user's own, which may be a decorator round one of ours. */
    public static void begin(Object consumersOrName) {
        CONSUMED.set(consumersOrName);
    }

    public static void end() {
        CONSUMED.remove();
    }

    public static boolean consumes(Waiters consumers, String name) {
        Object consumed = CONSUMED.get();
        return consumers.equals(consumed) || name.equals(consumed);
    }
}
