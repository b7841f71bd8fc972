package io.fastqueue.spring.kafka.internal.deadletter;

import io.fastqueue.internal.backend.Acknowledgment;
import io.fastqueue.limit.RateLimiter;
import io.fastqueue.spring.internal.RetryingThread;
import io.fastqueue.spring.kafka.internal.client.Clients;
import io.fastqueue.spring.kafka.internal.client.KafkaTroubles;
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
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.jspecify.annotations.Nullable;

/**
 * Copies failed records to the dead-letter topic, on a thread that starts with the first of them. A record is done only
 * when the broker has acknowledged its copy, and is tried until then. Few can wait here, since
 * fetching pauses when too many records are uncommitted.
 *
 * <p>Spring Kafka's {@code DeadLetterPublishingRecoverer} is not used: it either waits for each record in turn, or does not
 * say which ones were written.
 */
public final class DeadLetterTopic implements DeadLetterSink {

    /** How a record is sent. One that is {@code bare} goes without our headers. */
    private record Form(boolean gzip, boolean bare) {}

    /**
     * The forms that are tried in turn while the topic finds a record too large. The limit applies after compression, and the
     * original may have fitted only that way. Some services refuse gzip, so it is neither the first choice nor the last.
     */
    private static final List<Form> FORMS =
            List.of(new Form(false, false), new Form(true, false), new Form(true, true), new Form(false, true));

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

    /** Returns the settings of a producer, which compresses as the application's does unless {@code gzip} is asked for. */
    static Map<String, Object> producerSettings(boolean gzip) {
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
        if (gzip) {
            overrides.put(ProducerConfig.COMPRESSION_TYPE_CONFIG, "gzip");
            // Kafka 4.4's other strategy cannot compress. Older clients ignore the setting.
            overrides.put("buffer.memory.allocation.strategy", "full");
        }
        return overrides;
    }

    /** Takes a record whose handler failed. It keeps two strings of the error, and not its frames. */
    @Override
    public void add(FetchedRecord delivery, ConsumerRecord<byte[], byte[]> record, Acknowledgment.Failure failure) {
        boolean blocks = !bounds.mayDrop(failure.stages());
        open.addUnwritten(blocks ? 1 : 0);
        waiting.add(new FailedRecord(delivery, record, format.write(record, failure), blocks, new AtomicInteger()));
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
        // Each makes its producer when that is first needed.
        var plain = clients.producer("dead-letters", producerSettings(false));
        var gzip = clients.producer("large-dead-letters", producerSettings(true));
        ApiException refusal = mayCreate ? create() : null;
        try {
            while (!thread.isStopping()) {
                if (pending.isEmpty()) {
                    pending.add(waiting.take());
                }
                waiting.drainTo(pending, BATCH);
                writeAll(form -> (form.gzip ? gzip : plain).createProducer());
            }
        } catch (ExecutionException e) {
            if (refusal != null && e.getCause() instanceof TimeoutException) {
                throw refusal; // it says why the producer finds no topic
            }
            throw e;
        } finally {
            RetryingThread.close(plain::reset);
            RetryingThread.close(gzip::reset);
        }
    }

    /** Returns the cluster's refusal, if any. A write may work all the same, as on a broker that creates topics unasked. */
    private @Nullable ApiException create() {
        try {
            clients.withTopicAdmin(admin -> Topics.createForDeadLetters(admin, route));
            return null;
        } catch (RetriableException e) {
            throw e; // or the write would have the broker create it, with its defaults
        } catch (AuthorizationException e) {
            return null; // The topic may well exist. If not, the write fails and says so.
        } catch (ApiException e) {
            trouble.report(KafkaTroubles.Kind.DEAD_LETTERING, e);
            return e;
        }
    }

    /** Writes the pending records. Those that fail stay pending. */
    private void writeAll(Function<Form, Producer<byte[], byte[]>> producers)
            throws InterruptedException, ExecutionException {
        dropStale();
        List<Future<RecordMetadata>> answers = new ArrayList<>();
        for (FailedRecord failed : pending) {
            Future<RecordMetadata> answer =
                    producers.apply(failed.form()).send(copyOf(failed), (metadata, error) -> {});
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
                    failure = pending.get(i).tryNextForm(e.getCause()) ? failure : e;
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
        return failed.form().bare ? failed.record.headers() : failed.headers;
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
     * @param refusals how many of its {@link #FORMS} were refused
     */
    private record FailedRecord(
            FetchedRecord delivery,
            ConsumerRecord<byte[], byte[]> record,
            Headers headers,
            boolean blocks,
            AtomicInteger refusals) {

        Form form() {
            return FORMS.get(refusals.get() % FORMS.size());
        }

        /** Moves on to the next form, if an error may be the fault of this one. Returns false unless that is one not yet tried. */
        boolean tryNextForm(@Nullable Throwable error) {
            return (error instanceof RecordTooLargeException || (form().gzip && !(error instanceof RetriableException)))
                    && refusals.incrementAndGet() % FORMS.size() != 0;
        }
    }
}
