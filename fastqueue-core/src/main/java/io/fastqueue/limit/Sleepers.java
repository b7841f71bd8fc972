package io.fastqueue.limit;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.locks.LockSupport;

/**
 * The threads that sleep in {@link RateLimiter#waitAcquire}.
 *
 * <p>No wake-up is lost: a thread registers and then looks at the bucket, while a waker changes the bucket and then
 * looks here. All four accesses are volatile, so at least one of the two sees what the other did.
 */
final class Sleepers {

    private final Queue<Sleeper> registered = new ConcurrentLinkedQueue<>();

    /** Registers the current thread until the result is closed. The caller must look at the bucket before it sleeps. */
    Sleeper register() {
        Sleeper sleeper = new Sleeper();
        registered.add(sleeper);
        return sleeper;
    }

    /** Wakes every sleeper, since each may want a different number of tokens. It never blocks. */
    void wakeAll() {
        if (!registered.isEmpty()) {
            registered.forEach(Sleeper::wake);
        }
    }

    /** One thread's registration. */
    final class Sleeper implements AutoCloseable {

        private final Thread thread = Thread.currentThread();

        /** The thread's permit is not enough, as code that runs before the sleep, such as a clock, may use it up. */
        private volatile boolean woken;

        /** Sleeps for up to {@code nanos}, or not at all if a wake-up has come since the last sleep. */
        void sleep(long nanos) throws InterruptedException {
            if (!woken) {
                LockSupport.parkNanos(Sleepers.this, nanos);
            }
            woken = false;
            if (Thread.interrupted()) {
                throw new InterruptedException();
            }
        }

        private void wake() {
            woken = true;
            LockSupport.unpark(thread);
        }

        @Override
        public void close() {
            registered.remove(this);
        }
    }
}
