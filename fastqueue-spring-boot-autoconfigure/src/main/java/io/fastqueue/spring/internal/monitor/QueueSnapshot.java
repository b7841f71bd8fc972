package io.fastqueue.spring.internal.monitor;

import io.fastqueue.QueueStats;
import io.fastqueue.worker.Percentiles;
import java.time.Duration;

/**
 * A queue's counters, and what the monitor has derived from their history.
 *
 * @param stats the settings and counters now
 * @param pushedPerSecond elements accepted, over the last five seconds
 * @param poppedPerSecond elements delivered, over the last five seconds
 * @param oldestAge how long the oldest element has waited at least, or zero if there is none
 * @param waitTime the time spent in the queue, from the samples of the last minute
 */
public record QueueSnapshot(
        QueueStats stats, double pushedPerSecond, double poppedPerSecond, Duration oldestAge, Percentiles waitTime) {

    /** Returns the size as a percentage of the capacity. */
    public double slotsUsedPercent() {
        return percent(stats.size(), stats.capacity());
    }

    /** Returns the used percentage of the byte budget: 0 without one, and above 100 after it was lowered. */
    public double bytesUsedPercent() {
        return percent(stats.bytesUsed(), stats.maxBytes());
    }

    static double percent(long used, long limit) {
        return limit == 0 ? 0 : 100.0 * (double) used / (double) limit;
    }
}
