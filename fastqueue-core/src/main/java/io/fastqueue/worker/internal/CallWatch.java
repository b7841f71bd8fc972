package io.fastqueue.worker.internal;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Watches one worker's calls from the {@link Timekeeper}'s thread.
 *
 * <p>With a timeout, the worker announces each call, and is interrupted if it outlasts that. The monitor keeps the
 * interrupt from reaching the next call. Without a timeout a call costs nothing here: the watch looks once a second, and
 * counts a call's age from the first look that found the worker in it.
 */
final class CallWatch {

    private static final long LOOK_NANOS = TimeUnit.SECONDS.toNanos(1);
    private static final Duration STUCK = Duration.ofMinutes(1);

    /** What {@code progress} returns while the worker is in no call. */
    static final long NO_CALL = -1;

    private final long timeoutNanos;
    private final LongSupplier progress;
    private final LongSupplier clock;

    // Guarded by the monitor.
    private @Nullable Thread timed;
    private long deadline;
    private @Nullable TimeoutException expired;
    private long seenProgress = NO_CALL;
    private long seenSince;
    private boolean reported;

    /**
     * @param timeout zero for none
     * @param progress a number that is different for each call
     * @param clock measures a call's age. The timeout is in real time.
     */
    CallWatch(Duration timeout, LongSupplier progress, LongSupplier clock) {
        this.timeoutNanos = Math.min(TimeUnit.NANOSECONDS.convert(timeout), Long.MAX_VALUE / 4);
        this.progress = progress;
        this.clock = clock;
    }

    boolean hasTimeout() {
        return timeoutNanos > 0;
    }

    synchronized void beginCall() {
        timed = Thread.currentThread();
        deadline = System.nanoTime() + timeoutNanos;
    }

    /** Throws if the call has timed out, with what it threw then, if anything, as a suppressed exception. */
    synchronized void endCall(@Nullable Throwable thrown) throws TimeoutException {
        TimeoutException timeout = expired;
        timed = null;
        expired = null;
        if (timeout != null) {
            Thread.interrupted();
            if (thrown != null) {
                timeout.addSuppressed(thrown);
            }
            throw timeout;
        }
    }

    /** Returns for how long the worker has been in its call, or zero if it is in none. */
    synchronized Duration age() {
        long call = progress.getAsLong();
        long now = clock.getAsLong();
        if (call != seenProgress || call == NO_CALL) {
            seenProgress = call;
            seenSince = now;
            reported = false;
        }
        return Duration.ofNanos(now - seenSince);
    }

    /** Interrupts or reports a call that has taken too long. Returns the nanoseconds until the next look. */
    long look(Thread thread, FailureLog log) {
        if (isStuck() && claimReport()) {
            log.stuck(thread, age());
        }
        // On a whole second, so that one wake-up serves all consumers.
        long next = LOOK_NANOS - Math.floorMod(System.nanoTime(), LOOK_NANOS);
        return hasTimeout() ? Math.min(next, enforceTimeout()) : next;
    }

    /** Returns whether the call has run for a minute, and is not within its timeout, however long that is. */
    synchronized boolean isStuck() {
        return age().compareTo(STUCK) >= 0 && (timed == null || System.nanoTime() - deadline > LOOK_NANOS);
    }

    /** Returns true once per call. */
    private synchronized boolean claimReport() {
        boolean due = !reported;
        reported = true;
        return due;
    }

    /** Interrupts a call that is past its deadline. Returns the nanoseconds until one next can be. */
    private synchronized long enforceTimeout() {
        Thread thread = timed;
        long left = deadline - System.nanoTime();
        if (thread == null || expired != null) {
            return timeoutNanos; // no call that begins from now on can expire sooner
        }
        if (left > 0) {
            return left;
        }
        TimeoutException timeout = new TimeoutException(
                "The call took longer than its timeout of " + TimeUnit.NANOSECONDS.toMillis(timeoutNanos) + " ms");
        timeout.setStackTrace(thread.getStackTrace());
        expired = timeout; // after all that allocates, so that the next look tries again if memory has run out
        thread.interrupt();
        return timeoutNanos;
    }
}
