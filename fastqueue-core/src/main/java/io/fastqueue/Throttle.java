package io.fastqueue;

import io.fastqueue.internal.TokenSource;
import io.fastqueue.internal.Waiters;
import io.fastqueue.limit.RateLimiter;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** The rate limit on a queue's pops, which may be switched on and off while it runs. */
final class Throttle implements TokenSource {

    private final RateLimiter bucket;
    /**
     * Workers that hold their elements already, as for a retry. A pop waits for its token among the consumers instead.
     */
    private final Waiters tokenWaiters = new Waiters(() -> true, () -> 0, () -> 0);

    /** The bucket while there is a limit, and null otherwise. */
    private volatile @Nullable RateLimiter limiter;

    /** The burst as it was set, where 0 follows the rate. Guarded by this. */
    private long givenBurst;

    Throttle(LongSupplier clock) {
        this.bucket = new RateLimiter(0, 0, clock);
    }

    synchronized void setLimit(double perSecond, long burst) {
        bucket.setLimit(perSecond, burst);
        givenBurst = burst;
        limiter = perSecond == 0 ? null : bucket;
    }

    synchronized void setRate(double perSecond) {
        setLimit(perSecond, givenBurst);
    }

    double rate() {
        return bucket.rate();
    }

    long burst() {
        return bucket.burst();
    }

    /** Returns the limiter, or null if there is no limit. A pop reads it once, so that it refunds only what it paid. */
    @Nullable
    RateLimiter limiter() {
        return limiter;
    }

    @Override
    public boolean isLimited() {
        return limiter != null;
    }

    @Override
    public int take(int count, boolean partly) {
        return take(limiter, count, partly);
    }

    /** As {@link TokenSource#take}, from a limiter that the caller has read once. A null one grants everything. */
    static int take(@Nullable RateLimiter limiter, int count, boolean partly) {
        if (limiter == null || count == 0) {
            return count;
        }
        if (partly) {
            return (int) limiter.tryAcquireUpTo(count);
        }
        int tokens = atMostABurst(limiter, count);
        return limiter.tryAcquire(tokens) ? tokens : 0;
    }

    private static int atMostABurst(RateLimiter limiter, int count) {
        long burst = limiter.burst();
        return burst == 0 ? count : (int) Math.min(count, burst);
    }

    /** Never returns {@link Waiters#FOREVER}, which would mean that no timer is needed. */
    @Override
    public long delay(int count) {
        RateLimiter limiter = this.limiter;
        return limiter == null ? 0 : Math.min(limiter.nanosUntil(atMostABurst(limiter, count)), Waiters.FOREVER - 1);
    }

    @Override
    public Waiters waiters() {
        return tokenWaiters;
    }
}
