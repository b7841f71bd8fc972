package io.fastqueue.worker.internal.call;

/** The number of the attempt that a thread is making. It is set only for retries, so first attempts pay nothing. */
public final class CurrentAttempt {

    private static final ThreadLocal<int[]> NUMBER = ThreadLocal.withInitial(() -> new int[] {1});

    private CurrentAttempt() {}

    public static int get() {
        return NUMBER.get()[0];
    }

    static void set(int number) {
        NUMBER.get()[0] = number;
    }
}
