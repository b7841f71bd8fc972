package io.fastqueue.spring.kafka.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fastqueue.internal.Acknowledgment;
import io.fastqueue.limit.RateLimiter;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicBoolean;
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
 * when the broker has acknowledged its copy, and is tried until then. Few can wait here, since
 * fetching pauses when too many records are uncommitted.
 */
final class DeadLetterTopic {

    private static final String STAGE_HEADER = "fastqueue_stage";
    private static final String ATTEMPTS_HEADER = "fastqueue_attempts";
    private static final int MAX_MESSAGE_CHARS = 500;
    private static final int BATCH = 1000;

    /** Whatever could be fetched must fit, whatever limit the application sets for its own records. */
    private static final int MAX_RECORD_BYTES = 128 << 20;

    private static final Duration SEND_TIMEOUT = Duration.ofSeconds(30);

    private final Clients clients;
    private final Route route;
    private final Trouble trouble;
    private final boolean mayCreate;
    private final DefaultKafkaProducerFactory<byte[], byte[]> producers;
    private final RetryingThread thread;
    private final BlockingQueue<FailedRecord> waiting = new LinkedBlockingQueue<>();
    private final AtomicLong written = new AtomicLong();
    private final AtomicLong unreadable = new AtomicLong();
    private final RateLimiter logLines = new RateLimiter(0.1, 1);

    /** The batch that is being written. Only the thread uses it, and keeps it across its failures. */
    private final List<FailedRecord> pending = new ArrayList<>();

    DeadLetterTopic(Clients clients, Trouble trouble, boolean mayCreate) {
        this.clients = clients;
        this.route = clients.route();
        this.trouble = trouble;
        this.mayCreate = mayCreate;
        int timeout = (int) SEND_TIMEOUT.toMillis();
        Map<String, Object> overrides = new HashMap<>();
        overrides.put(ProducerConfig.MAX_REQUEST_SIZE_CONFIG, MAX_RECORD_BYTES);
        overrides.put(ProducerConfig.BUFFER_MEMORY_CONFIG, MAX_RECORD_BYTES);
        // Time limits, so that a broker that will not take the records shows as trouble.
        overrides.put(ProducerConfig.MAX_BLOCK_MS_CONFIG, timeout / 3);
        overrides.put(ProducerConfig.REQUEST_TIMEOUT_MS_CONFIG, timeout);
        overrides.put(ProducerConfig.DELIVERY_TIMEOUT_MS_CONFIG, timeout);
        overrides.put(ProducerConfig.LINGER_MS_CONFIG, 0);
        // For the reason given at Clients.awaitLeaders.
        overrides.put(ProducerConfig.MAX_IN_FLIGHT_REQUESTS_PER_CONNECTION, 1);
        // A topic's size limit applies after compression, and the original may have fitted only that way.
        overrides.put(ProducerConfig.COMPRESSION_TYPE_CONFIG, "gzip");
        this.producers = clients.producer("dead-letters", overrides);
        this.thread = new RetryingThread(
                route.queue() + "-dead-letters",
                this::run,
                error -> trouble.report(Trouble.Kind.DEAD_LETTERING, error));
    }

    /** Takes a record whose handler failed. It keeps two strings of the error, and not its frames. */
    void add(Delivery delivery, ConsumerRecord<byte[], byte[]> record, String stage, int attempts, Throwable error) {
        String type = error.getClass().getName();
        waiting.add(new FailedRecord(delivery, record, stage, attempts, type, messageOf(error), new AtomicBoolean()));
        thread.start();
    }

    void addUnreadable(Delivery delivery, ConsumerRecord<byte[], byte[]> record, Throwable error) {
        delivery.failed(new Acknowledgment.Failure(route.queue(), Set.of(), 0, error, false));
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
            while (!thread.isStopping()) {
                if (pending.isEmpty()) {
                    pending.add(waiting.take());
                }
                waiting.drainTo(pending, BATCH);
                writeAll();
            }
        } finally {
            RetryingThread.close(producers::reset);
        }
    }

    private void create() throws InterruptedException {
        NewTopic topic = new NewTopic(route.deadLetterTopic(), Optional.empty(), Optional.empty());
        try {
            clients.withTopicAdmin(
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

    /** Writes the pending records. Those that fail stay pending. */
    private void writeAll() throws InterruptedException, ExecutionException {
        pending.removeIf(failed -> failed.delivery.isStale()); // the partition's next owner gets it again
        List<Future<?>> answers = new ArrayList<>();
        for (FailedRecord failed : pending) {
            Future<?> answer = producers.createProducer().send(copyOf(failed), (metadata, error) -> {});
            answers.add(answer);
            if (answer.isDone()) {
                break; // it may have timed out waiting for the topic, and so would each of the rest
            }
        }
        ExecutionException failure = null;
        for (int i = 0; i < answers.size(); i++) {
            try {
                answers.get(i).get();
                written.incrementAndGet();
                pending.get(i).delivery.done();
            } catch (ExecutionException e) {
                boolean retryBare = e.getCause() instanceof RecordTooLargeException
                        && !pending.get(i).bare.getAndSet(true);
                failure = retryBare ? failure : e;
            }
        }
        pending.removeIf(failed -> failed.delivery.state() == Delivery.State.DONE);
        if (failure != null) {
            throw failure;
        }
        if (pending.isEmpty()) {
            trouble.clear(Trouble.Kind.DEAD_LETTERING);
        }
    }

    private ProducerRecord<byte[], byte[]> copyOf(FailedRecord failed) {
        ConsumerRecord<byte[], byte[]> record = failed.record;
        Headers headers = new RecordHeaders(record.headers().toArray());
        if (!failed.bare.get()) {
            ByteBuffer partition = ByteBuffer.allocate(Integer.BYTES).putInt(record.partition());
            ByteBuffer offset = ByteBuffer.allocate(Long.BYTES).putLong(record.offset());
            headers.add(KafkaHeaders.DLT_ORIGINAL_TOPIC, record.topic().getBytes(UTF_8))
                    .add(KafkaHeaders.DLT_ORIGINAL_PARTITION, partition.array())
                    .add(KafkaHeaders.DLT_ORIGINAL_OFFSET, offset.array())
                    .add(KafkaHeaders.DLT_ORIGINAL_CONSUMER_GROUP, route.group().getBytes(UTF_8))
                    .add(KafkaHeaders.DLT_EXCEPTION_FQCN, failed.errorClass.getBytes(UTF_8))
                    .add(KafkaHeaders.DLT_EXCEPTION_MESSAGE, failed.message.getBytes(UTF_8))
                    .add(STAGE_HEADER, failed.stage.getBytes(UTF_8))
                    .add(ATTEMPTS_HEADER, String.valueOf(failed.attempts).getBytes(UTF_8));
        }
        return new ProducerRecord<>(route.deadLetterTopic(), null, record.key(), record.value(), headers);
    }

    long written() {
        return written.get();
    }

    /** Ends the thread, once the fetcher has left. */
    void finish() {
        thread.abort();
    }

    /** A record that waits for its copy. It is {@code bare} once our headers have made it too large, and then goes without. */
    private record FailedRecord(
            Delivery delivery,
            ConsumerRecord<byte[], byte[]> record,
            String stage,
            int attempts,
            String errorClass,
            String message,
            AtomicBoolean bare) {}
}
