package io.fastqueue.spring.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import com.jayway.jsonpath.JsonPath;
import io.fastqueue.Refusal;
import io.fastqueue.spring.autoconfigure.Contexts.Order;
import io.fastqueue.spring.internal.actuate.JmxOperations;
import io.fastqueue.spring.kafka.KafkaQueue;
import io.fastqueue.spring.kafka.KafkaStats;
import io.fastqueue.spring.kafka.NotDurableException.Reason;
import io.fastqueue.worker.DeadLetter;
import io.fastqueue.worker.Leftover;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.admin.GroupListing;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

class KafkaPushTest extends KafkaFixture {

    record Fragile(String text) {
        @Override
        public String text() {
            if (text.equals("bad")) {
                throw new IllegalStateException("Cannot be written");
            }
            return text;
        }

        public int key() {
            return text.charAt(0);
        }
    }

    @Test
    void aShutdownFlushesInOrderAndAPusherJoinsNoGroup() throws Exception {
        createTopic(1);

        application().run(context -> push(context, 0, 50_000));

        assertThat(values(topic))
                .isEqualTo(ids(0, 50_000).stream().map(KafkaFixture::json).toList());
        assertThat(leftovers).isEmpty();
        assertThat(admin.listGroups().all().get())
                .extracting(GroupListing::groupId)
                .doesNotContain(group);
    }

    @Test
    void partitionsThatAreAddedGetRecordsToo() throws Exception {
        createTopic(1);

        application("spring.kafka.producer.properties.metadata.max.age.ms=100").run(context -> {
            orders(context).pushDurably(new Order(0)).get();
            admin.createPartitions(Map.of(topic, NewPartitions.increaseTo(2)))
                    .all()
                    .get();

            eventually().until(() -> {
                push(context, 0, 1000);
                return read(topic).stream().anyMatch(record -> record.partition() == 1);
            });
        });

        assertThat(leftovers).isEmpty();
    }

    @Test
    void aDurablePushIsInTheTopicWhenItsResultCompletes() {
        application("spring.kafka.producer.properties.linger.ms=300").run(context -> {
            orders(context).pushDurably(new Order(1)).get();

            assertThat(values(topic)).containsExactly(json(1));
            assertThat(orders(context).kafkaStats())
                    .extracting(KafkaStats::sent, KafkaStats::unsent)
                    .containsExactly(1L, 0L);

            orders(context).close();
            assertFails(orders(context).pushDurably(new Order(2)), Reason.REFUSED);
            assertThat(orders(context).waitPop(PATIENCE)).isNull();
        });
    }

    @Test
    void aPushFollowsItsTransactionAndADurablePushDoesNotWaitForIt() throws Exception {
        createTopic(1);
        TransactionTemplate transaction =
                new TransactionTemplate(new JdbcTransactionManager(new DriverManagerDataSource("jdbc:h2:mem:")));
        application().run(context -> {
            KafkaQueue<Object> orders = orders(context);
            transaction.executeWithoutResult(undone -> {
                orders.push(new Order(0));
                undone.setRollbackOnly();
            });
            transaction.executeWithoutResult(kept -> {
                orders.push(new Order(2));
                orders.pushDurably(new Order(1)).join();
            });
            transaction.executeWithoutResult(late -> {
                orders.push(new Order(3));
                orders.close();
            });
        });

        assertThat(values(topic)).containsExactly(json(1), json(2));
        assertThat(leftovers).<Object>extracting(Leftover::element).containsExactly(new Order(3));
    }

    @Test
    void whatHasNoKeyOrIsTooLargeIsKeptAndItsNeighboursGoOn() throws Exception {
        createTopic(topic, 1, Map.of("max.message.bytes", "100000"));
        List<Fragile> unsendable =
                List.of(new Fragile(""), new Fragile("x".repeat(2 << 20)), new Fragile("y".repeat(200_000)));

        application(KEYS + "type=" + Fragile.class.getName(), KEYS + "kafka.key=key()")
                .run(context -> {
                    KafkaQueue<Object> orders = orders(context);
                    List<CompletableFuture<Void>> results = new ArrayList<>();
                    for (Fragile element : unsendable) {
                        orders.push(new Fragile("before"));
                        results.add(orders.pushDurably(element));
                    }
                    orders.pushDurably(new Fragile("after")).get();

                    results.forEach(result -> assertFails(result, Reason.UNSENDABLE));
                    assertThat(orders.unsendable().list())
                            .hasSize(3)
                            .last()
                            .extracting(DeadLetter::error)
                            .isInstanceOf(RecordTooLargeException.class);
                    assertThat(context.getBean(JmxOperations.class)
                                    .change("orders", null, null, null, "replay", null, null, null, null)
                                    .getBody())
                            .containsEntry("replayed", 3);
                });

        assertThat(values(topic))
                .map(value -> JsonPath.<String>read(value, "text"))
                .containsExactly("before", "before", "before", "after");
        assertThat(leftovers).extracting(Leftover::kind).containsOnly(Leftover.Kind.DEAD_LETTER);
        assertThat(leftovers.stream().map(left -> unsendable.indexOf(left.element())))
                .containsExactly(0, 1, 2);
    }

    @Test
    void whatCannotBeSerialisedFailsItsPush() {
        application(KEYS + "type=" + Fragile.class.getName()).run(context -> {
            KafkaQueue<Object> orders = orders(context);
            Fragile bad = new Fragile("bad");

            assertThatIllegalArgumentException()
                    .isThrownBy(() -> orders.push(bad))
                    .withMessageContaining("Fragile.text");
            assertThatIllegalArgumentException().isThrownBy(() -> orders.pushDurably(bad));
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> orders.tryPushBulk(List.of(new Fragile("good"), bad)));
            assertThat(orders.stats().pushed()).isZero();
        });
    }

    /** Starts a queue of text whose store of unsendable elements is full with two of 2,000 characters. */
    private ApplicationContextRunner withLittleRoom(String... properties) {
        return application(properties)
                .withPropertyValues(
                        KEYS + "type=java.lang.String",
                        KEYS + "max-bytes=3000",
                        "spring.kafka.producer.properties.max.request.size=1500");
    }

    private static void pushUnsendable(KafkaQueue<Object> orders, String... letters) {
        for (String letter : letters) {
            assertFails(orders.pushDurably(letter.repeat(2000)), Reason.UNSENDABLE);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aFullStoreOfUnsendableElementsIsTroubleAndHoldsUpTheSenderUntilThereIsRoom(boolean discard) throws Exception {
        createTopic(1);

        withLittleRoom().run(context -> {
            KafkaQueue<Object> orders = orders(context);
            pushUnsendable(orders, "a", "b");
            assertThat(orders.tryPushBulk(Collections.nCopies(31, "x".repeat(100))))
                    .isEqualTo(30);

            assertThat(orders.kafkaStats().trouble()).contains("replay or discard");
            assertThroughout(
                    Duration.ofMillis(250), () -> assertThat(orders.size()).isEqualTo(30));
            long first = orders.unsendable().list().get(0).id();
            assertThat(orders.unsendable().replay(List.of(first)))
                    .as("although the queue is full")
                    .isOne();
            eventually()
                    .until(() -> orders.unsendable().size() == 2
                            && orders.kafkaStats().trouble() != null);

            if (discard) {
                assertThat(context.getBean(JmxOperations.class)
                                .change("orders", null, null, null, "discard", null, null, "true", null)
                                .getBody())
                        .containsEntry("discarded", 2);
            } else {
                orders.setMaxBytes(10_000);
            }
            eventually().until(() -> orders.kafkaStats().sent() == 30);
            assertThat(orders.kafkaStats()).returns(null, KafkaStats::trouble).returns(0L, KafkaStats::unsent);
            assertThat(orders.unsendable().lost()).isZero();
        });
    }

    @Test
    void aBlockedSenderHandsEverythingOverWithoutWaitingOutTheTimeout() {
        withLittleRoom("fastqueue.shutdown-timeout=1h").run(context -> {
            pushUnsendable(orders(context), "a", "b");
            orders(context).push("waits");
        });

        assertThat(leftovers)
                .extracting(Leftover::kind)
                .containsExactly(Leftover.Kind.BACKLOG, Leftover.Kind.DEAD_LETTER, Leftover.Kind.DEAD_LETTER);
    }

    @Test
    void underDropOldestTheSenderGoesOn() {
        withLittleRoom(KEYS + "listener.dead-letter-overflow=drop-oldest").run(context -> {
            pushUnsendable(orders(context), "a", "b", "c");

            assertThat(orders(context).pushDurably("sent")).succeedsWithin(PATIENCE);
            assertThat(orders(context).unsendable().lost()).isEqualTo(2);
        });
    }

    @Test
    void aRecordThatItsTopicRefusesIsKept() throws Exception {
        createTopic(topic, 1, Map.of("cleanup.policy", "compact"));

        application().run(context -> assertFails(orders(context).pushDurably(new Order(1)), Reason.UNSENDABLE));

        assertThat(leftovers).hasSize(1);
    }

    @Test
    void theByteBudgetMeasuresElementsAndNotRecords() {
        application(KEYS + "type=java.lang.String", KEYS + "max-bytes=10").run(context -> {
            assertThat(orders(context).push("more than ten bytes")).isFalse();
            assertThat(orders(context).stats().rejected(Refusal.OVERSIZED)).isOne();
            assertThat(orders(context).pushDurably("ten bytes.")).succeedsWithin(PATIENCE);
            assertThat(orders(context).bytesUsed()).isZero();
        });
    }

    @Test
    void aPoppedElementCountsAsConsumedAndAFetchedOneDoesNot() throws Exception {
        createTopic(1);

        application(KEYS + "rate=0.001", KEYS + "burst=3").run(context -> {
            push(context, 0, 10);
            assertThat(orders(context).waitPop(PATIENCE)).isEqualTo(new Order(0));
            eventually().until(() -> orders(context).kafkaStats().fetched() == 9);
            assertThat(orders(context).waitPopBulk(5, PATIENCE)).containsExactly(new Order(1), new Order(2));
            assertThat(orders(context).tryPop()).as("beyond the burst").isNull();
            assertThat(orders(context).stats().popped()).isEqualTo(3);
        });

        assertThat(committed()).isEqualTo(3);
        assertThat(leftovers).isEmpty();
        application()
                .run(context -> assertThat(orders(context).waitPop(PATIENCE)).isEqualTo(new Order(3)));
    }
}
