package io.fastqueue.worker;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.fastqueue.IQueue;
import io.fastqueue.Overflow;
import io.fastqueue.worker.internal.durable.DurableSource;
import io.fastqueue.worker.internal.executor.DroppedTasks;
import io.fastqueue.worker.internal.executor.FirstResult;
import io.fastqueue.worker.internal.executor.TrackedThreads;
import io.fastqueue.worker.internal.plan.Plan;
import io.fastqueue.worker.internal.plan.StageConfig;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.AbstractExecutorService;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

/**
 * An {@link java.util.concurrent.ExecutorService} whose tasks wait in a queue and are run by a {@link Listener}, so that
 * the queue's limits, counters and context apply to them.
 *
 * <pre>{@code
 * IQueue<Runnable> tasks = QueueBuilder.<Runnable>named("mail").rate(50).build();
 * ExecutorService executor = QueueExecutor.start(tasks, options -> options.concurrency(4));
 * }</pre>
 *
 * <p><b>Failures.</b> What a submitted task throws goes to its future, and the task counts as handled. A task given to
 * {@link #execute} that throws is logged, retried if the options say so, and kept as a dead letter. Unlike a listener, an
 * executor {@linkplain DeadLetterOverflow#DROP_OLDEST drops its oldest dead letters} by default, so failures neither slow
 * nor block it.
 *
 * <p><b>Futures.</b> A task that is a {@link java.util.concurrent.Future}, as all submitted ones are, is cancelled if it
 * is evicted or left over at a stop. {@code CompletableFuture}'s async methods and {@code ExecutorCompletionService} hand
 * over tasks that hide their futures, which no executor can cancel. A queue that {@linkplain Overflow#DROP_OLDEST evicts}
 * therefore rejects those tasks, and a stop returns them as they are, for its caller to run.
 *
 * <p><b>Bytes.</b> Tasks have no built-in size, so a byte budget needs a size function. For a submitted task, that gets
 * a wrapper and not the caller's object.
 */
public final class QueueExecutor extends AbstractExecutorService {

    private static final Duration FOREVER = ChronoUnit.FOREVER.getDuration();

    private final IQueue<Runnable> queue;
    private final boolean evicts;
    private final DroppedTasks dropped;
    private final TrackedThreads threads;
    private final Listener<Runnable> listener;
    private final AtomicBoolean shutDown = new AtomicBoolean();
    private final CountDownLatch stopped = new CountDownLatch(1);

    private QueueExecutor(IQueue<Runnable> queue, Consumer<? super Listener.Builder<Runnable>> options) {
        Listener.Builder<Runnable> builder = Listener.on(queue).deadLetterOverflow(DeadLetterOverflow.DROP_OLDEST);
        if (queue instanceof DurableSource) {
            throw new IllegalArgumentException(
                    "An executor needs a queue in memory, but queue '" + queue.name() + "' is durable");
        }
        options.accept(builder);
        StageConfig config = builder.config();
        this.queue = queue;
        this.evicts = queue.stats().overflow() == Overflow.DROP_OLDEST;
        this.dropped = new DroppedTasks(queue.name());
        this.threads = new TrackedThreads(Objects.requireNonNullElse(config.threads, Plan.threadsNamed(queue.name())));
        config.threads = threads;
        config.afterStop = dropped::cancelLeftovers;
        this.listener = builder.handle(evicts ? dropped::cancelEvictedAndRun : Runnable::run);
    }

    /**
     * Starts an executor. Its threads keep the JVM alive until it is shut down.
     *
     * @param queue where tasks wait. It must have no other consumer, and is closed by a shutdown.
     * @param options sets the options of the listener that runs the tasks. The default is one worker.
     * @return the running executor
     * @throws IllegalArgumentException if the queue is durable, or an option is invalid
     */
    public static QueueExecutor start(IQueue<Runnable> queue, Consumer<? super Listener.Builder<Runnable>> options) {
        QueueExecutor executor = new QueueExecutor(queue, options);
        executor.listener.start();
        return executor;
    }

    /**
     * Returns the listener that runs the tasks.
     *
     * @return the listener, for its counters and dead letters, or to pause it
     */
    public Listener<Runnable> listener() {
        return listener;
    }

    /**
     * Pushes a task, following the queue's {@link Overflow} policy if it does not fit.
     *
     * @param task the task
     * @throws RejectedExecutionException if the queue refuses it
     * @throws NullPointerException if {@code task} is null
     */
    @Override
    public void execute(Runnable task) {
        if (!(evicts ? pushEvicting(task) : queue.push(task))) {
            throw new RejectedExecutionException("Queue '" + queue.name() + "' refused a task: " + whyRefused());
        }
    }

    private boolean pushEvicting(Runnable task) {
        try {
            return queue.push(dropped.evictable(task));
        } finally {
            dropped.cancelEvicted();
        }
    }

    private String whyRefused() {
        if (queue.isClosed()) {
            return "it is closed";
        }
        long maxBytes = queue.maxBytes();
        return "it is full (capacity " + queue.capacity() + ")"
                + (maxBytes > 0 ? ", or the task does not fit its budget of " + maxBytes + " bytes" : "")
                + (Thread.currentThread().isInterrupted() ? ", and the caller is interrupted" : "");
    }

    @Override
    public <T> T invokeAny(Collection<? extends Callable<T>> tasks) throws InterruptedException, ExecutionException {
        try {
            return invokeAny(tasks, Long.MAX_VALUE, NANOSECONDS);
        } catch (TimeoutException e) {
            throw new AssertionError(e);
        }
    }

    @Override
    public <T> T invokeAny(Collection<? extends Callable<T>> tasks, long timeout, TimeUnit unit)
            throws InterruptedException, ExecutionException, TimeoutException {
        return FirstResult.of(tasks, this, unit.toNanos(timeout));
    }

    /** Closes the queue, and returns at once. The workers end when they have run its backlog, under its rate limit. */
    @Override
    public void shutdown() {
        queue.close();
        if (shutDown.compareAndSet(false, true)) {
            Plan.threadsNamed(queue.name() + "-shutdown")
                    .newThread(this::stopWhenIdle)
                    .start();
        }
    }

    private void stopWhenIdle() {
        try {
            listener.awaitIdle(FOREVER);
        } catch (InterruptedException expected) {
            // Whoever interrupts this thread wants it to end, which takes the stop.
        }
        shutdownNow();
    }

    /**
     * Closes the queue, interrupts the running tasks and gives them a tenth of a second to return. Then it cancels every
     * future that is not complete.
     *
     * @return the tasks that never began, oldest first
     */
    @Override
    public List<Runnable> shutdownNow() {
        queue.close();
        shutDown.set(true);
        List<Leftover<Runnable>> left = listener.stop(Duration.ZERO);
        stopped.countDown();
        return left.stream()
                .filter(leftover -> leftover.kind() == Leftover.Kind.BACKLOG)
                .map(leftover -> DroppedTasks.unwrap(leftover.element()))
                .toList();
    }

    @Override
    public boolean isShutdown() {
        return shutDown.get();
    }

    @Override
    public boolean isTerminated() {
        return stopped.getCount() == 0 && threads.haveEnded();
    }

    @Override
    public boolean awaitTermination(long timeout, TimeUnit unit) throws InterruptedException {
        long start = System.nanoTime();
        long nanos = Math.max(0, unit.toNanos(timeout));
        return stopped.await(nanos, NANOSECONDS) && threads.awaitEnd(nanos - (System.nanoTime() - start));
    }

    /**
     * Names the queue, and no task.
     *
     * @return a description for logs
     */
    @Override
    public String toString() {
        return "QueueExecutor[" + queue.name() + "]";
    }
}
