package io.fastqueue.benchmark;

import static io.fastqueue.benchmark.Contender.CQUEUE;
import static io.fastqueue.benchmark.Contender.CQUEUE_BEAN;
import static io.fastqueue.benchmark.Contender.CQUEUE_CONTEXT;
import static io.fastqueue.benchmark.Shape.FOUR_TO_FOUR;
import static io.fastqueue.benchmark.Shape.ONE_TO_ONE;

import io.fastqueue.benchmark.TransactionBenchmark.Target;
import java.util.List;

/** The rows on work per element, and on the features that every call pays for. */
final class LoadRows {

    private LoadRows() {}

    static List<Row> all() {
        return List.of(
                FOUR_TO_FOUR
                        .ofCQueue("load-1us")
                        .describedAs("Each side has 1 µs of work per element.")
                        .with("workNanos", 1000),
                ONE_TO_ONE
                        .ofCQueue("load-1kb")
                        .describedAs("Each element comes with 1 KB more.")
                        .with("payloadBytes", 1024),
                ONE_TO_ONE
                        .transfer("feature")
                        .describedAs("A plain queue, one that carries a thread-local, and one declared in Spring, "
                                + "with `spring-tx` present and no transaction open.")
                        .showing(CQUEUE)
                        .compares(List.of(CQUEUE_CONTEXT, CQUEUE_BEAN), List.of(CQUEUE))
                        .atLeast(1500, 0),
                new Row("transaction", TransactionBenchmark.class, Metric.SPEED)
                        .describedAs(
                                "Each push is in a Spring transaction of its own, whose manager has no resource, "
                                        + "and a listener keeps up. The peer is put into after the commit, by a synchronization.")
                        .compares(List.of(Target.MEMORY, Target.DISK), List.of(Target.ARRAY_BLOCKING))
                        .atLeast(7000, 0),
                new Row("startup", StartupBenchmark.class, Metric.MILLIS)
                        .describedAs("A new JVM starts a Spring Boot application with meters and without a web server. "
                                + "Each queue has a listener.")
                        .showing(StartupBenchmark.Queues.values()));
    }
}
