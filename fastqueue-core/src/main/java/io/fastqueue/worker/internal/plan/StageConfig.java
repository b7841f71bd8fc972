package io.fastqueue.worker.internal.plan;

import io.fastqueue.worker.DeadLetterOverflow;
import io.fastqueue.worker.Handler;
import io.fastqueue.worker.Leftover;
import io.fastqueue.worker.Retry;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ThreadFactory;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The settings of one stage, which {@code WorkerOptions} and its subclasses write. One in a {@link Plan} is never changed. */
public final class StageConfig implements Cloneable {

    public static final int DEFAULT_LINK_CAPACITY = 8192;

    public int workers = 1;
    public int batchSize;
    public int linkCapacity = DEFAULT_LINK_CAPACITY;
    public boolean ordered = true;
    public Duration linger = Duration.ZERO;
    public Duration coalesce = Duration.ZERO;
    public Retry retry = Retry.NONE;
    public Duration timeout = Duration.ZERO;
    public DeadLetterOverflow deadLetterOverflow = DeadLetterOverflow.BLOCK;
    public @Nullable Handler<?> recoverer;
    public double rate;
    public long burst;
    public double ratePerKey;
    public long burstPerKey;
    public @Nullable Function<?, ? extends @Nullable Object> key;
    public @Nullable ThreadFactory threads;

    /** Gets the leftovers of each stop before its caller does, outside all locks. Only a first stage's is called. */
    public Consumer<List<Leftover<?>>> afterStop = leftovers -> {};

    public StageConfig(int batchSize) {
        this.batchSize = batchSize;
    }

    /** Returns whether the results of several workers must be put back in order. A key keeps its own order. */
    public boolean reorders() {
        return ordered && workers > 1 && key == null;
    }

    /** Throws unless the settings fit together. */
    public void check(String owner) {
        if (ratePerKey > 0 && key == null) {
            throw new IllegalArgumentException("ratePerKey needs a key, but " + owner + " has none");
        }
        if (!coalesce.isZero() && key == null) {
            throw new IllegalArgumentException("coalesce needs a key, but " + owner + " has none");
        }
    }

    public static void requireRate(String name, double perSecond, long burst) {
        if (!Double.isFinite(perSecond) || perSecond < 0 || burst < 0) {
            throw new IllegalArgumentException(
                    name + " takes a finite rate and a burst of 0 or more, but got " + perSecond + " and " + burst);
        }
    }

    public StageConfig copy() {
        try {
            return (StageConfig) clone();
        } catch (CloneNotSupportedException e) {
            throw new AssertionError(e);
        }
    }

    public static int requirePositive(String name, int value) {
        if (value < 1) {
            throw new IllegalArgumentException(name + " must be 1 or more, but is " + value);
        }
        return value;
    }
}
