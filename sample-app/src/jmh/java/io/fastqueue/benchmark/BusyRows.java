package io.fastqueue.benchmark;

import static io.fastqueue.benchmark.Shape.FOUR_TO_FOUR;
import static io.fastqueue.benchmark.Shape.ONE_TO_ONE;

import io.fastqueue.benchmark.WebBenchmark.Backend;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The rows on busy cores: beside threads that only compute, and in a saturated web application. */
final class BusyRows {

    private static final List<Setting> LOADS = Stream.of(false, true)
            .flatMap(inOtherProcess -> Stream.of(2, 4, 8).map(threads -> new Setting(0, threads, inOtherProcess)))
            .toList();

    /** The load of the headlines. */
    private static final Setting FOUR_THREADS = new Setting(0, 4, false);

    private BusyRows() {}

    static List<Row> all() {
        List<Row> rows = new ArrayList<>();
        LOADS.forEach(load -> rows.add(waiting(load.at(10_000))));
        LOADS.forEach(load -> rows.add(waiting(load.at(100))));
        LOADS.forEach(load -> rows.add(roundTrips(load)));
        LOADS.forEach(load -> rows.add(flow(ONE_TO_ONE, load, "one producer, one worker")));
        LOADS.forEach(load -> rows.add(flow(FOUR_TO_FOUR, load, "four producers, four workers")));
        rows.add(web());
        return rows;
    }

    private static Row beside(Setting load, String prefix, Class<?> benchmark, Metric... metrics) {
        String name = prefix + (load.inOtherProcess() ? "-process" : "-jvm") + load.busyThreads();
        return new Row(name, benchmark, metrics)
                .describedAs("`jvm4` is four threads that only compute in the measured JVM, "
                        + "and `process4` four in another process.")
                .sweptAt(load);
    }

    /** A p99 needs a hundred elements at the least. */
    private static Row waiting(Setting load) {
        String prefix = "busywait-" + Row.abbreviated(load.perSecond());
        Row row = beside(load, prefix, ArrivalBenchmark.class, Metric.P50, Metric.P99)
                .describedAs("Beside them, 10,000 or 100 elements arrive a second. The producer sleeps between pushes, "
                        + "and a wait runs from the push. At 100 a second, p99 rests on 100 elements per JVM.")
                .with("sleeping", true)
                .atLeast(2000, 100 * 1000 / load.perSecond());
        if (load.equals(FOUR_THREADS.at(10_000))) {
            row.headline("Busy cores: the median wait at 10,000 a second", Route.LISTENER)
                    .headline("Busy cores: the long waits at 10,000 a second", Route.LISTENER, Metric.P99);
        }
        return Route.compareIn(row, 1);
    }

    private static Row roundTrips(Setting load) {
        return beside(load, "busytrip", RoundTripBenchmark.class, Metric.TRIPS)
                .describedAs("Beside them run the round trips of `roundtrip`.")
                .compares(Shape.OURS, Shape.JDK)
                .atLeast(1000, 0);
    }

    private static Row flow(Shape shape, Setting load, String threads) {
        Row row = shape.applyTo(beside(load, "busyflow-" + shape, FlowBenchmark.class, Metric.SPEED))
                .describedAs("Beside them, producers push single elements flat out.")
                .atLeast(1000, 0);
        if (load.equals(FOUR_THREADS)) {
            row.headline("Busy cores: " + threads, Route.LISTENER);
        }
        return Route.compareIn(row, shape.consumers());
    }

    /** Tomcat and Spring MVC are much code to compile, so the time goes to a long warm-up in fewer JVMs. */
    private static Row web() {
        return new Row("web", WebBenchmark.class, Metric.REQUESTS, Metric.P50, Metric.P99)
                .describedAs("Spring MVC on Tomcat, whose endpoint computes for 100 µs and pushes, under eight "
                        + "keep-alive connections from the same JVM. A wait runs from the push to the handler.")
                .with("producers", 8)
                .compares(Backend.LISTENER, List.of(Backend.ARRAY_BLOCKING, Backend.LINKED_BLOCKING))
                .inRounds(3)
                .atLeast(12_000, 2000)
                .headline("Busy cores: a saturated web application", Backend.LISTENER);
    }
}
