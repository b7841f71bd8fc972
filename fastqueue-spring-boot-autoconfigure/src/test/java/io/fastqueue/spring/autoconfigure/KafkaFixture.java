package io.fastqueue.spring.autoconfigure;

import static io.fastqueue.spring.autoconfigure.Contexts.ORDER;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import io.fastqueue.broker.LocalBroker;
import io.fastqueue.spring.autoconfigure.Contexts.Order;
import io.fastqueue.spring.kafka.KafkaQueue;
import io.fastqueue.spring.kafka.NotDurableException;
import io.fastqueue.spring.listener.LeftoverEvent;
import io.fastqueue.worker.Handler;
import io.fastqueue.worker.Leftover;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.jackson.autoconfigure.JacksonAutoConfiguration;
import org.springframework.boot.kafka.autoconfigure.KafkaAutoConfiguration;
import org.springframework.boot.logging.LogLevel;
import org.springframework.boot.logging.LoggingSystem;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationListener;

/**
 * The base of the Kafka tests, which share one broker. Each test has a topic and a group of its own, and must leave none
 * of its queue's threads behind.
 */
abstract class KafkaFixture {

    static final Duration PATIENCE = Duration.ofMinutes(2);
    static final LocalBroker BROKER = LocalBroker.withSasl("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC");
    static final String KEYS = "fastqueue.queues.orders.";

    private static final AtomicInteger TESTS = new AtomicInteger();
    private static final Map<String, Object> CLIENT = Map.of("bootstrap.servers", BROKER.address());

    static {
        Runtime.getRuntime().addShutdownHook(new Thread(BROKER::close));
    }

    final String topic = "orders-" + TESTS.incrementAndGet();
    final String group = "shop-" + topic;

    /** The ids that handlers were given, in order. */
    final Queue<Integer> seen = new ConcurrentLinkedQueue<>();

    final Queue<Leftover<?>> leftovers = new ConcurrentLinkedQueue<>();

    /** Handlers wait here to stall. */
    final CountDownLatch gate = new CountDownLatch(1);

    Admin admin;

    @BeforeEach
    final void connect() {
        LoggingSystem.get(getClass().getClassLoader()).setLogLevel("org.apache.kafka", LogLevel.WARN);
        BROKER.start();
        admin = Admin.create(CLIENT);
    }

    @AfterEach
    final void threadsEnd() {
        gate.countDown();
        admin.close(Duration.ZERO);
        eventually()
                .untilAsserted(() -> assertThat(Thread.getAllStackTraces().keySet())
                        .extracting(Thread::getName)
                        .noneMatch(name -> name.startsWith("fastqueue-orders-")
                                || name.contains("lag-monitor")
                                || name.contains(topic)));
    }

    static ConditionFactory eventually() {
        return Awaitility.await().atMost(PATIENCE).pollDelay(Duration.ZERO).pollInterval(Duration.ofMillis(20));
    }

    /** Starts an application with the Kafka queue orders, which has no consumer. */
    final ApplicationContextRunner application(String... properties) {
        return Contexts.runner(
                        "spring.application.name=" + group,
                        "spring.kafka.bootstrap-servers=" + BROKER.address(),
                        "spring.kafka.consumer.heartbeat-interval=200ms",
                        "spring.kafka.consumer.fetch-max-wait=50ms",
                        "management.endpoints.web.exposure.include=fastqueue",
                        KEYS + "implementation=kafka",
                        KEYS + "type=" + ORDER,
                        KEYS + "kafka.group=" + group,
                        KEYS + "kafka.topic=" + topic)
                .withPropertyValues(properties)
                .withConfiguration(AutoConfigurations.of(KafkaAutoConfiguration.class, JacksonAutoConfiguration.class))
                .withInitializer(context ->
                        context.addApplicationListener(ApplicationListener.forPayload((Object event) -> {
                            if (event instanceof LeftoverEvent left) {
                                leftovers.addAll(left.leftovers());
                            }
                        })));
    }

    /** Adds a listener that passes each order's id to {@code handler}, and then notes it as seen. */
    final ApplicationContextRunner listening(Handler<Integer> handler, String... properties) {
        return application(properties)
                .withBean(
                        "single",
                        Contexts.Single.class,
                        () -> new Contexts.Single(order -> {
                            handler.handle(((Order) order).id());
                            seen.add(((Order) order).id());
                        }));
    }

    final Handler<Integer> stallingOn(int stuck) {
        return id -> {
            if (id == stuck) {
                gate.await();
            }
        };
    }

    @SuppressWarnings("unchecked")
    static KafkaQueue<Object> orders(ApplicationContext context) {
        return context.getBean("orders", KafkaQueue.class);
    }

    static List<Integer> ids(int from, int to) {
        return IntStream.range(from, to).boxed().toList();
    }

    static void push(ApplicationContext context, int from, int to) throws InterruptedException {
        assertThat(orders(context)
                        .waitPushBulk(ids(from, to).stream().map(Order::new).toList(), PATIENCE))
                .isEqualTo(to - from);
    }

    static void awaitIdle(ApplicationContext context) throws InterruptedException {
        assertThat(Contexts.listeners(context).awaitIdle(PATIENCE)).as("idle").isTrue();
    }

    static void assertFails(CompletableFuture<Void> result, NotDurableException.Reason reason) {
        assertThat(result)
                .failsWithin(PATIENCE)
                .withThrowableOfType(ExecutionException.class)
                .havingCause()
                .isInstanceOfSatisfying(
                        NotDurableException.class, e -> assertThat(e.reason()).isEqualTo(reason));
    }

    final void createTopic(int partitions) throws Exception {
        createTopic(topic, partitions, Map.of());
    }

    final void createTopic(String name, int partitions, Map<String, String> settings) throws Exception {
        admin.createTopics(List.of(new NewTopic(name, partitions, (short) 1).configs(settings)))
                .all()
                .get();
    }

    /** Returns the sum of the group's offsets. */
    final long committed() throws Exception {
        return admin.listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata().get().values().stream()
                .mapToLong(OffsetAndMetadata::offset)
                .sum();
    }

    /** Asserts that the offsets reach a sum, and stay there for several of the queue's commit intervals. */
    final void assertCommitStopsAt(long offset) {
        eventually().until(() -> committed() >= offset);
        assertThroughout(Duration.ofMillis(400), () -> assertThat(committed()).isEqualTo(offset));
    }

    /** Repeats an assertion for a time, and once after it. The first failure fails the test. */
    static void assertThroughout(Duration time, ThrowingRunnable assertion) {
        long start = System.nanoTime();
        eventually().pollInSameThread().until(() -> {
            boolean last = System.nanoTime() - start >= time.toNanos();
            assertThatCode(assertion::run).doesNotThrowAnyException();
            return last;
        });
    }

    final ProducerRecord<byte[], byte[]> record(String value) {
        return new ProducerRecord<>(topic, value == null ? null : value.getBytes(UTF_8));
    }

    static KafkaProducer<byte[], byte[]> producer(Map<String, Object> settings) {
        Map<String, Object> config = new HashMap<>(CLIENT);
        config.putAll(settings);
        return new KafkaProducer<>(config, new ByteArraySerializer(), new ByteArraySerializer());
    }

    /** Writes records as another program would. */
    static void write(List<ProducerRecord<byte[], byte[]>> records) throws Exception {
        try (KafkaProducer<byte[], byte[]> producer = producer(Map.of("max.request.size", 8 << 20, "linger.ms", 0))) {
            for (ProducerRecord<byte[], byte[]> record : records) {
                producer.send(record).get();
            }
        }
    }

    /** Reads all that a topic has now. */
    static List<ConsumerRecord<byte[], byte[]>> read(String name) {
        try (KafkaConsumer<byte[], byte[]> consumer = new KafkaConsumer<>(
                Map.of("bootstrap.servers", BROKER.address(), "fetch.max.wait.ms", 20),
                new ByteArrayDeserializer(),
                new ByteArrayDeserializer())) {
            List<TopicPartition> partitions = consumer.partitionsFor(name).stream()
                    .map(info -> new TopicPartition(name, info.partition()))
                    .toList();
            consumer.assign(partitions);
            consumer.seekToBeginning(partitions);
            Map<TopicPartition, Long> ends = consumer.endOffsets(partitions);
            List<ConsumerRecord<byte[], byte[]>> records = new ArrayList<>();
            while (partitions.stream().anyMatch(partition -> consumer.position(partition) < ends.get(partition))) {
                consumer.poll(Duration.ofMillis(100)).forEach(records::add);
            }
            return records;
        }
    }

    static List<String> values(String name) {
        return read(name).stream().map(record -> text(record.value())).toList();
    }

    static String text(byte[] bytes) {
        return bytes == null ? null : new String(bytes, UTF_8);
    }

    static String json(int id) {
        return "{\"id\":" + id + "}";
    }
}
