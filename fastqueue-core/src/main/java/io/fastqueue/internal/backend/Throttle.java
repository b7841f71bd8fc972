package io.fastqueue.internal.backend;

import io.fastqueue.internal.Waiters;
import io.fastqueue.limit.RateLimiter;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A rate limit that may be switched on and off while it runs. Without a limit it grants everything, and reads no clock. A
 * request for more than the burst counts as one for the burst.
 */
public final class Throttle {

    private final RateLimiter bucket;
    private final LongSupplier clock;
    private final Waiters tokenWaiters = new Waiters(() -> true, () -> 0, () -> 0);

    /** The bucket while there is a limit, and null otherwise. */
    private volatile @Nullable RateLimiter limiter;

    /** The burst as it was set, where 0 follows the rate. Guarded by this. */
    private long givenBurst;

    /** Creates one without a limit, on a clock of nanoseconds. */
    public Throttle(LongSupplier clock) {
        this.bucket = new RateLimiter(0, 0, clock);
        this.clock = clock;
    }

    /** Sets the limit, as {@link RateLimiter#setLimit} does. The caller then wakes those who wait for tokens. */
    public synchronized void setLimit(double perSecond, long burst) {
        bucket.setLimit(perSecond, burst);
        givenBurst = burst;
        limiter = perSecond == 0 ? null : bucket;
    }

    /** Like {@link #setLimit}, with the burst that was last given. */
    public synchronized void setRate(double perSecond) {
        setLimit(perSecond, givenBurst);
    }

    public double rate() {
        return bucket.rate();
    }

    public long burst() {
        return bucket.burst();
    }

    public LongSupplier clock() {
        return clock;
    }

    public boolean isLimited() {
        return limiter != null;
    }

    /** Returns the limiter, or null if there is no limit. A pop reads it once, so that it refunds only what it paid. */
    public @Nullable RateLimiter limiter() {
        return limiter;
    }

    /** Takes tokens and returns their number. If there are too few, it takes those if {@code partly}, or else none. */
    public int take(int count, boolean partly) {
        return take(limiter, count, partly);
    }

    /** Like {@link #take(int, boolean)}, from a {@link #limiter()} that the caller has read. */
    public static int take(@Nullable RateLimiter limiter, int count, boolean partly) {
        if (limiter == null || count == 0) {
            return count;
        }
        if (partly) {
            return (int) limiter.tryAcquireUpTo(count);
        }
        int tokens = atMostABurst(limiter, count);
        return limiter.tryAcquire(tokens) ? tokens : 0;
    }

    /** Gives back tokens that were taken and not used. */
    public void refund(int count) {
        if (count > 0 && limiter != null) {
            bucket.refund(count);
        }
    }

    /** Returns the nanoseconds until some tokens are there. It is never {@link Waiters#FOREVER}, which would set no timer. */
    public long delay(int count) {
        RateLimiter limiter = this.limiter;
        return limiter == null ? 0 : Math.min(limiter.nanosUntil(atMostABurst(limiter, count)), Waiters.FOREVER - 1);
    }

    private static int atMostABurst(RateLimiter limiter, int count) {
        long burst = limiter.burst();
        return burst == 0 ? count : (int) Math.min(count, burst);
    }

    /** Returns the workers that have their elements, as for a retry, and wait for tokens alone. */
    public Waiters waiters() {
        return tokenWaiters;
    }
}
