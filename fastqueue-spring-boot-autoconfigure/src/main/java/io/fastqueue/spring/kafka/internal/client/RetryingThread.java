package io.fastqueue.spring.kafka.internal.client;

import io.fastqueue.worker.internal.Plan;
import java.time.Duration;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A daemon thread that runs a task until it returns, and runs it again a second after each failure, a full heap included.
 * A suspension ends the thread, and the next start runs the task on a new one. Two runs never overlap.
 */
public final class RetryingThread {

    /** The work of the thread. It closes its clients before it returns or throws. */
    public interface Task {
        void run() throws Exception;
    }

    private static final long RETRY_NANOS = TimeUnit.SECONDS.toNanos(1);
    private static final Duration LAST_WAIT = Duration.ofSeconds(5);

    private final ThreadFactory threads;
    private final Task task;
    private final Consumer<Throwable> onFailure;

    // Written under the lock.
    private volatile @Nullable Thread thread;
    private volatile boolean started;
    private volatile boolean wanted;
    private volatile boolean ended;

    /** Whether the present run was suspended. It has to end even if a start has followed. */
    private volatile boolean suspended;

    public RetryingThread(String name, Task task, Consumer<Throwable> onFailure) {
        this(threads(name), task, onFailure);
    }

    public RetryingThread(ThreadFactory threads, Task task, Consumer<Throwable> onFailure) {
        this.threads = threads;
        this.task = task;
        this.onFailure = onFailure;
    }

    /**
     * Returns a factory whose threads have the caller's context class loader, whichever thread asks for them later. Kafka
     * finds its classes through that loader, and in an executable jar the common pool's does not have them.
     */
    public static ThreadFactory threads(String name) {
        ThreadFactory named = Plan.threadsNamed(name);
        ClassLoader loader = Thread.currentThread().getContextClassLoader();
        return task -> {
            Thread thread = named.newThread(task);
            thread.setDaemon(true);
            thread.setContextClassLoader(loader);
            return thread;
        };
    }

    private void repeat() {
        boolean returned = false;
        while (runsAgain(returned)) {
            try {
                task.run();
                returned = true;
            } catch (Throwable error) {
                returned = false;
                if (!isStopping()) {
                    report(error, onFailure);
                    awaitRetry();
                }
            }
        }
    }

    private synchronized boolean runsAgain(boolean returned) {
        if (returned && !suspended) {
            ended = true;
        }
        suspended = false;
        Thread.interrupted(); // it was meant for the last run
        if (ended || !wanted) {
            thread = null;
        }
        return thread != null;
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
        for (long left = RETRY_NANOS; left > 0 && !isStopping(); left = RETRY_NANOS - (System.nanoTime() - start)) {
            LockSupport.parkNanos(left);
            Thread.interrupted(); // a set flag would make this spin
        }
    }

    /** Starts the task, unless it runs, has returned or was stopped. */
    public void start() {
        if (!wanted) {
            synchronized (this) {
                if (thread == null && !ended) {
                    Thread next = threads.newThread(this::repeat);
                    next.start();
                    thread = next;
                }
                started = true;
                wanted = true;
            }
        }
    }

    /** Returns whether it was ever started. */
    public boolean isStarted() {
        return started;
    }

    public boolean isStopping() {
        return ended || suspended;
    }

    /** Asks the task to return, without interrupting it. No later start runs it again. */
    public synchronized void stop() {
        ended = true;
        LockSupport.unpark(thread);
    }

    /** Like {@link #suspend()}, but no later start runs the task again. */
    public void abort() {
        stop();
        suspend();
    }

    /**
     * Stops the task until the next start, interrupts whatever it waits for, and gives it a moment to end even if the caller
     * is interrupted.
     */
    public void suspend() {
        Thread running;
        synchronized (this) {
            wanted = false;
            running = thread;
            if (running != null) {
                suspended = true;
                running.interrupt();
            }
        }
        boolean interrupted = Thread.interrupted();
        join(running, LAST_WAIT);
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    /** Waits for the thread to end. An interrupt cuts that short, and its flag stays set. */
    public void join(Duration timeout) {
        join(thread, timeout);
    }

    private static void join(@Nullable Thread thread, Duration timeout) {
        try {
            if (thread != null) {
                TimeUnit.NANOSECONDS.timedJoin(thread, TimeUnit.NANOSECONDS.convert(timeout));
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** Closes a client on a thread that may have been interrupted, which would cut the closing short. */
    public static void close(Runnable close) {
        Thread.interrupted();
        close.run();
    }
}
