package io.fastqueue.benchmark;

import java.util.List;

/** The rows on what a steady stream costs on an idle machine, in processor time and in waiting. */
final class CpuRows {

    private static final String TIMETABLE = "The producer keeps a timetable, and a wait runs from when an element was "
            + "due, so a stall counts against all that it delays. The consumers' processor time covers every thread "
            + "that the contender starts.";

    private CpuRows() {}

    /** The slowest rate comes first, so that no step inherits the backlog of a faster one. */
    static List<Row> all() {
        return List.of(
                idle(),
                stream(10_000).headline("Processor time at 10,000 a second", Route.LISTENER),
                stream(100_000),
                stream(1_000_000)
                        .headline("Processor time at a million a second", Route.LISTENER)
                        .headline("The wait at a million a second", Route.LISTENER, Metric.P50),
                stream(3_000_000),
                bursts());
    }

    private static Row arrivals(String name, Metric... metrics) {
        return new Row("cpu-" + name, ArrivalBenchmark.class, metrics)
                .describedAs("Elements arrive at the rate a second that the name gives, or not at all. " + TIMETABLE
                        + " The producer's is its wall-clock time in pushes, allocation included.");
    }

    private static Row idle() {
        return arrivals("idle", Metric.CPU)
                .with("perSecond", 0)
                .showing(Route.CQUEUE)
                .atLeast(0, 1000)
                .inQuickProfile();
    }

    private static Row stream(int perSecond) {
        return Route.compareIn(arrivals(Row.abbreviated(perSecond), Metric.CPU, Metric.PUSHING, Metric.P50))
                .compares(Route.PIPELINE, List.of(Route.ARRAY_CHAIN))
                .sweptAt(Setting.IDLE.at(perSecond))
                .atLeast(2000, 0);
    }

    /**
     * At this rate the JIT takes seconds to see enough calls, and until it is done its threads hold a core for
     * milliseconds at a time.
     */
    private static Row bursts() {
        return new Row("latency-bursts", ArrivalBenchmark.class, Metric.SLOW, Metric.P50, Metric.CPU)
                .describedAs("As `cpu`, but 1,000 elements are due at once, every 10 ms.")
                .with("perSecond", 100_000)
                .with("burst", 1000)
                .compares(Route.CQUEUE, List.of(Route.ARRAY_BLOCKING))
                .atLeast(5000, 1000)
                .headline("Long waits in bursts of 1,000", Route.CQUEUE);
    }
}
