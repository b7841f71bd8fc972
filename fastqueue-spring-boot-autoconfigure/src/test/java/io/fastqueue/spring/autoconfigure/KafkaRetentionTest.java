package io.fastqueue.spring.autoconfigure;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.worker.DeadLetters;
import io.fastqueue.worker.Handler;
import io.fastqueue.worker.internal.durable.DurableSource;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ApplicationContext;

/** Nothing that a broker deletes goes unnoticed. A request to delete moves a partition's start just as retention does. */
@ExtendWith(OutputCaptureExtension.class)
@Tag("long")
class KafkaRetentionTest extends KafkaFixture {

    private final String letterTopic = topic + "-dlt";
    private final Handler<Integer> failing = id -> {
        throw new IOException("The database is down");
    };

    @BeforeEach
    void createTheTopic() throws Exception {
        createTopic(1);
    }

    private static DeadLetters<Object> letters(ApplicationContext context) {
        return Contexts.listeners(context).of("orders").deadLetters();
    }

    private static DeadLetters<?> lettersOfQueue(ApplicationContext context) {
        return ((DurableSource) orders(context)).deadLetters();
    }

    private void deleteBefore(String name, long offset) throws Exception {
        admin.deleteRecords(Map.of(new TopicPartition(name, 0), RecordsToDelete.beforeOffset(offset)))
                .all()
                .get();
    }

    private void writeOrders(int from, int to) throws Exception {
        write(ids(from, to).stream().map(id -> record(json(id))).toList());
    }

    private void writeLetters(int count) throws Exception {
        createTopic(letterTopic, 1, Map.of());
        write(ids(0, count).stream()
                .map(id -> new ProducerRecord<byte[], byte[]>(letterTopic, json(id).getBytes(UTF_8)))
                .toList());
    }

    private void commit(long offset) throws Exception {
        Map<TopicPartition, OffsetAndMetadata> offsets =
                Map.of(new TopicPartition(topic, 0), new OffsetAndMetadata(offset));
        admin.alterConsumerGroupOffsets(group, offsets).all().get();
    }

    @Test
    void lettersNeverExpireOnATopicThatWeCreate() {
        listening(failing).run(context -> {
            push(context, 0, 1);
            awaitIdle(context);
            ConfigResource resource = new ConfigResource(ConfigResource.Type.TOPIC, letterTopic);
            Config config = admin.describeConfigs(List.of(resource)).all().get().get(resource);
            assertThat(config.get("retention.ms").value()).isEqualTo("-1");
            assertThat(config.get("retention.bytes").isDefault()).isFalse();
            assertThat(config.get("retention.bytes").value()).isEqualTo("-1");
        });
    }

    @Test
    void lettersThatAreDeletedBeforeTheyAreSettledAreLost(CapturedOutput output) throws Exception {
        createTopic(letterTopic, 1, Map.of());

        listening(failing).run(context -> {
            push(context, 0, 5);
            awaitIdle(context);
            letters(context).discard(List.of(letters(context).list().get(1).id()));
            deleteBefore(letterTopic, 4);
            for (int look = 0; look < 2; look++) {
                assertThat(letters(context).list()).hasSize(1);
                assertThat(letters(context).lost()).isEqualTo(3);
            }
        });

        assertThat(output)
                .containsOnlyOnce("has lost 3 dead letter(s)")
                .doesNotContain("may have lost", "lack of room");
    }

    @Test
    void anInstanceWithoutPartitionsCountsDeletedLettersToo() throws Exception {
        writeLetters(3);

        application().run(context -> {
            DeadLetters<?> letters = lettersOfQueue(context);
            assertThat(letters.list()).hasSize(3);
            deleteBefore(letterTopic, 2);
            assertThat(letters.list()).hasSize(1);
            assertThat(letters.lost()).isEqualTo(2);
        });
    }

    @Test
    void aLetterThatIsDeletedDuringItsReplayIsLostOnNoInstance(CapturedOutput output) throws Exception {
        writeLetters(1);
        CountDownLatch inHand = new CountDownLatch(1);
        Handler<Integer> stalling = id -> {
            inHand.countDown();
            gate.await();
        };

        listening(stalling)
                .run(context -> application().run(other -> {
                    List<DeadLetters<?>> both = List.of(letters(context), lettersOfQueue(other));
                    both.forEach(letters -> assertThat(letters.list()).hasSize(1));
                    letters(context).replay();
                    eventually().until(() -> inHand.getCount() == 0);
                    deleteBefore(letterTopic, 1);
                    both.forEach(letters -> assertThat(letters.list()).isEmpty());
                    gate.countDown();
                    awaitIdle(context);
                    both.forEach(letters -> assertThat(letters.lost()).isZero());
                }));

        assertThat(seen).containsExactly(0);
        assertThat(output).doesNotContain("has lost", "may have lost");
    }

    @Test
    void aLetterThatIsDeletedBeforeItsReplayBeginsIsLostAndSettledForAll() throws Exception {
        writeLetters(3);

        listening(id -> {}).run(context -> {
            Contexts.listeners(context).of("orders").stop(PATIENCE);
            assertThat(letters(context).replay()).isEqualTo(3);
            deleteBefore(letterTopic, 3);
            Contexts.listeners(context).of("orders").start();
            awaitIdle(context);
            assertThat(letters(context).lost()).isEqualTo(3);
            eventually()
                    .untilAsserted(() -> assertThat(read(letterTopic + "-state"))
                            .anyMatch(mark -> text(mark.key()).startsWith("settled 0 0 ")
                                    && text(mark.value()).equals("2")));
        });

        assertThat(seen).isEmpty();
    }

    @Test
    void lettersThatWereDeletedUnseenAreLoggedAtOneStartOnly(CapturedOutput output) throws Exception {
        writeLetters(3);
        deleteBefore(letterTopic, 2);

        for (int start = 0; start < 2; start++) {
            application()
                    .run(context -> assertThat(lettersOfQueue(context).list()).hasSize(1));
        }

        assertThat(output).containsOnlyOnce("may have lost up to 2 dead letter(s)");
    }

    @Test
    void lettersThatWereDeletedUnseenAreLoggedUnlessTheyWereSettled(CapturedOutput output) throws Exception {
        writeLetters(5);
        listening(failing)
                .run(context -> letters(context)
                        .discard(List.of(letters(context).list().get(1).id())));
        deleteBefore(letterTopic, 4);

        listening(failing).run(context -> {
            assertThat(letters(context).list()).hasSize(1);
            assertThat(letters(context).list()).hasSize(1);
        });

        assertThat(output).containsOnlyOnce("may have lost up to 3 dead letter(s)");
    }

    @ParameterizedTest
    @ValueSource(strings = {"classic", "consumer"})
    void recordsThatAreDeletedBeforeTheyAreConsumedAreCountedAndLogged(String protocol, CapturedOutput output)
            throws Exception {
        writeOrders(0, 10);
        commit(2);
        deleteBefore(topic, 7);

        listening(id -> {}, protocolOf(protocol)).run(context -> {
            eventually().until(() -> committed() == 10);
            assertThat(output).containsOnlyOnce("has lost up to 5 record(s)").contains("offsets 2 to 6");
            assertThat(orders(context).kafkaStats().expired()).isEqualTo(5);
        });

        assertThat(seen).containsExactly(7, 8, 9);
    }

    @ParameterizedTest
    @ValueSource(strings = {"classic", "consumer"})
    void aMemberThatIsOvertakenCountsOnlyWhatItHadNotFetched(String protocol) throws Exception {
        // An unreadable record fills the dead letters, which pauses the fetching.
        write(List.of(record("unreadable")));

        listening(id -> {}, protocolOf(protocol))
                .withPropertyValues(KEYS + "listener.max-dead-letters=1")
                .run(context -> {
                    assertCommitStopsAt(1);
                    writeOrders(1, 6);
                    deleteBefore(topic, 4);
                    letters(context).discard();
                    eventually().until(() -> committed() == 6);

                    assertThat(seen).endsWith(4, 5);
                    assertThat(orders(context).kafkaStats().expired()).isEqualTo(5 - seen.size());
                });
    }

    private static String[] protocolOf(String name) {
        return name.equals("classic")
                ? new String[0]
                : new String[] {
                    "spring.kafka.consumer.properties.group.protocol=consumer",
                    "spring.kafka.consumer.heartbeat-interval="
                };
    }

    @Test
    void aNewGroupAndTheGapsOfTransactionsAreNoLoss(CapturedOutput output) throws Exception {
        writeOrders(0, 3);
        deleteBefore(topic, 2);
        try (KafkaProducer<byte[], byte[]> producer = producer(Map.of("transactional.id", topic))) {
            producer.initTransactions();
            for (int id = 3; id < 6; id++) {
                producer.beginTransaction();
                producer.send(record(json(id))).get();
                if (id == 4) {
                    producer.abortTransaction();
                } else {
                    producer.commitTransaction();
                }
            }
        }
        listening(id -> {}).run(context -> eventually().until(() -> committed() == 9));
        deleteBefore(topic, 9); // all that was consumed, and the marker after it
        writeOrders(6, 7);

        listening(id -> {}).run(context -> {
            eventually().until(() -> committed() == 10);
            assertThat(orders(context).kafkaStats().expired()).isZero();
        });

        assertThat(seen).containsExactly(2, 3, 5, 6);
        assertThat(output).doesNotContain("has lost");
    }

    @Test
    void anOffsetBeyondTheEndStartsAgainFromTheBeginningAndIsNoLoss(CapturedOutput output) throws Exception {
        writeOrders(0, 2);
        commit(100);

        listening(id -> {}).run(context -> eventually().until(() -> committed() == 2));

        assertThat(seen).containsExactly(0, 1);
        assertThat(output).doesNotContain("has lost");
    }
}
