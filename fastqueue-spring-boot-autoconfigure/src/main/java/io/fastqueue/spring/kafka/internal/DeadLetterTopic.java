package io.fastqueue.spring.kafka.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fastqueue.limit.RateLimiter;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.config.TopicConfig;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.kafka.core.DefaultKafkaProducerFactory;
import org.springframework.kafka.support.KafkaHeaders;

/**
 * Copies failed records to the dead-letter topic, on a thread that starts with the first of them. A record is done only
 * when the broker has acknowledged its copy, and is tried until then. The ledgers bound how many wait here.
 */
final class DeadLetterTopic {

    private static final String STAGE_HEADER = "fastqueue_stage";
    private static final String ATTEMPTS_HEADER = "fastqueue_attempts";
    private static final int MAX_MESSAGE_CHARS = 500;
    private static final int BATCH = 1000;

    /** Whatever could be fetched must fit, whatever limit the application sets for its own records. */
    private static final int MAX_RECORD_BYTES = 128 << 20;

    private static final Duration PATIENCE = Duration.ofSeconds(30);

    private final Clients clients;
    private final Route route;
    private final Trouble trouble;
    private final boolean mayCreate;
    private final DefaultKafkaProducerFactory<byte[], byte[]> producers;
    private final Loop loop;
    private final BlockingQueue<Burial> waiting = new LinkedBlockingQueue<>();
    private final AtomicLong written = new AtomicLong();
    private final AtomicLong unreadable = new AtomicLong();
    private final RateLimiter logLines = new RateLimiter(0.1, 1);

    /** The thread's own, and kept across its failures. */
    private final List<Burial> inHand = new ArrayList<>();

    DeadLetterTopic(Clients clients, Trouble trouble, boolean mayCreate) {
        this.clients = clients;
        this.route = clients.route;
        this.trouble = trouble;
        this.mayCreate = mayCreate;
        // Time limits, so that a broker that will not take the records shows as trouble. Compression, since a
        // topic's limit applies after it, and the original may have fitted only that way. One request at a
        // time, for the reason given at Clients.awaitLeaders.
        this.producers = clients.producer(
                "dead-letters",
                Map.of(
                        ProducerConfig.MAX_REQUEST_SIZE_CONFIG,
                        MAX_RECORD_BYTES,
                        ProducerConfig.BUFFER_MEMORY_CONFIG,
                        MAX_RECORD_BYTES,
                        ProducerConfig.MAX_BLOCK_MS_CONFIG,
                        PATIENCE.toMillis() / 3,
                        ProducerConfig.MAX_IN_FLIGHT_REQUESTS_PER_CONNECTION,
                        1,
                        ProducerConfig.LINGER_MS_CONFIG,
                        0,
                        ProducerConfig.COMPRESSION_TYPE_CONFIG,
                        "gzip",
                        ProducerConfig.REQUEST_TIMEOUT_MS_CONFIG,
                        (int) PATIENCE.toMillis(),
                        ProducerConfig.DELIVERY_TIMEOUT_MS_CONFIG,
                        (int) PATIENCE.toMillis()));
        this.loop = new Loop(
                route.queue() + "-dead-letters", this::run, error -> trouble.report(Trouble.Kind.BURYING, error));
    }

    /** Takes a record whose handler failed. It keeps two strings of the error, and not its frames. */
    void add(Delivery delivery, ConsumerRecord<byte[], byte[]> record, String stage, int attempts, Throwable error) {
        waiting.add(
                new Burial(delivery, record, stage, attempts, error.getClass().getName(), messageOf(error)));
        loop.start();
    }

    void addUnreadable(Delivery delivery, ConsumerRecord<byte[], byte[]> record, Throwable error) {
        delivery.failed(route.queue(), 0, error);
        long total = unreadable.incrementAndGet();
        if (logLines.tryAcquire(1)) {
            Trouble.log.warn("Queue '" + route.queue() + "' cannot read the record at offset " + record.offset()
                    + " of partition " + record.partition() + " ("
                    + error.getClass().getName() + "), " + total
                    + " in all. They go to the topic '" + route.deadLetterTopic() + "', with the error's message.");
        }
    }

    private static String messageOf(Throwable error) {
        try {
            String message = Objects.requireNonNullElse(
                    NestedExceptionUtils.getMostSpecificCause(error).getMessage(), "");
            return message.substring(0, Math.min(message.length(), MAX_MESSAGE_CHARS));
        } catch (RuntimeException e) {
            return ""; // it is the user's code, and an acknowledgment must not throw
        }
    }

    private void run() throws InterruptedException, ExecutionException {
        try {
            if (mayCreate) {
                create();
            }
            while (!loop.isStopping()) {
                if (inHand.isEmpty()) {
                    inHand.add(waiting.take());
                }
                waiting.drainTo(inHand, BATCH);
                writeAll();
            }
        } finally {
            Loop.close(producers::reset);
        }
    }

    private void create() throws InterruptedException {
        NewTopic topic = new NewTopic(route.deadLetterTopic(), Optional.empty(), Optional.empty());
        try {
            clients.withAdmin(
                    "creator",
                    admin -> admin.createTopics(List.of(topic.configs(sizeLimit(admin))))
                            .all()
                            .get());
        } catch (ExecutionException expected) {
            // It exists, or we may not create it. If that matters, the write fails and says so.
        }
    }

    /** Returns twice the limit of the queue's own topic, which leaves room for the headers, if we may know it. */
    private Map<String, String> sizeLimit(Admin admin) throws InterruptedException {
        ConfigResource source = new ConfigResource(ConfigResource.Type.TOPIC, route.topic());
        try {
            Config config = Objects.requireNonNull(
                    admin.describeConfigs(List.of(source)).all().get().get(source));
            long limit = Long.parseLong(
                    config.get(TopicConfig.MAX_MESSAGE_BYTES_CONFIG).value());
            return Map.of(TopicConfig.MAX_MESSAGE_BYTES_CONFIG, String.valueOf(Math.min(2 * limit, Integer.MAX_VALUE)));
        } catch (ExecutionException refused) {
            return Map.of();
        }
    }

    /** Writes what is in hand, and keeps there what fails. */
    private void writeAll() throws InterruptedException, ExecutionException {
        inHand.removeIf(burial -> burial.delivery.isStale()); // the partition's next owner gets it again
        Map<Burial, Future<?>> answers = new LinkedHashMap<>();
        ExecutionException failure = null;
        for (Burial burial : inHand) {
            Future<?> answer = producers.createProducer().send(copyOf(burial), (metadata, error) -> {});
            answers.put(burial, answer);
            if (answer.isDone()) {
                break; // it may have waited in vain for the topic, and so would each of the rest
            }
        }
        for (Map.Entry<Burial, Future<?>> answer : answers.entrySet()) {
            Burial burial = answer.getKey();
            try {
                answer.getValue().get();
                written.incrementAndGet();
                burial.delivery.done();
            } catch (ExecutionException e) {
                if (e.getCause() instanceof RecordTooLargeException && !burial.bare) {
                    burial.bare = true;
                } else {
                    failure = e;
                }
            }
        }
        inHand.removeIf(burial -> burial.delivery.state() == Delivery.State.DONE);
        if (failure != null) {
            throw failure;
        }
        if (inHand.isEmpty()) {
            trouble.clear(Trouble.Kind.BURYING);
        }
    }

    private ProducerRecord<byte[], byte[]> copyOf(Burial burial) {
        ConsumerRecord<byte[], byte[]> record = burial.record;
        Headers headers = new RecordHeaders(record.headers().toArray());
        if (!burial.bare) {
            headers.add(KafkaHeaders.DLT_ORIGINAL_TOPIC, record.topic().getBytes(UTF_8))
                    .add(
                            KafkaHeaders.DLT_ORIGINAL_PARTITION,
                            ByteBuffer.allocate(Integer.BYTES)
                                    .putInt(record.partition())
                                    .array())
                    .add(
                            KafkaHeaders.DLT_ORIGINAL_OFFSET,
                            ByteBuffer.allocate(Long.BYTES)
                                    .putLong(record.offset())
                                    .array())
                    .add(KafkaHeaders.DLT_ORIGINAL_CONSUMER_GROUP, route.group().getBytes(UTF_8))
                    .add(KafkaHeaders.DLT_EXCEPTION_FQCN, burial.errorClass.getBytes(UTF_8))
                    .add(KafkaHeaders.DLT_EXCEPTION_MESSAGE, burial.message.getBytes(UTF_8))
                    .add(STAGE_HEADER, burial.stage.getBytes(UTF_8))
                    .add(ATTEMPTS_HEADER, String.valueOf(burial.attempts).getBytes(UTF_8));
        }
        return new ProducerRecord<>(route.deadLetterTopic(), null, record.key(), record.value(), headers);
    }

    long written() {
        return written.get();
    }

    /** Ends the thread, once the fetcher has left. */
    void finish() {
        loop.abort();
    }

    private static final class Burial {
        final Delivery delivery;
        final ConsumerRecord<byte[], byte[]> record;
        final String stage;
        final int attempts;
        final String errorClass;
        final String message;

        /** Whether it goes without our headers, because they made it too large. */
        boolean bare;

        Burial(
                Delivery delivery,
                ConsumerRecord<byte[], byte[]> record,
                String stage,
                int attempts,
                String errorClass,
                String message) {
            this.delivery = delivery;
            this.record = record;
            this.stage = stage;
            this.attempts = attempts;
            this.errorClass = errorClass;
            this.message = message;
        }
    }
}
