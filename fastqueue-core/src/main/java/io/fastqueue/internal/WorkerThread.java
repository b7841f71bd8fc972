package io.fastqueue.internal;

import org.jspecify.annotations.Nullable;

/**
 * Remembers which queue the current thread consumes. Its pushes to that queue are refused when it is full, even under
 * {@code BLOCK}, since it would wait for itself.
 */
public final class WorkerThread {

    private static final ThreadLocal<@Nullable Object> CONSUMED = new ThreadLocal<>();

    private WorkerThread() {}

    /** Takes the view of one of our queues, or the name of a user's own, which may be a decorator round one of ours. */
    public static void begin(Object viewOrName) {
        CONSUMED.set(viewOrName);
    }

    public static void end() {
        CONSUMED.remove();
    }

    public static boolean consumes(ConsumerView view, String name) {
        Object consumed = CONSUMED.get();
        return view.equals(consumed) || name.equals(consumed);
    }
}
