package io.fastqueue.worker.internal;

import java.util.Arrays;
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

    private static final Phase[] PHASES = Phase.values();
    private static final double TIME_CONSTANT_NANOS = 3e9;

    private Phase phase = Phase.STARVED;
    private long since = System.nanoTime();
    private final double[] averages = new double[PHASES.length];

    UtilizationTracker() {}

    /** Starts a phase and returns how long the last one took. */
    synchronized long enter(Phase next) {
        long now = System.nanoTime();
        long nanos = now - since;
        double weight = weightOf(nanos);
        for (int i = 0; i < PHASES.length; i++) {
            averages[i] += weight * ((PHASES[i] == phase ? 1 : 0) - averages[i]);
        }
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
        double all = (1 - weight) * Arrays.stream(averages).sum() + weight;
        for (int i = 0; all > 0 && i < PHASES.length; i++) {
            double share = ((1 - weight) * averages[i] + (PHASES[i] == phase ? weight : 0)) / all;
            sums.merge(PHASES[i], total * share, Double::sum);
        }
    }
}
