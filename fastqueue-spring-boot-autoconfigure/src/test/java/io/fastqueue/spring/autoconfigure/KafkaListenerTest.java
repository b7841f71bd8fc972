package io.fastqueue.spring.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fastqueue.spring.autoconfigure.Contexts.Order;
import io.fastqueue.spring.internal.monitor.QueueMonitor;
import io.fastqueue.spring.kafka.KafkaQueue;
import io.fastqueue.spring.listener.QueueListener;
import io.fastqueue.worker.Handler;
import io.fastqueue.worker.Listener;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.MemberDescription;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.RangeAssignor;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.config.ConfigResource;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("long")
class KafkaListenerTest extends KafkaFixture {

    record Stalling(Handler<Integer> handler) {
        @QueueListener(value = "orders", key = "id < 0")
        void on(Order order) throws Exception {
            handler.handle(order.id());
        }
    }

    record Eager(KafkaQueue<Order> orders) {
        Eager {
            orders.pushDurably(new Order(1)).join();
        }
    }

    record ByLastDigit(Queue<Integer> seen) {
        @QueueListener(value = "orders", key = "id % 10")
        void on(List<Order> orders) {
            orders.forEach(order -> seen.add(order.id()));
        }
    }

    @Test
    void aListenerStartsFromTheEarliestRecordAndCommitsAll() throws Exception {
        createTopic(1);
        application().run(context -> push(context, 0, 30_000));

        listening(id -> {}).run(KafkaFixture::awaitIdle);

        assertThat(List.copyOf(seen)).isEqualTo(ids(0, 30_000));
        assertThat(committed()).isEqualTo(30_000);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 3})
    void noOffsetPastAStuckRecordIsCommitted(int workers) throws Exception {
        createTopic(1);

        listening(stallingOn(2), KEYS + "listener.concurrency=" + workers).run(context -> {
            push(context, 1, 4);
            eventually().until(() -> seen.size() == (workers == 1 ? 1 : 2));
            assertCommitStopsAt(1);
            assertThat(Contexts.listeners(context).awaitIdle(Duration.ofMillis(100)))
                    .isFalse();

            gate.countDown();
            assertCommitStopsAt(3);
            assertThatThrownBy(() -> assertCommitStopsAt(2))
                    .as("the watch itself")
                    .isInstanceOf(AssertionError.class);
        });
    }

    @Test
    void aListenersKeyKeepsItsOrderAcrossPartitionsAndWorkers() throws Exception {
        createTopic(4);

        application(KEYS + "listener.concurrency=3", KEYS + "listener.batch-size=7")
                .withBean(ByLastDigit.class, () -> new ByLastDigit(seen))
                .run(context -> {
                    push(context, 0, 20_000);
                    awaitIdle(context);
                });

        assertThat(seen).hasSize(20_000);
        assertThat(seen.stream().collect(Collectors.groupingBy(id -> id % 10)).values())
                .allSatisfy(ids -> assertThat(ids).isSorted());
        assertThat(read(topic)).extracting(record -> text(record.key())).doesNotContainNull();
    }

    @Test
    void aBatchThatIsLargerThanWhatIsFetchedDoesNotWaitOutItsLinger() {
        application(KEYS + "listener.batch-size=20000", KEYS + "listener.linger=1h")
                .withBean(Contexts.Batches.class, () -> new Contexts.Batches(batch -> seen.add(batch.size())))
                .run(context -> {
                    push(context, 0, 10_000);

                    eventually().until(() -> !seen.isEmpty());
                    assertThat(seen.peek()).isGreaterThanOrEqualTo(8192);
                });
    }

    @Test
    void aFailedBatchGoesToTheDeadLetterTopicWholeAndIsNotKeptInMemory() throws Exception {
        createTopic(1);

        application(KEYS + "listener.retry.not-on=java.io.IOException")
                .withBean(
                        Contexts.Batches.class,
                        () -> new Contexts.Batches(batch -> {
                            throw new IOException("No stock");
                        }))
                .run(context -> {
                    push(context, 0, 3000);
                    awaitIdle(context);
                    assertThat(Contexts.listeners(context).of("orders").stats().failed())
                            .isEqualTo(3000);
                });

        assertThat(values(topic + "-dlt")).hasSize(3000).doesNotHaveDuplicates();
        assertThat(leftovers).isEmpty();
    }

    @Test
    void aRecordIsNotCommittedUntilTheDeadLetterTopicHasTakenIt() throws Exception {
        createTopic(1);
        createTopic(topic + "-dlt", 1, Map.of("max.message.bytes", "1000"));
        write(List.of(record(json(0)), new ProducerRecord<>(topic, noise(20_000)), record(json(2))));

        listening(id -> {}).run(context -> {
            eventually()
                    .untilAsserted(() -> assertThat(orders(context).kafkaStats().trouble())
                            .contains("dead-letter topic", "RecordTooLarge"));
            assertCommitStopsAt(1);
            assertThat(seen).containsExactly(0, 2);

            // Room for the record, but not for our headers.
            AlterConfigOp raise =
                    new AlterConfigOp(new ConfigEntry("max.message.bytes", "20150"), AlterConfigOp.OpType.SET);
            admin.incrementalAlterConfigs(
                            Map.of(new ConfigResource(ConfigResource.Type.TOPIC, topic + "-dlt"), List.of(raise)))
                    .all()
                    .get();
            awaitIdle(context);
            eventually().until(() -> orders(context).kafkaStats().trouble() == null);
        });

        assertThat(read(topic + "-dlt")).extracting(ConsumerRecord::value).containsExactly(noise(20_000));
    }

    @Test
    void aRecordLargerThanTheBrokersDefaultCanBeADeadLetter() throws Exception {
        createTopic(topic, 1, Map.of("max.message.bytes", "4000000"));
        write(List.of(new ProducerRecord<>(topic, noise(3_999_000))));

        listening(id -> {}).run(KafkaFixture::awaitIdle);

        assertThat(read(topic + "-dlt")).singleElement().returns(3_999_000, ConsumerRecord::serializedValueSize);
    }

    @Test
    void aSlowHandlerPausesFetchingAndCausesNoRebalance() throws Exception {
        createTopic(1);

        listening(stallingOn(0), "spring.kafka.consumer.properties.max.poll.interval.ms=3000")
                .run(context -> {
                    push(context, 0, 30_000);
                    eventually().until(() -> orders(context).kafkaStats().fetched() >= 8000);
                    List<String> members = members();

                    assertThroughout(
                            Duration.ofSeconds(4),
                            () -> assertThat(orders(context).kafkaStats().fetched())
                                    .isLessThan(9000));
                    gate.countDown();
                    awaitIdle(context);

                    assertThat(members()).hasSize(1).isEqualTo(members);
                });

        assertThat(List.copyOf(seen)).isEqualTo(ids(0, 30_000));
    }

    /** Returns bytes that do not compress. */
    private static byte[] noise(int length) {
        byte[] bytes = new byte[length];
        new Random(1).nextBytes(bytes);
        return bytes;
    }

    @Test
    void whatWaitsBehindAStuckCallIsNotHandledOnceItsPartitionHasGone() throws Exception {
        createTopic(1);
        Stalling stalling = new Stalling(id -> {
            seen.add(id);
            gate.await();
        });

        // An eager assignor takes the partition away at the rebalance that a second partition causes.
        application(
                        KEYS + "listener.concurrency=2",
                        "spring.kafka.consumer.properties.max.poll.interval.ms=4000",
                        "spring.kafka.consumer.properties.metadata.max.age.ms=200",
                        "spring.kafka.consumer.properties.partition.assignment.strategy="
                                + RangeAssignor.class.getName())
                .withBean(Stalling.class, () -> stalling)
                .run(context -> {
                    push(context, 0, 5);
                    eventually()
                            .until(() -> seen.size() == 1
                                    && orders(context).kafkaStats().fetched() == 4);
                    admin.createPartitions(Map.of(topic, NewPartitions.increaseTo(2)))
                            .all()
                            .get();
                    eventually().until(() -> orders(context).kafkaStats().fetched() >= 4 + 5);

                    gate.countDown();
                    awaitIdle(context);
                });

        assertThat(seen).containsExactly(0, 0, 1, 2, 3, 4);
    }

    @Test
    void aClosedQueueLeavesTheGroupWhenItsWorkInHandIsDone() throws Exception {
        createTopic(1);

        listening(stallingOn(1)).run(context -> {
            push(context, 0, 3);
            assertCommitStopsAt(1);
            orders(context).close();
            gate.countDown();

            eventually().until(() -> members().isEmpty());
            assertThat(committed()).isEqualTo(2);
        });
    }

    @Test
    void aListenersKeyThatComesAfterADurablePushFailsTheStart() {

        assertThat(Contexts.failure(
                        application().withBean(Eager.class).withBean(ByLastDigit.class, () -> new ByLastDigit(seen))))
                .contains(KEYS + "key");
    }

    private List<String> members() throws Exception {
        return admin.describeConsumerGroups(List.of(group)).all().get().get(group).members().stream()
                .map(MemberDescription::consumerId)
                .toList();
    }

    @Test
    void aPausedListenerHandlesNothingUntilItResumes() throws Exception {
        listening(id -> {}).run(context -> {
            Listener<?> listener = Contexts.listeners(context).of("orders");
            listener.pause();
            push(context, 0, 5);
            eventually().until(() -> orders(context).kafkaStats().fetched() == 5);
            assertThat(seen).isEmpty();

            listener.resume();
            awaitIdle(context);
            assertThat(seen).containsExactlyInAnyOrderElementsOf(ids(0, 5));
        });
    }

    @Test
    void aShutdownLeavesTheBacklogInTheTopicAndRepeatsNothing() throws Exception {
        createTopic(1);

        listening(id -> {}, KEYS + "rate=0.001", KEYS + "burst=4", "fastqueue.shutdown-timeout=1h")
                .run(context -> {
                    push(context, 0, 10);
                    eventually().until(() -> seen.size() == 4);
                });
        assertThat(committed()).isEqualTo(4);
        listening(id -> {}).run(KafkaFixture::awaitIdle);

        assertThat(seen).containsExactlyElementsOf(ids(0, 10));
        assertThat(leftovers).isEmpty();
    }

    @Test
    void aCallThatAStopInterruptsIsMadeOnceAfterTheNextStart() throws Exception {
        createTopic(1);

        listening(stallingOn(1), "fastqueue.shutdown-timeout=100ms").run(context -> {
            push(context, 0, 3);
            assertCommitStopsAt(1);
            context.stop();
            assertThat(members()).isEmpty();

            gate.countDown();
            context.start();
            awaitIdle(context);
        });

        assertThat(seen).containsExactly(0, 1, 2);
    }

    @Test
    void aCallThatSwallowsTheInterruptOfACloseCommitsNoOffset() throws Exception {
        createTopic(1);
        CountDownLatch stuck = new CountDownLatch(1);
        Handler<Integer> swallowing = id -> {
            try {
                if (id == 1) {
                    stuck.countDown();
                    gate.await();
                }
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        };

        listening(swallowing, "fastqueue.shutdown-timeout=100ms").run(context -> {
            push(context, 0, 3);
            eventually().until(() -> stuck.getCount() == 0);
        });

        assertThat(seen).containsExactly(0, 1);
        assertThat(committed()).isOne();
    }

    @Test
    void whatWaitsBehindAKeyShowsInTheOldestAgeAndHoldsUpNoOtherKey() throws Exception {
        createTopic(1);

        application(KEYS + "listener.concurrency=2")
                .withBean(Stalling.class, () -> new Stalling(stallingOn(0)))
                .run(context -> {
                    push(context, 0, 10_000);
                    push(context, -1, 0);
                    eventually()
                            .until(() -> Contexts.listeners(context)
                                            .of("orders")
                                            .stats()
                                            .handled()
                                    == 1);
                    eventually().until(() -> orders(context).stats().heldAge().toMillis() > 200);

                    assertThat(context.getBean(QueueMonitor.class)
                                    .snapshot("orders")
                                    .orElseThrow()
                                    .traffic()
                                    .oldestAge())
                            .isGreaterThan(Duration.ofMillis(200));
                    gate.countDown();
                });
    }

    @Test
    void transactionsLeaveNoLag() throws Exception {
        createTopic(1);
        try (KafkaProducer<byte[], byte[]> producer = producer(Map.of("transactional.id", topic))) {
            producer.initTransactions();
            producer.beginTransaction();
            producer.send(record(json(1))).get();
            producer.commitTransaction();
        }

        listening(id -> {}).run(context -> assertCommitStopsAt(2));

        assertThat(seen).containsExactly(1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"classic", "consumer"})
    void instancesThatComeAndGoShareTheWorkAndRepeatNone(String protocol) throws Exception {
        createTopic(4);
        String[] properties = {
            KEYS + "kafka.key=id",
            KEYS + "rate=2000",
            KEYS + "burst=100",
            KEYS + "listener.concurrency=2",
            "spring.kafka.consumer.properties.group.protocol=" + protocol,
            "spring.kafka.consumer.heartbeat-interval=" + (protocol.equals("classic") ? "200ms" : "")
        };
        AtomicInteger pushed = new AtomicInteger();

        listening(id -> {}, properties).run(first -> {
            push(first, 0, pushed.addAndGet(5000));
            eventually().until(() -> !seen.isEmpty());
            listening(id -> {}, properties)
                    .run(second -> eventually().until(() -> {
                        push(first, pushed.get(), pushed.addAndGet(60));
                        return orders(second).stats().popped() > 500;
                    }));
            orders(first).setRate(0);
            awaitIdle(first);
        });

        assertThat(seen.stream().sorted().toList()).isEqualTo(ids(0, pushed.get()));
    }
}
