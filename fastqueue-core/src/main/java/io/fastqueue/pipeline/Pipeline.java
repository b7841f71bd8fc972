package io.fastqueue.pipeline;

import io.fastqueue.IQueue;
import io.fastqueue.worker.DeadLetters;
import io.fastqueue.worker.QueueConsumer;
import io.fastqueue.worker.internal.plan.Plan;
import io.fastqueue.worker.internal.run.Dataflow;
import io.fastqueue.worker.internal.stats.StageSnapshot;
import io.fastqueue.worker.internal.stats.UtilizationTracker;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ThreadFactory;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/**
 * Stages that work on a queue's elements, joined by bounded links. Each has its own threads, but while one is light and
 * has no thread factory, the thread of the stage before may make its calls.
 *
 * <pre>{@code
 * Pipeline logs = Pipeline.from("logs", lines)
 *         .map("parse", parser::parse, stage -> stage.workers(2))
 *         .filter("failed-logins", Event::isFailedLogin)
 *         .sink("alert", alerts::add);
 * logs.start();
 * }</pre>
 *
 * <p>Order is kept from the queue to the sink. A stalled stage fills the links before it and then the queue, whose
 * limits and overflow policy apply. An element that fails becomes a dead letter, and its neighbours go on. Dead letters
 * and leftovers hold the input of the stage that they name, so their type varies.
 */
public final class Pipeline extends QueueConsumer<Object> {

    private static final int DEFAULT_TRACE_EVERY = 1000;

    /** Below this share of time, even the busiest stage holds nothing up. */
    private static final double IDLE_SHARE = 0.05;

    /** From this share on, a stage could go no faster if the queue's rate limit were lifted. */
    private static final double SATURATED_SHARE = 0.9;

    /** What built it. If it is a side branch, the main branch goes on with this builder's settings. */
    final PipelineBuilder<?> builder;

    private final String name;
    private final Dataflow dataflow;
    private final Tracer tracer;

    Pipeline(String name, PipelineBuilder<?> builder, Dataflow dataflow, Tracer tracer) {
        super(dataflow);
        this.builder = builder;
        this.name = name;
        this.dataflow = dataflow;
        this.tracer = tracer;
    }

    /**
     * Starts to describe a pipeline that consumes a queue.
     *
     * @param name the pipeline's name, which its threads and log lines carry
     * @param queue the queue that the first stage consumes
     * @param <T> the type of the queue's elements
     * @return a builder without stages
     * @throws IllegalArgumentException if {@code name} is blank
     */
    public static <T> PipelineBuilder<T> from(String name, IQueue<T> queue) {
        if (name.isBlank()) {
            throw new IllegalArgumentException("A pipeline's name must not be blank");
        }
        return new PipelineBuilder<>(
                name,
                Objects.requireNonNull(queue, "queue"),
                List.of(),
                null,
                DEFAULT_TRACE_EVERY,
                DeadLetters.DEFAULT_CAPACITY);
    }

    /**
     * Returns the name that the pipeline was given.
     *
     * @return the name
     */
    public String name() {
        return name;
    }

    /**
     * Returns the names of the stages.
     *
     * @return an unmodifiable list, in the order in which the stages were added
     */
    public List<String> stageNames() {
        return stages().stream().map(Plan.Stage::name).toList();
    }

    List<Plan.Stage> stages() {
        return dataflow.plan().stages();
    }

    /**
     * Changes a stage's options, for code that configures a pipeline which other code has built.
     *
     * @param stage the stage's name
     * @param changes gets the stage's present options, to change them
     * @throws IllegalArgumentException if there is no such stage
     * @throws IllegalStateException if the pipeline has ever been started
     */
    public void tune(String stage, Consumer<? super StageOptions<Object>> changes) {
        if (!stageNames().contains(stage)) {
            throw new IllegalArgumentException(
                    "Pipeline '" + name() + "' has no stage '" + stage + "'. Its stages are " + stageNames());
        }
        replan(plan -> plan.withConfig(stage, config -> StageOptions.change(config, changes)));
    }

    /**
     * Supplies the threads of the stages that have no factory of their own.
     *
     * @param factories gets {@code <pipeline>-<stage>}, to name the threads after
     * @throws IllegalStateException if the pipeline has ever been started
     */
    public void defaultThreads(Function<String, ThreadFactory> factories) {
        replan(plan -> plan.withDefaultThreads(stage -> factories.apply(name + "-" + stage)));
    }

    private void replan(UnaryOperator<Plan> change) {
        if (!dataflow.replan(change)) {
            throw new IllegalStateException("Pipeline '" + name + "' was started, so it can no longer be tuned");
        }
    }

    /**
     * Returns the pipeline's state, counters and timings.
     *
     * @return a snapshot
     */
    public PipelineStats stats() {
        List<Plan.Stage> planned = stages();
        List<StageSnapshot> snapshots = dataflow.snapshots();
        List<StageStats> stages = IntStream.range(0, snapshots.size())
                .mapToObj(index -> statsOf(planned.get(index), snapshots.get(index)))
                .toList();
        boolean throttled = snapshots.get(0).throttledByQueue()
                && stages.stream().allMatch(stage -> pressure(stage) < SATURATED_SHARE);
        String bottleneck = stages.stream()
                .filter(stage -> !throttled && pressure(stage) >= IDLE_SHARE)
                .max(Comparator.comparingDouble(Pipeline::pressure))
                .map(StageStats::name)
                .orElse(null);
        return new PipelineStats(
                state(),
                stages,
                bottleneck,
                throttled,
                tracer.latency(),
                tracer.recent(),
                deadLetters().size(),
                deadLetters().lost());
    }

    /** Returns the share of its time in which a stage holds the others up. One that lacks its own tokens is not starved. */
    private static double pressure(StageStats stage) {
        return stage.busy() + (stage.throttled() ? stage.starved() : 0);
    }

    private static StageStats statsOf(Plan.Stage planned, StageSnapshot stage) {
        return new StageStats(
                stage.name(),
                planned.after(),
                stage.workers(),
                planned.config().rate,
                stage.throttled(),
                stage.handled() + stage.failed(),
                stage.out(),
                stage.filtered(),
                stage.failed(),
                stage.retried(),
                stage.inputDepth(),
                stage.inputCapacity(),
                stage.share(UtilizationTracker.Phase.BUSY),
                stage.share(UtilizationTracker.Phase.STARVED),
                stage.share(UtilizationTracker.Phase.BLOCKED),
                stage.callTime(),
                stage.longestCall(),
                stage.stuck(),
                stage.errors(),
                stage.lastError());
    }
}
