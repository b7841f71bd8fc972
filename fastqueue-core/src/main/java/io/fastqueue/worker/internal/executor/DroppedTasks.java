package io.fastqueue.worker.internal.executor;

import io.fastqueue.internal.Evictable;
import io.fastqueue.worker.Leftover;
import io.fastqueue.worker.internal.DecoratedTask;
import io.fastqueue.worker.internal.FailureLog;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorCompletionService;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;

/**
 * Cancels the futures of an executor's tasks that will never run: those evicted, and those left over at a stop.
 *
 * <p>Cancelling may run the user's callbacks, and an eviction happens under the queue's lock. So an evicted future is only
 * noted, and is cancelled once the push has returned. If that push went to the queue directly and not through the
 * executor, the next task or stop cancels it.
 */
public final class DroppedTasks {

    private final String queue;
    private final Queue<Runnable> evicted = new ConcurrentLinkedQueue<>();

    /** Takes the name of the queue. */
    public DroppedTasks(String queue) {
        this.queue = queue;
    }

    /** Returns what to push for a task if the queue evicts. Rejects one whose future an eviction would leave incomplete. */
    public Runnable evictable(Runnable task) {
        Runnable original = DecoratedTask.originalOf(task);
        if (hidesItsFuture(original)) {
            throw new RejectedExecutionException(
                    "Queue '" + queue + "' refused a task from CompletableFuture or"
                            + " ExecutorCompletionService. Under drop-oldest the task might be evicted, and its future"
                            + " would then never complete. Submit the task directly to the executor, or choose another overflow policy.");
        }
        return original instanceof Future ? new EvictableTask(task) : task;
    }

    /** Returns the task that an element of the queue stands for. */
    public static Runnable unwrap(Runnable element) {
        return element instanceof EvictableTask wrapper ? wrapper.task : element;
    }

    /** Cancels what has been evicted so far. The caller holds no lock. */
    public void cancelEvicted() {
        for (Runnable task = evicted.poll(); task != null; task = evicted.poll()) {
            cancel(task);
        }
    }

    /** The handler for a queue that evicts. */
    public void cancelEvictedAndRun(Runnable task) {
        cancelEvicted();
        task.run();
    }

    public void cancelLeftovers(List<Leftover<?>> leftovers) {
        cancelEvicted();
        leftovers.forEach(leftover -> cancel(unwrap((Runnable) leftover.element())));
    }

    private void cancel(Runnable dropped) {
        Runnable task = DecoratedTask.originalOf(dropped);
        if (task instanceof Future<?> future && !hidesItsFuture(task)) {
            try {
                future.cancel(false);
            } catch (RuntimeException e) { // from a FutureTask's done(), which must not cost the others their turn
                new FailureLog("The executor of queue '" + queue + "'").fault(e);
            }
        }
    }

    /** These tasks are futures themselves, but not the ones that the user waits for. */
    private static boolean hidesItsFuture(Runnable task) {
        return task instanceof CompletableFuture.AsynchronousCompletionTask
                || task.getClass().getNestHost() == ExecutorCompletionService.class;
    }

    private final class EvictableTask extends Evictable implements Runnable {

        final Runnable task;

        EvictableTask(Runnable task) {
            this.task = task;
        }

        @Override
        public void run() {
            task.run();
        }

        @Override
        public void evicted() {
            evicted.add(task);
        }
    }
}
