package io.fastqueue.benchmark;

import static io.fastqueue.benchmark.Contender.ARRAY_BLOCKING;
import static io.fastqueue.benchmark.Contender.CONVERSANT;
import static io.fastqueue.benchmark.Contender.CQUEUE;
import static io.fastqueue.benchmark.Contender.JOX;
import static io.fastqueue.benchmark.Contender.LINKED_BLOCKING;
import static io.fastqueue.benchmark.Contender.LMAX_BLOCKING;
import static io.fastqueue.benchmark.Contender.LMAX_LITE_BLOCKING;
import static io.fastqueue.benchmark.Contender.LMAX_YIELDING;
import static io.fastqueue.benchmark.Contender.MPMC;
import static io.fastqueue.benchmark.Contender.MPSC_BLOCKING;
import static io.fastqueue.benchmark.Shape.EIGHT_TO_ONE;
import static io.fastqueue.benchmark.Shape.FOUR_TO_FOUR;
import static io.fastqueue.benchmark.Shape.FOUR_TO_ONE;
import static io.fastqueue.benchmark.Shape.JDK;
import static io.fastqueue.benchmark.Shape.ONE_TO_EIGHT;
import static io.fastqueue.benchmark.Shape.ONE_TO_ONE;
import static io.fastqueue.benchmark.Shape.OURS;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The rows on a bare queue in memory: its calls, under each mix of threads. */
final class QueueRows {

    private static final List<Shape> SHAPES = List.of(ONE_TO_ONE, EIGHT_TO_ONE, ONE_TO_EIGHT, FOUR_TO_FOUR);
    private static final List<Shape> FURTHER_SHAPES = List.of(
            new Shape(2, 1),
            FOUR_TO_ONE,
            new Shape(1, 2),
            new Shape(1, 4),
            new Shape(2, 2),
            new Shape(8, 8),
            new Shape(2, 4),
            new Shape(4, 8),
            new Shape(8, 16));

    private QueueRows() {}

    static List<Row> all() {
        List<Row> rows = new ArrayList<>(List.of(
                waiting(ONE_TO_ONE).headline("One producer, one consumer", CQUEUE),
                waiting(EIGHT_TO_ONE).headline("Eight producers, one consumer", CQUEUE),
                waiting(ONE_TO_EIGHT).headline("One producer, eight consumers", CQUEUE),
                waiting(FOUR_TO_FOUR).headline("Four producers, four consumers", CQUEUE),
                steady()));
        FURTHER_SHAPES.forEach(shape -> rows.add(
                shape.ofBothQueues("shape").describedAs("The calls of `wait`, with other numbers of threads.")));
        Stream.of(ONE_TO_ONE, EIGHT_TO_ONE, ONE_TO_EIGHT).forEach(shape -> rows.add(specialised(shape)));
        SHAPES.forEach(shape -> rows.add(trying(shape)));
        rows.addAll(List.of(
                batches(ONE_TO_ONE),
                batches(EIGHT_TO_ONE).headline("Batches of 100, eight producers, one consumer", CQUEUE),
                batches(ONE_TO_EIGHT),
                batches(FOUR_TO_FOUR),
                batchSize(ONE_TO_ONE, 10),
                batchSize(FOUR_TO_FOUR, 1000),
                pushPop(2),
                pushPop(16),
                roundTrip(),
                onNewJdk(ONE_TO_ONE.ofBothQueues("jdk25")),
                onNewJdk(FOUR_TO_FOUR.ofBothQueues("jdk25")),
                virtual(new Shape(500, 500)),
                virtual(new Shape(1000, 1))));
        return rows;
    }

    /** Returns the peers that park when they have nothing to do, as our queues do. */
    static List<Contender> parking(Shape shape) {
        return shape.supported(
                ARRAY_BLOCKING, LINKED_BLOCKING, CONVERSANT, MPSC_BLOCKING, LMAX_BLOCKING, LMAX_LITE_BLOCKING);
    }

    private static Row waiting(Shape shape) {
        return shape.transfer("wait")
                .describedAs("Threads run flat out with single elements, and wait when the queue is full or empty.")
                .compares(OURS, parking(shape))
                .compares(OURS, List.of(MPMC))
                .inQuickProfile();
    }

    private static Row steady() {
        return ONE_TO_ONE
                .transfer("steady")
                .describedAs("`wait-1to1` in more JVMs, to show its range, beside its two fastest peers that park.")
                .compares(CQUEUE, List.of(MPSC_BLOCKING, LMAX_LITE_BLOCKING))
                .inRounds(10);
    }

    private static Row specialised(Shape shape) {
        return shape.ofCQueue("specialised")
                .describedAs("The calls of `wait`, beside spinning queues that allow only this shape.")
                .compares(CQUEUE, shape.specialised())
                .brief();
    }

    private static Row trying(Shape shape) {
        return shape.ofCQueue("try")
                .describedAs("Single elements, by `tryPush` and `tryPop`.")
                .with("calls", Calls.TRY)
                .compares(CQUEUE, List.of(MPMC))
                .inQuickProfile();
    }

    private static Row batches(Shape shape) {
        return shape.transfer("batch")
                .describedAs("Calls move up to 100 elements each.")
                .with("batch", 100)
                .compares(CQUEUE, parking(shape))
                .compares(CQUEUE, shape.supported(LMAX_YIELDING, MPMC))
                .compares(CQUEUE, shape.specialised())
                .inQuickProfile();
    }

    private static Row batchSize(Shape shape, int size) {
        return shape.ofBothQueues("batchsize-" + size)
                .describedAs("As `batch`, with the number of elements that the name gives.")
                .with("batch", size)
                .brief();
    }

    private static Row pushPop(int threads) {
        return new Row("pushpop-" + threads, PushPopBenchmark.class, Metric.SPEED)
                .describedAs("That many threads each push an element and then pop one.")
                .with("producers", threads)
                .compares(OURS, JDK)
                .brief()
                .atLeast(50 * threads, 0);
    }

    private static Row roundTrip() {
        return new Row("roundtrip", RoundTripBenchmark.class, Metric.P50, Metric.P99)
                .describedAs("One element goes to another thread, and comes back through a second queue.")
                .compares(OURS, List.of(ARRAY_BLOCKING))
                .headline("A round trip between two threads", CQUEUE)
                .inQuickProfile();
    }

    private static Row onNewJdk(Row row) {
        return row.describedAs("The calls of `wait`, on JDK 25.").onNewJdk().brief();
    }

    private static Row virtual(Shape shape) {
        return onNewJdk(shape.ofBothQueues("jdk25-virtual"))
                .describedAs("The threads are virtual.")
                .with("virtual", true)
                .compares(OURS, List.of(JOX));
    }
}
