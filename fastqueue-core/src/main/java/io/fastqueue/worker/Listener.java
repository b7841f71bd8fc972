package io.fastqueue.worker;

import io.fastqueue.IQueue;
import io.fastqueue.internal.backend.KeyBacklog;
import io.fastqueue.worker.internal.plan.Plan;
import io.fastqueue.worker.internal.plan.StageConfig;
import io.fastqueue.worker.internal.plan.Step;
import io.fastqueue.worker.internal.run.Dataflow;
import io.fastqueue.worker.internal.stats.StageSnapshot;
import java.time.Duration;
import java.util.List;
import java.util.Objects;

/**
 * Workers that pass a queue's elements to a handler, retry what fails and keep what still fails.
 *
 * <pre>{@code
 * Listener<Order> listener = Listener.on(orders).concurrency(4).key(Order::account).handle(shipping::ship);
 * listener.start();
 * ...
 * List<Leftover<Order>> left = listener.stop(Duration.ofSeconds(20));
 * }</pre>
 *
 * <p>A worker takes from the queue only what it passes to the handler at once, so the queue's limits hold at the
 * handler. Every call costs tokens, a retry too. What waits behind its key or for a retry still counts as queued.
 *
 * @param <T> the type of the elements
 */
public final class Listener<T> extends QueueConsumer<T> {

    /** The most elements in a batch unless configured otherwise. */
    public static final int DEFAULT_BATCH_SIZE = 256;

    private final Dataflow dataflow;

    private Listener(Dataflow dataflow) {
        super(dataflow);
        this.dataflow = dataflow;
    }

    /**
     * Starts to describe a listener of a queue.
     *
     * <p>If the queue is of a class of your own, such as a decorator, the workers poll its {@code size}, {@code tryPop} and
     * {@code tryPopBulk}, which must not block. A listener or pipeline then differs in these ways:
     *
     * <ul>
     *   <li>After an idle period, an element may be taken up to 10 ms late.
     *   <li>The context of a push does not reach the handler, and the sizes of the elements are unknown.
     *   <li>An element that waits behind its key or for a retry has left the queue, and no longer counts in its size. As many
     *       elements as the queue's capacity can wait in this way.
     *   <li>Retries do not count against the rate limit, and elements that waited behind their key may exceed the burst.
     *   <li>{@link #stop} lifts the queue's rate limit for a moment, in order to take out the backlog.
     *   <li>A decorator around a durable queue is refused, since a crash would lose the elements that were popped. Such a
     *       decorator is recognized by the {@code implementation} in its {@link IQueue#stats()}.
     * </ul>
     *
     * @param queue the queue to consume
     * @param <T> the type of its elements
     * @return a builder with the default settings
     */
    public static <T> Builder<T> on(IQueue<T> queue) {
        return new Builder<>(queue, new StageConfig(DEFAULT_BATCH_SIZE));
    }

    /**
     * Returns the listener's state and counters.
     *
     * @return a snapshot
     */
    public ListenerStats stats() {
        StageSnapshot stage = dataflow.snapshots().get(0);
        return new ListenerStats(
                state(),
                stage.workers(),
                stage.handled(),
                stage.failed(),
                stage.retried(),
                deadLetters().size(),
                deadLetters().lost(),
                stage.callTime(),
                stage.longestCall(),
                stage.stuck(),
                stage.errors(),
                stage.lastError(),
                stage.throttled(),
                stage.coalesced());
    }

    /**
     * The settings of a listener. The default is one worker, which keeps the queue's order, and one attempt.
     *
     * @param <T> the type of the elements
     */
    public static final class Builder<T> extends WorkerOptions<Builder<T>, T> {

        private final IQueue<T> queue;
        private final StageConfig config;
        private int deadLetterCapacity = DeadLetters.DEFAULT_CAPACITY;

        private Builder(IQueue<T> queue, StageConfig config) {
            super(config);
            this.queue = Objects.requireNonNull(queue, "queue");
            this.config = config;
            config.key = KeyBacklog.keyOf(queue);
        }

        /**
         * Sets the number of workers, as {@link #workers} does.
         *
         * @param workers 1 or more
         * @return this builder
         * @throws IllegalArgumentException if {@code workers} is less than 1
         */
        public Builder<T> concurrency(int workers) {
            return workers(StageConfig.requirePositive("concurrency", workers));
        }

        /**
         * Handles a run of one {@linkplain #key key}'s elements once. A key's first element waits for {@code time}, and each
         * that follows replaces it, so only the newest is handled. One that comes during a call gets a call of its own.
         *
         * @param time how long a key waits, or zero, the default, to handle every element
         * @return this builder
         * @throws IllegalArgumentException if {@code time} is negative
         */
        public Builder<T> coalesce(Duration time) {
            if (time.isNegative()) {
                throw new IllegalArgumentException("coalesce must be 0 or more, but is " + time);
            }
            config.coalesce = time;
            return this;
        }

        /**
         * Sets how many dead letters are kept. Calls in progress may add to that.
         *
         * @param capacity 1 or more; {@value DeadLetters#DEFAULT_CAPACITY} by default
         * @return this builder
         * @throws IllegalArgumentException if {@code capacity} is less than 1
         */
        public Builder<T> deadLetterCapacity(int capacity) {
            this.deadLetterCapacity = StageConfig.requirePositive("deadLetterCapacity", capacity);
            return this;
        }

        /**
         * Returns a listener, not yet started, that handles one element at a time.
         *
         * @param handler gets each element
         * @return the listener
         * @throws IllegalArgumentException if it has a rate per key, or coalesces, but has no key
         */
        public Listener<T> handle(Handler<? super T> handler) {
            return build(Step.sink(handler));
        }

        /**
         * Returns a listener, not yet started, that handles batches. Each list is the handler's to change or keep.
         *
         * @param handler gets each batch, which is never empty
         * @return the listener
         * @throws IllegalArgumentException if it has a rate per key, or coalesces, but has no key
         */
        public Listener<T> handleBatches(Handler<? super List<T>> handler) {
            return build(Step.sinkBatch(handler));
        }

        StageConfig config() {
            return config;
        }

        private Listener<T> build(Step step) {
            config.check("the listener of queue '" + queue.name() + "'");
            StageConfig stage = config.copy();
            stage.batchSize = step.takesBatches() ? stage.batchSize : 1;
            Plan plan =
                    new Plan(queue, List.of(new Plan.Stage(queue.name(), null, step, stage)), Plan::threadsNamed, null);
            return new Listener<>(
                    new Dataflow("The listener of queue '" + queue.name() + "'", plan, deadLetterCapacity));
        }
    }
}
