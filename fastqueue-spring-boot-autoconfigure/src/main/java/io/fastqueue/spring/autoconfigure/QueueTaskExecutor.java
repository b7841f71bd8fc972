package io.fastqueue.spring.autoconfigure;

import io.fastqueue.worker.internal.DecoratedTask;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;
import org.springframework.core.task.AsyncTaskExecutor;
import org.springframework.core.task.TaskDecorator;
import org.springframework.core.task.TaskRejectedException;

/**
 * The bean of a queue's executor. Each future that it returns is itself the task in the queue, so that an eviction or a
 * shutdown can cancel it. Spring's {@code TaskExecutorAdapter} would hide a {@link CompletableFuture} behind its task, and
 * print a refused task.
 */
final class QueueTaskExecutor implements AsyncTaskExecutor {

    private final Executor executor;
    private final @Nullable TaskDecorator decorator;

    QueueTaskExecutor(Executor executor, @Nullable TaskDecorator decorator) {
        this.decorator = decorator;
        this.executor = executor;
    }

    @Override
    public void execute(Runnable task) {
        try {
            executor.execute(decorator == null ? task : new DecoratedTask(task, decorator.decorate(task)));
        } catch (RejectedExecutionException e) {
            throw new TaskRejectedException(String.valueOf(e.getMessage()), e);
        }
    }

    @Override
    public CompletableFuture<Void> submitCompletable(Runnable task) {
        return submitCompletable(Executors.<Void>callable(task, null));
    }

    @Override
    public <T extends @Nullable Object> CompletableFuture<T> submitCompletable(Callable<T> task) {
        CompletableTask<T> future = new CompletableTask<>(task);
        execute(future);
        return future;
    }

    private static final class CompletableTask<T extends @Nullable Object> extends CompletableFuture<T>
            implements Runnable {

        /** Null once it has begun, so that a future which is kept does not keep the call's arguments. */
        private @Nullable Callable<T> task;

        CompletableTask(Callable<T> task) {
            this.task = Objects.requireNonNull(task, "task");
        }

        @Override
        public void run() {
            Callable<T> call = task;
            task = null;
            if (call == null || isDone()) {
                return;
            }
            try {
                complete(call.call());
            } catch (Throwable error) { // wrapped, as callbacks get it from any other executor
                completeExceptionally(error instanceof CompletionException ? error : new CompletionException(error));
            }
        }
    }
}
