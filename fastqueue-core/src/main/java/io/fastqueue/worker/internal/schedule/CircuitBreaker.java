package io.fastqueue.worker.internal.schedule;

import io.fastqueue.internal.Waiters;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;

/**
 * Holds back a stage's calls while they would only make dead letters.
 *
 * <p><b>In an outage it slows them.</b> That is a run of failed calls, with no success in between, which is 1,000 long or
 * has filled a tenth of the dead-letter store. The stage then makes one call at a time, with a wait before each that
 * doubles up to a second. The first success ends the run. An error that is not retried blames the input, so it neither
 * lengthens nor ends the run, and the call after it does not wait. A key that goes on failing counts only once, since it
 * is a {@code FailingKey} and no outage.
 *
 * <p><b>While the store is full it stops them</b>, unless the stage may drop dead letters.
 */
public final class CircuitBreaker {

    static final int OUTAGE_CALLS = 1000;
    static final double OUTAGE_SHARE = 0.1;
    static final long MAX_WAIT_NANOS = TimeUnit.SECONDS.toNanos(1);

    private static final long MIN_WAIT_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

    /** The workers that wait here with elements in hand. */
    final Waiters waiters = new Waiters(() -> true, () -> 0, () -> 0);

    private final BooleanSupplier blocked;
    private final Waiters idleWorkers;
    private final LongSupplier clock;

    // Written under the monitor.
    private volatile int failedCalls;
    private volatile long waitNanos;
    private volatile long nextCallAt;
    private double filled;

    /**
     * @param blocked whether the dead-letter store is full
     * @param idleWorkers the workers that wait for elements. They take none while calls are held back, so the end of an
     *     outage wakes them too.
     */
    public CircuitBreaker(BooleanSupplier blocked, Waiters idleWorkers, LongSupplier clock) {
        this.blocked = blocked;
        this.idleWorkers = idleWorkers;
        this.clock = clock;
    }

    /** Returns whether calls are being slowed or stopped. */
    public boolean isOpen() {
        return waitNanos != 0 || blocked.getAsBoolean();
    }

    /** Returns the nanoseconds until a call may be made, or {@link Waiters#FOREVER}. */
    long delay() {
        if (blocked.getAsBoolean()) {
            return Waiters.FOREVER;
        }
        return waitNanos == 0 ? 0 : Math.max(0, nextCallAt - clock.getAsLong());
    }

    /** Claims the next call, if it may be made now. */
    synchronized boolean tryPass() {
        if (delay() > 0) {
            return false;
        }
        nextCallAt = clock.getAsLong() + waitNanos;
        return true;
    }

    /** Counts a failed call, and the share of the store that it has filled. Returns whether that begins an outage. */
    @SuppressWarnings("NonAtomicVolatileUpdate")
    public synchronized boolean onFailure(double share) {
        failedCalls = Math.min(failedCalls + 1, OUTAGE_CALLS);
        filled += share;
        if (failedCalls < OUTAGE_CALLS && filled < OUTAGE_SHARE) {
            return false;
        }
        boolean begins = waitNanos == 0;
        long wait = waitAfter(waitNanos);
        nextCallAt = clock.getAsLong() + wait;
        waitNanos = wait;
        return begins;
    }

    /** Returns the wait that follows another, or the first after 0. */
    static long waitAfter(long previous) {
        return previous == 0 ? MIN_WAIT_NANOS : Math.min(2 * previous, MAX_WAIT_NANOS);
    }

    /** Says that a call has failed with an error that is never slowed. */
    public void onBadInput() {
        if (waitNanos != 0) {
            synchronized (this) {
                nextCallAt = clock.getAsLong();
            }
        }
    }

    public void onSuccess() {
        if (failedCalls != 0 && endRun()) {
            idleWorkers.wakeAll();
            waiters.wakeAll();
        }
    }

    /** Returns whether the run had become an outage. */
    private synchronized boolean endRun() {
        boolean outage = waitNanos != 0;
        failedCalls = 0;
        filled = 0;
        waitNanos = 0;
        return outage;
    }
}
