package io.fastqueue.spring.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.worker.internal.durable.DurableSource;
import io.fastqueue.worker.internal.durable.DurableSource.Lag;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.clients.producer.KafkaProducer;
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
    void nothingWaitsForAnInstanceThatOnlyPushes() {
        application().run(context -> {
            push(context, 0, 3);
            awaitLag(context, 3);
            assertThat(waiting(context)).isNull();
        });
    }
}
