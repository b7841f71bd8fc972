package io.fastqueue.internal;

import java.util.function.LongSupplier;

/**
 * Chooses how the threads on one side of a queue wait. Every wait ends up <em>parked</em> until it is signalled, as in
 * the JDK's queues. Two tactics may come first, each for as long as it is seen to pay. No thread ever yields: beside a
 * thread that computes, a yield gives away a whole time slice, and no signal can end it.
 *
 * <p><b>Nap in a steady stream.</b> A nap is one short sleep on a timer, during which the other side sends no signal. So
 * one wake-up serves all that arrives in it, as with interrupt coalescing in a network card. The strategy measures its
 * side's rate over windows of a millisecond, and naps in the next window if
 *
 * <ol>
 *   <li>the rate would bring several elements a nap, and
 *   <li>the other side can go on for much longer than a nap. So consumers nap only if the queue has ample room, and
 *       producers only if it has a long backlog.
 * </ol>
 *
 * <p>Napping has failed if it lowered the rate. That is the mark of a closed loop, such as request and reply, where the
 * other side waits for this one. It has also failed if it saved few wake-ups, as with slow handlers, or if most naps were
 * wasted: they brought nothing, as between bursts, or the timer was far too coarse. Every so often a window goes without
 * naps, to measure the rate anew. All queues take that window at the same time, or two in a closed loop would each find
 * the rate as low without its own naps as with them.
 *
 * <p><b>Spin where the answer comes sooner than a wake-up would.</b> One thread a side spins, and only if {@link
 * Backoff#maySpin()}. Spinning has failed if it cost more than parking does, which is the rule when the other side has
 * no core or little to send. It resumes when parks are signalled at once, twice in a row. A spinner whose side moves one element
 * per wait polls, for the lowest latency. One that moves runs of them looks less often, since each look takes a cache
 * line from the other side.
 *
 * <p>Two waits need no signal, and follow the same lines: {@link Backoff} for a thread that is in the middle of a call,
 * and {@link Slip} for one that is too close behind the other side.
 *
 * <p>The names in parentheses at the constants are the benchmark rows that chose them.
 *
 * <p>A {@link Trial} backs off from a tactic that fails. Threads share the fields without synchronisation, since a lost
 * update costs one poor choice and never a wake-up: {@link Waiters} sees to those.
 */
@SuppressWarnings("unused")
final class WaitStrategy extends Padded {

    /** How a wait begins. */
    enum Tactic {
        NAP,
        SPIN,
        PARK
    }

    /** The length of a nap, to which Linux adds 50 µs. A stream's median wait is half of the sum (the {@code cpu} rows). */
    static final long NAP_NANOS = 20_000;

    /** The nap of a producer whose consumers have work for {@link #LONG_BACKLOG_NANOS}. */
    static final long LONG_NAP_NANOS = 300_000;

    private static final long LONG_BACKLOG_NANOS = 20_000_000;

    /**
     * How long a thread stays off shared cache lines, so that another can make a run of calls on them undisturbed
     * ({@code wait-4to4}).
     */
    static final long PAUSE_NANOS = 2_000;

    /** The time between polls ({@code roundtrip}). */
    static final long POLL_NANOS = 40;

    /** The longest spin. It outlasts a wake-up, so that two threads that park in turn can both start spinning ({@code roundtrip}). */
    static final long MAX_SPIN_NANOS = 40_000;

    /** About the processor time of a park and its wake-up ({@code cpu}, at 10,000 a second). */
    static final long PARK_COST_NANOS = 3_000;

    static final long WINDOW_NANOS = 1_000_000;

    /** Napping ends whenever the clock passes a multiple of this, about 130 ms. */
    static final long BASELINE_PERIOD_NANOS = 1 << 27;

    /** What a nap can take with the timer's and the scheduler's delays. Any longer one is wasted. */
    private static final long MAX_NAP_NANOS = 500_000;

    /** Elements a nanosecond: 40,000 a second, or three a nap. */
    private static final double MIN_STREAM_RATE = 4e-5;

    /** The share of the rate that napping must keep. The rest is left to noise. */
    private static final double MIN_RATE_KEPT = 0.75;

    /** A good window gains 1 and a bad one loses 2, so three bad ones in a row use this up. */
    private static final long NAP_CREDIT = 6;

    /** Enough long spins for the thread at the other end of a round trip to notice, and spin too. */
    private static final long SPIN_CREDIT_NANOS = 4 * MAX_SPIN_NANOS;

    // Longs and doubles, so that the JVM keeps them between the pads.
    private long windowStart;
    private long windowPosition;
    private long waitsInWindow;

    /** The useful naps in this window, less the wasted ones. */
    private long napBalance;

    /** 1 if the waits of this window nap, or else 0. */
    private long nappingNow;

    /** The rate in the last window without naps, against which napping is judged. */
    private double baselineRate;

    private long napNanos = NAP_NANOS;
    private long lastSpinPosition;
    /** The ticket of the one thread that may go on spinning. */
    private long latestSpin;
    /** How many parks in a row were signalled so soon that a spin would have been cheaper. */
    private long needlessParks;

    private long q0, q1, q2, q3, q4, q5, q6, q7, q8, q9, q10, q11, q12, q13, q14, q15;

    private final Trial napping = new Trial(NAP_CREDIT);
    private final Trial spinning = new Trial(SPIN_CREDIT_NANOS);
    private final LongSupplier position;
    private final LongSupplier slack;
    private volatile boolean mayNapLong;

    /**
     * @param position how many elements this side has moved so far
     * @param slack how many the other side could move before it needs this one
     */
    WaitStrategy(LongSupplier position, LongSupplier slack, long now) {
        this.position = position;
        this.slack = slack;
        this.windowStart = now;
    }

    /** Chooses the tactic of a wait that begins now. */
    Tactic begin(long now, boolean maySpin) {
        long elapsed = now - windowStart;
        if (elapsed >= WINDOW_NANOS) {
            endWindow(
                    elapsed,
                    Math.floorDiv(now, BASELINE_PERIOD_NANOS) != Math.floorDiv(windowStart, BASELINE_PERIOD_NANOS));
            windowStart = now;
        }
        if (nappingNow != 0) {
            waitsInWindow++;
            return Tactic.NAP;
        }
        return maySpin && spinning.takeTurn() ? Tactic.SPIN : Tactic.PARK;
    }

    private void endWindow(long elapsed, boolean baselineDue) {
        long moved = position() - windowPosition;
        double rate = (double) moved / (double) elapsed;
        if (nappingNow != 0) {
            boolean paid = rate >= MIN_RATE_KEPT * baselineRate && moved >= 2 * waitsInWindow && napBalance >= 0;
            napping.record(paid ? 1 : -2);
            nappingNow = paid && !baselineDue && allowsNaps(rate) ? 1 : 0;
        } else if (allowsNaps(rate) && napping.takeTurn()) {
            baselineRate = rate;
            nappingNow = 1;
        }
        napNanos = mayNapLong && (double) slack.getAsLong() > rate * LONG_BACKLOG_NANOS ? LONG_NAP_NANOS : NAP_NANOS;
        windowPosition += moved;
        waitsInWindow = 0;
        napBalance = 0;
    }

    private boolean allowsNaps(double rate) {
        return rate >= MIN_STREAM_RATE && (double) slack.getAsLong() > rate * MAX_NAP_NANOS;
    }

    /** Says that this side's threads wait for room, so that a longer nap delays no element. */
    void allowLongNaps() {
        mayNapLong = true;
    }

    long napNanos() {
        return napNanos;
    }

    long position() {
        return position.getAsLong();
    }

    /** Records a nap, by its length and the {@link #position()} before it, once the attempt after it is made. */
    void napped(long nanos, long positionBefore) {
        napBalance += nanos <= MAX_NAP_NANOS && position() != positionBefore ? 1 : -1;
    }

    /** Makes the caller the side's one spinner, in the place of any other, and returns its ticket. */
    long beginSpin() {
        return ++latestSpin;
    }

    /** Returns whether a spinner goes on after some time. */
    boolean keepsSpinning(long ticket, long nanos) {
        return ticket == latestSpin && nanos < MAX_SPIN_NANOS;
    }

    /** Returns the time between a new spinner's looks at the queue. */
    long lookInterval() {
        long moved = position() - lastSpinPosition;
        lastSpinPosition += moved;
        return moved == 1 ? POLL_NANOS : PAUSE_NANOS;
    }

    /** Records how long a spin lasted, and whether its thread had to park all the same. */
    void spun(long nanos, boolean parks) {
        spinning.record(parks ? -nanos : PARK_COST_NANOS - nanos);
    }

    /** Records how soon a wait that parked without a spin was signalled. */
    void signalledAfter(long nanos) {
        needlessParks = nanos < PARK_COST_NANOS / 2 ? needlessParks + 1 : 0;
        if (needlessParks > 1) {
            spinning.resume();
        }
    }
}
