package io.fastqueue.benchmark;

import static io.fastqueue.benchmark.Contender.CQUEUE;
import static io.fastqueue.benchmark.Contender.CQUEUE_BYTES;
import static io.fastqueue.benchmark.Contender.CQUEUE_LIMITS;
import static io.fastqueue.benchmark.Contender.CQUEUE_RATE;
import static io.fastqueue.benchmark.Shape.FOUR_TO_FOUR;
import static io.fastqueue.benchmark.Shape.FOUR_TO_ONE;
import static io.fastqueue.benchmark.Shape.JDK;
import static io.fastqueue.benchmark.Shape.ONE_TO_ONE;

import io.fastqueue.IQueue;
import io.fastqueue.benchmark.LimiterBenchmark.Limiter;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;

/** The rows on limits: what they cost, how exactly a rate is kept, and the policies of a full queue. */
final class LimitRows {

    private static final List<Contender> LIMITED = List.of(CQUEUE_RATE, CQUEUE_BYTES, CQUEUE_LIMITS);

    private LimitRows() {}

    static List<Row> all() {
        List<Row> rows = new ArrayList<>(List.of(limiter(1), limiter(4)));
        for (Shape shape : List.of(ONE_TO_ONE, FOUR_TO_FOUR)) {
            rows.add(limited("batch", shape)
                    .describedAs("Calls move up to 100 elements each.")
                    .with("batch", 100)
                    .compares(CQUEUE, JDK));
            rows.add(limited("single", shape));
        }
        for (int consumers : List.of(1, 8)) {
            for (int perSecond : List.of(1000, 10_000, 1_000_000)) {
                rows.add(rate(perSecond, consumers, "").atLeast(0, 10_000));
                rows.add(rate(perSecond, consumers, "-burst1").with("burst", 1).atLeast(0, 1000));
            }
        }
        rows.add(overflow("block", Calls.BLOCK));
        rows.add(overflow("reject", Calls.REJECT));
        rows.add(overflow("drop-oldest", Calls.DROP_OLDEST));
        return rows;
    }

    private static Row limiter(int threads) {
        return new Row("limiter-" + threads, LimiterBenchmark.class, Metric.SPEED)
                .describedAs("That many threads take one permit a call from a limiter whose rate is not reached.")
                .with("producers", threads)
                .compares(Limiter.FASTQUEUE, List.copyOf(EnumSet.complementOf(EnumSet.of(Limiter.FASTQUEUE))))
                .inQuickProfile();
    }

    private static Row limited(String calls, Shape shape) {
        return shape.transfer("limits-" + calls)
                .describedAs("The limits are switched on and not reached. The peers have none.")
                .compares(LIMITED, JDK)
                .inQuickProfile();
    }

    private static Row rate(int perSecond, int consumers, String suffix) {
        return new Row("rate-" + perSecond + "-1to" + consumers + suffix, RateBenchmark.class, Metric.ERROR, Metric.CPU)
                .describedAs(
                        "A full queue is limited to that many elements a second, with the default burst or one of 1.")
                .with("perSecond", perSecond)
                .with("consumers", consumers)
                .showing(CQUEUE)
                .brief()
                .once();
    }

    private static Row overflow(String name, Calls calls) {
        return FOUR_TO_ONE
                .ofCQueue("overflow-" + name)
                .describedAs("The producers keep a queue of 8192 full, so that the policy applies. "
                        + "A rejected element is tried again.")
                .with("calls", calls)
                .with("capacity", IQueue.MIN_CAPACITY)
                .brief();
    }
}
