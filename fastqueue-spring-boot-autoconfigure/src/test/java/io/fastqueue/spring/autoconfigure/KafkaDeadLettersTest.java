package io.fastqueue.spring.autoconfigure;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.tuple;

import io.fastqueue.pipeline.Pipeline;
import io.fastqueue.spring.autoconfigure.Contexts.Order;
import io.fastqueue.spring.internal.actuate.JmxOperations;
import io.fastqueue.spring.internal.metrics.QueueMetrics;
import io.fastqueue.spring.listener.QueueListener;
import io.fastqueue.worker.DeadLetter;
import io.fastqueue.worker.DeadLetters;
import io.fastqueue.worker.Handler;
import io.fastqueue.worker.Listener;
import io.fastqueue.worker.QueueConsumer;
import io.fastqueue.worker.RecordedException;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.resource.ResourceType;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.context.support.GenericApplicationContext;

@Tag("long")
class KafkaDeadLettersTest extends KafkaSaslFixture {

    private final String letterTopic = topic + "-dlt";
    private final AtomicBoolean down = new AtomicBoolean(true);
    private final Handler<Integer> database = id -> {
        if (down.get()) {
            throw new IOException("The database is down");
        }
    };

    @BeforeEach
    void createTheTopic() throws Exception {
        createTopic(1);
    }

    private static Listener<Object> listener(ApplicationContext context) {
        return Contexts.listeners(context).of("orders");
    }

    private static DeadLetters<Object> letters(ApplicationContext context) {
        return listener(context).deadLetters();
    }

    private static List<Integer> idsIn(List<DeadLetter<Object>> letters) {
        return letters.stream().map(letter -> ((Order) letter.element()).id()).toList();
    }

    private static WebEndpointResponse<Map<String, Object>> act(ApplicationContext context, String action, Long id) {
        return context.getBean(JmxOperations.class)
                .change(
                        "orders",
                        null,
                        null,
                        null,
                        action,
                        id == null ? null : id.toString(),
                        null,
                        id == null ? "true" : null,
                        null);
    }

    private static void pushAndAwait(ApplicationContext context, int from, int to) throws InterruptedException {
        push(context, from, to);
        awaitIdle(context);
    }

    /** Returns a letter as release 0.1.0 wrote it. */
    private ProducerRecord<byte[], byte[]> oldLetter(int id, String ofGroup) {
        ProducerRecord<byte[], byte[]> letter = new ProducerRecord<>(letterTopic, json(id).getBytes(UTF_8));
        letter.headers()
                .add("kafka_dlt-original-topic", topic.getBytes(UTF_8))
                .add("kafka_dlt-original-partition", new byte[4])
                .add(
                        "kafka_dlt-original-offset",
                        ByteBuffer.allocate(8).putLong(id).array())
                .add("kafka_dlt-original-consumer-group", ofGroup.getBytes(UTF_8))
                .add("kafka_dlt-exception-fqcn", "java.io.IOException".getBytes(UTF_8))
                .add("kafka_dlt-exception-message", "No stock".getBytes(UTF_8))
                .add("fastqueue_stage", "orders".getBytes(UTF_8))
                .add("fastqueue_attempts", "3".getBytes(UTF_8));
        return letter;
    }

    @Test
    void lettersAreListedReplayedAndDiscardedAcrossRestartsAndNeitherTopicGetsAnythingForIt() {
        listening(database).run(context -> {
            pushAndAwait(context, 0, 5);
            assertThat(listener(context).stats().deadLetters()).isEqualTo(5);
            assertThat(letters(context)
                            .discard(List.of(letters(context).list().get(1).id())))
                    .isOne();
        });
        down.set(false);
        listening(database).run(context -> {
            eventually().until(() -> letters(context).size() == 4);
            List<DeadLetter<Object>> letters = letters(context).list();
            assertThat(idsIn(letters)).containsExactly(0, 2, 3, 4);
            assertThat(act(context, "replay", letters.get(2).id()).getBody()).containsEntry("replayed", 1);
            awaitIdle(context);
            assertThat(seen).containsExactly(3);
        });
        listening(database).run(context -> {
            assertThat(idsIn(letters(context).drain())).containsExactly(0, 2, 4);
            assertThat(letters(context).size()).isZero();
            assertThat(letters(context).replay()).isZero();
            awaitIdle(context);
        });

        assertThat(seen).containsExactly(3);
        assertThat(read(topic)).hasSize(5);
        assertThat(read(letterTopic)).hasSize(5);
        assertThat(leftovers).isEmpty();
    }

    @Test
    void oldAndBareLettersAreListedAndThoseOfOtherGroupsAreLeftAlone() throws Exception {
        createTopic(letterTopic, 1, Map.of());
        write(List.of(
                oldLetter(1, group),
                oldLetter(2, "billing-" + group),
                new ProducerRecord<>(letterTopic, "unreadable".getBytes(UTF_8))));

        listening(id -> {}).run(context -> {
            assertThat(letters(context).list())
                    .extracting(
                            DeadLetter::element,
                            DeadLetter::attempts,
                            DeadLetter::stage,
                            letter -> RecordedException.classNameOf(letter.error()),
                            letter -> letter.error().getMessage())
                    .containsExactly(
                            tuple(new Order(1), 3, "orders", "java.io.IOException", "No stock"),
                            tuple("unreadable".getBytes(UTF_8), 0, "orders", "unknown", ""));
            assertThat(letters(context).replay()).isEqualTo(2);
            awaitIdle(context);
            assertThat(seen).containsExactly(1);
            assertThat(letters(context).list())
                    .singleElement()
                    .returns("unreadable".getBytes(UTF_8), DeadLetter::element);
            assertThat(letters(context).discard()).isOne();
        });
        listening(id -> {}, KEYS + "kafka.group=billing-" + group)
                .run(context -> assertThat(letters(context).list())
                        .extracting(DeadLetter::element)
                        .containsExactly(new Order(2), "unreadable".getBytes(UTF_8)));
    }

    @Test
    void anInstanceWithoutAConsumerCountsAndReplaysAndAReplayThatIsCutShortIsRepeated() throws Exception {
        createTopic(letterTopic, 1, Map.of());
        write(List.of(oldLetter(1, group), oldLetter(2, group)));
        application().run(context -> {
            MeterRegistry registry = new SimpleMeterRegistry();
            context.getBean(QueueMetrics.class).bindTo(registry);
            eventually()
                    .until(() -> registry.get("fastqueue.listener.dead.letters")
                                    .gauge()
                                    .value()
                            == 2);
            assertThat(act(context, "replay", null).getBody()).containsEntry("replayed", 2);
        });

        CountDownLatch begun = new CountDownLatch(1);
        listening(
                        id -> {
                            if (id == 2) {
                                begun.countDown();
                                gate.await();
                            }
                        },
                        "fastqueue.shutdown-timeout=1s")
                .run(context -> eventually().until(() -> begun.getCount() == 0));
        assertThat(seen).containsExactly(1);

        listening(id -> {}).run(context -> eventually().until(() -> seen.contains(2)));
        assertThat(seen).containsExactly(1, 2);
    }

    @Test
    void anotherInstanceReleasesABlockedListener() {
        listening(database, KEYS + "listener.max-dead-letters=2").run(consuming -> {
            push(consuming, 0, 4);
            eventually().until(() -> committed() == 2);
            down.set(false);
            application()
                    .run(other ->
                            assertThat(act(other, "replay", null).getBody()).containsEntry("replayed", 2));
            awaitIdle(consuming);
        });

        assertThat(seen).hasSize(4).containsSubsequence(0, 1).containsSubsequence(0, 2, 3);
    }

    @Test
    void unsendableElementsAreAmongTheLetters() {
        listening(database, KEYS + "kafka.key=1 / id").run(context -> {
            pushAndAwait(context, 0, 2);
            assertThat(orders(context).unsendable().size()).isOne();
            List<DeadLetter<Object>> letters = letters(context).list();
            assertThat(idsIn(letters)).containsExactlyInAnyOrder(0, 1);
            assertThat(letters(context).size()).isEqualTo(2);

            assertThat(letters(context).discard(List.of(letters.get(0).id()))).isOne();
            assertThat(idsIn(letters(context).list())).isEqualTo(idsIn(letters.subList(1, 2)));
            assertThat(act(context, "discard", null).getBody()).containsEntry("discarded", 1);
        });

        assertThat(leftovers).isEmpty();
    }

    @Test
    void aReplayTakesOnlyTheLinesThatFailed() {
        Queue<String> calls = new ConcurrentLinkedQueue<>();
        application()
                .withInitializer(context -> ((GenericApplicationContext) context)
                        .registerBean(
                                Pipeline.class,
                                () -> Pipeline.from("shipping", orders(context))
                                        .map("id", order -> ((Order) order).id())
                                        .branch(side -> side.sink("left", id -> {
                                            calls.add("left");
                                            database.handle(id);
                                        }))
                                        .branch(side -> side.sink("right", id -> {
                                            calls.add("right");
                                            database.handle(id);
                                        }))
                                        .sink("main", id -> calls.add("main"))))
                .run(context -> {
                    pushAndAwait(context, 0, 1);
                    down.set(false);
                    calls.clear();
                    assertThat(context.getBean(Pipeline.class).deadLetters().replay())
                            .isOne();
                    awaitIdle(context);
                });

        assertThat(calls).containsExactlyInAnyOrder("left", "right");
        Headers headers = read(letterTopic).get(0).headers();
        assertThat(List.of("fastqueue_stage", "fastqueue_other_stage"))
                .extracting(name -> new String(headers.lastHeader(name).value(), UTF_8))
                .containsExactlyInAnyOrder("left", "right");
    }

    @Test
    void aReplayedBatchIsHalvedAndWhatFailsAgainIsANewLetter() {
        application()
                .withBean(
                        Contexts.Batches.class,
                        () -> new Contexts.Batches(batch -> {
                            database.handle(0);
                            if (batch.contains(new Order(5))) {
                                throw new IOException("No stock");
                            }
                            batch.forEach(order -> seen.add(((Order) order).id()));
                        }))
                .run(context -> {
                    pushAndAwait(context, 0, 8);
                    down.set(false);
                    assertThat(letters(context).replay()).isEqualTo(8);
                    awaitIdle(context);
                    assertThat(idsIn(letters(context).list())).containsExactly(5);
                });

        assertThat(seen).containsExactlyInAnyOrder(0, 1, 2, 3, 4, 6, 7);
        assertThat(read(letterTopic).get(8).headers().headers("kafka_dlt-original-offset"))
                .singleElement()
                .returns(5L, header -> ByteBuffer.wrap(header.value()).getLong());
    }

    @Test
    void anOutageBlocksTheListenerAlsoAfterARestartAndTheReplayTakesTurnsWithTheBacklog() throws Exception {
        ApplicationContextRunner application = listening(database, KEYS + "listener.max-dead-letters=3");
        application.run(context -> {
            push(context, 0, 100);
            eventually().until(() -> listener(context).state() == QueueConsumer.State.BLOCKED);
            assertCommitStopsAt(3);
        });
        assertThat(read(letterTopic)).hasSize(3);

        down.set(false);
        application.run(context -> {
            eventually().until(() -> orders(context).kafkaStats().fetched() == 97);
            assertThat(listener(context).state()).isEqualTo(QueueConsumer.State.BLOCKED);
            assertThat(letters(context).replay()).isEqualTo(3);
            awaitIdle(context);
        });
        assertThat(seen)
                .startsWith(0, 3, 1, 4, 2)
                .endsWith(5, ids(6, 100).toArray(Integer[]::new))
                .hasSize(100);
    }

    @Test
    void liveRecordsGoOnWhileThousandsOfReplaysFailAgain() {
        AtomicInteger failures = new AtomicInteger();
        AtomicInteger failuresAtLastLive = new AtomicInteger();
        Handler<Integer> handler = id -> {
            if (id < 3000) {
                failures.incrementAndGet();
                throw new IllegalArgumentException("Bad order");
            }
            failuresAtLastLive.set(failures.get());
        };
        listening(handler, KEYS + "listener.retry.not-on=java.lang.IllegalArgumentException")
                .run(context -> {
                    pushAndAwait(context, 0, 3000);
                    listener(context).pause();
                    assertThat(letters(context).replay()).isEqualTo(3000);
                    eventually().until(() -> orders(context).kafkaStats().fetched() == 3000);
                    push(context, 3000, 3010);
                    eventually().until(() -> orders(context).kafkaStats().fetched() == 3010);
                    failures.set(0);
                    listener(context).resume();
                    awaitIdle(context);
                });

        assertThat(seen).containsExactlyElementsOf(ids(3000, 3010));
        assertThat(failuresAtLastLive).hasValue(10);
        assertThat(failures).hasValue(3000);
    }

    @Test
    void unreadableRecordsThatFillTheStoreStopTheFetching() throws Exception {
        write(List.of(record("a"), record("b")));
        listening(id -> {}, KEYS + "listener.max-dead-letters=2").run(context -> {
            eventually()
                    .untilAsserted(() ->
                            assertThat(orders(context).kafkaStats().trouble()).contains("unreadable records"));
            assertCommitStopsAt(2);
            write(List.of(record("c")));
            assertThroughout(
                    Duration.ofMillis(300), () -> assertThat(committed()).isEqualTo(2));

            assertThat(act(context, "discard", null).getBody()).containsEntry("discarded", 2);
            awaitIdle(context);
            assertThat(letters(context).size()).isOne();
            assertThat(orders(context).kafkaStats().trouble()).isNull();
        });
    }

    @Test
    void dropOldestKeepsTheNewestAndARecovererLeavesNoLetter() {
        Handler<DeadLetter<Object>> recoverer = letter -> {
            if (!letter.element().equals(new Order(9))) {
                throw new IOException("Not mine");
            }
        };
        listening(
                        database,
                        KEYS + "listener.max-dead-letters=3",
                        KEYS + "listener.dead-letter-overflow=drop-oldest",
                        KEYS + "listener.recoverer=park")
                .withBean("park", Handler.class, () -> recoverer)
                .run(context -> {
                    pushAndAwait(context, 0, 10);
                    eventually().until(() -> letters(context).lost() == 6);
                    assertThat(idsIn(letters(context).list())).containsExactly(6, 7, 8);
                });
    }

    record Undertaker(Queue<String> taken) {
        @QueueListener("failures")
        void take(String letter) {
            taken.add(letter);
        }
    }

    @Test
    void aSecondQueueGetsEveryLetterAndWhatItHasConsumedBlocksNothing() throws Exception {
        createTopic(letterTopic, 1, Map.of());
        Undertaker undertaker = new Undertaker(new ConcurrentLinkedQueue<>());
        listening(
                        database,
                        KEYS + "listener.max-dead-letters=2",
                        "fastqueue.queues.failures.implementation=kafka",
                        "fastqueue.queues.failures.type=java.lang.String",
                        "fastqueue.queues.failures.kafka.topic=" + letterTopic)
                .withBean(Undertaker.class, () -> undertaker)
                .run(context -> {
                    pushAndAwait(context, 0, 3);
                    assertThat(letters(context).list()).isEmpty();
                });

        assertThat(undertaker.taken).containsExactly(json(0), json(1), json(2));
    }

    @Test
    void expiredLettersGoAndThoseOfARecreatedTopicAreNotTakenForDiscardedOnes() throws Exception {
        createTopic(letterTopic, 1, Map.of());
        write(List.of(oldLetter(1, group), oldLetter(2, group)));
        listening(database).run(context -> {
            List<Long> seenIds =
                    letters(context).list().stream().map(DeadLetter::id).toList();
            assertThat(seenIds).hasSize(2);
            admin.deleteRecords(Map.of(new TopicPartition(letterTopic, 0), RecordsToDelete.beforeOffset(1)))
                    .all()
                    .get();
            assertThat(letters(context).discard()).isOne();

            admin.deleteTopics(List.of(letterTopic)).all().get();
            eventually().ignoreExceptions().until(() -> {
                createTopic(letterTopic, 1, Map.of());
                return true;
            });
            write(List.of(oldLetter(3, group)));
            assertThat(letters(context).discard(seenIds))
                    .as("by the ids of the old topic")
                    .isZero();
            assertThat(idsIn(letters(context).list())).containsExactly(3);
        });
    }

    @Test
    void eachMissingRightIsNamedAndTheQueueWorksWithoutIt() throws Exception {
        createTopic(letterTopic, 1, Map.of());
        allow(ResourceType.TOPIC, topic, AclOperation.READ, AclOperation.WRITE);
        allow(ResourceType.GROUP, group, AclOperation.READ);
        allow(ResourceType.TOPIC, letterTopic, AclOperation.WRITE);

        listening(database, login()).run(context -> {
            pushAndAwait(context, 0, 2);
            assertThat(letters(context).size()).isEqualTo(2);
            assertThat(orders(context).kafkaStats().trouble()).isNull();
            assertThatIllegalStateException()
                    .isThrownBy(letters(context)::list)
                    .withMessageContaining("needs Read on the topic '" + letterTopic + "'");

            allow(ResourceType.TOPIC, letterTopic, AclOperation.READ);
            assertThat(letters(context).list()).hasSize(2);
            WebEndpointResponse<Map<String, Object>> refusal = act(context, "replay", null);
            assertThat(refusal.getStatus()).isEqualTo(503);
            assertThat(refusal.getBody().get("error"))
                    .asString()
                    .contains("Read and Write on the compacted topic '" + letterTopic + "-state'");

            allow(
                    ResourceType.TOPIC,
                    letterTopic + "-state",
                    AclOperation.READ,
                    AclOperation.WRITE,
                    AclOperation.CREATE);
            down.set(false);
            assertThat(letters(context).replay()).isEqualTo(2);
            awaitIdle(context);
        });
        assertThat(seen).containsExactly(0, 1);
    }

    @Test
    void withoutAutoCreateTheErrorSaysWhichTopicToCreate() throws Exception {
        createTopic(letterTopic, 1, Map.of());
        write(List.of(oldLetter(1, group)));

        application("spring.kafka.admin.auto-create=false")
                .run(context -> assertThat(
                                act(context, "discard", null).getBody().get("error"))
                        .asString()
                        .contains("Create the topic '" + letterTopic + "-state' with cleanup.policy=compact"));
    }

    @Test
    void aLetterIsWrittenWhenTheProducerAllocatesItsBuffersIncrementally() {
        listening(database, "spring.kafka.producer.properties.buffer.memory.allocation.strategy=incremental")
                .run(context -> pushAndAwait(context, 0, 1));

        assertThat(values(letterTopic)).containsExactly(json(0));
    }
}
