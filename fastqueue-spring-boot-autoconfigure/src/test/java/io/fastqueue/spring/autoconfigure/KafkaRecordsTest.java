package io.fastqueue.spring.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Which of a topic's records a consumer gets. */
@Tag("long")
class KafkaRecordsTest extends KafkaFixture {

    private static final int LARGE = 900_000;

    @ParameterizedTest
    @CsvSource({
        "consumer.max-poll-records=500,                       false",
        "properties.isolation.level=read_committed,           false",
        "consumer.isolation-level=read-uncommitted,           true",
        "consumer.properties.isolation.level=read_uncommitted, true"
    })
    void anAbortedTransactionIsHandledOnlyIfTheUserAsksForThat(String setting, boolean handled) throws Exception {
        createTopic(1);
        try (KafkaProducer<byte[], byte[]> producer = producer(Map.of("transactional.id", topic))) {
            producer.initTransactions();
            producer.beginTransaction();
            producer.send(record(json(1))).get();
            producer.commitTransaction();
            producer.beginTransaction();
            producer.send(record(json(2))).get();
            producer.abortTransaction();
        }

        listening(id -> {}, "spring.kafka." + setting)
                .run(context -> eventually().until(() -> committed() == 4));

        assertThat(seen).containsExactlyElementsOf(ids(1, handled ? 3 : 2));
    }

    @ParameterizedTest
    @ValueSource(strings = {"classic", "consumer"})
    void aTopicThatIsCreatedAgainIsReadFromItsBeginning(String protocol) throws Exception {
        createTopic(4);
        fill(4, 0, 40);

        listening(
                        id -> {},
                        "spring.kafka.consumer.properties.allow.auto.create.topics=false",
                        "spring.kafka.consumer.properties.group.protocol=" + protocol,
                        "spring.kafka.consumer.heartbeat-interval=" + (protocol.equals("classic") ? "200ms" : ""),
                        // The consumer sleeps through the change, and finds its old positions within the new topic.
                        "spring.kafka.consumer.properties.retry.backoff.ms=1000")
                .run(context -> {
                    eventually().until(() -> committed() == 40);

                    createTopicAgain(2);
                    fill(2, 40, 100);

                    eventually().untilAsserted(() -> assertThat(seen).containsAll(ids(0, 100)));
                    eventually().until(() -> committed() == 60);
                });
    }

    @Test
    void anOffsetOfAnEarlierTopicCountsForNothingButOneThatAToolHasSetDoes() throws Exception {
        createTopic(1);
        fill(1, 0, 2);
        listening(id -> {}).run(context -> eventually().until(() -> committed() == 2));
        Map<TopicPartition, OffsetAndMetadata> earlier = admin.listConsumerGroupOffsets(group)
                .partitionsToOffsetAndMetadata()
                .get();

        createTopicAgain(2);
        fill(2, 10, 16);
        // As an instance would commit that had not noticed the change before it died.
        admin.alterConsumerGroupOffsets(group, earlier).all().get();
        admin.alterConsumerGroupOffsets(group, Map.of(new TopicPartition(topic, 1), new OffsetAndMetadata(2)))
                .all()
                .get();
        application()
                .run(context -> eventually()
                        .untilAsserted(() ->
                                assertThat(orders(context).kafkaStats().lag()).isEqualTo(4)));
        listening(id -> {}).run(KafkaFixture::awaitIdle);

        assertThat(seen).containsExactlyInAnyOrder(0, 1, 10, 12, 14, 15);
    }

    private void createTopicAgain(int partitions) throws Exception {
        admin.deleteTopics(List.of(topic)).all().get();
        createTopic(partitions);
        eventually()
                .ignoreExceptions()
                .until(() -> partitions
                        == admin.describeTopics(List.of(topic))
                                .allTopicNames()
                                .get()
                                .get(topic)
                                .partitions()
                                .size());
    }

    /** Writes orders to the partitions in turn. */
    private void fill(int partitions, int from, int to) throws Exception {
        write(ids(from, to).stream()
                .map(id -> new ProducerRecord<byte[], byte[]>(
                        topic, id % partitions, null, record(json(id)).value()))
                .toList());
    }

    @Test
    void aPollIsDecodedOnlyAsFarAsTheBudgetGoes() throws Exception {
        createTopic(1);
        write(ids(0, 50).stream().map(this::large).toList());

        listening(
                        stallingOn(0),
                        "spring.kafka.consumer.properties.fetch.max.bytes=52428800",
                        "spring.kafka.consumer.properties.max.partition.fetch.bytes=52428800")
                .run(context -> {
                    eventually().until(() -> orders(context).kafkaStats().fetched() > 0);
                    assertThat(orders(context).kafkaStats().fetched()).isLessThanOrEqualTo((32 << 20) / LARGE + 1);
                    gate.countDown();
                    eventually().until(() -> committed() == 50);
                });

        assertThat(seen).containsExactlyElementsOf(ids(0, 50));
    }

    @Test
    void largeRecordsOnManyPartitionsFitASmallHeap(@TempDir Path directory) throws Exception {
        createTopic(64);
        try (KafkaProducer<byte[], byte[]> producer = producer(Map.of("max.in.flight.requests.per.connection", 1))) {
            for (int id = 0; id < 192; id++) {
                producer.send(new ProducerRecord<>(
                                topic, id % 64, null, large(id).value()))
                        .get();
            }
        }
        Path handled = directory.resolve("handled");
        Path log = directory.resolve("log");

        Process process = Jvms.start(
                log,
                "-Xmx96m",
                "-XX:+UseG1GC",
                "-XX:+ExitOnOutOfMemoryError",
                "-cp",
                Jvms.CLASS_PATH,
                KafkaApplication.class.getName(),
                "--handled=" + handled,
                "--spring.application.name=" + group,
                "--spring.kafka.bootstrap-servers=" + BROKER.address(),
                "--" + KEYS + "implementation=kafka",
                "--" + KEYS + "type=" + Contexts.ORDER,
                "--" + KEYS + "kafka.topic=" + topic,
                "--" + KEYS + "rate=100",
                "--" + KEYS + "burst=1");
        try {
            eventually().until(() -> !process.isAlive() || committed() == 192);
            assertThat(log).content().doesNotContain("OutOfMemoryError");
            assertThat(Files.readAllLines(handled)).hasSize(192).doesNotHaveDuplicates();
        } finally {
            process.destroyForcibly().waitFor();
        }
    }

    private ProducerRecord<byte[], byte[]> large(int id) {
        return record(" ".repeat(LARGE) + json(id));
    }
}
