package io.fastqueue.worker.internal.run;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.fastqueue.worker.internal.WorkCollector;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.function.Supplier;

/**
 * Drains and stops several pools at once, because they may feed each other: the stages of a pipeline, or the listeners
 * along a chain of queues. It polls their state, so that the workers' loop has nobody to signal.
 */
final class ShutdownCoordinator {

    private static final long MAX_GRACE = SECONDS.toNanos(1);
    private static final long MIN_LAST_WAIT = MILLISECONDS.toNanos(100);
    private static final long FIRST_POLL = 20_000;
    private static final long MAX_POLL = MILLISECONDS.toNanos(2);

    private ShutdownCoordinator() {}

    /**
     * Asks for the pools at each look, since a consumer that starts meanwhile gets new ones. It takes two rounds, since a
     * backend may have been found empty just before another consumer's last element, or dead letter, was written to it.
     */
    static boolean awaitIdle(Supplier<List<WorkerPool>> pools, Duration timeout) throws InterruptedException {
        long start = System.nanoTime();
        return awaitIdleSince(start, pools, start, timeout) && awaitIdleSince(System.nanoTime(), pools, start, timeout);
    }

    private static boolean awaitIdleSince(long since, Supplier<List<WorkerPool>> pools, long start, Duration timeout)
            throws InterruptedException {
        Predicate<WorkerPool> hasWork = pool -> pool.hasWork() || pool.expectsWork(since);
        return poll(() -> areIdle(pools.get(), hasWork), start, NANOSECONDS.convert(timeout));
    }

    /** If no worker was active while the inputs were read, none can have moved an element from one to another. */
    private static boolean areIdle(List<WorkerPool> pools, Predicate<WorkerPool> hasWork) {
        List<Long> before = activity(pools);
        return before.stream().allMatch(count -> count % 2 == 0)
                && pools.stream().noneMatch(hasWork)
                && activity(pools).equals(before);
    }

    private static List<Long> activity(List<WorkerPool> pools) {
        return pools.stream().flatMap(WorkerPool::activity).toList();
    }

    /**
     * Drains, halts and finally interrupts the pools. An interrupt of the caller skips ahead, and its flag stays set.
     *
     * @param draining those of the pools that are worth waiting for
     * @param beforeDetach runs once they are at rest, while their acknowledgments still count
     */
    static void suspend(
            List<WorkerPool> pools, Supplier<List<WorkerPool>> draining, Duration timeout, Runnable beforeDetach) {
        long start = System.nanoTime();
        long total = Math.max(0, NANOSECONDS.convert(timeout));
        long grace = Math.min(MAX_GRACE, total / 10);
        BooleanSupplier ended = () -> pools.stream().allMatch(WorkerPool::hasHalted);
        boolean interrupted = false;
        try {
            pools.forEach(WorkerPool::beginDrain);
            poll(
                    () -> pools.stream().noneMatch(WorkerPool::isStarted)
                            || areIdle(draining.get(), pool -> pool.isTaking() && pool.hasWork()),
                    start,
                    total - 2 * grace);
            pools.forEach(WorkerPool::halt);
            poll(ended, start, total - grace);
        } catch (InterruptedException e) {
            interrupted = true;
            pools.forEach(WorkerPool::halt);
        }
        pools.forEach(WorkerPool::interrupt);
        interrupted |= pollUninterruptibly(ended, Math.max(MIN_LAST_WAIT, grace));
        interrupted |= pollUninterruptibly(() -> pools.stream().allMatch(WorkerPool::isAtRest), Long.MAX_VALUE);
        beforeDetach.run();
        pools.forEach(WorkerPool::detach);
        pools.forEach(WorkerPool::awaitDetached);
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    /**
     * Removes all work from the halted stages of one consumer, oldest first. A call that outlasts the stop can send work
     * back to an earlier stage, which this order finds too.
     */
    static void collect(List<WorkerPool> stages, WorkCollector into) {
        for (int i = stages.size() - 1; i >= 0; i--) {
            stages.get(i).collect(into);
        }
    }

    private static boolean poll(BooleanSupplier condition, long start, long timeout) throws InterruptedException {
        for (long pause = FIRST_POLL; !condition.getAsBoolean(); pause = Math.min(2 * pause, MAX_POLL)) {
            if (System.nanoTime() - start >= timeout) {
                return false;
            }
            LockSupport.parkNanos(pause);
            if (Thread.interrupted()) {
                throw new InterruptedException();
            }
        }
        return true;
    }

    /** Returns whether the thread was interrupted meanwhile. */
    private static boolean pollUninterruptibly(BooleanSupplier condition, long timeout) {
        long start = System.nanoTime();
        boolean interrupted = false;
        while (true) {
            try {
                poll(condition, start, timeout);
                return interrupted;
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
    }
}
