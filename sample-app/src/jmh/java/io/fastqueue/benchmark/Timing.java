package io.fastqueue.benchmark;

/**
 * How long a row is measured.
 *
 * @param rounds JVMs per contender
 * @param warmupMillis warm-up in each
 * @param measureMillis measurement in each
 */
record Timing(int rounds, int warmupMillis, int measureMillis) {

    /** Returns this timing with the longer times that a row needs. A share of long waits gets twice the JVMs. */
    Timing fittedTo(Row row) {
        return new Timing(
                row.metrics.contains(Metric.SLOW) ? 2 * rounds : rounds,
                Math.max(warmupMillis, row.minWarmupMillis),
                Math.max(measureMillis, row.minMeasureMillis));
    }
}
