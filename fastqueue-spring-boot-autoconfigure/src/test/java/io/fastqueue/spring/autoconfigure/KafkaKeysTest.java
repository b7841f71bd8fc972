package io.fastqueue.spring.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import io.fastqueue.spring.autoconfigure.Contexts.Order;
import io.fastqueue.worker.Listener;
import io.fastqueue.worker.internal.stats.Timed;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

class KafkaKeysTest extends KafkaFixture {
    private static final Duration HOUR = Duration.ofHours(1);

    @TempDir
    Path directory;

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aDelayedElementWaitsInTheLocalQueueAndTheQueuesKeyIsTheRecords(boolean onDisk) throws Exception {
        createTopic(1);
        ApplicationContextRunner application =
                application(KEYS + "key='k' + id", KEYS + "disk.directory=" + (onDisk ? directory : ""));
        application.run(context -> {
            orders(context).pushAfter(new Order(1), HOUR);
            orders(context).pushAfter(new Order(2), Duration.ofMillis(20));

            eventually()
                    .until(() -> orders(context).kafkaStats().sent() == 1
                            && orders(context).kafkaStats().unsent() == 0);
            assertThat(orders(context).stats().delayed()).isEqualTo(1);
        });

        assertThat(read(topic)).extracting(record -> text(record.key())).containsExactly("k2");
        if (onDisk) {
            assertThat(leftovers).isEmpty();
            application.run(
                    context -> assertThat(orders(context).stats().delayed()).isEqualTo(1));
        } else {
            assertThat(leftovers).singleElement().satisfies(leftover -> {
                assertThat(leftover.element()).isEqualTo(new Order(1));
                assertThat(leftover.dueAt()).isAfter(Instant.now().plus(HOUR.dividedBy(2)));
            });
        }
    }

    @Test
    void aListenerCoalescesAndListsWhatItHoldsButCannotDiscard() throws Exception {
        createTopic(1);
        listening(id -> {}, KEYS + "key='same'", KEYS + "listener.coalesce=1h").run(context -> {
            Listener<?> listener = Contexts.listeners(context).of("orders");
            push(context, 0, 5);

            eventually().until(() -> listener.stats().coalesced() == 4 && committed() == 4);

            assertThat(Timed.keysOf(listener).largest(5))
                    .extracting("key", "count")
                    .containsExactly(tuple("same", 1));
            assertThatThrownBy(() -> listener.discardKey("same"))
                    .hasMessageContaining("cannot be removed from a Kafka topic");
        });

        assertThat(seen).containsExactly(4);
        assertThat(committed()).isEqualTo(5);
    }
}
