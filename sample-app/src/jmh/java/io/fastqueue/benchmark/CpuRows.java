package io.fastqueue.benchmark;

import static io.fastqueue.benchmark.Shape.ONE_TO_EIGHT;
import static io.fastqueue.benchmark.Shape.ONE_TO_ONE;

import java.util.List;
import java.util.stream.Stream;

/** The rows of targets 15, 16 and 21: what a steady stream costs on an idle machine. */
final class CpuRows {

    /** The slowest comes first, so that no step inherits the backlog of a faster one. */
    private static final List<Integer> RATES = List.of(1000, 10_000, 100_000, 300_000, 500_000, 1_000_000, 3_000_000);

    /** From this rate on, our consumers must be cheaper than the JDK's and not only as cheap. */
    private static final int FAST = 500_000;

    private CpuRows() {}

    static List<Row> all() {
        return Stream.of(ONE_TO_ONE, ONE_TO_EIGHT)
                .flatMap(shape -> RATES.stream().map(perSecond -> row(shape, perSecond)))
                .toList();
    }

    private static Row row(Shape shape, int perSecond) {
        String name = "cpu-" + Row.abbreviated(perSecond) + "-" + shape;
        Row row = shape.applyTo(
                        new Row(name, ArrivalBenchmark.class, Metric.CPU, Metric.PUSHING, Metric.P50, Metric.P99))
                .sweptAt(Setting.IDLE.at(perSecond))
                .atLeast(2000, 0);
        for (Route ours : Route.OURS) {
            if (perSecond < FAST) {
                row.beats(15, ours, 1 / 1.1, "JDK", Route.JDK);
            } else {
                row.beats(16, ours, 2, "JDK", Route.JDK).reaches(16, ours, Metric.P50, 100);
            }
        }
        if (shape.consumers() == 1 && perSecond >= 10_000 && perSecond <= 100_000) {
            row.beats(21, Route.PIPELINE, 2, "JDK chain", List.of(Route.ARRAY_CHAIN));
        }
        return row.showing(Route.pipelines(shape.consumers()));
    }
}
