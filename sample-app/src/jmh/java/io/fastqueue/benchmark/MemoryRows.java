package io.fastqueue.benchmark;

import static io.fastqueue.benchmark.Shape.JDK;

import io.fastqueue.IQueue;
import java.util.List;

/** The rows on memory: what a queue retains. */
final class MemoryRows {

    private MemoryRows() {}

    static List<Row> all() {
        return List.of(
                retained("131072", 131_072).compares(Contender.CQUEUE, JDK),
                retained("max", IQueue.MAX_CAPACITY)
                        .describedAs("The capacity is 2^30, and the queue is filled with 2^20 elements.")
                        .showing(Contender.CQUEUE));
    }

    private static Row retained(String name, int capacity) {
        return new Row("retained-" + name, RetainedBenchmark.class, Metric.EMPTY, Metric.FULL, Metric.EMPTIED)
                .describedAs("What a queue retains, by JOL, without the elements themselves.")
                .with("capacity", capacity)
                .inQuickProfile();
    }
}
