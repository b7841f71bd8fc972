package io.fastqueue.benchmark;

import static io.fastqueue.benchmark.RetryBenchmark.Retrier.ARRAY_BLOCKING;
import static io.fastqueue.benchmark.RetryBenchmark.Retrier.LINKED_BLOCKING;
import static io.fastqueue.benchmark.RetryBenchmark.Retrier.LISTENER;
import static io.fastqueue.benchmark.SchedulerBenchmark.Options.ALL;
import static io.fastqueue.benchmark.SchedulerBenchmark.Options.KEYED;
import static io.fastqueue.benchmark.SchedulerBenchmark.Options.KEYED_STAGE;
import static io.fastqueue.benchmark.SchedulerBenchmark.Options.PLAIN;
import static io.fastqueue.benchmark.SchedulerBenchmark.Options.TIMEOUT;

import io.fastqueue.benchmark.DelayBenchmark.Delayer;
import java.util.List;

/** The rows on what keys, time-outs, retries and delays cost. What a context costs is in {@link ListenerRows}. */
final class SchedulerRows {

    private SchedulerRows() {}

    static List<Row> all() {
        return List.of(
                row("options", SchedulerBenchmark.class)
                        .describedAs("No call fails, and no limit is reached. A key and a time-out are each compared "
                                + "with the plain listener, and the other two with the keyed one.")
                        .showing(PLAIN)
                        .compares(List.of(KEYED, TIMEOUT), List.of(PLAIN))
                        .compares(List.of(ALL, KEYED_STAGE), List.of(KEYED)),
                retries("retry"),
                retries("retry-keyed")
                        .describedAs("Each key keeps its order, so its elements wait behind its retry.")
                        .with("keyed", true),
                new Row("later-million", DelayBenchmark.class, Metric.SPEED, Metric.P50, Metric.P99, Metric.CPU)
                        .describedAs(
                                "One thread pushes a million elements at once, with random delays of up to 10 s, and one handles them. "
                                        + "The speed is that of the pushes, the times are how late the elements come, and the CPU is the whole process's.")
                        .compares(Delayer.PUSH_AFTER, List.of(Delayer.SCHEDULED_POOL))
                        .atLeast(2000, 10_000));
    }

    private static Row retries(String name) {
        return row(name, RetryBenchmark.class)
                .describedAs("One element in ten fails once, with a stackless exception, and is retried after 2 ms. "
                        + "The peers are threads on blocking queues, with a `ScheduledThreadPoolExecutor`.")
                .compares(LISTENER, List.of(ARRAY_BLOCKING, LINKED_BLOCKING));
    }

    private static Row row(String name, Class<?> benchmark) {
        return new Row("scheduler-" + name, benchmark, Metric.SPEED)
                .describedAs("One producer pushes single elements to four workers, without Spring. "
                        + "Where there are keys, there are 4096.")
                .with("consumers", 4)
                .atLeast(3000, 800);
    }
}
