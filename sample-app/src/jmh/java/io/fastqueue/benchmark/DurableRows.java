package io.fastqueue.benchmark;

import static io.fastqueue.benchmark.DiskContender.BATCH_LISTENER;
import static io.fastqueue.benchmark.DiskContender.CHRONICLE;
import static io.fastqueue.benchmark.DiskContender.DURABLE;
import static io.fastqueue.benchmark.DiskContender.LISTENER;
import static io.fastqueue.benchmark.DiskContender.TAPE;

import io.fastqueue.benchmark.KafkaBenchmark.Way;
import java.util.List;

/** The rows on queues on disk, in a database and on Kafka. */
final class DurableRows {

    private DurableRows() {}

    static List<Row> all() {
        return List.of(
                streaming("100b", 100).headline("100-byte elements through files", LISTENER),
                streaming("4kb", 4096),
                disk("backlog", DiskBacklogBenchmark.class)
                        .describedAs("2 GB of 100-byte elements are written and then read, through the page cache, "
                                + "whose memory is used once beforehand. Each counts once, over the time of both.")
                        .compares(LISTENER, List.of(CHRONICLE)),
                disk("durable", DiskBenchmark.class)
                        .describedAs("Each push of 100 bytes is confirmed only once it is synced.")
                        .compares(DURABLE, List.of(TAPE))
                        .atLeast(1500, 1000)
                        .headline("Pushes confirmed after a sync", DURABLE),
                database("backlog", Metric.ELEMENTS)
                        .describedAs("A backlog is worked off, until its rows are deleted.")
                        .compares(DatabaseContender.LISTENER, List.of(DatabaseContender.DB_SCHEDULER))
                        .headline("A backlog in PostgreSQL", DatabaseContender.LISTENER),
                database("orders", Metric.ELEMENTS)
                        .describedAs(
                                "Eight threads each insert an order and push it in one transaction. They stay within "
                                        + "2,000 elements of the listener.")
                        .compares(
                                DatabaseContender.LISTENER,
                                List.of(DatabaseContender.DB_SCHEDULER, DatabaseContender.MODULITH))
                        .showing(DatabaseContender.NO_QUEUE)
                        .headline("Orders that push in their transaction", DatabaseContender.LISTENER),
                database("latency", Metric.P50)
                        .describedAs(
                                "The time from the start of a commit to the handler, with one element under way at a time.")
                        .showing(DatabaseContender.LISTENER, DatabaseContender.OTHER_INSTANCE),
                kafka());
    }

    private static Row disk(String name, Class<?> benchmark) {
        return new Row("disk-" + name, benchmark, Metric.SPEED)
                .describedAs("Byte arrays pass through a temporary folder.");
    }

    /** The measurement spans several syncs. */
    private static Row streaming(String name, int elementBytes) {
        return disk(name, DiskBenchmark.class)
                .describedAs("One producer pushes elements of that size, and the consumer keeps up.")
                .with("elementBytes", elementBytes)
                .compares(List.of(LISTENER, BATCH_LISTENER), List.of(CHRONICLE))
                .atLeast(2000, 2000);
    }

    private static Row database(String load, Metric metric) {
        return new Row("jdbc-" + load, DatabaseBenchmark.class, metric)
                .describedAs(
                        "90 bytes of JSON pass through PostgreSQL on the same cores, with synced commits. db-scheduler "
                                + "locks and fetches, with 20 threads. Spring Modulith deletes completed rows.")
                .with("load", load)
                .atLeast(6000, 3000);
    }

    /** The broker and the clients compile on the two cores that they run on, so the time goes to a long warm-up. */
    private static Row kafka() {
        return new Row("kafka", KafkaBenchmark.class, Metric.SPEED)
                .describedAs("90 bytes of JSON pass through a one-node broker on the same cores, with four partitions, "
                        + "a `batch.size` of 128 KB and `max.poll.records` of 5,000 for all. The producer stays within "
                        + "131,072 elements of the listener. The queue on disk has the same JSON, and no broker.")
                .compares(List.of(Way.LISTENER, Way.BATCH_LISTENER), List.of(Way.SPRING_KAFKA))
                .showing(Way.DISK)
                .inRounds(2)
                .atLeast(20_000, 4000)
                .headline("JSON through a local broker", Way.LISTENER);
    }
}
