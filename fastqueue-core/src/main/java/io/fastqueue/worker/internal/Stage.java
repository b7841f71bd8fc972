package io.fastqueue.worker.internal;

import io.fastqueue.worker.DeadLetterOverflow;
import java.util.concurrent.ThreadFactory;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The parts of one stage that its workers share, and that outlast them. */
final class Stage {

    final String name;
    final Step step;
    final StageConfig config;
    final Supplier<ThreadFactory> threads;

    /** The queue at the start of the listener or pipeline. */
    final QueueInput source;

    /** The queue, or the link before this stage. */
    final Input input;

    /** Where results go, or null for a sink. */
    final @Nullable Downstream downstream;

    /** Whether the workers account for their time. */
    final boolean tracksUtilization;

    /** The most elements that a worker takes at once. */
    final int maxBatch;

    /** Whether a worker goes on with other elements while one waits for a retry, which a promise of order can forbid. */
    final boolean defersRetries;

    final DeadLetterStore<Object> deadLetters;
    final FailureLog log;
    final CircuitBreaker breaker;
    final HeldElements held;
    final FailurePolicy failurePolicy;
    final Dispatcher dispatcher;
    final Samples callTimes = new Samples();

    Stage(
            String title,
            Plan plan,
            Plan.Stage stage,
            QueueInput source,
            Input input,
            @Nullable Downstream downstream,
            DeadLetterStore<Object> deadLetters) {
        this.name = stage.name();
        this.step = stage.step();
        this.config = stage.config();
        this.threads = () ->
                config.threads != null ? config.threads : plan.defaultThreads().apply(name);
        this.source = source;
        this.input = input;
        this.downstream = downstream;
        this.tracksUtilization = plan.tracer() != null;
        this.maxBatch = downstream == null ? config.batchSize : Math.min(config.batchSize, downstream.capacity());
        this.defersRetries = config.key != null || (config.workers > 1 && (downstream == null || !config.ordered));
        this.deadLetters = deadLetters;
        this.log = new FailureLog(plan.tracer() == null ? title : title + " in stage '" + name + "'");
        boolean blocks = config.deadLetterOverflow == DeadLetterOverflow.BLOCK;
        this.breaker =
                new CircuitBreaker(blocks ? deadLetters::isFull : () -> false, input.waiters(), System::nanoTime);
        this.held = new HeldElements(input, config, maxBatch, source.view.clock());
        this.failurePolicy = new FailurePolicy(name, config, held, breaker, deadLetters, log);
        this.dispatcher = new Dispatcher(input, held, breaker, config, plan.tracer() != null);
    }
}
