package io.fastqueue.spring.kafka.internal;

import io.fastqueue.worker.internal.Plan;
import java.time.Duration;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;

/** A daemon thread that runs a task until it returns, and runs it again a second after each failure, a full heap included. */
final class RetryingThread {

    /** The work of the thread. It closes its clients before it returns or throws. */
    interface Task {
        void run() throws Exception;
    }

    private static final long RETRY_NANOS = TimeUnit.SECONDS.toNanos(1);
    private static final Duration LAST_WAIT = Duration.ofSeconds(5);

    private final Thread thread;
    private final AtomicBoolean started = new AtomicBoolean();
    private volatile boolean stopping;

    RetryingThread(String name, Task task, Consumer<Throwable> onFailure) {
        thread = threads(name).newThread(() -> repeat(task, onFailure));
    }

    static ThreadFactory threads(String name) {
        ThreadFactory named = Plan.threadsNamed(name);
        return task -> {
            Thread thread = named.newThread(task);
            thread.setDaemon(true);
            return thread;
        };
    }

    private void repeat(Task task, Consumer<Throwable> onFailure) {
        while (!isStopping()) {
            try {
                task.run();
                return;
            } catch (Throwable error) {
                if (!isStopping()) {
                    report(error, onFailure);
                    awaitRetry();
                }
            }
        }
    }

    private static void report(Throwable error, Consumer<Throwable> onFailure) {
        try {
            onFailure.accept(error);
        } catch (RuntimeException | Error ignored) {
            // A report takes memory, which may be what is lacking. If the failure lasts, the next round reports it.
        }
    }

    /** Waits without allocating. */
    private void awaitRetry() {
        long start = System.nanoTime();
        for (long left = RETRY_NANOS; left > 0 && !stopping; left = RETRY_NANOS - (System.nanoTime() - start)) {
            LockSupport.parkNanos(left);
            Thread.interrupted(); // a set flag would make this spin
        }
    }

    void start() {
        if (!started.get() && started.compareAndSet(false, true)) {
            thread.start();
        }
    }

    boolean isStarted() {
        return started.get();
    }

    boolean isStopping() {
        return stopping;
    }

    /** Asks the task to return. */
    void stop() {
        stopping = true;
        LockSupport.unpark(thread);
    }

    /** Stops the task, interrupts whatever it waits for, and gives it a moment to end even if the caller is interrupted. */
    void abort() {
        stop();
        thread.interrupt();
        boolean interrupted = Thread.interrupted();
        join(LAST_WAIT);
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    /** Waits for the thread to end. An interrupt cuts that short, and its flag stays set. */
    void join(Duration timeout) {
        try {
            TimeUnit.NANOSECONDS.timedJoin(thread, TimeUnit.NANOSECONDS.convert(timeout));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** Closes a client on a thread that may have been interrupted, which would cut the closing short. */
    static void close(Runnable close) {
        Thread.interrupted();
        close.run();
    }
}
