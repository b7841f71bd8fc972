package io.fastqueue.benchmark;

import static io.fastqueue.benchmark.Chain.ARRAY_BLOCKING;
import static io.fastqueue.benchmark.Chain.DISRUPTORS;
import static io.fastqueue.benchmark.Chain.LMAX_LITE_BLOCKING;
import static io.fastqueue.benchmark.Chain.LMAX_SLEEPING;
import static io.fastqueue.benchmark.Chain.PIPELINE;
import static io.fastqueue.benchmark.Chain.REACTOR;

import io.fastqueue.IQueue;
import java.util.List;

/** The rows on pipelines that run flat out. */
final class PipelineRows {

    private PipelineRows() {}

    static List<Row> all() {
        return List.of(
                row("light", PipelineBenchmark.class)
                        .describedAs("The stages have next to no work.")
                        .compares(PIPELINE, DISRUPTORS)
                        .compares(PIPELINE, List.of(REACTOR, ARRAY_BLOCKING))
                        .atLeast(2000, 0)
                        .headline("Three light stages", PIPELINE)
                        .inQuickProfile(),
                slow("ordered")
                        .describedAs("The middle stage has two workers and 2 µs of work, and keeps the order.")
                        .with("middleNanos", 2000)
                        .with("workers", 2),
                slow("blocking")
                        .describedAs("The middle stage has 64 workers and sleeps for 1 ms.")
                        .with("blockNanos", 1_000_000)
                        .with("workers", 64),
                row("branch", BranchBenchmark.class)
                        .describedAs("The stages are sinks that each read every element, which counts once. "
                                + "The peers are three consumers of one ring.")
                        .compares(PIPELINE, DISRUPTORS)
                        .atLeast(2000, 0)
                        .headline("Three branches that each get every element", PIPELINE),
                row("syslog", SyslogBenchmark.class)
                        .describedAs("The sample's parser, filter and counter, on made-up lines. "
                                + "Reactor runs all three on one thread.")
                        .compares(PIPELINE, List.of(LMAX_LITE_BLOCKING, LMAX_SLEEPING, REACTOR))
                        .atLeast(2000, 500)
                        .headline("Parsing, filtering and counting log lines", PIPELINE));
    }

    private static Row row(String name, Class<?> benchmark) {
        return new Row("pipeline-" + name, benchmark, Metric.SPEED)
                .describedAs("One producer pushes single elements into three stages.");
    }

    /**
     * The stages are slow, so a small queue spares a long drain at the end. Disruptor's blocking strategies spin while
     * they wait for an earlier stage, which starves it when workers outnumber cores.
     */
    private static Row slow(String name) {
        return row(name, PipelineBenchmark.class)
                .describedAs("The capacity is 8192.")
                .with("capacity", IQueue.MIN_CAPACITY)
                .compares(PIPELINE, List.of(LMAX_SLEEPING, REACTOR, ARRAY_BLOCKING))
                .atLeast(700, 500);
    }
}
