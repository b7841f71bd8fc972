package io.fastqueue.worker.internal.schedule;

import java.util.function.LongSupplier;

/**
 * A token bucket per key, by the generic cell rate algorithm: a lane's whole state is the time at which its bucket is full
 * again. After that time the lane can be forgotten. A {@code RateLimiter} per key would take some 500 bytes.
 *
 * <p>Reading the clock takes as long as all the rest of a call ({@code scheduler-options}). So a key with many tokens may
 * spend a few <em>on credit</em>, without a reading, and is charged for them at the next. A later charge only lets the
 * bucket refill later, so the limit still holds.
 */
final class KeyRate {

    /** How many tokens a key may spend between two readings of the clock. */
    private static final int MAX_CREDIT = 15;

    /** How many it must have for that. */
    private static final int TOKENS_FOR_CREDIT = 256;

    private final double nanosPerToken;
    private final long burst;
    private final LongSupplier clock;
    private final long origin;

    /** Takes the limit as {@code RateLimiter} does, so a rate of 0 is unlimited. */
    KeyRate(double perSecond, long burst, LongSupplier clock) {
        this.nanosPerToken = perSecond == 0 ? 0 : 1e9 / perSecond;
        this.burst = burst == 0 ? (long) Math.ceil(perSecond) : burst;
        this.clock = clock;
        this.origin = clock.getAsLong();
    }

    boolean isLimited() {
        return nanosPerToken != 0;
    }

    /** Returns the time that the other methods take. Without a limit it reads no clock. */
    long now() {
        return nanosPerToken == 0 ? 0 : clock.getAsLong() - origin;
    }

    /** Returns how many of a lane's elements have a token. */
    int allowance(Lane lane, long now) {
        if (nanosPerToken == 0) {
            return lane.size();
        }
        settle(lane, now);
        double missing = Math.ceil(Math.max(0, lane.fullAt - (double) now) / nanosPerToken);
        int least = untilTokens(lane, 1, now) == 0 ? 1 : 0; // so that rounding never leaves a ready lane without one
        return (int) Math.min(lane.size(), Math.max(least, (double) burst - missing));
    }

    void charge(Lane lane, int tokens, long now) {
        if (nanosPerToken != 0) {
            lane.owed += tokens;
            settle(lane, now);
            lane.mayOwe = burst >= TOKENS_FOR_CREDIT && untilTokens(lane, TOKENS_FOR_CREDIT, now) == 0;
        }
    }

    /** Takes one token without reading the clock, if the lane has credit. */
    boolean tryChargeOnCredit(Lane lane) {
        boolean granted = lane.mayOwe && lane.owed < MAX_CREDIT;
        if (granted) {
            lane.owed++;
        }
        return granted;
    }

    private void settle(Lane lane, long now) {
        if (lane.owed > 0) {
            lane.fullAt = Math.max(lane.fullAt, (double) now) + lane.owed * nanosPerToken;
            lane.owed = 0;
            lane.mayOwe = false;
        }
    }

    /** Returns the nanoseconds until a lane has some tokens, which must be no more than the burst. */
    long untilTokens(Lane lane, int tokens, long now) {
        settle(lane, now);
        return until(lane.fullAt - (double) (burst - tokens) * nanosPerToken, now);
    }

    long untilFull(Lane lane, long now) {
        settle(lane, now);
        return until(lane.fullAt, now);
    }

    private static long until(double time, long now) {
        return time > (double) now ? Math.min((long) Math.ceil(time - (double) now), Long.MAX_VALUE / 4) : 0;
    }
}
