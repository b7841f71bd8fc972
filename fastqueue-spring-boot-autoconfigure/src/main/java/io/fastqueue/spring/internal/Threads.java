package io.fastqueue.spring.internal;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.time.Duration;

/** Starts and awaits the threads that monitor the queues and close them. */
public final class Threads {

    private Threads() {}

    /** Runs a task on a new thread, which does not keep the JVM alive. */
    public static Thread startDaemon(String name, Runnable task) {
        Thread thread = new Thread(task, name);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    /** Returns whether a thread has ended in time. An interrupt does not cut the wait short, and its flag stays set. */
    public static boolean joinUninterruptibly(Thread thread, Duration timeout) {
        long start = System.nanoTime();
        long nanos = NANOSECONDS.convert(timeout);
        boolean interrupted = false;
        for (long left = nanos; left > 0 && thread.isAlive(); left = nanos - (System.nanoTime() - start)) {
            try {
                NANOSECONDS.timedJoin(thread, left);
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
        return !thread.isAlive();
    }
}
