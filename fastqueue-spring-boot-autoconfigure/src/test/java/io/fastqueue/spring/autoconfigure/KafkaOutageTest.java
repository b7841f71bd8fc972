package io.fastqueue.spring.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import com.jayway.jsonpath.JsonPath;
import io.fastqueue.spring.autoconfigure.Contexts.Order;
import io.fastqueue.spring.internal.actuate.FastqueueEndpoint;
import io.fastqueue.spring.internal.metrics.QueueMetrics;
import io.fastqueue.spring.internal.monitor.QueueMonitor;
import io.fastqueue.spring.internal.monitor.Trouble;
import io.fastqueue.spring.kafka.KafkaQueue;
import io.fastqueue.spring.kafka.NotDurableException.Reason;
import io.fastqueue.worker.Leftover;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.boot.health.contributor.Status;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ApplicationContext;

@ExtendWith(OutputCaptureExtension.class)
@Tag("long")
class KafkaOutageTest extends KafkaFixture {

    private static Status health(ApplicationContext context) {
        return context.getBean(HealthIndicator.class).health().getStatus();
    }

    private static PrometheusMeterRegistry meters(ApplicationContext context) {
        PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
        context.getBean(QueueMetrics.class).bindTo(registry);
        return registry;
    }

    @Test
    void aBrokerThatCrashesUnderLoadIsBackPressureAndLosesNothing(CapturedOutput output) throws Exception {
        createTopic(4);
        int total = 200_000;

        listening(id -> {}, KEYS + "capacity=8192", KEYS + "overflow=block", KEYS + "listener.concurrency=2")
                .run(context -> {
                    KafkaQueue<Object> orders = orders(context);
                    CompletableFuture<Long> accepted = CompletableFuture.supplyAsync(() -> ids(0, total).stream()
                            .filter(id -> {
                                if (id == total / 2) {
                                    eventually().until(() -> !seen.isEmpty());
                                } else if (id == 3 * total / 4) {
                                    BROKER.kill();
                                }
                                return orders.push(new Order(id));
                            })
                            .count());

                    eventually().until(() -> health(context).equals(Status.DOWN));
                    assertThat(orders.size()).isEqualTo(8192);
                    assertThat(accepted).isNotDone();
                    assertThat(orders.kafkaStats().unsent()).isBetween(8192L, 2 * 8192L);
                    assertThat(orders.kafkaStats().trouble()).contains("cannot reach Kafka");
                    assertThat(context.getBean(QueueMonitor.class)
                                    .snapshot("orders")
                                    .orElseThrow()
                                    .troubles())
                            .first()
                            .extracting(Trouble::cause)
                            .isEqualTo("Queue 'orders' cannot reach Kafka.");
                    assertThat(meters(context).get("fastqueue.kafka.up").gauge().value())
                            .isZero();

                    BROKER.start();
                    assertThat(accepted).succeedsWithin(PATIENCE).isEqualTo((long) total);
                    awaitIdle(context);
                    eventually().until(() -> health(context).equals(Status.UP));
                });

        assertThat(new HashSet<>(seen)).hasSize(total);
        assertThat(read(topic).size())
                .as("records, which the producer has not repeated")
                .isEqualTo(total);
        assertThat(output)
                .containsOnlyOnce("Queue 'orders' cannot reach Kafka (")
                .contains("can reach Kafka again");
    }

    @Test
    void anOutageThatOutlastsTheDeliveryTimeoutLosesNothingAndKeepsTheOrder() throws Exception {
        createTopic(1);

        // The linger keeps the records in the producer until the broker is gone.
        application(
                        "spring.kafka.producer.properties.linger.ms=5000",
                        "spring.kafka.producer.properties.request.timeout.ms=3000",
                        "spring.kafka.producer.properties.delivery.timeout.ms=8000")
                .run(context -> {
                    orders(context).pushDurably(new Order(0)).get(); // nothing expires before the producer has its id
                    push(context, 1, 100);
                    eventually().until(orders(context)::isEmpty);
                    BROKER.kill();
                    eventually()
                            .untilAsserted(() -> assertThat(
                                            orders(context).kafkaStats().trouble())
                                    .contains("cannot send"));

                    BROKER.start();
                    assertThat(orders(context).pushDurably(new Order(100))).succeedsWithin(PATIENCE);
                });

        assertThat(values(topic).stream().distinct().toList())
                .isEqualTo(ids(0, 101).stream().map(KafkaFixture::json).toList());
    }

    @Test
    void withoutABrokerTheOverflowPolicyAppliesAndAShutdownHandsOverTheRest() throws Exception {
        List<CompletableFuture<Void>> results = new ArrayList<>();

        // A port of our own that never answers.
        try (ServerSocket silent = new ServerSocket(0, 50, InetAddress.getLoopbackAddress())) {
            listening(
                            id -> {},
                            "spring.kafka.bootstrap-servers=127.0.0.1:" + silent.getLocalPort(),
                            "fastqueue.shutdown-timeout=0",
                            KEYS + "capacity=8192",
                            KEYS + "overflow=drop-oldest")
                    .run(context -> {
                        results.add(orders(context).pushDurably(new Order(0)));
                        eventually().until(orders(context)::isEmpty);
                        ids(1, 8194).forEach(id -> results.add(orders(context).pushDurably(new Order(id))));

                        assertFails(results.get(1), Reason.EVICTED);
                        assertThat(orders(context).tryPush(new Order(-1))).isFalse();
                        assertThat(orders(context).kafkaStats().unsent()).isEqualTo(8193);
                    });
        }

        assertFails(results.get(0), Reason.LEFT_OVER);
        assertFails(results.get(8193), Reason.LEFT_OVER);
        assertThat(leftovers.remove())
                .returns(new Order(0), Leftover::element)
                .returns(Leftover.Kind.INTERRUPTED, Leftover::kind);
        assertThat(leftovers.stream().map(left -> ((Order) left.element()).id()).toList())
                .isEqualTo(ids(2, 8194));
    }

    @Test
    void theEndpointAndTheMetersShowTheLagEvenWhereNothingConsumes() throws Exception {
        createTopic(2);
        Manual manual = Manual.page("kafka.md").section("Monitoring");

        application().run(context -> {
            push(context, 0, 7);
            eventually()
                    .until(() ->
                            Long.valueOf(7).equals(orders(context).kafkaStats().lag()));

            Map<String, Object> shown =
                    JsonPath.read(context.getBean(FastqueueEndpoint.class).one("orders"), "kafka");
            assertThat(shown)
                    .containsEntry("lag", 7L)
                    .containsEntry("partitions", 0)
                    .containsOnlyKeys(JsonPath.<Map<String, Object>>read(
                                    manual.examples("json").get(0), "kafka")
                            .keySet());
            assertThat(health(context)).isEqualTo(Status.UP);
            assertThat(meters(context).get("fastqueue.kafka.lag").gauge().value())
                    .isEqualTo(7);
            assertThat(meters(context).scrape().lines().filter(line -> line.startsWith("fastqueue_kafka")))
                    .map(line -> line.substring(0, line.indexOf('{')))
                    .hasSameElementsAs(
                            manual.rows().stream().map(row -> row.get(1)).toList());
        });
    }
}
