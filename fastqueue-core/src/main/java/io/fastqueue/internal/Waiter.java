package io.fastqueue.internal;

import io.fastqueue.internal.WaitStrategy.Tactic;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * One thread's wait. It naps or spins if the {@link WaitStrategy} says so, and then parks among the {@link Waiters}.
 * It is used once:
 *
 * <pre>{@code
 * boolean done = attempt() || waiters.begin(timeoutNanos, delay).retry(this::attempt);
 * }</pre>
 */
public final class Waiter {

    final Thread thread = Thread.currentThread();

    /**
     * Gives the nanoseconds until this waiter can go on: 0 for now, or {@link Waiters#FOREVER} if it needs a signal.
     */
    final LongSupplier delay;

    volatile boolean woken;

    // Guarded by the lock of the Waiters.
    @Nullable
    Waiter previous;

    @Nullable
    Waiter next;

    /** Whether it is in the list of the {@link Waiters}, as it is from its first park to the end of the wait. */
    boolean listed;

    /** When it was last signalled, or 0. */
    long signalledAt;

    /** Whether its thread has really slept, and not found at the last moment that it can go on. */
    boolean slept;

    private final Waiters waiters;
    private final WaitStrategy strategy;
    private final long timeout;
    private final long start = System.nanoTime();
    private @Nullable BooleanSupplier cancelled;

    /** Null until the first pause, and {@code PARK} once a nap or spin is over. */
    private @Nullable Tactic tactic;

    private long spinTicket;
    private long lookInterval;
    private long positionBeforeNap;

    /** How long the nap or spin has lasted. */
    private long spent;

    Waiter(Waiters waiters, WaitStrategy strategy, long timeoutNanos, LongSupplier delay) {
        this.waiters = waiters;
        this.strategy = strategy;
        this.timeout = Math.max(0, timeoutNanos);
        this.delay = delay;
    }

    /** Ends the wait early once a condition holds. Whoever makes it true then calls {@link Waiters#wakeAll()}. */
    public Waiter until(BooleanSupplier cancelled) {
        this.cancelled = cancelled;
        return this;
    }

    /** Makes an attempt whenever that is worthwhile, until one succeeds. Returns false if time is up or it is cancelled. */
    public boolean retry(BooleanSupplier attempt) throws InterruptedException {
        return OutOfLine.call(() -> {
            try {
                while (pause()) {
                    if (attempt.getAsBoolean()) {
                        return true;
                    }
                }
                return false;
            } finally {
                end();
            }
        });
    }

    /** Waits until another attempt is worthwhile. Returns false, without waiting, if time is up or it is cancelled. */
    private boolean pause() throws InterruptedException {
        long remaining = remaining();
        if (remaining <= 0 || isCancelled()) {
            return false;
        }
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
        if (tactic == null) {
            beginTactic();
        } else if (tactic != Tactic.SPIN || !strategy.keepsSpinning(spinTicket, timeout - remaining)) {
            endTactic(true);
        }
        if (tactic == Tactic.SPIN) {
            long nanos = Math.min(remaining, lookInterval);
            Backoff.spin(nanos);
            spent = timeout - remaining + nanos;
        } else if (tactic == Tactic.NAP) {
            LockSupport.parkNanos(waiters, Math.min(remaining, strategy.napNanos()));
            spent = System.nanoTime() - start;
        } else {
            waiters.park(this, remaining);
        }
        return true;
    }

    private void beginTactic() {
        Tactic chosen = strategy.begin(start, Backoff.maySpin());
        if (chosen == Tactic.SPIN) {
            spinTicket = strategy.beginSpin();
            lookInterval = strategy.lookInterval();
        } else if (chosen == Tactic.NAP) {
            positionBeforeNap = strategy.position();
            chosen = waiters.beginNap() ? chosen : Tactic.PARK;
        }
        tactic = chosen;
    }

    /** Ends the nap or spin, if there is one. {@code parks} says that it was not enough, and the wait goes on. */
    private void endTactic(boolean parks) {
        Tactic ended = tactic;
        tactic = Tactic.PARK;
        if (ended == Tactic.SPIN) {
            strategy.spun(spent, parks);
        } else if (ended == Tactic.NAP) {
            waiters.endNap();
            strategy.napped(spent, positionBeforeNap);
        }
    }

    /** Returns the nanoseconds left of the timeout. */
    public long remaining() {
        return timeout - (System.nanoTime() - start);
    }

    /** Returns whether the wait has come as far as parking. */
    public boolean hasParked() {
        return listed;
    }

    boolean isCancelled() {
        return cancelled != null && cancelled.getAsBoolean();
    }

    /** Passes the wake-up on, and tells the strategy how the wait went. */
    private void end() {
        endTactic(false);
        boolean waited = listed;
        if (listed) {
            waiters.leave(this);
        }
        // A wait that began with a park shows whether a spin would have been short.
        if (spent == 0 && (signalledAt != 0 || (waited && !slept))) {
            strategy.signalledAfter(slept ? signalledAt - start : 0);
        }
    }
}
