package io.fastqueue.benchmark;

import static io.fastqueue.benchmark.Contender.ARRAY_BLOCKING;
import static io.fastqueue.benchmark.Contender.CONVERSANT;
import static io.fastqueue.benchmark.Contender.CQUEUE;
import static io.fastqueue.benchmark.Contender.JOX;
import static io.fastqueue.benchmark.Contender.LINKED_BLOCKING;
import static io.fastqueue.benchmark.Contender.LMAX_LITE_BLOCKING;
import static io.fastqueue.benchmark.Contender.LMAX_YIELDING;
import static io.fastqueue.benchmark.Contender.MPMC;
import static io.fastqueue.benchmark.Contender.MPSC;
import static io.fastqueue.benchmark.Contender.MPSC_BLOCKING;
import static io.fastqueue.benchmark.Shape.EIGHT_TO_ONE;
import static io.fastqueue.benchmark.Shape.FOUR_TO_FOUR;
import static io.fastqueue.benchmark.Shape.ONE_TO_EIGHT;
import static io.fastqueue.benchmark.Shape.ONE_TO_ONE;
import static io.fastqueue.benchmark.Shape.OURS;

import java.util.List;

/** The rows on a bare queue in memory: its calls, under each mix of threads. */
final class QueueRows {

    private QueueRows() {}

    static List<Row> all() {
        return List.of(
                waiting(ONE_TO_ONE).compares(OURS, List.of(CONVERSANT)).headline("One producer, one consumer", CQUEUE),
                waiting(EIGHT_TO_ONE).headline("Eight producers, one consumer", CQUEUE),
                waiting(ONE_TO_EIGHT).headline("One producer, eight consumers", CQUEUE),
                waiting(FOUR_TO_FOUR).headline("Four producers, four consumers", CQUEUE),
                new Shape(8, 16)
                        .ofBothQueues("shape")
                        .describedAs("The calls of `wait`, with twelve times as many threads as cores."),
                trying(),
                batches(),
                roundTrip(),
                virtual());
    }

    /** Returns the peers that park when they have nothing to do, as our queues do. */
    static List<Contender> parking(Shape shape) {
        return shape.supported(ARRAY_BLOCKING, LINKED_BLOCKING, MPSC_BLOCKING, LMAX_LITE_BLOCKING);
    }

    private static Row waiting(Shape shape) {
        return shape.transfer("wait")
                .describedAs("Threads run flat out with single elements, and wait when the queue is full or empty. "
                        + "The peers that cannot park spin, and some of those allow only this shape.")
                .compares(OURS, parking(shape))
                .compares(OURS, List.of(MPMC))
                .compares(OURS, shape.specialised())
                .inQuickProfile();
    }

    private static Row trying() {
        return ONE_TO_ONE
                .transfer("try")
                .describedAs("Single elements, by `tryPush` and `tryPop`.")
                .with("calls", Calls.TRY)
                .compares(CQUEUE, List.of(MPMC))
                .inQuickProfile();
    }

    private static Row batches() {
        return EIGHT_TO_ONE
                .transfer("batch")
                .describedAs("Calls move up to 100 elements each.")
                .with("batch", 100)
                .compares(CQUEUE, List.of(ARRAY_BLOCKING, LMAX_YIELDING, MPSC))
                .headline("Batches of 100, eight producers, one consumer", CQUEUE)
                .inQuickProfile();
    }

    private static Row roundTrip() {
        return new Row("roundtrip", RoundTripBenchmark.class, Metric.P50, Metric.P99)
                .describedAs("One element goes to another thread, and comes back through a second queue.")
                .compares(OURS, List.of(ARRAY_BLOCKING))
                .headline("A round trip between two threads", CQUEUE)
                .inQuickProfile();
    }

    private static Row virtual() {
        return new Shape(1000, 1)
                .ofCQueue("jdk25-virtual")
                .describedAs("The calls of `wait`, by virtual threads on JDK 25.")
                .with("virtual", true)
                .compares(CQUEUE, List.of(JOX))
                .onNewJdk();
    }
}
