package io.fastqueue.benchmark;

import static io.fastqueue.benchmark.Contender.CQUEUE;
import static io.fastqueue.benchmark.Contender.CQUEUE_BEAN;
import static io.fastqueue.benchmark.Contender.CQUEUE_CONTEXT;
import static io.fastqueue.benchmark.Contender.JOX;
import static io.fastqueue.benchmark.Contender.STDQUEUE;
import static io.fastqueue.benchmark.Shape.EIGHT_TO_ONE;
import static io.fastqueue.benchmark.Shape.FOUR_TO_FOUR;
import static io.fastqueue.benchmark.Shape.JDK;
import static io.fastqueue.benchmark.Shape.ONE_TO_EIGHT;
import static io.fastqueue.benchmark.Shape.ONE_TO_ONE;
import static io.fastqueue.benchmark.Target.MATRIX;

import io.fastqueue.IQueue;
import io.fastqueue.benchmark.KafkaBenchmark.Way;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * The wider matrix. Each row changes one thing from a row of the targets, and runs only the peers that matter there.
 * Some of these rows also carry targets 18 and 19.
 */
final class MatrixRows {

    private static final Shape FOUR_TO_ONE = new Shape(4, 1);
    private static final int DEEP = 1 << 20;

    private MatrixRows() {}

    static List<Row> all() {
        return Stream.of(
                        shapes(),
                        loads(),
                        features(),
                        latencies(),
                        rates(),
                        listeners(),
                        pipelines(),
                        kafka(),
                        newJdk())
                .flatMap(Function.identity())
                .toList();
    }

    private static Row both(Shape shape, String prefix) {
        return shape.row(prefix).showing(STDQUEUE);
    }

    private static Row withStdQueueTarget(Shape shape, String prefix) {
        return shape.row(prefix).beats(18, STDQUEUE, 2, "JDK", JDK);
    }

    private static Stream<Row> shapes() {
        Stream<Row> transfers = Stream.of(
                        new Shape(2, 1),
                        FOUR_TO_ONE,
                        new Shape(1, 2),
                        new Shape(1, 4),
                        new Shape(2, 2),
                        new Shape(8, 8),
                        new Shape(2, 4),
                        new Shape(4, 8),
                        new Shape(8, 16))
                .map(shape -> withStdQueueTarget(shape, "shape"));
        Stream<Row> pushPops = Stream.of(2, 16)
                .map(threads -> pushPop("pushpop-" + threads, Metric.SPEED)
                        .with("producers", threads)
                        .atLeast(50 * threads, 0));
        Stream<Row> spinning = Stream.of(ONE_TO_ONE, EIGHT_TO_ONE, ONE_TO_EIGHT)
                .map(shape -> shape.row("specialised").beats(MATRIX, CQUEUE, 1, "spinning", shape.specialised()));
        return Stream.of(transfers, pushPops, spinning).flatMap(Function.identity());
    }

    private static Row pushPop(String name, Metric... metrics) {
        return new Row(name, PushPopBenchmark.class, metrics)
                .showing(CQUEUE, STDQUEUE)
                .beats(MATRIX, CQUEUE, 1, "JDK", JDK);
    }

    private static Stream<Row> loads() {
        return Stream.of(
                both(ONE_TO_ONE, "batchsize-10").with("batch", 10),
                both(FOUR_TO_FOUR, "batchsize-1000").with("batch", 1000),
                both(new Shape(1, 4), "load-empty").with("producerNanos", 200),
                both(FOUR_TO_ONE, "load-full").with("consumerNanos", 200).atLeast(1500, 1000),
                both(ONE_TO_ONE, "load-40ns").with("workNanos", 40),
                both(FOUR_TO_FOUR, "load-40ns").with("workNanos", 40),
                both(FOUR_TO_FOUR, "load-1us").with("workNanos", 1000),
                both(ONE_TO_ONE, "load-1kb").with("payloadBytes", 1024),
                withStdQueueTarget(ONE_TO_ONE, "capacity-8192").with("capacity", IQueue.MIN_CAPACITY),
                withStdQueueTarget(FOUR_TO_FOUR, "capacity-8192").with("capacity", IQueue.MIN_CAPACITY),
                withStdQueueTarget(FOUR_TO_FOUR, "capacity-1m").with("capacity", DEEP),
                pushPop("backlog-1m", Metric.SPEED, Metric.GC)
                        .with("capacity", DEEP)
                        .with("backlog", 1_000_000)
                        .atLeast(0, 1500));
    }

    private static Stream<Row> features() {
        return Stream.of(
                overflow("block", Calls.BLOCK),
                overflow("reject", Calls.REJECT),
                overflow("drop-oldest", Calls.DROP_OLDEST),
                ONE_TO_ONE
                        .row("feature")
                        .beats(MATRIX, CQUEUE_CONTEXT, 1, "JDK", JDK)
                        .beats(MATRIX, CQUEUE_BEAN, 1, "JDK", JDK),
                both(ONE_TO_ONE, "feature-mixed").with("mixed", true));
    }

    /** Four producers keep a small queue full, so that the policy applies. */
    private static Row overflow(String name, Calls calls) {
        return FOUR_TO_ONE.row("overflow-" + name).with("calls", calls).with("capacity", IQueue.MIN_CAPACITY);
    }

    /**
     * Pacing must not cost a worse p99 than {@code ArrayBlockingQueue}'s. At this rate the JIT takes seconds to see
     * enough calls, and until it is done its threads hold a core for milliseconds at a time.
     */
    private static Stream<Row> latencies() {
        return Stream.of(new Row(
                        "latency-bursts", ArrivalBenchmark.class, Metric.CPU, Metric.P50, Metric.P99, Metric.P999)
                .with("perSecond", 100_000)
                .with("burst", 1000)
                .atLeast(7000, 2000)
                .demands(new Target(MATRIX, Metric.P99, Route.CQUEUE, 1, "JDK", List.of(Route.ARRAY_BLOCKING))));
    }

    private static Stream<Row> rates() {
        List<Row> rows = new ArrayList<>();
        for (int consumers : List.of(1, 8)) {
            for (int perSecond : List.of(1000, 10_000, 1_000_000)) {
                String name = "rate-" + perSecond + "-1to" + consumers;
                rows.add(rate(name, perSecond, consumers)
                        .reaches(MATRIX, CQUEUE, Metric.ERROR, 1)
                        .atLeast(0, 10_000));
                rows.add(rate(name + "-burst1", perSecond, consumers)
                        .with("burst", 1)
                        .atLeast(0, 1000));
            }
        }
        return rows.stream();
    }

    private static Row rate(String name, int perSecond, int consumers) {
        return new Row(name, RateBenchmark.class, Metric.ERROR, Metric.CPU)
                .with("perSecond", perSecond)
                .with("consumers", consumers)
                .showing(CQUEUE)
                .once();
    }

    /** A key has no effect on one worker, so it is measured with four. The peers have neither keys nor context. */
    private static Stream<Row> listeners() {
        Row row = new Row("listener-4", ListenerBenchmark.class, Metric.SPEED)
                .with("consumers", 4)
                .atLeast(1500, 500);
        Stream.of(
                        Dispatcher.LISTENER,
                        Dispatcher.BATCH_LISTENER,
                        Dispatcher.KEYED_LISTENER,
                        Dispatcher.CONTEXT_LISTENER)
                .forEach(ours ->
                        row.beats(MATRIX, ours, 1, "Spring", List.of(Dispatcher.ASYNC, Dispatcher.INTEGRATION)));
        return Stream.of(row.beats(19, Dispatcher.CONTEXT_LISTENER, 3, "Integration", List.of(Dispatcher.INTEGRATION)));
    }

    private static Stream<Row> pipelines() {
        return Stream.of(
                pipeline("1us").with("workNanos", 1000),
                pipeline("ordered").with("middleNanos", 2000).with("workers", 2),
                pipeline("blocking").with("blockNanos", 1_000_000).with("workers", 64),
                new Row("pipeline-branch", BranchBenchmark.class, Metric.SPEED)
                        .beats(MATRIX, Chain.PIPELINE, 1, "Disruptor", Chain.DISRUPTORS)
                        .atLeast(1000, 400),
                new Row("pipeline-syslog", SyslogBenchmark.class, Metric.SPEED)
                        .beats(
                                MATRIX,
                                Chain.PIPELINE,
                                1,
                                "all",
                                List.of(Chain.LMAX_LITE_BLOCKING, Chain.LMAX_SLEEPING, Chain.REACTOR))
                        .atLeast(2000, 500));
    }

    /** The stages are slow, so a small queue spares a long drain at the end. Disruptor's blocking strategies spin
     * while they wait for an earlier stage, which starves it when workers outnumber cores. */
    private static Row pipeline(String name) {
        List<Chain> peers = List.of(Chain.LMAX_SLEEPING, Chain.REACTOR, Chain.ARRAY_BLOCKING);
        return new Row("pipeline-" + name, PipelineBenchmark.class, Metric.SPEED)
                .with("capacity", IQueue.MIN_CAPACITY)
                .beats(MATRIX, Chain.PIPELINE, 1, "all", peers)
                .atLeast(700, 500);
    }

    /** The broker and the clients compile on the two cores that they run on, which takes long. */
    private static Stream<Row> kafka() {
        Row row = new Row("kafka", KafkaBenchmark.class, Metric.SPEED).atLeast(20_000, 4000);
        Stream.of(Way.LISTENER, Way.BATCH_LISTENER)
                .forEach(ours -> row.beats(MATRIX, ours, 0.9, "by hand", List.of(Way.SPRING_KAFKA)));
        return Stream.of(
                row.beats(DiskRows.TARGET, Way.DISK, 2, "our Kafka", List.of(Way.LISTENER, Way.BATCH_LISTENER)));
    }

    private static Stream<Row> newJdk() {
        return Stream.of(
                        both(ONE_TO_ONE, "jdk25"),
                        both(FOUR_TO_FOUR, "jdk25"),
                        virtual(new Shape(500, 500)),
                        virtual(new Shape(1000, 1)))
                .map(Row::onNewJdk);
    }

    private static Row virtual(Shape shape) {
        return both(shape, "jdk25-virtual").with("virtual", true).beats(MATRIX, CQUEUE, 1, "Jox", List.of(JOX));
    }
}
