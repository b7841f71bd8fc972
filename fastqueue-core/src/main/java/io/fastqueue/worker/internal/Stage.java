package io.fastqueue.worker.internal;

import java.util.concurrent.ThreadFactory;
import org.jspecify.annotations.Nullable;

/** The parts of one stage that its workers share, and that outlast them. */
final class Stage {

    final String name;
    final Step step;
    final StageConfig config;
    final ThreadFactory threads;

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

    final FailurePolicy failurePolicy;
    final Dispatcher dispatcher;
    final Samples callTimes = new Samples();

    Stage(
            Plan plan,
            Plan.Stage stage,
            QueueInput source,
            Input input,
            @Nullable Downstream downstream,
            DeadLetterStore<Object> deadLetters) {
        this.name = stage.name();
        this.step = stage.step();
        this.config = stage.config();
        this.threads =
                config.threads != null ? config.threads : plan.defaultThreads().apply(name);
        this.source = source;
        this.input = input;
        this.downstream = downstream;
        this.tracksUtilization = plan.tracer() != null;
        this.maxBatch = downstream == null ? config.batchSize : Math.min(config.batchSize, downstream.capacity());
        this.failurePolicy = new FailurePolicy(name, config.retry, input, deadLetters);
        this.dispatcher = new Dispatcher(input, config, plan.tracer() != null, failurePolicy);
    }
}
