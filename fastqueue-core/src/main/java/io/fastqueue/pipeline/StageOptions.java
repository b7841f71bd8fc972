package io.fastqueue.pipeline;

import io.fastqueue.worker.WorkerOptions;
import io.fastqueue.worker.internal.plan.StageConfig;
import java.util.function.Consumer;

/**
 * The settings of one stage. The default is one worker and one attempt.
 *
 * @param <T> the type of the elements that the stage takes
 */
public final class StageOptions<T> extends WorkerOptions<StageOptions<T>, T> {

    /** How many elements may wait before a stage unless configured otherwise. */
    public static final int DEFAULT_LINK_CAPACITY = StageConfig.DEFAULT_LINK_CAPACITY;

    /** The most elements that a worker takes at once unless configured otherwise. */
    public static final int DEFAULT_BATCH_SIZE = 1024;

    private final StageConfig config;

    private StageOptions(StageConfig config) {
        super(config);
        this.config = config;
    }

    /** Returns a copy of a stage's settings with changes. */
    static <T> StageConfig change(StageConfig config, Consumer<? super StageOptions<T>> changes) {
        StageConfig changed = config.copy();
        changes.accept(new StageOptions<T>(changed));
        return changed;
    }

    /**
     * Sets how many elements may wait before this stage. The first stage has the queue in place of a link.
     *
     * @param capacity 1 or more
     * @return these options
     * @throws IllegalArgumentException if {@code capacity} is less than 1
     */
    public StageOptions<T> linkCapacity(int capacity) {
        config.linkCapacity = StageConfig.requirePositive("linkCapacity", capacity);
        return this;
    }

    /**
     * Limits the elements that the stage's function gets, retries included, to {@code burst + perSecond * t} in any t
     * seconds. The others wait before the stage.
     *
     * @param perSecond the sustained rate, or 0 for no limit
     * @param burst the size of the token bucket, or 0 for the rate rounded up
     * @return these options
     * @throws IllegalArgumentException if either is negative, or the rate is NaN or infinite
     */
    public StageOptions<T> rate(double perSecond, long burst) {
        StageConfig.requireRate("rate", perSecond, burst);
        config.rate = perSecond;
        config.burst = burst;
        return this;
    }

    /**
     * Returns the stage's sustained rate.
     *
     * @return what was last set, or 0
     */
    public double rate() {
        return config.rate;
    }

    /**
     * Returns the size of the stage's token bucket.
     *
     * @return what was last set, or 0
     */
    public long burst() {
        return config.burst;
    }

    /**
     * Lets several workers pass their results on as they finish, and not in the order of the input.
     *
     * @return these options
     */
    public StageOptions<T> unordered() {
        return ordered(false);
    }

    /**
     * Says whether the results of several workers keep the order of the input.
     *
     * @param ordered true by default
     * @return these options
     */
    public StageOptions<T> ordered(boolean ordered) {
        config.ordered = ordered;
        return this;
    }
}
