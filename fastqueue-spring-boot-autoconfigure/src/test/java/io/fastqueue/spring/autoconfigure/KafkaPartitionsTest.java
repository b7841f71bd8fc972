package io.fastqueue.spring.autoconfigure;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.spring.kafka.KafkaQueue;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.utils.Utils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;

/** Partition 0 is on a broker that stays, and partition 1 on one that goes. */
class KafkaPartitionsTest extends KafkaClusterFixture {

    private static final String LIVE = keyOfPartition(0);
    private static final String DEAD = keyOfPartition(1);

    record Event(String key, int id) {}

    private static String keyOfPartition(int partition) {
        return IntStream.range(0, 100)
                .mapToObj(Integer::toString)
                .filter(key -> Utils.toPositive(Utils.murmur2(key.getBytes(UTF_8))) % 2 == partition)
                .findFirst()
                .orElseThrow();
    }

    private ApplicationContextRunner keyed(String... properties) {
        return application(properties)
                .withPropertyValues(KEYS + "type=" + Event.class.getName(), KEYS + "kafka.key=key");
    }

    private static void push(ApplicationContext context, String key, int from, int to) throws InterruptedException {
        List<Event> events =
                ids(from, to).stream().map(id -> new Event(key, id)).toList();
        assertThat(orders(context).waitPushBulk(events, PATIENCE)).isEqualTo(to - from);
    }

    private static void awaitSent(ApplicationContext context, long count) {
        eventually()
                .untilAsserted(
                        () -> assertThat(orders(context).kafkaStats().sent()).isEqualTo(count));
    }

    private static List<Integer> idsOf(List<ConsumerRecord<byte[], byte[]>> records, String key) {
        return records.stream()
                .filter(record -> key.equals(text(record.key())))
                .map(record -> Integer.valueOf(text(record.value()).replaceAll(".*:|}", "")))
                .toList();
    }

    @Test
    void aPartitionWithoutALeaderHoldsUpOnlyItsOwnRecordsAlsoPastTheBufferAndTheDeliveryTimeout() throws Exception {
        createTopicOn(1, 2);

        keyed(
                        "spring.kafka.producer.buffer-memory=256KB",
                        "spring.kafka.producer.properties.request.timeout.ms=2500",
                        "spring.kafka.producer.properties.delivery.timeout.ms=3000")
                .run(context -> {
                    KafkaQueue<Object> orders = orders(context);
                    orders.pushDurably(new Event(DEAD, 0)).get();
                    stopSecondBroker();

                    push(context, DEAD, 1, 2);
                    push(context, LIVE, 0, 50_000);
                    awaitSent(context, 50_001);

                    push(context, DEAD, 2, 40_000); // 1 MB
                    push(context, LIVE, 50_000, 60_000);
                    awaitSent(context, 60_001);
                    eventually()
                            .untilAsserted(() ->
                                    assertThat(orders.kafkaStats().trouble()).contains("no acknowledgment from [1]"));

                    push(context, LIVE, 60_000, 70_000);
                    awaitSent(context, 70_001);
                    assertThat(orders.kafkaStats().unsent()).isEqualTo(39_999);
                    assertThat(orders.size()).as("all but the probe").isEqualTo(39_998);

                    startSecondBroker();
                    awaitSent(context, 110_000);
                    eventually().until(() -> orders.kafkaStats().trouble() == null);
                });

        List<ConsumerRecord<byte[], byte[]>> records = read(topic);
        assertThat(idsOf(records, LIVE).stream().distinct().toList()).isEqualTo(ids(0, 70_000));
        assertThat(idsOf(records, DEAD).stream().distinct().toList()).isEqualTo(ids(0, 40_000));
    }

    @Test
    void recordsWithoutAKeyAvoidAPartitionThatHasLostItsLeader() throws Exception {
        createTopicOn(1, 2);

        application(
                        "spring.kafka.producer.properties.request.timeout.ms=2500",
                        "spring.kafka.producer.properties.delivery.timeout.ms=3000")
                .run(context -> {
                    push(context, 0, 10_000);
                    awaitSent(context, 10_000);
                    stopSecondBroker();

                    // Those that reach it before the producer knows go elsewhere after the delivery timeout.
                    push(context, 10_000, 30_000);
                    awaitSent(context, 30_000);
                });
        application("spring.kafka.producer.properties.delivery.timeout.ms=3600000")
                .run(context -> {
                    push(context, 30_000, 50_000);
                    awaitSent(context, 20_000);
                });

        startSecondBroker();
        List<ConsumerRecord<byte[], byte[]>> records = read(topic);
        assertThat(records.stream().map(record -> text(record.value())).distinct())
                .hasSize(50_000);
        assertThat(records.stream().map(ConsumerRecord::partition).distinct()).containsExactlyInAnyOrder(0, 1);
    }

    @Test
    void whatWaitsForAPartitionCanBeEvictedAndStaysOnDisk(@TempDir Path directory) throws Exception {
        createTopicOn(1, 2);
        stopSecondBroker();

        ApplicationContextRunner onDisk =
                keyed(KEYS + "disk.directory=" + directory, KEYS + "capacity=8192", KEYS + "overflow=drop-oldest");
        onDisk.run(context -> {
            KafkaQueue<Object> orders = orders(context);
            push(context, DEAD, 0, 8193); // the probe, and a full queue
            assertThat(orders.push(new Event(LIVE, 0))).isTrue();
            awaitSent(context, 1);
            assertThat(orders.stats().evicted()).isOne();
            assertThat(orders.kafkaStats().unsent()).isEqualTo(8192);
        });
        startSecondBroker();
        onDisk.run(context -> awaitSent(context, 8192));

        List<ConsumerRecord<byte[], byte[]>> records = read(topic);
        assertThat(idsOf(records, LIVE)).containsExactly(0);
        assertThat(idsOf(records, DEAD))
                .isEqualTo(ids(0, 8193).stream().filter(id -> id != 1).toList());
        assertThat(leftovers).isEmpty();
    }
}
