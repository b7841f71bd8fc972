package io.fastqueue.benchmark;

import static io.fastqueue.benchmark.Dispatcher.ASYNC;
import static io.fastqueue.benchmark.Dispatcher.BATCH_LISTENER;
import static io.fastqueue.benchmark.Dispatcher.CONTEXT_LISTENER;
import static io.fastqueue.benchmark.Dispatcher.INTEGRATION;
import static io.fastqueue.benchmark.Dispatcher.KEYED_LISTENER;
import static io.fastqueue.benchmark.Dispatcher.LISTENER;

import java.util.List;

/** The rows on handing work to a Spring bean's method or to an executor. */
final class ListenerRows {

    /** Spring's start leaves the JIT a backlog. */
    private static final int WARMUP_MILLIS = 2500;

    private ListenerRows() {}

    static List<Row> all() {
        return List.of(
                listener(1)
                        .compares(List.of(LISTENER, BATCH_LISTENER), List.of(ASYNC, INTEGRATION))
                        .atLeast(WARMUP_MILLIS, 0)
                        .headline("A listener with one worker", LISTENER)
                        .inQuickProfile(),
                listener(4)
                        .compares(List.of(LISTENER, KEYED_LISTENER, CONTEXT_LISTENER), List.of(INTEGRATION))
                        .describedAs("A key has no effect on one worker, so it is measured with four. "
                                + "The peer has neither keys nor context.")
                        .atLeast(5000, 500),
                executor());
    }

    private static Row listener(int workers) {
        return new Row("listener-" + workers, ListenerBenchmark.class, Metric.SPEED)
                .describedAs("One producer hands single elements to a bean's method, which has that many workers.")
                .with("consumers", workers);
    }

    private static Row executor() {
        return new Row("executor", ExecutorBenchmark.class, Metric.SPEED)
                .describedAs(
                        "One producer gives empty tasks to the bean of a queue with `executor: true` and four workers.")
                .with("consumers", 4)
                .compares(Pool.QUEUE, List.of(Pool.LINKED, Pool.ARRAY))
                .atLeast(WARMUP_MILLIS, 0)
                .headline("Empty tasks on four workers", Pool.QUEUE);
    }
}
