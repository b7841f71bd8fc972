package io.fastqueue.benchmark;

import static io.fastqueue.benchmark.Shape.FOUR_TO_FOUR;
import static io.fastqueue.benchmark.Shape.ONE_TO_ONE;

import io.fastqueue.benchmark.WebBenchmark.Backend;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The rows on busy cores: targets 12 to 14 and 21, and a saturated web application. */
final class BusyRows {

    private static final List<Setting> LOADS = Stream.of(false, true)
            .flatMap(inOtherProcess -> Stream.of(2, 4, 8).map(threads -> new Setting(0, threads, inOtherProcess)))
            .toList();

    private BusyRows() {}

    static List<Row> all() {
        List<Row> rows = new ArrayList<>();
        LOADS.forEach(load -> rows.add(waiting(load.at(10_000))));
        LOADS.forEach(load -> rows.add(waiting(load.at(100))));
        LOADS.forEach(load -> rows.add(roundTrips(load)));
        LOADS.forEach(load -> rows.add(flow(ONE_TO_ONE, load)));
        LOADS.forEach(load -> rows.add(flow(FOUR_TO_FOUR, load)));
        rows.add(web());
        return rows;
    }

    private static Row beside(Setting load, String prefix, Class<?> benchmark, Metric... metrics) {
        String name = prefix + (load.inOtherProcess() ? "-process" : "-jvm") + load.busyThreads();
        return new Row(name, benchmark, metrics).sweptAt(load);
    }

    /** A p99 needs a hundred elements at the least. */
    private static Row waiting(Setting load) {
        String prefix = "busywait-" + Row.abbreviated(load.perSecond());
        Row row = beside(load, prefix, ArrivalBenchmark.class, Metric.P50, Metric.P99)
                .with("sleeping", true)
                .atLeast(2000, 100 * 1000 / load.perSecond());
        for (Route ours : Route.OURS) {
            row.metrics.forEach(metric -> row.demands(new Target(12, metric, ours, 1 / 1.5, "JDK", Route.JDK)));
        }
        return row.showing(Route.pipelines(1));
    }

    private static Row roundTrips(Setting load) {
        return beside(load, "busytrip", RoundTripBenchmark.class, Metric.TRIPS)
                .beats(13, Contender.CQUEUE, 0.9, "JDK", Shape.JDK)
                .beats(13, Contender.STDQUEUE, 0.9, "JDK", Shape.JDK)
                .atLeast(1000, 0);
    }

    private static Row flow(Shape shape, Setting load) {
        Row row = shape.applyTo(beside(load, "busyflow-" + shape, FlowBenchmark.class, Metric.SPEED));
        Route.OURS.forEach(ours -> row.beats(14, ours, 2, "JDK", Route.JDK));
        if (shape.consumers() == 1) {
            row.beats(21, Route.PIPELINE, 2, "JDK chain", List.of(Route.ARRAY_CHAIN));
        }
        return row.showing(Route.pipelines(shape.consumers())).atLeast(1000, 0);
    }

    /** Tomcat and Spring MVC are much code to compile, so the time goes to a long warm-up in fewer JVMs. */
    private static Row web() {
        return new Row("web", WebBenchmark.class, Metric.REQUESTS, Metric.P50, Metric.P99)
                .with("producers", 8)
                .showing(Backend.values())
                .inRounds(3)
                .atLeast(12_000, 2000);
    }
}
