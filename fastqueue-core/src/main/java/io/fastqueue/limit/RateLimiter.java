package io.fastqueue.limit;

import io.fastqueue.internal.Backoff;
import java.time.Duration;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Semaphore;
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

    /** The threads in {@link #waitAcquire}. Each sleeps on a semaphore of its own, which keeps a wake-up that comes early. */
    private final Queue<Semaphore> sleepers = new ConcurrentLinkedQueue<>();

    private volatile Bucket bucket;

    /**
     * Switches the {@link Bucket}'s untimed grants off for good. They are charged late, which keeps the bucket just
     * short of full and could starve a request for nearly the whole burst. So this is set when a request fails while
     * some are still to be charged.
     */
    private volatile boolean alwaysReadsClock;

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

    /**
     * Creates a limiter on a given clock.
     *
     * @param perSecond the sustained rate, or 0 to grant everything
     * @param burst the size of the bucket, or 0 for the rate rounded up
     * @param nanos gives the time in nanoseconds, which may start anywhere and wrap
     * @throws IllegalArgumentException if the rate or burst is negative, or the rate is NaN or infinite
     */
    public RateLimiter(double perSecond, long burst, LongSupplier nanos) {
        this.clock = Objects.requireNonNull(nanos, "nanos");
        this.bucket = new Bucket(perSecond, burst, nanos.getAsLong(), 0);
    }

    /**
     * Changes the limit. The tokens that were spent stay spent, up to the new burst, so a larger burst adds the
     * difference at once. Concurrent calls wait for the instant that the change takes. Threads that sleep in
     * {@link #waitAcquire} wake and go by the new limit.
     *
     * @param perSecond the sustained rate, or 0 to grant everything
     * @param burst the size of the bucket, or 0 for the rate rounded up
     * @throws IllegalArgumentException if the rate or burst is negative, or the rate is NaN or infinite
     */
    public void setLimit(double perSecond, long burst) {
        int round = 0;
        while (!replace(bucket, perSecond, burst, 0, round)) {
            round++;
        }
        wakeSleepers();
    }

    /** Makes one attempt to replace a bucket. The new one takes over the spent tokens, less {@code refund}. */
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

    /**
     * Returns the sustained rate.
     *
     * @return the tokens per second, or 0 if there is no limit
     */
    public double rate() {
        return bucket.perSecond;
    }

    /**
     * Returns the size of the bucket.
     *
     * @return the most tokens that it holds, or 0 if there is no limit
     */
    public long burst() {
        return bucket.burst;
    }

    /**
     * Takes {@code n} tokens if all of them are there. A request for more than the burst always fails.
     *
     * @param n the number of tokens
     * @return true if they were taken, or false with none taken
     * @throws IllegalArgumentException if {@code n} is negative
     */
    public boolean tryAcquire(long n) {
        return acquire(n, n) == n;
    }

    /**
     * Takes as many tokens as there are, up to {@code max}.
     *
     * @param max the most tokens to take
     * @return how many were taken
     * @throws IllegalArgumentException if {@code max} is negative
     */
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

    /** No wake-up is lost: a sleeper registers and then looks at the bucket, while a waker does the reverse. */
    private boolean sleepUntilAcquired(long n, long timeoutNanos) throws InterruptedException {
        long start = System.nanoTime();
        Semaphore wakeUps = new Semaphore(0);
        sleepers.add(wakeUps);
        try {
            do {
                long remaining = timeoutNanos - (System.nanoTime() - start);
                if (remaining <= 0) {
                    return false;
                }
                boolean unused = wakeUps.tryAcquire(Math.min(remaining, nanosUntil(n)), TimeUnit.NANOSECONDS);
                wakeUps.drainPermits();
            } while (!tryAcquire(n));
            return true;
        } finally {
            sleepers.remove(wakeUps);
        }
    }

    /** Wakes every sleeper, since each may want a different number of tokens. */
    private void wakeSleepers() {
        if (!sleepers.isEmpty()) {
            sleepers.forEach(Semaphore::release);
        }
    }

    /**
     * Gives back tokens that were taken and not used, and wakes the threads that sleep in {@link #waitAcquire}. The
     * bucket never holds more than the burst.
     *
     * @param n the number of tokens
     * @throws IllegalArgumentException if {@code n} is negative
     */
    public void refund(long n) {
        requireCount(n);
        for (int round = 0; ; round++) {
            Bucket current = bucket;
            long state = current.state.position();
            if (current.grantsUntimed() // untimed grants need a state that never falls, so replace it
                    ? replace(current, current.perSecond, current.burst, n, round)
                    : isLive(state, round) && current.state.move(state, Bucket.afterRefunding(state, n))) {
                wakeSleepers();
                return;
            }
        }
    }

    /**
     * Returns how long it is until {@code n} tokens are there, if nobody else takes any.
     *
     * @param n the number of tokens
     * @return nanoseconds: 0 for now, or {@link Long#MAX_VALUE} if {@code n} is more than the burst
     * @throws IllegalArgumentException if {@code n} is negative
     */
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
        return !alwaysReadsClock && current.tryTakeUntimed(current.state.position(), max)
                ? max
                : acquireTimed(min, max);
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
                    alwaysReadsClock = true;
                }
                long next = enough ? current.afterTaking(settled, minted, granted) : settled;
                if (current.state.move(state, next)) {
                    current.timed(next, minted);
                    if (enough) {
                        return granted;
                    }
                }
                Backoff.pause(0); // its spin also outlasts the microsecond of tokens that late charging may cost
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
