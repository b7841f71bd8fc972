package io.fastqueue.worker.internal.stats;

import io.fastqueue.worker.Percentiles;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The statistics of one stage, of which {@code ListenerStats} and {@code StageStats} each show a part.
 *
 * @param throttled whether elements wait for the stage's own rate limit, or for that of their keys
 * @param throttledByQueue whether the stage is the first, and the queue's rate limit holds it back
 * @param saturated whether elements wait behind keys or for retries, and a bound keeps it from taking more
 * @param handled inputs of calls that returned
 * @param out results; for a sink, the elements that it has handled
 * @param shares of the workers' recent time, by phase
 */
public record StageSnapshot(
        String name,
        int workers,
        boolean throttled,
        boolean throttledByQueue,
        boolean saturated,
        long handled,
        long out,
        long filtered,
        long failed,
        long retried,
        int inputDepth,
        int inputCapacity,
        Map<UtilizationTracker.Phase, Double> shares,
        Percentiles callTime,
        Duration longestCall,
        boolean stuck,
        long errors,
        @Nullable String lastError,
        long coalesced) {

    /** Returns the share of the workers' recent time in a phase, from 0 to 1. */
    public double share(UtilizationTracker.Phase phase) {
        return shares.getOrDefault(phase, 0.0);
    }
}
