package io.fastqueue.internal;

/**
 * Exponential back-off for a tactic that may or may not pay, such as spinning. The tactic has some credit, which covers
 * noise and a slow start. Its gains restore the credit and its losses use it up. Once it is gone, the tactic is skipped
 * for a number of turns that doubles each time, and then starts afresh.
 *
 * <p>Threads share it without synchronisation: a lost update costs one try.
 */
@SuppressWarnings("unused")
final class Trial extends Padded {

    static final long MIN_SKIPS = 16;
    static final long MAX_SKIPS = 4096;

    // Longs, so that the JVM keeps them between the pads.
    private final long credit;
    private long balance;
    private long skipsLeft;

    /** The length of the current, or latest, run of skips. */
    private long lastSkips;

    private long nextSkips = MIN_SKIPS;
    private long q0, q1, q2, q3, q4, q5, q6, q7, q8, q9, q10, q11, q12, q13, q14, q15;

    Trial(long credit) {
        this.credit = credit;
        this.balance = credit;
    }

    /** Returns whether to use the tactic on this turn. */
    boolean takeTurn() {
        if (skipsLeft <= 0) {
            return true;
        }
        skipsLeft--;
        return false;
    }

    /** Records what one use of the tactic gained, in the unit of the credit. A loss is negative. */
    void record(long gain) {
        long sum = balance + gain;
        balance = sum <= 0 ? credit : Math.min(sum, credit);
        if (sum <= 0) {
            skipsLeft = nextSkips;
            lastSkips = nextSkips;
            nextSkips = Math.min(2 * nextSkips, MAX_SKIPS);
        } else if (sum > credit && nextSkips > MIN_SKIPS) {
            nextSkips -= nextSkips / MIN_SKIPS; // old failures fade while the tactic pays
        }
    }

    /**
     * Ends the skipping early, on a sign that the tactic would pay now, provided that a sixteenth of the skips have
     * passed.
     */
    void resume() {
        if (lastSkips - skipsLeft >= lastSkips / MIN_SKIPS) {
            skipsLeft = 0;
        }
    }
}
