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
    private static final int WARMUP_MILLIS = 1500;

    private ListenerRows() {}

    static List<Row> all() {
        return List.of(
                listener(1, LISTENER, BATCH_LISTENER)
                        .atLeast(WARMUP_MILLIS, 0)
                        .headline("A listener with one worker", LISTENER)
                        .inQuickProfile(),
                listener(4, LISTENER, KEYED_LISTENER, CONTEXT_LISTENER)
                        .describedAs("A key has no effect on one worker, so it is measured with four. "
                                + "The peers have neither keys nor context.")
                        .atLeast(2500, 500),
                executor("empty", 0, 4).headline("Empty tasks on four workers", Pool.QUEUE),
                executor("1us", 1000, 4).atLeast(4000, 0)); // busy workers slow the JIT down
    }

    private static Row listener(int workers, Dispatcher... ours) {
        return new Row("listener-" + workers, ListenerBenchmark.class, Metric.SPEED)
                .describedAs("One producer hands single elements to a bean's method, which has that many workers.")
                .with("consumers", workers)
                .compares(List.of(ours), List.of(ASYNC, INTEGRATION));
    }

    private static Row executor(String tasks, int workNanos, int workers) {
        return new Row("executor-" + tasks + "-" + workers, ExecutorBenchmark.class, Metric.SPEED)
                .describedAs("One producer calls `execute` on the bean of a queue with `executor: true`. "
                        + "The name gives the work of a task, and the number of workers.")
                .with("consumers", workers)
                .with("workNanos", workNanos)
                .compares(Pool.QUEUE, List.of(Pool.LINKED, Pool.ARRAY))
                .atLeast(WARMUP_MILLIS, 0);
    }
}
