package io.fastqueue.benchmark;

import static io.fastqueue.benchmark.Shape.FOUR_TO_FOUR;
import static io.fastqueue.benchmark.Shape.ONE_TO_ONE;

import io.fastqueue.benchmark.WebBenchmark.Backend;
import java.util.List;

/** The rows on busy cores: beside threads that only compute, and in a saturated web application. */
final class BusyRows {

    /** The load of the headlines. */
    private static final Setting IN_THE_JVM = new Setting(0, 4, false);

    private static final Setting IN_ANOTHER_PROCESS = new Setting(0, 4, true);

    private BusyRows() {}

    static List<Row> all() {
        return List.of(
                waiting(IN_THE_JVM)
                        .headline("Busy cores: the median wait at 10,000 a second", Route.LISTENER)
                        .headline("Busy cores: long waits at 10,000 a second", Route.LISTENER, Metric.SLOW),
                waiting(IN_ANOTHER_PROCESS),
                roundTrips(),
                flow(ONE_TO_ONE).headline("Busy cores: one producer, one worker", Route.LISTENER),
                flow(FOUR_TO_FOUR).headline("Busy cores: four producers, four workers", Route.LISTENER),
                web());
    }

    private static Row beside(Setting load, String prefix, Class<?> benchmark, Metric... metrics) {
        String name = prefix + (load.inOtherProcess() ? "-process" : "-jvm") + load.busyThreads();
        return new Row(name, benchmark, metrics)
                .describedAs("`jvm4` is four threads that only compute in the measured JVM, "
                        + "and `process4` four in another process.")
                .sweptAt(load);
    }

    private static Row waiting(Setting load) {
        return Route.compareIn(beside(load.at(10_000), "busywait", ArrivalBenchmark.class, Metric.P50, Metric.SLOW))
                .describedAs("Beside them, 10,000 elements arrive a second. The producer sleeps between pushes, "
                        + "and a wait runs from the push.")
                .with("sleeping", true)
                .atLeast(2000, 500);
    }

    private static Row roundTrips() {
        return beside(IN_THE_JVM, "busytrip", RoundTripBenchmark.class, Metric.TRIPS)
                .describedAs("Beside them run the round trips of `roundtrip`.")
                .compares(Contender.CQUEUE, Shape.JDK)
                .atLeast(1000, 1000);
    }

    private static Row flow(Shape shape) {
        return Route.compareIn(
                        shape.applyTo(beside(IN_THE_JVM, "busyflow-" + shape, FlowBenchmark.class, Metric.SPEED)))
                .describedAs("Beside them, producers push single elements flat out.")
                .atLeast(1000, 0);
    }

    /** Tomcat and Spring MVC are much code to compile, so the warm-up is long. */
    private static Row web() {
        return new Row("web", WebBenchmark.class, Metric.REQUESTS, Metric.P50)
                .describedAs("Spring MVC on Tomcat, whose endpoint computes for 100 µs and pushes, under eight "
                        + "keep-alive connections from the same JVM. A wait runs from the push to the handler.")
                .with("producers", 8)
                .compares(Backend.LISTENER, List.of(Backend.ARRAY_BLOCKING))
                .atLeast(10_000, 2000)
                .headline("Busy cores: a saturated web application", Backend.LISTENER);
    }
}
