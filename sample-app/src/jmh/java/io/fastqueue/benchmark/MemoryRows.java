package io.fastqueue.benchmark;

import static io.fastqueue.benchmark.Shape.FOUR_TO_FOUR;
import static io.fastqueue.benchmark.Shape.JDK;
import static io.fastqueue.benchmark.Shape.ONE_TO_ONE;
import static io.fastqueue.benchmark.Shape.OURS;

import io.fastqueue.IQueue;
import java.util.List;

/** The rows on memory: what a queue allocates and retains, and what its size does to its speed. */
final class MemoryRows {

    private static final int DEEP = 1 << 20;

    private MemoryRows() {}

    static List<Row> all() {
        return List.of(
                capacity("8192", ONE_TO_ONE, IQueue.MIN_CAPACITY),
                capacity("8192", FOUR_TO_FOUR, IQueue.MIN_CAPACITY),
                capacity("1m", FOUR_TO_FOUR, DEEP),
                backlog(),
                allocation(),
                retained("131072", 131_072).compares(OURS, JDK),
                retained("max", IQueue.MAX_CAPACITY)
                        .describedAs("The capacity is 2^30, and the queue is filled with 2^20 elements.")
                        .showing(Contender.CQUEUE, Contender.STDQUEUE));
    }

    private static Row capacity(String name, Shape shape, int capacity) {
        return shape.ofBothQueues("capacity-" + name)
                .describedAs("The calls of `wait`, at the capacity that the name gives.")
                .with("capacity", capacity);
    }

    private static Row backlog() {
        return new Row("backlog-1m", PushPopBenchmark.class, Metric.SPEED, Metric.GC)
                .describedAs("One thread pushes and pops in turn, while a million elements stay in a queue of 2^20.")
                .with("capacity", DEEP)
                .with("backlog", 1_000_000)
                .compares(OURS, JDK)
                .brief()
                .atLeast(0, 1500);
    }

    private static Row allocation() {
        return ONE_TO_ONE
                .applyTo(new Row("allocation-" + ONE_TO_ONE, TransferBenchmark.class, Metric.ALLOCATED))
                .describedAs("What `wait-1to1` allocates beside the elements themselves.")
                .compares(OURS, JDK)
                .inQuickProfile();
    }

    private static Row retained(String name, int capacity) {
        return new Row("retained-" + name, RetainedBenchmark.class, Metric.EMPTY, Metric.FULL, Metric.EMPTIED)
                .describedAs("What a queue retains, by JOL, without the elements themselves.")
                .with("capacity", capacity)
                .once()
                .inQuickProfile();
    }
}
