package io.fastqueue.benchmark;

import static io.fastqueue.benchmark.Contender.CQUEUE;
import static io.fastqueue.benchmark.Contender.CQUEUE_BEAN;
import static io.fastqueue.benchmark.Contender.CQUEUE_CONTEXT;
import static io.fastqueue.benchmark.Contender.CQUEUE_PLAIN_BEAN;
import static io.fastqueue.benchmark.Shape.FOUR_TO_FOUR;
import static io.fastqueue.benchmark.Shape.FOUR_TO_ONE;
import static io.fastqueue.benchmark.Shape.JDK;
import static io.fastqueue.benchmark.Shape.ONE_TO_ONE;

import java.util.List;

/** The rows on work per element, and on the features that every call pays for. */
final class LoadRows {

    private LoadRows() {}

    static List<Row> all() {
        return List.of(
                load("empty", new Shape(1, 4))
                        .describedAs("The producer has 200 ns of work per element, which keeps the queue empty.")
                        .with("producerNanos", 200),
                load("full", FOUR_TO_ONE)
                        .describedAs("The consumer has 200 ns of work per element, which keeps the queue full.")
                        .with("consumerNanos", 200)
                        .atLeast(1500, 1000),
                work("40ns", ONE_TO_ONE, 40),
                work("40ns", FOUR_TO_FOUR, 40),
                work("1us", FOUR_TO_FOUR, 1000),
                load("1kb", ONE_TO_ONE)
                        .describedAs("Each element comes with 1 KB more.")
                        .with("payloadBytes", 1024),
                ONE_TO_ONE
                        .transfer("feature")
                        .describedAs("A plain queue, one that carries a thread-local, and one declared in Spring.")
                        .compares(List.of(CQUEUE, CQUEUE_CONTEXT, CQUEUE_BEAN), JDK)
                        .brief(),
                ONE_TO_ONE
                        .ofBothQueues("feature-mixed")
                        .describedAs("Both of our queues have run through the same call sites.")
                        .with("mixed", true)
                        .brief(),
                transactional(ONE_TO_ONE),
                transactional(FOUR_TO_FOUR));
    }

    private static Row load(String name, Shape shape) {
        return shape.ofBothQueues("load-" + name).brief();
    }

    private static Row work(String name, Shape shape, int nanos) {
        return load(name, shape)
                .describedAs("Each side has that much work per element.")
                .with("workNanos", nanos);
    }

    private static Row transactional(Shape shape) {
        return shape.transfer("transactional")
                .describedAs("A declared queue, with `spring-tx` present and no transaction open. "
                        + "Its peer is the same queue with `transactional: false`.")
                .compares(CQUEUE_BEAN, List.of(CQUEUE_PLAIN_BEAN))
                .atLeast(1500, 0);
    }
}
