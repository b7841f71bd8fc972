package io.fastqueue.worker;

import io.fastqueue.IQueue;
import io.fastqueue.internal.backend.KeyBacklog;
import io.fastqueue.worker.internal.run.Dataflow;
import io.fastqueue.worker.internal.stats.StageSnapshot;
import io.fastqueue.worker.internal.stats.Timed;
import io.fastqueue.worker.internal.stats.Timings;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The life cycle of the threads that consume a queue: a {@link Listener} or a pipeline. It is not for extending.
 *
 * @param <T> the type of its dead letters and leftovers
 */
public abstract class QueueConsumer<T> extends Timed {

    /** Whether a consumer is at work. */
    public enum State {
        /** Not started yet, or stopped. */
        STOPPED,
        /** Taking elements as they come. */
        RUNNING,
        /** Started, and leaving elements in the queue. */
        PAUSED,
        /** Started, and leaving elements in the queue because there is no room for more dead letters. */
        BLOCKED,
        /** Started, but a worker's thread has ended. */
        DEAD
    }

    private final Dataflow dataflow;

    /**
     * Not for users, who get a consumer from {@link Listener#on} or {@code Pipeline.from}.
     *
     * @param dataflow the stages
     */
    protected QueueConsumer(Dataflow dataflow) {
        this.dataflow = dataflow;
    }

    /**
     * Returns the queue that is consumed.
     *
     * @return the listener's queue, or that of a pipeline's first stage
     */
    public final IQueue<?> queue() {
        return dataflow.plan().queue();
    }

    /**
     * Returns the {@linkplain WorkerOptions#key key} by which the queue's elements are kept in order.
     *
     * @return the listener's key function or that of a pipeline's first stage, or null if it has none
     */
    public final @Nullable Function<Object, ? extends @Nullable Object> key() {
        return dataflow.key();
    }

    /**
     * Returns the elements that failed.
     *
     * @return a live view, from which they can be replayed or removed
     */
    @SuppressWarnings("unchecked")
    public final DeadLetters<T> deadLetters() {
        return (DeadLetters<T>) dataflow.deadLetters();
    }

    /**
     * Removes all that waits in the queue under a {@linkplain #key() key}: in line, for a retry, or because it was pushed
     * for later. An element that is in a call stays, and so do dead letters.
     *
     * @param key is compared with the elements' keys by its text, so {@code 42} and {@code "42"} are the same
     * @return how many elements were removed
     * @throws UnsupportedOperationException if there is no key, or the queue is on Kafka or of a class of your own
     */
    public final int discardKey(@Nullable Object key) {
        KeyBacklog keys = keys();
        if (keys == null) {
            throw new UnsupportedOperationException("Queue '" + queue().name() + "' and its consumer have no key");
        }
        return keys.discard(KeyBacklog.textOf(key));
    }

    /** Starts the workers, unless they run. A stopped consumer can be started again. */
    public final void start() {
        dataflow.start();
    }

    /** Stops taking elements from the queue. Calls in progress finish, and so does what has left a first stage. */
    public final void pause() {
        dataflow.setPaused(true);
    }

    /** Ends a pause. */
    public final void resume() {
        dataflow.setPaused(false);
    }

    /**
     * Returns whether the consumer is at work.
     *
     * @return the state now; one that is both blocked and paused is {@link State#BLOCKED}
     */
    public final State state() {
        if (dataflow.hasLostAThread()) {
            return State.DEAD;
        }
        if (!dataflow.isStarted()) {
            return State.STOPPED;
        }
        return dataflow.isBlocked() ? State.BLOCKED : dataflow.isPaused() ? State.PAUSED : State.RUNNING;
    }

    /**
     * Waits until the queue is empty and all that was taken is handled or a dead letter.
     *
     * @param timeout the longest wait
     * @return false if the time ran out
     * @throws InterruptedException if the thread is interrupted while it waits
     */
    public final boolean awaitIdle(Duration timeout) throws InterruptedException {
        return awaitIdle(List.of(this), timeout);
    }

    /**
     * Waits until all the consumers are idle at once, also where they feed each other.
     *
     * @param consumers the listeners and pipelines
     * @param timeout the longest wait
     * @return false if the time ran out
     * @throws InterruptedException if the thread is interrupted while it waits
     */
    public static boolean awaitIdle(Collection<? extends QueueConsumer<?>> consumers, Duration timeout)
            throws InterruptedException {
        return Dataflow.awaitIdle(dataflowsOf(consumers), timeout);
    }

    /**
     * Works off the backlog as {@link #suspend} does, then removes and returns all that is left: interrupted work, the
     * backlog and the dead letters. The queue stays open, so close it first if producers may still push.
     *
     * <p>A handler may stop its own consumer. The backlog is then not worked off, and the handler's element is among the
     * leftovers. If another stop is under way, the handler gets an empty list at once, and that stop gets the leftovers.
     *
     * @param timeout the time for the backlog and the work in progress
     * @return an unmodifiable list of what was not handled, the dead letters last
     */
    @SuppressWarnings("unchecked")
    public final List<Leftover<T>> stop(Duration timeout) {
        return (List<Leftover<T>>) (List<?>) dataflow.stop(timeout, true);
    }

    /**
     * Like {@link #stop}, but leaves the backlog in the queue, for a queue that outlives this consumer. {@linkplain
     * #pause() Pause} first to take nothing more from it.
     *
     * @param timeout the time for the work in progress, and for as much of the backlog as fits into it
     * @return what had left the queue and was not handled, and the dead letters
     */
    @SuppressWarnings("unchecked")
    public final List<Leftover<T>> detach(Duration timeout) {
        return (List<Leftover<T>>) (List<?>) dataflow.stop(timeout, false);
    }

    /**
     * Lets the consumers work off their backlogs together, under their rate limits, and ends their threads. What is left
     * stays in memory for the next {@link #start()} or {@link #stop}. A paused consumer handles nothing more. A
     * durable queue keeps its backlog, and delivers all else that is left again.
     *
     * <p>If time runs short, the last two tenths of the timeout (two seconds at most) wind the work up: in the first,
     * calls in progress may finish; in the second they are interrupted. A call that ignores this is left running. One
     * that returns with its interrupt flag set is taken to have given up, and counts as {@linkplain
     * Leftover.Kind#INTERRUPTED interrupted}.
     *
     * @param consumers the listeners and pipelines
     * @param timeout the time for all of them together
     */
    public static void suspend(Collection<? extends QueueConsumer<?>> consumers, Duration timeout) {
        Dataflow.suspend(dataflowsOf(consumers), timeout);
    }

    /**
     * Like {@link #suspend}, but waits only for the calls in progress, and not for the backlogs.
     *
     * @param consumers the listeners and pipelines
     * @param timeout the time for those calls, in whose last tenth (one second at most) they are interrupted
     */
    public static void halt(Collection<? extends QueueConsumer<?>> consumers, Duration timeout) {
        Dataflow.halt(dataflowsOf(consumers), timeout);
    }

    @Override
    protected final @Nullable KeyBacklog keys() {
        return dataflow.keys();
    }

    @Override
    protected final Timings timings() {
        return dataflow.timings();
    }

    @Override
    protected final List<StageSnapshot> snapshots() {
        return dataflow.snapshots();
    }

    private static List<Dataflow> dataflowsOf(Collection<? extends QueueConsumer<?>> consumers) {
        return consumers.stream()
                .map((QueueConsumer<?> consumer) -> consumer.dataflow)
                .toList();
    }
}
