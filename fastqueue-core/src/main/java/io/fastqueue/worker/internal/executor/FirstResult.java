package io.fastqueue.worker.internal.executor;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeoutException;

/**
 * An executor's {@code invokeAny}. The JDK's wraps each future in a second one, and so waits for ever if the executor
 * cancels the tasks that it was given.
 */
public final class FirstResult {

    private FirstResult() {}

    /** Returns the result of the first task to succeed, and cancels the others. */
    public static <T> T of(Collection<? extends Callable<T>> tasks, Executor executor, long timeoutNanos)
            throws InterruptedException, ExecutionException, TimeoutException {
        if (tasks.isEmpty()) {
            throw new IllegalArgumentException("invokeAny needs at least one task");
        }
        long start = System.nanoTime();
        BlockingQueue<Future<T>> finished = new LinkedBlockingQueue<>();
        List<FutureTask<T>> futures = new ArrayList<>();
        for (Callable<T> task : tasks) {
            futures.add(new FutureTask<>(task) {
                @Override
                protected void done() {
                    finished.add(this);
                }
            });
        }
        try {
            futures.forEach(executor::execute);
            for (int left = futures.size(); ; left--) {
                Future<T> next = finished.poll(Math.max(0, timeoutNanos) - (System.nanoTime() - start), NANOSECONDS);
                if (next == null) {
                    throw new TimeoutException("No task succeeded in time");
                }
                try {
                    return next.get();
                } catch (ExecutionException | CancellationException e) {
                    if (left == 1) {
                        throw e instanceof ExecutionException failure ? failure : new ExecutionException(e);
                    }
                }
            }
        } finally {
            futures.forEach(future -> future.cancel(true));
        }
    }
}
