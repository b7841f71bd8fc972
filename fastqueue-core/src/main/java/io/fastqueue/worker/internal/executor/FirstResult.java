package io.fastqueue.worker.internal.executor;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;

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
        CompletableFuture<T> first = new CompletableFuture<>();
        AtomicInteger notFailed = new AtomicInteger(tasks.size());
        List<FutureTask<T>> futures = new ArrayList<>();
        for (Callable<T> task : tasks) {
            futures.add(new FutureTask<>(task) {
                @Override
                protected void done() {
                    try {
                        first.complete(get());
                    } catch (ExecutionException | CancellationException | InterruptedException e) {
                        if (notFailed.decrementAndGet() == 0) {
                            first.completeExceptionally(
                                    new CompletionException(e instanceof ExecutionException ? e.getCause() : e));
                        }
                    }
                }
            });
        }
        try {
            futures.forEach(executor::execute);
            return first.get(timeoutNanos, NANOSECONDS);
        } finally {
            futures.forEach(future -> future.cancel(true));
        }
    }
}
