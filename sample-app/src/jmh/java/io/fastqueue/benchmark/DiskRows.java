package io.fastqueue.benchmark;

import static io.fastqueue.benchmark.DiskContender.BATCH_LISTENER;
import static io.fastqueue.benchmark.DiskContender.CHRONICLE;
import static io.fastqueue.benchmark.DiskContender.DURABLE;
import static io.fastqueue.benchmark.DiskContender.LISTENER;
import static io.fastqueue.benchmark.DiskContender.TAPE;

import java.util.List;

/** The rows of target 22, on the disk queue. JSON on disk is in the row of Kafka. */
final class DiskRows {
    static final int TARGET = 22;

    private DiskRows() {}

    static List<Row> all() {
        return List.of(
                streaming("100b", 100).beats(TARGET, LISTENER, 10, "Chronicle", List.of(CHRONICLE)),
                streaming("4kb", 4096).beats(Target.MATRIX, LISTENER, 1, "Chronicle", List.of(CHRONICLE)),
                new Row("disk-backlog", DiskBacklogBenchmark.class, Metric.SPEED)
                        .beats(TARGET, LISTENER, 1, "Chronicle", List.of(CHRONICLE)),
                new Row("disk-durable", DiskBenchmark.class, Metric.SPEED)
                        .beats(TARGET, DURABLE, 50, "Tape", List.of(TAPE))
                        .atLeast(1500, 1000));
    }

    /** The measurement spans several syncs. */
    private static Row streaming(String name, int elementBytes) {
        return new Row("disk-" + name, DiskBenchmark.class, Metric.SPEED)
                .with("elementBytes", elementBytes)
                .showing(BATCH_LISTENER)
                .atLeast(2000, 2000);
    }
}
