package io.fastqueue.worker.internal;

import java.util.Map;

/**
 * How a worker spends its time. It reads the clock once per phase of a batch, never per element. The shares are
 * exponentially weighted moving averages, so they follow a bottleneck that moves, and reading them changes nothing.
 */
public final class UtilizationTracker {

    /** What a worker is doing. */
    public enum Phase {
        /** Calling the stage's function, or waiting to retry. */
        BUSY,
        /** Waiting for input. */
        STARVED,
        /** Waiting for room in the next link. */
        BLOCKED
    }

    private static final double TIME_CONSTANT_NANOS = 3e9;

    private Phase phase = Phase.STARVED;
    private long since = System.nanoTime();
    private double busy;
    private double starved;
    private double blocked;

    UtilizationTracker() {}

    /** Starts a phase and returns how long the last one took. */
    synchronized long enter(Phase next) {
        long now = System.nanoTime();
        long nanos = now - since;
        double weight = weightOf(nanos);
        busy += weight * ((phase == Phase.BUSY ? 1 : 0) - busy);
        starved += weight * ((phase == Phase.STARVED ? 1 : 0) - starved);
        blocked += weight * ((phase == Phase.BLOCKED ? 1 : 0) - blocked);
        phase = next;
        since = now;
        return nanos;
    }

    private static double weightOf(long nanos) {
        return -Math.expm1(-nanos / TIME_CONSTANT_NANOS);
    }

    /** Adds the recent share of each phase, counting the one in progress, to sums. The shares add up to {@code total}. */
    synchronized void addShares(Map<Phase, Double> sums, double total) {
        double weight = weightOf(System.nanoTime() - since);
        double all = (1 - weight) * (busy + starved + blocked) + weight;
        if (all > 0) {
            Map.of(Phase.BUSY, busy, Phase.STARVED, starved, Phase.BLOCKED, blocked)
                    .forEach((each, past) -> sums.merge(
                            each, total * ((1 - weight) * past + (phase == each ? weight : 0)) / all, Double::sum));
        }
    }
}
