package io.fastqueue.benchmark;

import static io.fastqueue.benchmark.Contender.CQUEUE;
import static io.fastqueue.benchmark.Contender.CQUEUE_BYTES;
import static io.fastqueue.benchmark.Contender.CQUEUE_LIMITS;
import static io.fastqueue.benchmark.Contender.CQUEUE_RATE;
import static io.fastqueue.benchmark.Shape.FOUR_TO_FOUR;
import static io.fastqueue.benchmark.Shape.JDK;

import java.util.List;

/** The rows on limits: what they cost, and how exactly a rate is kept. */
final class LimitRows {

    private LimitRows() {}

    static List<Row> all() {
        return List.of(
                limited("single").compares(List.of(CQUEUE_RATE, CQUEUE_BYTES, CQUEUE_LIMITS), JDK),
                limited("batch")
                        .describedAs("Calls move up to 100 elements each.")
                        .with("batch", 100)
                        .compares(CQUEUE_LIMITS, List.of(Contender.ARRAY_BLOCKING)),
                rate(""),
                rate("-burst1").with("burst", 1));
    }

    private static Row limited(String calls) {
        return FOUR_TO_FOUR
                .transfer("limits-" + calls)
                .describedAs("The limits are switched on and not reached. The peers have none.")
                .inQuickProfile();
    }

    private static Row rate(String suffix) {
        return new Row("rate-10k" + suffix, RateBenchmark.class, Metric.ERROR, Metric.CPU)
                .describedAs("A full queue is limited to 10,000 elements a second, with the default burst or one of 1.")
                .with("perSecond", 10_000)
                .showing(CQUEUE)
                .atLeast(0, 2000);
    }
}
