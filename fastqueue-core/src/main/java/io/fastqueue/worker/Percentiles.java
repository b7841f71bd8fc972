package io.fastqueue.worker;

import java.time.Duration;
import java.util.stream.LongStream;

/**
 * Percentiles of the latest sampled durations, all zero until there is a sample.
 *
 * @param p50 the median
 * @param p90 the 90th percentile
 * @param p99 the 99th percentile
 */
public record Percentiles(Duration p50, Duration p90, Duration p99) {

    /**
     * Returns the nearest-rank percentiles of durations in nanoseconds.
     *
     * @param nanos the durations, in any order
     * @return their percentiles, all zero if there are none
     */
    public static Percentiles ofNanos(LongStream nanos) {
        long[] sorted = nanos.sorted().toArray();
        return new Percentiles(rank(sorted, 50), rank(sorted, 90), rank(sorted, 99));
    }

    private static Duration rank(long[] sorted, int percent) {
        return Duration.ofNanos(sorted.length == 0 ? 0 : sorted[(int) (((long) sorted.length * percent - 1) / 100)]);
    }
}
