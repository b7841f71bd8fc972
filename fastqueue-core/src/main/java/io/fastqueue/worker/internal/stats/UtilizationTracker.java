package io.fastqueue.worker.internal.stats;

import java.util.Arrays;
import java.util.Map;
import java.util.stream.IntStream;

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

    /** The averages are updated at most this often, since that takes longer than a light batch. */
    private static final long UPDATE_NANOS = 1_000_000;

    private Phase phase = Phase.STARVED;
    private long since = System.nanoTime();
    private long updatedAt = since;

    /** The nanoseconds in each phase since the last update. */
    private final long[] recent = new long[PHASES.length];

    private final double[] averages = new double[PHASES.length];

    /** Starts a phase and returns how long the last one took. It does nothing if the phase is the same. */
    public long enter(Phase next) {
        return next == phase ? 0 : change(next); // only the worker writes the phase
    }

    @SuppressWarnings("EnumOrdinal")
    private synchronized long change(Phase next) {
        long now = System.nanoTime();
        long nanos = now - since;
        recent[phase.ordinal()] += nanos;
        phase = next;
        since = now;
        if (now - updatedAt >= UPDATE_NANOS) {
            for (int i = 0; i < PHASES.length; i++) {
                averages[i] = averageAt(now, i);
                recent[i] = 0;
            }
            updatedAt = now;
        }
        return nanos;
    }

    private double averageAt(long now, int index) {
        long elapsed = Math.max(1, now - updatedAt);
        long inPhase = recent[index] + (PHASES[index] == phase ? now - since : 0);
        return averages[index] + weightOf(elapsed) * ((double) inPhase / elapsed - averages[index]);
    }

    private static double weightOf(long nanos) {
        return -Math.expm1(-nanos / TIME_CONSTANT_NANOS);
    }

    /** Adds the recent share of each phase, counting the one in progress, to sums. The shares add up to {@code total}. */
    public synchronized void addShares(Map<Phase, Double> sums, double total) {
        long now = System.nanoTime();
        double[] shares = IntStream.range(0, PHASES.length)
                .mapToDouble(index -> averageAt(now, index))
                .toArray();
        double all = Arrays.stream(shares).sum();
        for (int i = 0; all > 0 && i < PHASES.length; i++) {
            sums.merge(PHASES[i], total * shares[i] / all, Double::sum);
        }
    }
}
