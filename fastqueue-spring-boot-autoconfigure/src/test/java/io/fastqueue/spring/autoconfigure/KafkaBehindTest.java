package io.fastqueue.spring.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.internal.backend.BackedQueue;
import io.fastqueue.spring.internal.monitor.QueueMonitor;
import io.fastqueue.spring.internal.monitor.Trouble;
import io.fastqueue.spring.listener.QueueListener;
import io.fastqueue.worker.Handler;
import io.fastqueue.worker.RetryLaterException;
import io.fastqueue.worker.internal.durable.DurableSource;
import io.fastqueue.worker.internal.durable.DurableSource.Lag;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.context.ApplicationContext;

/** What a queue reports as waiting on its topic, from which the trouble {@code behind} follows. */
@Tag("long")
class KafkaBehindTest extends KafkaFixture {

    @BeforeEach
    void createTheTopic() throws Exception {
        createTopic(1);
    }

    private static Lag waiting(ApplicationContext context) {
        return ((DurableSource) orders(context)).report().lag();
    }

    private static void awaitLag(ApplicationContext context, long lag) {
        eventually().until(() -> Objects.equals(orders(context).kafkaStats().lag(), lag));
    }

    @Test
    void recordsGrowOldBehindAPausedListenerAndATrailingMarkerDoesNot() {
        listening(id -> {}).run(context -> {
            Contexts.listeners(context).of("orders").pause();
            try (KafkaProducer<byte[], byte[]> producer = producer(Map.of("transactional.id", topic))) {
                producer.initTransactions();
                producer.beginTransaction();
                for (int id : ids(0, 3)) {
                    producer.send(record(json(id))).get();
                }
                producer.commitTransaction();
            }
            eventually()
                    .untilAsserted(() -> assertThat(waiting(context))
                            .isNotNull()
                            .satisfies(lag -> {
                                assertThat(lag.size()).isEqualTo(4);
                                assertThat(lag.oldestAge()).isGreaterThan(Duration.ofSeconds(1));
                            }));

            Contexts.listeners(context).of("orders").resume();
            awaitLag(context, 0);
            assertThat(waiting(context)).isNull();
        });
    }

    /** Order 0 has one key, and all others have another. */
    record TwoKeys(Handler<Integer> handler, Queue<Integer> seen) {
        @QueueListener(value = "orders", key = "id > 0")
        void on(Contexts.Order order) throws Exception {
            handler.handle(order.id());
            seen.add(order.id());
        }
    }

    @Test
    void aKeyWhoseWaitingRecordsFillTheBoundIsATrouble() {
        AtomicBoolean away = new AtomicBoolean(true);
        Handler<Integer> handler = id -> {
            if (id > 0 && away.get()) {
                throw new RetryLaterException(Duration.ofMillis(200));
            }
        };
        String[] keys = {KEYS + "listener.concurrency=2", KEYS + "listener.retry.max-attempts=100000"};
        application(keys)
                .withBean(TwoKeys.class, () -> new TwoKeys(handler, seen))
                .run(context -> {
                    String padding = " ".repeat(512 << 10);
                    write(ids(1, 81).stream()
                            .map(id -> record(padding + json(id)))
                            .toList());
                    write(List.of(record(json(0))));
                    QueueMonitor monitor = context.getBean(QueueMonitor.class);
                    eventually().until(() -> monitor.snapshot(orders(context)).has(Trouble.Kind.SATURATED));
                    assertThat(seen).isEmpty();

                    away.set(false);
                    awaitIdle(context);
                    assertThat(seen).hasSize(81);
                    assertThat(BackedQueue.backendOf((BackedQueue) orders(context))
                                    .isSaturated())
                            .isFalse();
                });
    }

    @Test
    void aRecordInALongCallDoesNotWait() {
        listening(stallingOn(1)).run(context -> {
            push(context, 0, 2);
            eventually().until(() -> committed() == 1);
            eventually()
                    .until(() -> Objects.equals(orders(context).kafkaStats().lag(), 1L) && waiting(context) == null);
            gate.countDown();
        });
    }

    @Test
    void recordsWaitForAListenerThatHasStopped() {
        listening(id -> {}).run(context -> {
            Contexts.listeners(context).of("orders").stop(PATIENCE);
            write(List.of(record(json(1))));
            awaitLag(context, 1);
            assertThat(waiting(context).size()).isOne();
        });
    }

    @Test
    void theGroupOfAnApplicationThatOnlyPushesHasNoLagUntilItCommits() throws Exception {
        write(List.of(record(json(0)), record(json(1)), record(json(2))));

        application(KEYS + "kafka.group=").run(context -> {
            assertThroughout(
                    Duration.ofSeconds(1),
                    () -> assertThat(orders(context).kafkaStats().lag()).isNull());

            admin.alterConsumerGroupOffsets(group, Map.of(new TopicPartition(topic, 0), new OffsetAndMetadata(1)))
                    .all()
                    .get();
            awaitLag(context, 2);
        });
    }

    @Test
    void nothingWaitsForAnInstanceThatOnlyPushes() {
        application().run(context -> {
            push(context, 0, 3);
            awaitLag(context, 3);
            assertThat(waiting(context)).isNull();
        });
    }
}
