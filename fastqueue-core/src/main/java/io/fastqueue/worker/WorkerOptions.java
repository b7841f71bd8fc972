package io.fastqueue.worker;

import io.fastqueue.worker.internal.StageConfig;
import java.util.Objects;
import java.util.concurrent.ThreadFactory;

/**
 * The settings that a listener and a pipeline's stage have in common. A listener is a pipeline of one stage.
 *
 * @param <S> the subclass, which each method returns so that calls can be chained
 */
public abstract class WorkerOptions<S extends WorkerOptions<S>> {

    private final StageConfig config;

    /**
     * Not for users, who get options from {@link Listener#on} or from a pipeline.
     *
     * @param config where the settings go
     */
    protected WorkerOptions(StageConfig config) {
        this.config = config;
    }

    /**
     * Sets the number of threads that call the handler. One, the default, keeps the order of the input.
     *
     * @param workers 1 or more
     * @return these options
     * @throws IllegalArgumentException if {@code workers} is less than 1
     */
    public final S workers(int workers) {
        config.workers = StageConfig.requirePositive("workers", workers);
        return self();
    }

    /**
     * Sets the most elements that a worker takes at once. A listener that handles single elements takes one at a time. A
     * stage that does takes as many as it gets through in about a millisecond.
     *
     * @param batchSize 1 or more
     * @return these options
     * @throws IllegalArgumentException if {@code batchSize} is less than 1
     */
    public final S batchSize(int batchSize) {
        config.batchSize = StageConfig.requirePositive("batchSize", batchSize);
        return self();
    }

    /**
     * Sets how often a failing call is tried. The default is once.
     *
     * @param retry the attempts, and the waits between them
     * @return these options
     */
    public final S retry(Retry retry) {
        config.retry = Objects.requireNonNull(retry, "retry");
        return self();
    }

    /**
     * Returns how often a failing call is tried.
     *
     * @return what was last set
     */
    public final Retry retry() {
        return config.retry;
    }

    /**
     * Supplies the threads, for example virtual ones. The default ones are platform threads that keep the JVM alive.
     *
     * @param threads makes one thread per worker
     * @return these options
     */
    public final S threadFactory(ThreadFactory threads) {
        config.threads = Objects.requireNonNull(threads, "threads");
        return self();
    }

    @SuppressWarnings("unchecked")
    private S self() {
        return (S) this;
    }
}
