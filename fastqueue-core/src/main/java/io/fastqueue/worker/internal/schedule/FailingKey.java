package io.fastqueue.worker.internal.schedule;

import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * One key's run of failed calls, with no success in between. It is to a key what the {@link CircuitBreaker} is to a stage:
 * once ten of its elements have failed for good, a wait comes before each of its calls, which doubles up to a second. Only
 * the worker that has the key uses it.
 */
public final class FailingKey {

    /** The longest wait between two calls for a key. */
    public static final long MAX_WAIT_NANOS = CircuitBreaker.MAX_WAIT_NANOS;

    private static final int TOLERATED_ELEMENTS = 10;

    /** How long the run of a key without elements is remembered, if it has made no dead letters. */
    private static final long SHORT_MEMORY_NANOS = 2 * MAX_WAIT_NANOS;

    /** The same if it has, so that a trickle of failures cannot fill the store either. */
    private static final long LONG_MEMORY_NANOS = TimeUnit.HOURS.toNanos(1);

    private boolean isNew = true;
    private boolean lastCallFailed;
    private boolean hasDeadLetters;
    private @Nullable String lastError;
    private int givenUp;
    private long waitNanos;
    private long nextWaitNanos;

    /** Returns whether no failure has been counted yet. */
    public boolean isNew() {
        return isNew;
    }

    /** Returns whether the run is long, and has made dead letters. */
    public boolean floodsTheStore() {
        return hasDeadLetters && givenUp >= TOLERATED_ELEMENTS;
    }

    /**
     * Counts a failed call. Returns whether the key begins to be slowed by that.
     *
     * @param elements how many elements have failed for good
     * @param kept whether they have become dead letters
     * @param slows false if the error blames the input, so that the next call need not wait
     */
    public boolean onFailure(Throwable error, int elements, boolean kept, boolean slows) {
        lastError = error.getClass().getName();
        isNew = false;
        lastCallFailed = true;
        hasDeadLetters |= kept;
        givenUp = Math.min(givenUp + elements, TOLERATED_ELEMENTS);
        if (!slows || elements == 0 || givenUp < TOLERATED_ELEMENTS) {
            return false;
        }
        boolean begins = waitNanos == 0;
        waitNanos = CircuitBreaker.waitAfter(waitNanos);
        nextWaitNanos = waitNanos;
        return begins;
    }

    /** Returns whether a call has failed since this was last asked, and so whether the run goes on. */
    boolean claimFailure() {
        boolean failed = lastCallFailed;
        lastCallFailed = false;
        return failed;
    }

    /** Returns the nanoseconds that must pass before the key's next call, once. */
    long claimWait() {
        long wait = nextWaitNanos;
        nextWaitNanos = 0;
        return wait;
    }

    @Nullable
    String lastError() {
        return lastError;
    }

    long memoryNanos() {
        return hasDeadLetters ? LONG_MEMORY_NANOS : SHORT_MEMORY_NANOS;
    }
}
