package io.fastqueue.worker.internal;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The number of the attempt that a thread is making. It is set only for retries, so first attempts pay nothing. */
public final class CurrentAttempt {

    private static final ThreadLocal<@Nullable Integer> NUMBER = new ThreadLocal<>();

    private CurrentAttempt() {}

    public static int get() {
        return Objects.requireNonNullElse(NUMBER.get(), 1);
    }

    static void set(int number) {
        NUMBER.set(number);
    }
}
