package io.fastqueue.internal;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A test-and-set lock with {@link Backoff}, for short sections. It is neither reentrant nor fair. It keeps no queue of
 * waiters, so a section costs one atomic instruction and its holder never has to wake anyone.
 *
 * <p><b>Memory ordering.</b> Locking is a volatile access, and unlocking only a release. So a read that follows the
 * unlock may happen before other threads can see the section's writes. It cannot happen before the lock was taken.
 */
@SuppressWarnings("unused")
public final class Mutex extends Padded {

    private static final VarHandle HELD = handle(MethodHandles.lookup(), "held", long.class);

    private volatile long held;
    private long q0, q1, q2, q3, q4, q5, q6, q7, q8, q9, q10, q11, q12, q13, q14, q15;

    public void lock() {
        for (int round = 0; !HELD.compareAndSet(this, 0L, 1L); round++) {
            Backoff.pause(round);
        }
    }

    public void unlock() {
        HELD.setRelease(this, 0L);
    }

    /** Runs a section under the lock, and returns its result. */
    public <R extends @Nullable Object> R call(Supplier<R> section) {
        lock();
        try {
            return section.get();
        } finally {
            unlock();
        }
    }
}
