package io.fastqueue.limit;

import io.fastqueue.internal.Backoff;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;

/**
 * A lock-free token bucket that starts full. In any t seconds it grants at most {@code burst + perSecond * t} tokens.
 * From two million a second on it saves most readings of the clock, and may then grant a token a microsecond late.
 */
public final class RateLimiter {

    /*
     * Every call reads a bucket's state before the clock, so that the state is never ahead of the time. A change of the
     * limit retires the state with a CAS, which fails every other in flight, and then publishes the next bucket.
     *
     * Memory ordering: the bucket and all that changes in it are volatile, or stored with release. Where a processor
     * reads the clock ahead of the state, as ARM may, the time is too early, which grants fewer tokens and never more.
     */
    private final LongSupplier clock;
    private final Sleepers sleepers = new Sleepers();
    private volatile Bucket bucket;

    /** Set once untimed grants have left a request for nearly the whole burst short, since they could starve it. */
    private volatile boolean exact;

    /**
     * Creates a limiter on the system's clock.
     *
     * @param perSecond the sustained rate, or 0 to grant everything
     * @param burst the size of the bucket, or 0 for the rate rounded up
     * @throws IllegalArgumentException if either is negative, or the rate is NaN or infinite
     */
    public RateLimiter(double perSecond, long burst) {
        this(perSecond, burst, System::nanoTime);
    }

    /** Creates a limiter on a clock of nanoseconds, which may start anywhere and wrap. */
    public RateLimiter(double perSecond, long burst, LongSupplier nanos) {
        this.clock = Objects.requireNonNull(nanos, "nanos");
        this.bucket = new Bucket(perSecond, burst, nanos.getAsLong(), 0);
    }

    /**
     * Changes the limit, with arguments as for the constructor. The bucket lacks as many tokens as it did, or is empty,
     * so a larger burst adds the difference at once. Other calls wait for the instant that the change takes. Threads
     * that sleep in {@link #waitAcquire} wake and go by the new limit.
     */
    public void setLimit(double perSecond, long burst) {
        int round = 0;
        while (!replace(bucket, perSecond, burst, 0, round)) {
            round++;
        }
        sleepers.wakeAll();
    }

    /** Makes one attempt to put a new bucket in the place of one, which lacks {@code refund} fewer tokens. */
    private boolean replace(Bucket old, double perSecond, long burst, long refund, int round) {
        long state = old.state.position();
        if (!isLive(state, round)) {
            return false;
        }
        long now = clock.getAsLong();
        double minted = old.minted(now);
        double spent = (double) old.burst - old.tokens(old.settled(state, minted), minted);
        Bucket next = new Bucket(perSecond, burst, now, Math.max(0, spent - (double) refund));
        if (!old.state.move(state, Bucket.RETIRED)) {
            return false;
        }
        bucket = next;
        return true;
    }

    /** Returns the rate per second, or 0 if there is no limit. */
    public double rate() {
        return bucket.perSecond;
    }

    /** Returns the size of the bucket, or 0 if there is no limit. */
    public long burst() {
        return bucket.burst;
    }

    /** Takes {@code n} tokens if all of them are there. More than the burst never are. */
    public boolean tryAcquire(long n) {
        return acquire(n, n) == n;
    }

    /** Takes as many tokens as there are, up to {@code max}, and returns their number. */
    public long tryAcquireUpTo(long max) {
        return acquire(1, max);
    }

    /**
     * Takes {@code n} tokens, waiting up to {@code timeout} for them. The call waits even if they cannot come in time
     * at the present limit, or are more than the burst, because {@link #setLimit} or {@link #refund} may yet bring
     * them. To give up early, ask {@link #nanosUntil} first. Waiting threads are not served in order.
     *
     * @param n the number of tokens
     * @param timeout the longest wait, by the system's clock; zero or less makes one attempt
     * @return true if the tokens were taken, or false, with none taken, once the timeout has passed
     * @throws IllegalArgumentException if {@code n} is negative
     * @throws InterruptedException if the thread is interrupted while it waits, which takes no tokens
     */
    public boolean waitAcquire(long n, Duration timeout) throws InterruptedException {
        long nanos = TimeUnit.NANOSECONDS.convert(timeout);
        return tryAcquire(n) || (nanos > 0 && sleepUntilAcquired(n, nanos));
    }

    private boolean sleepUntilAcquired(long n, long timeoutNanos) throws InterruptedException {
        long start = System.nanoTime();
        try (Sleepers.Sleeper sleeper = sleepers.register()) {
            do {
                long remaining = timeoutNanos - (System.nanoTime() - start);
                if (remaining <= 0) {
                    return false;
                }
                sleeper.sleep(Math.min(remaining, nanosUntil(n)));
            } while (!tryAcquire(n));
            return true;
        }
    }

    /**
     * Gives back tokens that were taken and not used, and wakes the threads that sleep in {@link #waitAcquire}. The
     * bucket never holds more than the burst.
     */
    public void refund(long n) {
        requireCount(n);
        for (int round = 0; ; round++) {
            Bucket current = bucket;
            long state = current.state.position();
            if (current.grantsUntimed() // which relies on a state that never falls
                    ? replace(current, current.perSecond, current.burst, n, round)
                    : isLive(state, round) && current.state.move(state, Bucket.afterRefunding(state, n))) {
                sleepers.wakeAll();
                return;
            }
        }
    }

    /** Returns the nanoseconds until {@code n} tokens are there: 0 for now, {@link Long#MAX_VALUE} for never. */
    public long nanosUntil(long n) {
        requireCount(n);
        for (int round = 0; ; round++) {
            Bucket current = bucket;
            if (current.burst == 0 || n > current.burst) {
                return current.burst == 0 ? 0 : Long.MAX_VALUE;
            }
            long state = current.state.position();
            if (isLive(state, round)) {
                return current.nanosUntil(state, current.minted(clock.getAsLong()), n);
            }
        }
    }

    private long acquire(long min, long max) {
        requireCount(max);
        Bucket current = bucket;
        return !exact && current.tryTakeUntimed(current.state.position(), max) ? max : acquireTimed(min, max);
    }

    private long acquireTimed(long min, long max) {
        for (int round = 0; ; round++) {
            Bucket current = bucket;
            if (current.burst == 0) {
                return max;
            }
            long state = current.state.position();
            if (isLive(state, round)) {
                double minted = current.minted(clock.getAsLong());
                long settled = current.settled(state, minted);
                long granted = Math.min(max, current.wholeTokens(settled, minted));
                boolean enough = granted >= min;
                if (!enough && settled == state) {
                    return 0;
                }
                if (!enough) {
                    exact = true;
                }
                long next = enough ? current.afterTaking(settled, minted, granted) : settled;
                if (current.state.move(state, next)) {
                    current.timed(next, minted);
                    if (enough) {
                        return granted;
                    }
                }
                Backoff.pause(0); // where it spins, it also outlasts the microsecond that settling may cost
            }
        }
    }

    /** Returns false, after a moment's wait, if the next bucket is about to be published. */
    private static boolean isLive(long state, int round) {
        if (state == Bucket.RETIRED) {
            Backoff.pause(round);
        }
        return state != Bucket.RETIRED;
    }

    private static void requireCount(long n) {
        if (n < 0) {
            throw new IllegalArgumentException("The number of tokens must be 0 or more, but is " + n);
        }
    }
}
