package io.fastqueue.worker;

import io.fastqueue.worker.internal.plan.StageConfig;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.ThreadFactory;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The settings that a listener and a pipeline's stage have in common. A listener is a pipeline of one stage.
 *
 * @param <S> the subclass, which each method returns so that calls can be chained
 * @param <T> the type of the elements that the handler takes
 */
public abstract class WorkerOptions<S extends WorkerOptions<S, T>, T> {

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
     * Lets a batch fill for up to {@code linger} before it is handled. Its elements wait in the queue or link, and
     * go sooner if the queue gets half full or the link full. A batch that has lingered is not shared out among idle workers.
     *
     * @param linger the longest wait, or zero, the default, for none
     * @return these options
     * @throws IllegalArgumentException if {@code linger} is negative
     */
    public final S linger(Duration linger) {
        if (linger.isNegative()) {
            throw new IllegalArgumentException("linger must be 0 or more, but is " + linger);
        }
        config.linger = linger;
        return self();
    }

    /**
     * Keeps elements with equal keys in order, retries included, while different keys run in parallel. Null is a key
     * like any other. A key that is stuck, or waits for a retry, holds up no other. So the results of a stage with a key keep
     * only the order of each key.
     *
     * @param key runs under a lock that all workers need, so it must not block. An element for which it throws
     *     becomes a dead letter.
     * @return these options
     */
    public final S key(Function<? super T, ? extends @Nullable Object> key) {
        config.key = Objects.requireNonNull(key, "key");
        return self();
    }

    /**
     * Returns whether a {@linkplain #key key} is set.
     *
     * @return false by default
     */
    public final boolean hasKey() {
        return config.key != null;
    }

    /**
     * Gives each {@linkplain #key key} a token bucket of its own, beside any other rate limit. A retry costs a token too.
     *
     * @param perSecond the sustained rate of one key, or 0 for no limit
     * @param burst the size of its bucket, or 0 for the rate rounded up
     * @return these options
     * @throws IllegalArgumentException if either is negative, or the rate is NaN or infinite
     */
    public final S ratePerKey(double perSecond, long burst) {
        StageConfig.requireRate("ratePerKey", perSecond, burst);
        config.ratePerKey = perSecond;
        config.burstPerKey = burst;
        return self();
    }

    /**
     * Returns the sustained rate of one key.
     *
     * @return what was last set, or 0
     */
    public final double ratePerKey() {
        return config.ratePerKey;
    }

    /**
     * Returns the size of a key's bucket.
     *
     * @return what was last set, or 0
     */
    public final long burstPerKey() {
        return config.burstPerKey;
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
     * Limits the time of a call. One that takes longer is interrupted, and when it returns it counts as failed with a
     * {@link java.util.concurrent.TimeoutException}. Until then it keeps its worker and its key.
     *
     * @param timeout the limit, or zero, the default, for none
     * @return these options
     * @throws IllegalArgumentException if {@code timeout} is negative
     */
    public final S timeout(Duration timeout) {
        if (timeout.isNegative()) {
            throw new IllegalArgumentException("timeout must be 0 or more, but is " + timeout);
        }
        config.timeout = timeout;
        return self();
    }

    /**
     * Chooses what happens when there is no room for more dead letters.
     *
     * @param overflow {@link DeadLetterOverflow#BLOCK} by default
     * @return these options
     */
    public final S deadLetterOverflow(DeadLetterOverflow overflow) {
        config.deadLetterOverflow = Objects.requireNonNull(overflow, "overflow");
        return self();
    }

    /**
     * Has each element that has failed for good passed to a handler, on its worker and in the context of its push. The
     * {@linkplain #timeout timeout} does not apply to that call.
     *
     * @param recoverer takes each dead letter, which is then not stored. If it throws, the dead letter is stored after all.
     * @return these options
     */
    public final S recoverer(Handler<? super DeadLetter<T>> recoverer) {
        config.recoverer = Objects.requireNonNull(recoverer, "recoverer");
        return self();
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
