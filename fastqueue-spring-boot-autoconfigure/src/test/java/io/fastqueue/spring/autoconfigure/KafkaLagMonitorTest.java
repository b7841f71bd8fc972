package io.fastqueue.spring.autoconfigure;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.spring.autoconfigure.Contexts.Order;
import io.fastqueue.spring.kafka.KafkaQueue;
import java.time.Duration;
import java.util.List;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Test;

class KafkaLagMonitorTest extends KafkaClusterFixture {

    private void writeTo(int partition) throws Exception {
        write(List.of(
                new ProducerRecord<>(topic, partition, null, json(partition).getBytes(UTF_8))));
    }

    private static void awaitLag(KafkaQueue<?> queue, long lag) {
        eventually().untilAsserted(() -> assertThat(queue.kafkaStats().lag()).isEqualTo(lag));
    }

    @Test
    void aPartitionWithoutALeaderIsNamedCostsFewRequestsAndLeavesTheLagKnown() throws Exception {
        createTopicOn(1, 2);
        writeTo(1);
        AdminRequests.reset();
        long start = System.nanoTime();

        application(AdminRequests.PROPERTY).run(context -> {
            KafkaQueue<Object> orders = orders(context);
            awaitLag(orders, 1);

            stopSecondBroker();
            eventually()
                    .untilAsserted(() -> assertThat(orders.kafkaStats().trouble())
                            .isEqualTo("cannot use all of its partitions ('" + topic
                                    + "' has no leader for partition 1)"));
            assertThat(orders.pushDurably(new Order(0))).succeedsWithin(PATIENCE);
            awaitLag(orders, 2);

            // Load can only lower a rate.
            long seconds = Duration.ofNanos(System.nanoTime() - start).toSeconds();
            assertThat(AdminRequests.total("lag-monitor")).isBetween(1L, 30 + 6 * seconds);

            startSecondBroker();
            eventually().until(() -> orders.kafkaStats().trouble() == null);
        });
    }

    @Test
    void aWaitForIdlenessNeitherEndsNorFloodsTheClusterWhileAPartitionHasNoLeader() throws Exception {
        createTopicOn(1, 2);
        writeTo(0);
        writeTo(1);
        stopSecondBroker();
        AdminRequests.reset();
        long start = System.nanoTime();

        listening(id -> {}, AdminRequests.PROPERTY).run(context -> {
            awaitLag(orders(context), 0);
            assertThat(Contexts.listeners(context).awaitIdle(Duration.ofSeconds(3)))
                    .isFalse();

            // The back-off takes six more queries to reach the usual interval.
            long seconds = Duration.ofNanos(System.nanoTime() - start).toSeconds();
            assertThat(AdminRequests.total("lag-monitor")).isBetween(1L, 70 + 6 * seconds);

            startSecondBroker();
            awaitIdle(context);
            assertThat(seen).containsExactly(0, 1);
        });
    }
}
