package io.fastqueue.benchmark;

import static io.fastqueue.benchmark.Contender.ARRAY_BLOCKING;
import static io.fastqueue.benchmark.Contender.CONVERSANT;
import static io.fastqueue.benchmark.Contender.CQUEUE;
import static io.fastqueue.benchmark.Contender.CQUEUE_BYTES;
import static io.fastqueue.benchmark.Contender.CQUEUE_LIMITS;
import static io.fastqueue.benchmark.Contender.CQUEUE_RATE;
import static io.fastqueue.benchmark.Contender.LINKED_BLOCKING;
import static io.fastqueue.benchmark.Contender.LMAX_BLOCKING;
import static io.fastqueue.benchmark.Contender.LMAX_LITE_BLOCKING;
import static io.fastqueue.benchmark.Contender.LMAX_YIELDING;
import static io.fastqueue.benchmark.Contender.MPMC;
import static io.fastqueue.benchmark.Contender.MPSC_BLOCKING;
import static io.fastqueue.benchmark.Contender.STDQUEUE;
import static io.fastqueue.benchmark.Shape.EIGHT_TO_ONE;
import static io.fastqueue.benchmark.Shape.FOUR_TO_FOUR;
import static io.fastqueue.benchmark.Shape.JDK;
import static io.fastqueue.benchmark.Shape.ONE_TO_EIGHT;
import static io.fastqueue.benchmark.Shape.ONE_TO_ONE;

import io.fastqueue.IQueue;
import io.fastqueue.benchmark.LimiterBenchmark.Limiter;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;

/** The rows of targets 1 to 11, 17, 20 and 23. */
final class TargetRows {

    private static final List<Shape> SHAPES = List.of(ONE_TO_ONE, EIGHT_TO_ONE, ONE_TO_EIGHT, FOUR_TO_FOUR);
    private static final List<Contender> LIMITED = List.of(CQUEUE_RATE, CQUEUE_BYTES, CQUEUE_LIMITS);

    /** What counts as no CPU, in percent of a core. */
    private static final double NIL = 0.1;

    private TargetRows() {}

    static List<Row> all() {
        List<Row> rows = new ArrayList<>();
        SHAPES.forEach(shape -> rows.add(waiting(shape)));
        SHAPES.forEach(shape -> rows.add(trying(shape)));
        SHAPES.forEach(shape -> rows.add(batches(shape)));
        rows.addAll(List.of(roundTrip(), idle(), limiter(1, 1.2), limiter(4, 2)));
        for (Shape shape : List.of(ONE_TO_ONE, FOUR_TO_FOUR)) {
            rows.addAll(List.of(limitedBatches(shape), limitedCalls(shape)));
        }
        rows.addAll(List.of(
                listener(),
                pipeline(),
                allocation(),
                retained("131072", 131_072).showing(ARRAY_BLOCKING, LINKED_BLOCKING),
                retained("max", IQueue.MAX_CAPACITY),
                steady()));
        rows.addAll(List.of(transactional(ONE_TO_ONE), transactional(FOUR_TO_FOUR)));
        for (int workers : List.of(1, 4)) {
            rows.addAll(List.of(executor("empty", 0, workers, 5), executor("1us", 1000, workers, 1.2)));
        }
        return rows;
    }

    private static List<Contender> parking(Shape shape) {
        return shape.supported(
                ARRAY_BLOCKING, LINKED_BLOCKING, CONVERSANT, MPSC_BLOCKING, LMAX_BLOCKING, LMAX_LITE_BLOCKING);
    }

    private static Row waiting(Shape shape) {
        return shape.row("wait")
                .beats(3, STDQUEUE, 2, "JDK", JDK)
                .beats(1, CQUEUE, 2, "parking", parking(shape))
                .beats(1, CQUEUE, 2, "spinning", List.of(MPMC));
    }

    /** The peers are the two parking queues that are fastest in {@code wait-1to1}. */
    private static Row steady() {
        List<Contender> peers = List.of(MPSC_BLOCKING, LMAX_LITE_BLOCKING);
        return ONE_TO_ONE
                .bare("steady", Metric.SPEED)
                .demands(new Target(17, Metric.SPEED, CQUEUE, 1.5, "parking", peers, /* bySlowest= */ true))
                .inRounds(10);
    }

    private static Row trying(Shape shape) {
        return shape.row("try")
                .with("calls", Calls.TRY)
                .beats(2, CQUEUE, shape.producers() > 1 ? 2 : 1, "spinning", List.of(MPMC));
    }

    private static Row batches(Shape shape) {
        List<Contender> peers = new ArrayList<>(parking(shape));
        peers.addAll(shape.supported(LMAX_YIELDING, MPMC));
        peers.addAll(shape.specialised());
        return shape.row("batch").with("batch", 100).beats(4, CQUEUE, 2, "all", peers);
    }

    private static Row roundTrip() {
        return new Row("roundtrip", RoundTripBenchmark.class, Metric.P50, Metric.P99)
                .showing(CQUEUE, STDQUEUE)
                .beats(5, CQUEUE, 5, "JDK", List.of(ARRAY_BLOCKING));
    }

    private static Row idle() {
        return new Row("cpu-idle", ArrivalBenchmark.class, Metric.CPU)
                .with("perSecond", 0)
                .reaches(6, Route.CQUEUE, Metric.CPU, NIL)
                .atLeast(0, 1000);
    }

    private static Row limiter(int threads, double ratio) {
        List<Limiter> peers = List.copyOf(EnumSet.complementOf(EnumSet.of(Limiter.FASTQUEUE)));
        return new Row("limiter-" + threads, LimiterBenchmark.class, Metric.SPEED)
                .with("producers", threads)
                .beats(7, Limiter.FASTQUEUE, ratio, "limiters", peers);
    }

    private static Row limitedBatches(Shape shape) {
        Row row = shape.bare("limits-batch", Metric.SPEED).with("batch", 100);
        LIMITED.forEach(ours -> row.beats(8, ours, ours == CQUEUE_RATE ? 0.6 : 0.7, "unlimited", List.of(CQUEUE)));
        return row.beats(Target.MATRIX, CQUEUE_LIMITS, 1, "JDK", JDK);
    }

    private static Row limitedCalls(Shape shape) {
        Row row = shape.bare("limits-single", Metric.SPEED);
        LIMITED.forEach(ours -> row.beats(8, ours, 1, "JDK", JDK));
        return row;
    }

    /** Spring's start leaves the JIT a backlog. */
    private static Row listener() {
        return new Row("listener-1", ListenerBenchmark.class, Metric.SPEED)
                .beats(9, Dispatcher.LISTENER, 10, "@Async", List.of(Dispatcher.ASYNC))
                .beats(9, Dispatcher.LISTENER, 5, "Integration", List.of(Dispatcher.INTEGRATION))
                .beats(9, Dispatcher.BATCH_LISTENER, 10, "@Async", List.of(Dispatcher.ASYNC))
                .beats(9, Dispatcher.BATCH_LISTENER, 5, "Integration", List.of(Dispatcher.INTEGRATION))
                .atLeast(1500, 0);
    }

    /** With spring-tx on the class path, and no transaction open. */
    private static Row transactional(Shape shape) {
        return shape.bare("transactional", Metric.SPEED)
                .beats(20, Contender.CQUEUE_BEAN, 0.85, "not transactional", List.of(Contender.CQUEUE_PLAIN_BEAN))
                .atLeast(1500, 0);
    }

    private static Row executor(String tasks, int workNanos, int workers, double ratio) {
        return new Row("executor-" + tasks + "-" + workers, ExecutorBenchmark.class, Metric.SPEED)
                .with("consumers", workers)
                .with("workNanos", workNanos)
                .beats(23, Pool.QUEUE, ratio, "ThreadPoolTaskExecutor", List.of(Pool.LINKED, Pool.ARRAY))
                .atLeast(workNanos > 0 && workers > 1 ? 5000 : 1500, 0); // busy workers slow the JIT down
    }

    private static Row pipeline() {
        return new Row("pipeline-light", PipelineBenchmark.class, Metric.SPEED)
                .beats(10, Chain.PIPELINE, 3, "Disruptor", Chain.DISRUPTORS)
                .beats(10, Chain.PIPELINE, 2, "Reactor", List.of(Chain.REACTOR))
                .reaches(10, Chain.PIPELINE, Metric.SPEED, 10)
                .showing(Chain.ARRAY_BLOCKING)
                .atLeast(1000, 0);
    }

    private static Row allocation() {
        return ONE_TO_ONE
                .bare("allocation", Metric.ALLOCATED)
                .reaches(11, CQUEUE, Metric.ALLOCATED, 8)
                .reaches(11, STDQUEUE, Metric.ALLOCATED, 8)
                .showing(ARRAY_BLOCKING, LINKED_BLOCKING);
    }

    private static Row retained(String name, int capacity) {
        Row row = new Row("retained-" + name, RetainedBenchmark.class, Metric.EMPTY, Metric.FULL, Metric.EMPTIED)
                .with("capacity", capacity)
                .once();
        for (Contender ours : List.of(CQUEUE, STDQUEUE)) {
            row.reaches(11, ours, Metric.EMPTY, 64).reaches(11, ours, Metric.EMPTIED, 64);
        }
        return row;
    }
}
