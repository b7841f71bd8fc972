package io.fastqueue.worker.internal.call;

import io.fastqueue.internal.Padded;
import io.fastqueue.internal.Waiters;
import io.fastqueue.internal.backend.Attempts;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * What the watchdog knows of one worker's calls. The worker only counts, and never reads the clock. The watchdog
 * {@linkplain #look looks} at the counts now and then, and takes a call's age from the first look that found it.
 *
 * <p><b>Time-outs.</b> With a timeout, {@code timedCalls} is odd during a call. The worker ends a call with a
 * compare-and-set, and the watchdog expires it with another, so exactly one of them wins. If the watchdog does, it
 * interrupts under the monitor, and the worker takes the monitor before it goes on. So the interrupt cannot reach the next
 * call.
 *
 * <p><b>Slices.</b> Likewise, {@code slices} is odd during work that is expected to be short: a {@link TimeSlice} of
 * several elements, or a turn on a borrowed thread.
 *
 * <p>The watchdog looks often only while those counts move. So the worker writes a count, with a volatile store, and then
 * alerts it.
 */
@SuppressWarnings("unused")
public final class CallWatch extends Padded {

    /** What {@code progress} returns while the worker is in no call. */
    static final long NO_CALL = -1;

    /** How often the watchdog looks in any case. */
    public static final long IDLE_LOOK_NANOS = TimeUnit.SECONDS.toNanos(1);

    /** A slice is overdue after this time. It is long enough for the looks to take about a thousandth of a core. */
    public static final long SLICE_NANOS = TimeUnit.MILLISECONDS.toNanos(5);

    /** A timeout is noticed at most this fraction of itself late. */
    private static final int LOOKS_PER_TIMEOUT = 20;

    private static final long MIN_LOOK_NANOS = TimeUnit.MILLISECONDS.toNanos(1);
    private static final Duration STUCK = Duration.ofMinutes(1);

    private static final VarHandle TIMED_CALLS = handle(MethodHandles.lookup(), "timedCalls", long.class);
    private static final VarHandle SLICES = handle(MethodHandles.lookup(), "slices", long.class);

    /** The last value of a count, and when a look first found it. */
    private static final class Sighting {

        private long value = NO_CALL;
        private long since;
        private boolean reported;

        /** Returns whether the value has changed. */
        boolean update(long current, long now) {
            boolean changed = current != value;
            if (changed) {
                value = current;
                since = now;
                reported = false;
            }
            return changed;
        }

        /** Returns true once for each value. */
        boolean claimReport() {
            boolean first = !reported;
            reported = true;
            return first;
        }
    }

    /** It is negative once the watchdog has expired the call. */
    private volatile long timedCalls;

    private volatile long slices;
    private long q0, q1, q2, q3, q4, q5, q6, q7, q8, q9, q10, q11, q12, q13, q14, q15;

    private final long timeoutNanos;
    private final boolean needsFrequentLooks;
    private final LongSupplier progress;
    private final LongSupplier clock;
    private final Runnable alertWatchdog;

    /** The thread of the latest timed call. The store to {@code timedCalls} publishes it. */
    private @Nullable Thread caller;

    // Guarded by the monitor.
    private final Sighting call = new Sighting();
    private final Sighting timedCall = new Sighting();
    private final Sighting slice = new Sighting();
    private @Nullable TimeoutException expired;

    /**
     * @param timeout zero for none
     * @param progress gives a number that is different for each call
     * @param clock measures a call's age. The timeout is in real time.
     * @param alertWatchdog has the watchdog look often, until the counts stand still
     */
    CallWatch(Duration timeout, LongSupplier progress, LongSupplier clock, Runnable alertWatchdog) {
        this.timeoutNanos = Math.min(TimeUnit.NANOSECONDS.convert(timeout), Attempts.MAX_DELAY_NANOS);
        this.needsFrequentLooks = lookInterval(timeout) < IDLE_LOOK_NANOS;
        this.progress = progress;
        this.clock = clock;
        this.alertWatchdog = alertWatchdog;
    }

    /** Returns the nanoseconds between the looks that a timeout needs while calls are being made. */
    public static long lookInterval(Duration timeout) {
        long share = TimeUnit.NANOSECONDS.convert(timeout) / LOOKS_PER_TIMEOUT;
        return timeout.isZero() ? IDLE_LOOK_NANOS : Math.max(MIN_LOOK_NANOS, Math.min(share, IDLE_LOOK_NANOS));
    }

    boolean hasTimeout() {
        return timeoutNanos > 0;
    }

    /** Starts a call's timeout, if there is one, and returns the number to end it with. */
    long beginCall() {
        if (!hasTimeout()) {
            return 0;
        }
        if (caller != Thread.currentThread()) {
            caller = Thread.currentThread();
        }
        long number = timedCalls + 1;
        if (needsFrequentLooks) {
            timedCalls = number;
            alertWatchdog.run();
        } else {
            TIMED_CALLS.setRelease(this, number);
        }
        return number;
    }

    /** Throws if the call has timed out, with what it threw then, if anything, as a suppressed exception. */
    void endCall(long number, @Nullable Throwable thrown) throws TimeoutException {
        if (number != 0 && !TIMED_CALLS.compareAndSet(this, number, number + 1)) {
            throw endExpiredCall(number, thrown);
        }
    }

    private synchronized TimeoutException endExpiredCall(long number, @Nullable Throwable thrown) {
        TimeoutException timeout = Objects.requireNonNull(expired);
        expired = null;
        timedCalls = number + 1;
        Thread.interrupted();
        if (thrown != null) {
            timeout.addSuppressed(thrown);
        }
        return timeout;
    }

    /** Says that the worker begins work that should be short, unless it has begun such work already. */
    public void beginSlice() {
        SLICES.setVolatile(this, slices | 1);
        alertWatchdog.run();
    }

    /** Ends a slice, if one has begun. */
    public void endSlice() {
        SLICES.setRelease(this, (slices + 1) & ~1L);
    }

    /** Reads the counts, and returns whether they call for another look soon. */
    public synchronized boolean look() {
        long calls = timedCalls;
        long begun = slices;
        long now = System.nanoTime(); // after the counts, so that no call is taken to be older than it is
        boolean callsMove = timedCall.update(calls, now) && needsFrequentLooks;
        return slice.update(begun, now) || callsMove || (begun % 2 == 1 && !slice.reported);
    }

    /** Returns true once for each slice that has lasted too long. */
    public synchronized boolean claimOverdueSlice() {
        return slice.value % 2 == 1 && System.nanoTime() - slice.since >= SLICE_NANOS && slice.claimReport();
    }

    /** Interrupts a call that is past its timeout. Returns the nanoseconds until the one in progress will be. */
    public synchronized long enforceTimeout() {
        long number = timedCall.value;
        Thread thread = caller;
        if (number % 2 != 1 || thread == null) {
            return Waiters.FOREVER;
        }
        long left = timeoutNanos - (System.nanoTime() - timedCall.since);
        if (left > 0) {
            return left;
        }
        // All that allocates comes first, so that the next look tries again if memory has run out.
        TimeoutException timeout = new TimeoutException(
                "The call took longer than its timeout of " + TimeUnit.NANOSECONDS.toMillis(timeoutNanos) + " ms");
        timeout.setStackTrace(thread.getStackTrace());
        if (TIMED_CALLS.compareAndSet(this, number, -number)) {
            expired = timeout;
            thread.interrupt();
        }
        return Waiters.FOREVER;
    }

    /** Returns for how long the worker has been in its call, or zero if it is in none. */
    public synchronized Duration age() {
        long now = clock.getAsLong();
        call.update(progress.getAsLong(), now);
        return call.value == NO_CALL ? Duration.ZERO : Duration.ofNanos(now - call.since);
    }

    /** Returns whether the call has run for a minute, and is not within its timeout, however long that is. */
    public synchronized boolean isStuck() {
        long timed = timedCalls;
        boolean excused = timed % 2 == 1
                || (timed < 0 && (timedCall.value != timed || System.nanoTime() - timedCall.since < IDLE_LOOK_NANOS));
        return age().compareTo(STUCK) >= 0 && !excused;
    }

    /** Returns true once for each call that {@linkplain #isStuck is stuck}. */
    public synchronized boolean claimStuckReport() {
        return isStuck() && call.claimReport();
    }
}
