package io.fastqueue.spring.kafka.internal.deadletter;

import io.fastqueue.internal.backend.Acknowledgment;
import io.fastqueue.limit.RateLimiter;
import io.fastqueue.spring.kafka.internal.client.Clients;
import io.fastqueue.spring.kafka.internal.client.KafkaTroubles;
import io.fastqueue.spring.kafka.internal.client.RetryingThread;
import io.fastqueue.spring.kafka.internal.client.Route;
import io.fastqueue.spring.kafka.internal.consumer.DeadLetterSink;
import io.fastqueue.spring.kafka.internal.consumer.FetchedRecord;
import io.fastqueue.worker.internal.deadletter.DeadLetterBounds;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.springframework.kafka.core.DefaultKafkaProducerFactory;

/**
 * Copies failed records to the dead-letter topic, on a thread that starts with the first of them. A record is done only
 * when the broker has acknowledged its copy, and is tried until then. Few can wait here, since
 * fetching pauses when too many records are uncommitted.
 *
 * <p>Spring Kafka's {@code DeadLetterPublishingRecoverer} is not used: it either waits for each record in turn, or does not
 * say which ones were written.
 */
public final class DeadLetterTopic implements DeadLetterSink {

    private static final int BATCH = 1000;

    /** Whatever could be fetched must fit, whatever limit the application sets for its own records. */
    private static final int MAX_RECORD_BYTES = 128 << 20;

    private static final Duration SEND_TIMEOUT = Duration.ofSeconds(30);

    private final Clients clients;
    private final Route route;
    private final KafkaTroubles trouble;
    private final boolean mayCreate;
    private final DeadLetterBounds bounds;
    private final OpenDeadLetters open;
    private final DeadLetterHeaders format;
    private final RetryingThread thread;
    private final BlockingQueue<FailedRecord> waiting = new LinkedBlockingQueue<>();
    private final AtomicLong written = new AtomicLong();
    private final AtomicLong unreadable = new AtomicLong();
    private final RateLimiter logLines = new RateLimiter(0.1, 1);

    /** The batch that is being written. Only the thread changes it, and keeps it across its failures. */
    private final List<FailedRecord> pending = new ArrayList<>();

    /** Whether an unreadable record has found the store full. */
    private volatile boolean jammed;

    DeadLetterTopic(
            Clients clients, KafkaTroubles trouble, boolean mayCreate, DeadLetterBounds bounds, OpenDeadLetters open) {
        this.clients = clients;
        this.route = clients.route();
        this.trouble = trouble;
        this.mayCreate = mayCreate;
        this.bounds = bounds;
        this.open = open;
        this.format = new DeadLetterHeaders(route);
        this.thread = new RetryingThread(
                route.queue() + "-dead-letters",
                this::run,
                error -> trouble.report(KafkaTroubles.Kind.DEAD_LETTERING, error));
    }

    public static Map<String, Object> producerSettings() {
        int timeout = (int) SEND_TIMEOUT.toMillis();
        Map<String, Object> overrides = new HashMap<>();
        overrides.put(ProducerConfig.MAX_REQUEST_SIZE_CONFIG, MAX_RECORD_BYTES);
        overrides.put(ProducerConfig.BUFFER_MEMORY_CONFIG, MAX_RECORD_BYTES);
        // Time limits, so that a broker that will not take the records shows as trouble.
        overrides.put(ProducerConfig.MAX_BLOCK_MS_CONFIG, timeout / 3);
        overrides.put(ProducerConfig.REQUEST_TIMEOUT_MS_CONFIG, timeout);
        overrides.put(ProducerConfig.DELIVERY_TIMEOUT_MS_CONFIG, timeout);
        overrides.put(ProducerConfig.LINGER_MS_CONFIG, 0);
        // For the reason given for probing in PartitionBuffers.
        overrides.put(ProducerConfig.MAX_IN_FLIGHT_REQUESTS_PER_CONNECTION, 1);
        // A topic's size limit applies after compression, and the original may have fitted only that way.
        overrides.put(ProducerConfig.COMPRESSION_TYPE_CONFIG, "gzip");
        // Kafka 4.4's other strategy cannot compress. Older clients ignore the setting.
        overrides.put("buffer.memory.allocation.strategy", "full");
        return overrides;
    }

    /** Takes a record whose handler failed. It keeps two strings of the error, and not its frames. */
    @Override
    public void add(FetchedRecord delivery, ConsumerRecord<byte[], byte[]> record, Acknowledgment.Failure failure) {
        boolean blocks = !bounds.mayDrop(failure.stages());
        open.addUnwritten(blocks ? 1 : 0);
        waiting.add(new FailedRecord(delivery, record, format.write(record, failure), blocks, new AtomicBoolean()));
        thread.start();
    }

    /** Returns whether fetching must pause. A full store stops the workers, but unreadable records never reach those. */
    boolean isJammed() {
        return jammed;
    }

    /** Begins a jam if an unreadable record finds the store full, and ends one if there is room. */
    synchronized void updateJam(boolean unreadableRecord) {
        if (!bounds.isFull()) {
            jammed = false;
            trouble.clear(KafkaTroubles.Kind.JAMMED);
        } else if (unreadableRecord) {
            jammed = true;
            trouble.report(
                    KafkaTroubles.Kind.JAMMED, "unreadable records fill the dead letters: replay or discard them");
        }
    }

    @Override
    public void addUnreadable(FetchedRecord delivery, ConsumerRecord<byte[], byte[]> record, Throwable error) {
        delivery.failed(new Acknowledgment.Failure(route.queue(), Set.of(), 0, error, false));
        updateJam(true);
        long total = unreadable.incrementAndGet();
        if (logLines.tryAcquire(1)) {
            KafkaTroubles.log.warn("Queue '" + route.queue() + "' cannot read the record at offset " + record.offset()
                    + " of partition " + record.partition() + " ("
                    + error.getClass().getName() + "), " + total
                    + " in all. They go to the topic '" + route.deadLetterTopic() + "', with the error's message.");
        }
    }

    private void run() throws InterruptedException, ExecutionException {
        DefaultKafkaProducerFactory<byte[], byte[]> producers = clients.producer("dead-letters", producerSettings());
        try {
            if (mayCreate) {
                create();
            }
            while (!thread.isStopping()) {
                if (pending.isEmpty()) {
                    pending.add(waiting.take());
                }
                waiting.drainTo(pending, BATCH);
                writeAll(producers.createProducer());
            }
        } finally {
            RetryingThread.close(producers::reset);
        }
    }

    private void create() {
        try {
            clients.withTopicAdmin(admin -> Topics.createForDeadLetters(admin, route));
        } catch (RetriableException e) {
            throw e; // or the write would have the broker create it, with its defaults
        } catch (ApiException e) {
            // We may not create it. If that matters, the write fails and says so.
        }
    }

    /** Writes the pending records. Those that fail stay pending. */
    private void writeAll(Producer<byte[], byte[]> producer) throws InterruptedException, ExecutionException {
        dropStale();
        List<Future<RecordMetadata>> answers = new ArrayList<>();
        for (FailedRecord failed : pending) {
            Future<RecordMetadata> answer = producer.send(copyOf(failed), (metadata, error) -> {});
            answers.add(answer);
            if (answer.isDone()) {
                break; // it may have timed out waiting for the topic, and so would each of the rest
            }
        }
        ExecutionException failure = null;
        try {
            for (int i = 0; i < answers.size(); i++) {
                try {
                    finish(pending.get(i), answers.get(i).get());
                } catch (ExecutionException e) {
                    boolean retryBare = e.getCause() instanceof RecordTooLargeException
                            && !pending.get(i).bare.getAndSet(true);
                    failure = retryBare ? failure : e;
                }
            }
        } finally { // also after an interrupt, or the next run would count these again
            pending.removeIf(failed -> failed.delivery.state() == FetchedRecord.State.DONE);
        }
        if (failure != null) {
            throw failure;
        }
        if (pending.isEmpty()) {
            trouble.clear(KafkaTroubles.Kind.DEAD_LETTERING);
        }
    }

    /** Counts a dead letter that the topic now has, and finishes its record. */
    private void finish(FailedRecord failed, RecordMetadata copy) {
        int bytes = Math.max(0, copy.serializedKeySize()) + Math.max(0, copy.serializedValueSize());
        open.addWritten(
                format.deadLetter(copy.partition(), copy.offset(), copy.timestamp(), bytes, headersOf(failed)),
                failed.blocks);
        written.incrementAndGet();
        failed.delivery.done();
    }

    /** Forgets the records that their partition's next owner gets again. */
    private void dropStale() {
        int before = blocking();
        pending.removeIf(failed -> failed.delivery.isStale());
        open.addUnwritten(blocking() - before);
    }

    private int blocking() {
        return (int) pending.stream().filter(FailedRecord::blocks).count();
    }

    private static Headers headersOf(FailedRecord failed) {
        return failed.bare.get() ? failed.record.headers() : failed.headers;
    }

    private ProducerRecord<byte[], byte[]> copyOf(FailedRecord failed) {
        Headers headers = new RecordHeaders(headersOf(failed).toArray()); // a send makes them read-only
        return new ProducerRecord<>(route.deadLetterTopic(), null, failed.record.key(), failed.record.value(), headers);
    }

    public long written() {
        return written.get();
    }

    /** Closes the producer until the next dead letter, or {@link #resume}. */
    public void suspend() {
        thread.suspend();
    }

    /**
     * Goes on with the dead letters that a suspension has left. They may fill the store, and then no next dead letter
     * comes.
     */
    public void resume() {
        if (!pending.isEmpty() || !waiting.isEmpty()) {
            thread.start();
        }
    }

    /** Ends the thread, once the fetcher has left. */
    public void finish() {
        thread.abort();
    }

    /**
     * A record that waits for its copy.
     *
     * @param blocks whether it counts towards a full store
     * @param bare set once our headers have made it too large, so that it goes without
     */
    private record FailedRecord(
            FetchedRecord delivery,
            ConsumerRecord<byte[], byte[]> record,
            Headers headers,
            boolean blocks,
            AtomicBoolean bare) {}
}
