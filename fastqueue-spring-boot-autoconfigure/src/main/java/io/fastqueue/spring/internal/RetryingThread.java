package io.fastqueue.spring.internal;

import io.fastqueue.worker.internal.plan.Plan;
import java.time.Duration;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A daemon thread that runs a task until it returns, and runs it again a second after each failure, a full heap included. It
 * can be stopped and started again. Each start makes a new thread, which waits until the previous one has left the task.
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

    /** Held by the thread that runs the task, so that two runs never overlap. */
    private final Object running = new Object();

    private final Semaphore wakeUps = new Semaphore(0);

    // Written under this object's lock.
    private volatile @Nullable Thread current;
    private volatile @Nullable Thread lastStopped;
    private volatile boolean started;
    private volatile boolean aborted;

    public RetryingThread(String name, Task task, Consumer<Throwable> onFailure) {
        this.threads = threads(name);
        this.task = task;
        this.onFailure = onFailure;
    }

    /**
     * Returns a factory whose threads have the caller's context class loader, whichever thread asks for them later. A client
     * library finds its classes through that loader, and in an executable jar the common pool's does not have them.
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
        synchronized (running) {
            while (!isStopping()) {
                try {
                    task.run();
                    return;
                } catch (Throwable error) {
                    if (!isStopping()) {
                        report(error);
                        awaitRetry();
                    }
                }
            }
        }
    }

    private void report(Throwable error) {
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

    /** Starts the task, unless it was aborted, or has not been stopped since the last start. That case takes no lock. */
    public void start() {
        if (current != null) {
            return;
        }
        synchronized (this) {
            if (current == null && !aborted) {
                Thread next = threads.newThread(this::repeat);
                current = next;
                try {
                    next.start();
                } catch (OutOfMemoryError noThread) {
                    current = null;
                    throw noThread;
                }
            }
            started = true;
        }
    }

    /** Lets the task pause between two rounds of its work. After the least time, a {@link #wake()} ends the pause. */
    public void pause(long leastMillis, long mostMillis) throws InterruptedException {
        Thread.sleep(leastMillis);
        boolean unused = wakeUps.tryAcquire(mostMillis - leastMillis, TimeUnit.MILLISECONDS);
        wakeUps.drainPermits();
    }

    /** Shortens the task's present or next {@link #pause}. */
    public void wake() {
        if (wakeUps.availablePermits() == 0) { // so that it is cheap to call for each element
            wakeUps.release();
        }
    }

    /** Returns whether it was ever started. */
    public boolean isStarted() {
        return started;
    }

    public boolean isAborted() {
        return aborted;
    }

    /** Tells the task whether it has to return. Call it only on the task's thread. */
    public boolean isStopping() {
        return !Thread.currentThread().equals(current);
    }

    /** Asks the task to return, without interrupting it or waiting for it. */
    public synchronized void stop() {
        if (current != null) {
            lastStopped = current;
            current = null;
            LockSupport.unpark(lastStopped);
        }
    }

    /** Stops and interrupts the task, and gives it a moment to end even if the caller is interrupted. */
    public void suspend() {
        synchronized (this) {
            Thread thread = current;
            stop();
            if (thread != null) {
                thread.interrupt();
            }
        }
        boolean interrupted = Thread.interrupted();
        awaitStopped(LAST_WAIT);
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    /** Like {@link #suspend()}, but no later start runs the task again. */
    public void abort() {
        synchronized (this) {
            aborted = true;
        }
        suspend();
    }

    /** Waits until the run that was last stopped has ended. An interrupt cuts the wait short, and its flag stays set. */
    public void awaitStopped(Duration timeout) {
        Thread thread = lastStopped;
        try {
            if (thread != null) {
                thread.join(timeout.toMillis());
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
