package io.fastqueue.worker.internal.executor;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A thread factory that knows whether its threads have ended. A stop gives up on a worker that ignores its interrupt,
 * but an executor has not terminated until that one has returned too.
 */
public final class TrackedThreads implements ThreadFactory {

    private final ThreadFactory factory;
    private final Queue<Thread> threads = new ConcurrentLinkedQueue<>();

    public TrackedThreads(ThreadFactory factory) {
        this.factory = factory;
    }

    @Override
    public @Nullable Thread newThread(Runnable worker) {
        threads.removeIf(thread -> thread.getState() == Thread.State.TERMINATED);
        Thread thread = factory.newThread(worker);
        if (thread != null) {
            threads.add(thread);
        }
        return thread;
    }

    public boolean haveEnded() {
        return threads.stream().noneMatch(Thread::isAlive);
    }

    /** Returns false if the time runs out. */
    public boolean awaitEnd(long timeoutNanos) throws InterruptedException {
        long start = System.nanoTime();
        for (Thread thread : threads) {
            TimeUnit.NANOSECONDS.timedJoin(thread, timeoutNanos - (System.nanoTime() - start));
        }
        return haveEnded();
    }
}
