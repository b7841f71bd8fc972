package io.fastqueue.worker.internal.schedule;

import io.fastqueue.internal.backend.Attempts;
import org.jspecify.annotations.Nullable;

/** One key that is in use, and the elements that wait behind it. */
final class Lane extends Waiting {

    final Key key;

    /** How many of its elements are in a call or wait for a retry. While any are, the lane is <em>taken</em>. */
    int taken;

    /** Whether it is among the lanes that any worker may take. */
    boolean isReady;

    /**
     * How many of its elements lead up to the last that an earlier run has deferred. They share a batch with no other key,
     * which would have to wait with them if they failed again.
     */
    int upToStoredRetry;

    // The state of its token bucket: see KeyRate.
    double fullAt = Double.NEGATIVE_INFINITY;
    int owed;
    boolean mayOwe;

    /** The key's run of failures, or null if its last call has succeeded. */
    @Nullable
    FailingKey failures;

    /** The batch with which it last waited for a retry. It still does if that has elements. */
    @Nullable
    Waiting retry;

    /** Those of its latest element that was to be retried. */
    Attempts attempts = Attempts.NONE;

    /** Until when its newest element may still be replaced, by the clock of the rate limits. */
    long coalescesUntil;

    private boolean isPaused;
    private long pausedUntil;

    Lane(Key key) {
        this.key = key;
    }

    /** Returns whether it is neither taken nor ready, so that it has no elements or they wait for a time. */
    boolean isIdle() {
        return taken == 0 && !isReady;
    }

    /** Allows no call for the key before a {@link System#nanoTime()}. */
    void pauseUntil(long time) {
        if (!isPaused || time - pausedUntil > 0) {
            isPaused = true;
            pausedUntil = time;
        }
    }

    /** Says that its first element has been removed without a call. A stored retry takes its pause with it. */
    void firstRemoved() {
        if (upToStoredRetry > 0 && --upToStoredRetry == 0) {
            isPaused = false;
        }
    }

    /** Returns the nanoseconds that are left of a pause. It reads the clock only during one. */
    long pauseLeft() {
        long left = isPaused ? Math.max(0, pausedUntil - System.nanoTime()) : 0;
        isPaused = left > 0;
        return left;
    }
}
