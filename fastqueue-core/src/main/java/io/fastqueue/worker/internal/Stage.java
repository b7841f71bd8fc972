package io.fastqueue.worker.internal;

import io.fastqueue.limit.RateLimiter;
import io.fastqueue.worker.DeadLetterOverflow;
import io.fastqueue.worker.internal.deadletter.DeadLetterBounds;
import io.fastqueue.worker.internal.deadletter.LocalDeadLetters;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ThreadFactory;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The parts of one stage that its workers share, and that outlast them. */
final class Stage {
    final String name;

    /** Its place in the plan. */
    final int index;

    final Step step;
    final StageConfig config;
    final Supplier<ThreadFactory> threads;

    /** The queue at the start of the listener or pipeline. */
    final QueueInput source;

    /** The queue or the link before this stage, under the stage's rate limit. */
    final Input input;

    /** The stages that get its results. A sink has none. */
    final List<Stage> successors;

    /** Whether the workers number their batches, account for their time and watch their pace. A listener's do not. */
    final boolean isInPipeline;

    /** How many results fit in every link that follows. */
    final int maxResults;

    /** The most elements that a worker takes at once. */
    final int maxBatch;

    /** How far its tickets may run ahead of the turn of its links, or 0 for no limit. See {@link Dispatcher}. */
    final int window;

    /** Whether a worker goes on with other elements while one waits for a retry, which a promise of order can forbid. */
    final boolean defersRetries;

    /** Whether the thread of an earlier stage may do this one's work while it is light. See {@link Runner}. */
    final boolean isFusable;

    final ByteBudget budget;
    final PaceWatch paceWatch;
    final DeadLetterBounds deadLetters;
    final FailureLog log;
    final CircuitBreaker breaker;
    final HeldElements held;
    final FailurePolicy failurePolicy;
    final Dispatcher dispatcher;
    final Samples callTimes;
    final Lightness lightness = new Lightness();

    /** A stop replaces them. */
    volatile List<Worker> workers = List.of();

    private final @Nullable Link link;

    /** Its own name, and those of the stages that lead to it or follow from it. */
    private final Set<String> related;

    /** What all stages of a listener or pipeline have in common. */
    record Shared(
            String title,
            Plan plan,
            QueueInput source,
            LocalDeadLetters deadLetters,
            PaceWatch paceWatch,
            Timings timings) {}

    Stage(Shared shared, int index, List<Stage> successors) {
        Plan plan = shared.plan;
        Plan.Stage stage = plan.stages().get(index);
        this.name = stage.name();
        this.index = index;
        this.step = stage.step();
        this.config = stage.config();
        this.threads = () ->
                config.threads != null ? config.threads : plan.defaultThreads().apply(name);
        this.source = shared.source;
        this.successors = successors;
        this.isInPipeline = plan.tracer() != null;
        this.budget = isInPipeline
                ? new ByteBudget(plan.queue()::maxBytes, plan.stages().size(), config.workers)
                : ByteBudget.NONE;
        Plan.Stage feeding = plan.stage(stage.after());
        this.link = feeding == null
                ? null
                : new Link(config.linkCapacity, budget, feeding.config().reorders());
        Input unlimited = link != null ? link : source;
        this.input = config.rate == 0
                ? unlimited
                : new RateLimitedInput(unlimited, new RateLimiter(config.rate, config.burst, source.view.clock()));
        this.maxResults = successors.stream()
                .mapToInt(next -> next.input.capacity())
                .min()
                .orElse(Integer.MAX_VALUE);
        boolean sharesWindow = config.reorders() && !successors.isEmpty() && !step.takesBatches();
        int room = sharesWindow ? Math.max(1, maxResults / config.workers) : maxResults;
        // A stuck call would hold up the other keys in its batch.
        this.maxBatch = config.key != null && !step.takesBatches() ? 1 : Math.min(config.batchSize, room);
        this.window = sharesWindow && maxBatch > 1 ? maxResults : 0;
        this.defersRetries = config.key != null || (config.workers > 1 && (successors.isEmpty() || !config.ordered));
        this.isFusable = link != null
                && config.threads == null
                && config.key == null
                && (config.linger.isZero() || !step.takesBatches());
        this.related = plan.stages().stream()
                .filter(other -> plan.leadsTo(other, stage) || plan.leadsTo(stage, other))
                .map(Plan.Stage::name)
                .collect(Collectors.toSet());
        this.paceWatch = shared.paceWatch;
        this.callTimes = shared.timings.calls().get(index);
        this.deadLetters = shared.deadLetters.bounds();
        this.log = new FailureLog(isInPipeline ? shared.title + " in stage '" + name + "'" : shared.title);
        boolean blocks = config.deadLetterOverflow == DeadLetterOverflow.BLOCK;
        this.breaker =
                new CircuitBreaker(blocks ? deadLetters::isFull : () -> false, input.waiters(), System::nanoTime);
        this.held = new HeldElements(input, config, maxBatch, source.view.clock());
        this.failurePolicy = new FailurePolicy(name, config, held, breaker, shared.deadLetters, log);
        this.dispatcher = new Dispatcher(this);
    }

    /** Returns whether an element that has failed in some stages, if any, must still pass through this one. */
    boolean isOnTheWayOf(Set<String> failedIn) {
        return failedIn.isEmpty() || !Collections.disjoint(failedIn, related);
    }

    /** Returns the link before a stage that is not the first. */
    Link link() {
        return Objects.requireNonNull(link);
    }

    /** Wakes one of its own threads, if there is work for it. */
    void signal() {
        input.waiters().signal();
    }
}
