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
                streaming("100b", 100)
                        .describedAs("The keyed listener has three workers and 4096 keys.")
                        .compares(List.of(BATCH_LISTENER, DiskContender.KEYED_LISTENER), List.of(CHRONICLE))
                        .headline("100-byte elements through files", LISTENER),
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
                new Row("json-disk", JsonBenchmark.class, Metric.SPEED)
                        .describedAs("90 bytes of JSON pass through a declared disk queue to a `@QueueListener`. "
                                + "The second queue has a `key`, `propagate-context` and three workers.")
                        .showing(JsonBenchmark.Options.values())
                        .atLeast(10_000, 1000),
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
                        .showing(DatabaseContender.LISTENER, DatabaseContender.OTHER_INSTANCE)
                        .atLeast(2000, 3000),
                kafka(),
                slowHandler());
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
                .compares(LISTENER, List.of(CHRONICLE))
                .atLeast(2000, 1500);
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
                        + "131,072 elements of the listener.")
                .compares(Way.LISTENER, List.of(Way.SPRING_KAFKA))
                .atLeast(17_000, 3000)
                .headline("JSON through a local broker", Way.LISTENER);
    }

    private static Row slowHandler() {
        return new Row("kafka-slow", KafkaBenchmark.class, Metric.ELEMENTS)
                .describedAs(
                        "The handler sleeps for 5 ms, and each of 1,000 keys stays in order, which the handler checks. "
                                + "`@KafkaListener` can use one thread for each of the four partitions. Ours has 200 workers. "
                                + "The producer stays within 4,000 elements of the listener.")
                .with("capacity", 4000)
                .compares(Way.KEYED_LISTENER, List.of(Way.KEYED_SPRING_KAFKA))
                .atLeast(4000, 2000)
                .headline("Kafka with a handler of 5 ms, in key order", Way.KEYED_LISTENER);
    }
}
