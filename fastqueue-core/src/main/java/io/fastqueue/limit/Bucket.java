package io.fastqueue.limit;

import io.fastqueue.internal.Cursor;

/**
 * The settings and state of a {@link RateLimiter} between two changes of its limit.
 *
 * <p>Time is counted in tokens: "minted" is the elapsed time multiplied by the rate. The whole state is one double, the
 * value of "minted" at which the bucket was empty, so taking tokens is one clock read and one CAS. It adds a whole
 * number to the state, which is exact, so no error builds up however odd the rate is. A double keeps whole tokens up to
 * 2^53 of them: 285 years at a million a second.
 *
 * <p><b>Untimed grants.</b> At millions a second the clock would be most of the cost. So after a timed grant, up to a
 * microsecond's worth of the tokens that it saw go out without a reading. The next timed call charges them as if they had
 * just gone, which is never too lenient, and at worst a microsecond too strict. Below two million a second there are none.
 */
final class Bucket {

    /** The state of a bucket that is being replaced. */
    static final long RETIRED = Double.doubleToRawLongBits(Double.POSITIVE_INFINITY);

    /** Forgives the rounding of "minted", so that a token is there at the very nanosecond when it is due. */
    private static final double TOLERANCE = 1e-15;

    private static final double UNTIMED_NANOS = 1_000;

    final double perSecond;

    /** The size of the bucket, or 0 if there is no limit. */
    final long burst;

    /**
     * Its position is the state, as the bits of a double. Its limit is the state after the latest timed call, so the
     * difference is what has been granted untimed since. A racing writer may put back an older limit, which only makes
     * the bucket stricter.
     */
    final Cursor state = new Cursor();

    private final long maxUntimed;
    private final double perNano;
    private final long origin;

    /** The value of "minted" at a recent clock reading. A stale one only grants less. */
    private volatile double lastMinted;

    /** Creates a bucket that, at the time {@code now}, is full but for {@code spent} tokens. */
    Bucket(double perSecond, long burst, long now, double spent) {
        if (!Double.isFinite(perSecond) || perSecond < 0) {
            throw new IllegalArgumentException("rate must be a finite number, 0 or more, but is " + perSecond);
        }
        if (burst < 0) {
            throw new IllegalArgumentException("burst must be 0 or more, but is " + burst);
        }
        this.perSecond = Math.abs(perSecond);
        this.perNano = Math.min(perSecond, 1e18) / 1e9; // the cap keeps "minted" finite
        this.burst = perSecond == 0 ? 0 : burst == 0 ? (long) Math.ceil(perSecond) : burst;
        this.maxUntimed = Math.max(0, Math.min(this.burst / 2, (long) (perNano * UNTIMED_NANOS) - 1));
        this.origin = now;
        long first = Double.doubleToRawLongBits(Math.min(0, spent - (double) this.burst));
        state.add(first);
        timed(first, 0);
    }

    boolean grantsUntimed() {
        return maxUntimed > 0;
    }

    /** Takes tokens without a look at the clock, if they are known to be there and few have gone that way. */
    boolean tryTakeUntimed(long from, long tokens) {
        if (tokens > maxUntimed) {
            return false;
        }
        double empty = Double.longBitsToDouble(from);
        double timed = Double.longBitsToDouble(state.limit());
        double next = empty + (double) tokens;
        return empty >= timed
                && next > empty
                && next <= timed + (double) maxUntimed
                && next <= lastMinted
                && state.move(from, Double.doubleToRawLongBits(next));
    }

    /** Records a call that read the clock: the state after it, and the value of "minted" that it read. */
    void timed(long stateAfter, double minted) {
        if (maxUntimed > 0) {
            state.limit(stateAfter);
            lastMinted = minted;
        }
    }

    /** Returns the state once the untimed grants are charged, which changes it only if the bucket has filled since. */
    long settled(long from, double minted) {
        double empty = Double.longBitsToDouble(from);
        double untimed = empty - Double.longBitsToDouble(state.limit());
        if (maxUntimed == 0 || untimed <= 0) {
            return from;
        }
        return Double.doubleToRawLongBits(
                Math.max(empty, minted - (double) burst + Math.min(untimed, (double) maxUntimed)));
    }

    double minted(long now) {
        return (double) (now - origin) * perNano;
    }

    /** Returns the tokens in the bucket, with their fraction. */
    double tokens(long state, double minted) {
        return Math.min((double) burst, minted - Double.longBitsToDouble(state));
    }

    long wholeTokens(long state, double minted) {
        double tokens = minted - Double.longBitsToDouble(state);
        return tokens >= (double) burst
                ? burst
                : Math.max(0, Math.min(burst, (long) (tokens + (minted + (double) burst) * TOLERANCE)));
    }

    /** Returns the state after taking tokens. What would have overflowed the bucket is forgotten here. */
    long afterTaking(long state, double minted, long tokens) {
        double empty = Double.longBitsToDouble(state);
        double emptyIfFull = minted - (double) burst;
        return Double.doubleToRawLongBits((empty < emptyIfFull ? emptyIfFull : empty) + (double) tokens);
    }

    static long afterRefunding(long state, long tokens) {
        return Double.doubleToRawLongBits(Double.longBitsToDouble(state) - (double) tokens);
    }

    long nanosUntil(long state, double minted, long tokens) {
        return wholeTokens(state, minted) >= tokens
                ? 0
                : (long) Math.ceil(((double) tokens - tokens(state, minted)) / perNano);
    }
}
