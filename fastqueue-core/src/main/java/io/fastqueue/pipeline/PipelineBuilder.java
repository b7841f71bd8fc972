package io.fastqueue.pipeline;

import io.fastqueue.IQueue;
import io.fastqueue.internal.backend.KeyBacklog;
import io.fastqueue.worker.Handler;
import io.fastqueue.worker.Transform;
import io.fastqueue.worker.internal.plan.Plan;
import io.fastqueue.worker.internal.plan.StageConfig;
import io.fastqueue.worker.internal.plan.Step;
import io.fastqueue.worker.internal.run.Dataflow;
import io.fastqueue.worker.internal.stats.Timings;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The stages of a pipeline so far. Each method returns a new builder, and a sink ends the pipeline or one of its side
 * branches. Every stage needs a name of its own, and has a second form that takes its {@link StageOptions}.
 *
 * @param <T> the type of the elements that the last stage passes on
 */
public final class PipelineBuilder<T> {

    private final String name;
    private final IQueue<?> queue;
    private final List<Plan.Stage> stages;

    /** The stage whose results the next one takes, or null for the queue. */
    private final @Nullable String last;

    private final int traceEvery;
    private final int deadLetterCapacity;

    PipelineBuilder(
            String name,
            IQueue<?> queue,
            List<Plan.Stage> stages,
            @Nullable String last,
            int traceEvery,
            int deadLetterCapacity) {
        this.name = name;
        this.queue = queue;
        this.stages = stages;
        this.last = last;
        this.traceEvery = traceEvery;
        this.deadLetterCapacity = deadLetterCapacity;
    }

    /**
     * Sets how often an element is traced. The traces also feed the end-to-end latency.
     *
     * @param elements one in so many is traced; 1,000 by default
     * @return a new builder with this setting
     * @throws IllegalArgumentException if {@code elements} is less than 1
     */
    public PipelineBuilder<T> traceEvery(int elements) {
        return new PipelineBuilder<>(
                name, queue, stages, last, StageConfig.requirePositive("traceEvery", elements), deadLetterCapacity);
    }

    /**
     * Sets how many dead letters are kept, for all stages together. There is always room for one whole batch.
     *
     * @param capacity the most dead letters to keep
     * @return a new builder with this setting
     * @throws IllegalArgumentException if {@code capacity} is less than 1
     */
    public PipelineBuilder<T> deadLetterCapacity(int capacity) {
        return new PipelineBuilder<>(
                name, queue, stages, last, traceEvery, StageConfig.requirePositive("deadLetterCapacity", capacity));
    }

    /**
     * Adds a stage that replaces each element. A null result is a failure.
     *
     * @param stage the stage's name
     * @param function gives an element's replacement
     * @param <R> the type of the results
     * @return a new builder that ends with this stage
     * @throws IllegalArgumentException if the name is blank or taken
     */
    public <R> PipelineBuilder<R> map(String stage, Transform<? super T, ? extends R> function) {
        return map(stage, function, options -> {});
    }

    /**
     * Like {@link #map(String, Transform)}, with options.
     *
     * @param stage the stage's name
     * @param function gives an element's replacement
     * @param options sets the stage's options
     * @param <R> the type of the results
     * @return a new builder that ends with this stage
     * @throws IllegalArgumentException if the name is blank or taken
     */
    public <R> PipelineBuilder<R> map(
            String stage, Transform<? super T, ? extends R> function, Consumer<? super StageOptions<T>> options) {
        return then(stage, Step.map(function), options);
    }

    /**
     * Adds a stage that passes on only the elements for which {@code test} is true.
     *
     * @param stage the stage's name
     * @param test says whether to keep an element
     * @return a new builder that ends with this stage
     * @throws IllegalArgumentException if the name is blank or taken
     */
    public PipelineBuilder<T> filter(String stage, Transform<? super T, Boolean> test) {
        return filter(stage, test, options -> {});
    }

    /**
     * Like {@link #filter(String, Transform)}, with options.
     *
     * @param stage the stage's name
     * @param test says whether to keep an element
     * @param options sets the stage's options
     * @return a new builder that ends with this stage
     * @throws IllegalArgumentException if the name is blank or taken
     */
    public PipelineBuilder<T> filter(
            String stage, Transform<? super T, Boolean> test, Consumer<? super StageOptions<T>> options) {
        return then(stage, Step.filter(test), options);
    }

    /**
     * Adds a stage that replaces each element with any number of others, which share its sequence number. They are all
     * collected before any is passed on, so a failure passes on none.
     *
     * @param stage the stage's name
     * @param function gives an element's replacements, none of them null
     * @param <R> the type of the results
     * @return a new builder that ends with this stage
     * @throws IllegalArgumentException if the name is blank or taken
     */
    public <R> PipelineBuilder<R> flatMap(
            String stage, Transform<? super T, ? extends Iterable<? extends R>> function) {
        return flatMap(stage, function, options -> {});
    }

    /**
     * Like {@link #flatMap(String, Transform)}, with options.
     *
     * @param stage the stage's name
     * @param function gives an element's replacements, none of them null
     * @param options sets the stage's options
     * @param <R> the type of the results
     * @return a new builder that ends with this stage
     * @throws IllegalArgumentException if the name is blank or taken
     */
    public <R> PipelineBuilder<R> flatMap(
            String stage,
            Transform<? super T, ? extends Iterable<? extends R>> function,
            Consumer<? super StageOptions<T>> options) {
        return then(stage, Step.flatMap(function), options);
    }

    /**
     * Adds a stage that replaces a batch with a list of any length. The nth result takes the sequence number of the nth
     * input. If the function throws, the call has failed for the whole batch.
     *
     * <p>If every result is one of the inputs, as after a sort, each keeps its own context. Otherwise the results have a context
     * only if all inputs share it. The same goes if the function moves values that several inputs share, such as enum constants.
     *
     * <p><b>On a durable queue</b>, a dead letter must hold the original element. So if a result fails in a later stage, and no
     * recoverer takes it, the function is called again with one input at a time, to find the input that is to blame. Which
     * inputs are tried depends on what the first call returned:
     *
     * <ul>
     *   <li>If it returned only objects that it was given, a failed one becomes a dead letter at once. Only the inputs that the
     *       function left out are tried again.
     *   <li>If it returned as many new results as it had inputs, the inputs at the failed positions are tried. If one of them
     *       gives a different result than the one that failed, all other inputs are tried too.
     *   <li>If it returned any other list, all inputs are tried.
     * </ul>
     *
     * <p>A result that {@code equals} one that has already succeeded is not passed on again. If the function returns nothing for
     * every single input, as one that drops duplicates does, all those inputs become dead letters. {@link StageStats#failed()}
     * does not count them.
     *
     * <p>A queue that stores attempts and due times keeps those of a later stage across a restart only in the first two cases.
     * Those of a new result are stored with the input at the same position.
     *
     * @param stage the stage's name
     * @param function gives a batch's replacements, none of them null
     * @param <R> the type of the results
     * @return a new builder that ends with this stage
     * @throws IllegalArgumentException if the name is blank or taken
     */
    public <R> PipelineBuilder<R> mapBatch(String stage, Transform<List<T>, ? extends List<? extends R>> function) {
        return mapBatch(stage, function, options -> {});
    }

    /**
     * Like {@link #mapBatch(String, Transform)}, with options.
     *
     * @param stage the stage's name
     * @param function gives a batch's replacements, none of them null
     * @param options sets the stage's options
     * @param <R> the type of the results
     * @return a new builder that ends with this stage
     * @throws IllegalArgumentException if the name is blank or taken
     */
    public <R> PipelineBuilder<R> mapBatch(
            String stage,
            Transform<List<T>, ? extends List<? extends R>> function,
            Consumer<? super StageOptions<T>> options) {
        return then(stage, Step.mapBatch(function), options);
    }

    /**
     * Sends every element down a side branch as well, while this branch goes on. All branches get the same objects, so none
     * may modify them. Each keeps its own order and failures, and the slowest holds the others back once its link is full. If
     * the pipeline has no stage yet, this adds a first stage called {@code fan-out}.
     *
     * <p>At a clean stop, a disk or jdbc queue notes which branches have not finished with an element, by the names of their
     * sinks. After the restart the element goes only to those branches, with these consequences:
     *
     * <ul>
     *   <li>If one of the noted sinks no longer exists, the element goes to every branch.
     *   <li>A branch that has been added since does not get the element.
     *   <li>After a {@code flatMap} or {@code mapBatch}, a branch that had finished only some of the results of one call gets
     *       all of them again.
     * </ul>
     *
     * @param line adds the side branch's stages to the builder that it gets, and returns what their sink returns
     * @return a new builder whose next stage takes the same elements as the side branch
     * @throws IllegalArgumentException if {@code line} returns any other pipeline
     */
    public PipelineBuilder<T> branch(Function<PipelineBuilder<T>, Pipeline> line) {
        if (last == null) {
            return this.<T>map("fan-out", element -> element).branch(line);
        }
        Pipeline side = line.apply(this);
        if (side == null || !isContinuedBy(side.stages())) {
            throw new IllegalArgumentException(
                    "A branch of pipeline '" + name + "' must build on the builder that is passed to its function");
        }
        return new PipelineBuilder<>(
                name, queue, side.stages(), last, side.builder.traceEvery, side.builder.deadLetterCapacity);
    }

    private boolean isContinuedBy(List<Plan.Stage> all) {
        return all.size() > stages.size() && all.subList(0, stages.size()).equals(stages);
    }

    /**
     * Ends the pipeline with a stage that consumes each element.
     *
     * @param stage the stage's name
     * @param handler consumes an element
     * @return the pipeline, not yet started
     * @throws IllegalArgumentException if the name is blank or taken
     */
    public Pipeline sink(String stage, Handler<? super T> handler) {
        return sink(stage, handler, options -> {});
    }

    /**
     * Like {@link #sink(String, Handler)}, with options.
     *
     * @param stage the stage's name
     * @param handler consumes an element
     * @param options sets the stage's options
     * @return the pipeline, not yet started
     * @throws IllegalArgumentException if the name is blank or taken
     */
    public Pipeline sink(String stage, Handler<? super T> handler, Consumer<? super StageOptions<T>> options) {
        return then(stage, Step.sink(handler), options).build();
    }

    /**
     * Ends the pipeline with a stage that consumes batches. Each list is the handler's to change or keep.
     *
     * @param stage the stage's name
     * @param handler consumes a batch
     * @return the pipeline, not yet started
     * @throws IllegalArgumentException if the name is blank or taken
     */
    public Pipeline sinkBatch(String stage, Handler<? super List<T>> handler) {
        return sinkBatch(stage, handler, options -> {});
    }

    /**
     * Like {@link #sinkBatch(String, Handler)}, with options.
     *
     * @param stage the stage's name
     * @param handler consumes a batch
     * @param options sets the stage's options
     * @return the pipeline, not yet started
     * @throws IllegalArgumentException if the name is blank or taken
     */
    public Pipeline sinkBatch(
            String stage, Handler<? super List<T>> handler, Consumer<? super StageOptions<T>> options) {
        return then(stage, Step.sinkBatch(handler), options).build();
    }

    private Pipeline build() {
        Timings timings = new Timings(stages.size());
        Tracer tracer = new Tracer(stages, traceEvery, timings.latency());
        Plan plan = new Plan(queue, stages, stage -> Plan.threadsNamed(name + "-" + stage), tracer::enter);
        return new Pipeline(
                name, this, new Dataflow("Pipeline '" + name + "'", plan, deadLetterCapacity, timings), tracer);
    }

    private <R> PipelineBuilder<R> then(String stage, Step step, Consumer<? super StageOptions<T>> options) {
        if (stage.isBlank()
                || stages.stream().anyMatch(earlier -> earlier.name().equals(stage))) {
            throw new IllegalArgumentException("Each stage of pipeline '" + name + "' needs a name of its own, but '"
                    + stage + "' is blank or already taken");
        }
        StageConfig defaults = new StageConfig(StageOptions.DEFAULT_BATCH_SIZE);
        defaults.key = last == null ? KeyBacklog.keyOf(queue) : null;
        StageConfig config = StageOptions.change(defaults, options);
        List<Plan.Stage> changed = Stream.concat(stages.stream(), Stream.of(new Plan.Stage(stage, last, step, config)))
                .toList();
        return new PipelineBuilder<>(name, queue, changed, stage, traceEvery, deadLetterCapacity);
    }
}
