package io.fastqueue.spring.kafka.internal.producer;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.fastqueue.internal.Waiters;
import io.fastqueue.spring.internal.RetryingThread;
import io.fastqueue.spring.kafka.NotDurableException.Reason;
import io.fastqueue.spring.kafka.internal.client.Clients;
import io.fastqueue.spring.kafka.internal.client.KafkaTroubles;
import io.fastqueue.spring.kafka.internal.client.KafkaTroubles.Kind;
import io.fastqueue.spring.kafka.internal.format.RecordFormat;
import io.fastqueue.worker.Leftover;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.apache.kafka.common.InvalidRecordException;
import org.apache.kafka.common.PartitionInfo;
import org.apache.kafka.common.errors.RecordBatchTooLargeException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.jspecify.annotations.Nullable;

/**
 * Moves records from the {@link LocalQueue} to the topic, on one thread. It takes a chunk of records, sorts them into the
 * {@link PartitionBuffers}, and gives the {@link ProducerSession}'s producer those for which there is room. The broker's answers
 * arrive on the producer's thread, which settles each record and wakes this one.
 */
public final class Sender {

    /** How often the partitions are checked, while there is something to send. */
    private static final long CHECK_NANOS = MILLISECONDS.toNanos(100);

    /** A partition that is silent for this long while others answer is reported. If none answers, the monitor says why. */
    private static final long SILENCE_NANOS = SECONDS.toNanos(10);

    /** How long a stop waits for the next acknowledgment, if what is unsent is safe on disk. */
    private static final long PATIENCE_NANOS = SECONDS.toNanos(2);

    private static final long POLL_NANOS = MILLISECONDS.toNanos(2);

    private final LocalQueue<?> local;
    private final Waiters waiters;
    private final Clients clients;
    private final RecordFormat format;
    private final KafkaTroubles troubles;
    private final PartitionBuffers buffers;
    private final RetryingThread thread;
    private final AtomicLong sent = new AtomicLong();
    private final AtomicLong deadLettered = new AtomicLong();

    /** Held while records leave the local queue's count or return to it, so that {@link #unsent} counts each once. */
    private final Object counting = new Object();

    /** Guarded by {@link #counting}. */
    private long takenInAll;

    // Only the thread uses these, until it has ended.
    private final @Nullable OutgoingRecord[] chunk = new OutgoingRecord[LocalQueue.CHUNK];

    /** How many records at the start of the chunk have left the local queue, and are not yet in the buffers. */
    private int taken;

    private long lastTakenAt = System.nanoTime();
    private long sentAtLastCheck;
    private List<Integer> silentPartitions = List.of();

    /** Whether the producer has answered since the thread last looked. */
    private volatile boolean answered;

    public Sender(LocalQueue<?> local, Clients clients, RecordFormat format, KafkaTroubles troubles) {
        this.local = local;
        this.clients = clients;
        this.format = format;
        this.troubles = troubles;
        waiters = local.backend.consumers();
        buffers = new PartitionBuffers(local.queue(), local.backend);
        local.backend.setHolder(buffers, true);
        thread = new RetryingThread(
                clients.route().queue() + "-sender", this::run, error -> troubles.report(Kind.SENDING, error));
    }

    public void start() {
        thread.start();
    }

    public boolean isStarted() {
        return thread.isStarted();
    }

    /** A producer is made only when there is a record for it. One is enough, so the others stay in the local queue. */
    private void run() throws Exception {
        while (!thread.isStopping()) {
            answered = false;
            take(isIdle() ? 1 : 0);
            if (isIdle()) {
                await(true);
                continue;
            }
            try (ProducerSession session = new ProducerSession(clients, buffers)) {
                if (awaitPartitions(session)) {
                    sendWith(session);
                }
            }
        }
    }

    /** Waits until a new producer knows the topic's partitions. Returns false if the thread has to stop first. */
    private boolean awaitPartitions(ProducerSession session) {
        while (!thread.isStopping()) {
            updateBlocked();
            List<PartitionInfo> partitions = session.partitions();
            if (!partitions.isEmpty()) {
                synchronized (counting) {
                    buffers.restart(partitions.size(), session.settings);
                }
                return true;
            }
        }
        return false;
    }

    private void sendWith(ProducerSession session) throws Exception {
        long checkedAt = System.nanoTime() - CHECK_NANOS;
        while (!thread.isStopping() && !session.isFinished()) {
            answered = false;
            session.throwIfFailed();
            take(taken == 0 && wantsMore(session) ? LocalQueue.CHUNK : 0);
            long now = System.nanoTime();
            if (now - checkedAt >= CHECK_NANOS && !isIdle()) {
                advanceBuffers(0, 0); // so that a partition which has just answered does not count as silent
                checkSilence(session.settings.timeoutNanos(), now);
                if (!session.checkPartitions(now)) {
                    continue;
                }
                checkedAt = now;
            }
            if (!sendChunk(session)) {
                await(wantsMore(session));
            }
        }
    }

    private boolean isIdle() {
        return taken == 0 && buffers.isEmpty();
    }

    private boolean wantsMore(ProducerSession session) {
        return !session.isRetiring() && buffers.wantsMore(System.nanoTime());
    }

    private void take(int max) {
        updateBlocked();
        if (max == 0) {
            return;
        }
        synchronized (counting) {
            taken = local.take(chunk, max);
            takenInAll += taken;
        }
        long now = System.nanoTime();
        for (int i = 0; i < taken; i++) {
            lastTakenAt = now - lastTakenAt > 0 ? now : lastTakenAt + 1;
            Objects.requireNonNull(chunk[i]).takenAt = lastTakenAt;
        }
    }

    /** Waits for an answer or a record. The wait is timed while a partition may stall or a trouble may end. */
    private void await(boolean wantsMore) throws InterruptedException {
        endSilence();
        boolean untimed = wantsMore && isIdle() && !troubles.has(Kind.BLOCKED);
        BooleanSupplier hasWork = () -> answered || (wantsMore && local.hasNext());
        boolean unused = waiters.begin(
                        untimed ? Waiters.FOREVER : CHECK_NANOS, () -> hasWork.getAsBoolean() ? 0 : Waiters.FOREVER)
                .retry(hasWork);
    }

    /** Puts the records that were taken in their buffers, and sends those that have room. Returns whether any has moved. */
    private boolean sendChunk(ProducerSession session) throws Exception {
        int added = taken;
        for (int i = 0; i < added; i++) {
            prepare(Objects.requireNonNull(chunk[i]));
        }
        int ready = advanceBuffers(added, session.isRetiring() ? 0 : LocalQueue.CHUNK);
        taken = 0;
        for (int i = 0; i < ready; i++) {
            OutgoingRecord record = Objects.requireNonNull(chunk[i]);
            chunk[i] = null;
            byte[] value = record.value();
            if (value != null) {
                var unused = session.producer.send(
                        format.write(record.partition, record.key, value, record.headers),
                        (written, error) -> onAnswer(session, record, error));
                session.throwIfFailed();
            }
        }
        return added + ready > 0;
    }

    private int advanceBuffers(int added, int max) {
        synchronized (counting) {
            return buffers.advance(chunk, added, max, System.nanoTime());
        }
    }

    /** Computes a record's size, and its key if the push has not done that. */
    private void prepare(OutgoingRecord record) {
        byte[] value = record.value();
        if (value == null) {
            return;
        }
        try {
            if (record.key == null && format.hasKey()) {
                record.key = format.keyOf(format.read(value));
            }
            record.recordBytes = RecordFormat.sizeOf(record.key, value, record.headers);
        } catch (RuntimeException | Error e) {
            deadLetter(record, e);
        }
    }

    private void onAnswer(ProducerSession session, OutgoingRecord record, @Nullable Exception error) {
        if (error == null) {
            acknowledge(record);
        } else if (error instanceof RecordTooLargeException
                || error instanceof RecordBatchTooLargeException
                || error instanceof InvalidRecordException) {
            try {
                deadLetter(record, error);
            } catch (OutOfMemoryError e) {
                session.fail(error); // so that the record is sent again, and the producer's thread lives on
            }
        } else {
            session.fail(error);
        }
        if (!answered) {
            answered = true;
            waiters.wakeAll();
        }
    }

    private void acknowledge(OutgoingRecord record) {
        record.acknowledged = true;
        if (record.settle() != null) {
            sent.incrementAndGet();
            record.sent();
        }
        troubles.clear(Kind.SENDING);
    }

    /** A dead letter takes memory, so the record is settled only once that exists. The lock keeps others from settling it. */
    private void deadLetter(OutgoingRecord record, Throwable error) {
        synchronized (record) {
            if (record.value() == null) {
                return;
            }
            local.deadLetter(record, error);
            deadLettered.incrementAndGet();
            record.settle();
        }
        updateBlocked();
        record.notSent(Reason.UNSENDABLE, error);
    }

    private synchronized void updateBlocked() {
        if (local.isBlocked()) {
            troubles.report(Kind.BLOCKED, "unsendable elements fill their store: replay or discard them");
        } else {
            troubles.clear(Kind.BLOCKED);
        }
    }

    private void checkSilence(long timeoutNanos, long now) {
        boolean othersAnswer = sent() != sentAtLastCheck;
        sentAtLastCheck = sent();
        List<Integer> silent =
                buffers.silentFor(othersAnswer ? Math.min(SILENCE_NANOS, timeoutNanos) : timeoutNanos, now);
        if (silent.isEmpty()) {
            endSilence();
        } else {
            silentPartitions = silent;
            troubles.report(Kind.PARTITION, "no acknowledgment from " + silent);
        }
    }

    /** A new producer resets the partitions' clocks, so the trouble ends only when no record waits for the silent ones. */
    private void endSilence() {
        if (troubles.has(Kind.PARTITION)
                && silentPartitions.stream().noneMatch(each -> buffers.waitsFor(each, System.nanoTime()))) {
            troubles.clear(Kind.PARTITION);
        }
    }

    public long sent() {
        return sent.get();
    }

    /** Returns how many accepted elements are not settled. */
    public long unsent() {
        synchronized (counting) {
            return inFlight() + local.waiting();
        }
    }

    /** Returns how many records are taken and not settled, apart from those that the local queue still counts as held. */
    private long inFlight() {
        synchronized (counting) {
            return Math.max(0, takenInAll - buffers.heldBySender() - sent.get() - deadLettered.get());
        }
    }

    /** Returns whether records wait that the broker could acknowledge. */
    public boolean isSending() {
        return unsent() > 0 && !local.isBlocked();
    }

    /** Goes on sending for up to a timeout, and then closes the producer until the next start, which sends the rest. */
    public void suspend(Duration timeout) {
        awaitSent(timeout);
        thread.suspend();
    }

    /**
     * Sends what is in the closed local queue for up to a timeout, ends the threads, and returns what is left. A backlog on disk
     * is sent only if the sender had started, since the queue's key may not be known before that.
     */
    public List<Leftover<?>> finish(Duration timeout) {
        if (!local.isOnDisk() || thread.isStarted()) {
            thread.start();
            awaitSent(timeout);
        }
        thread.abort();

        List<OutgoingRecord> unsettled;
        synchronized (counting) {
            unsettled = buffers.drain();
            takenInAll = buffers.heldBySender();
        }
        Arrays.stream(chunk, 0, taken).filter(Objects::nonNull).forEach(unsettled::add);
        unsettled.sort((one, other) -> Long.signum(one.takenAt - other.takenAt));
        return local.shutdown(unsettled);
    }

    /** Waits for up to a timeout until all is sent. What is on disk is waited for only while the broker keeps answering. */
    private void awaitSent(Duration timeout) {
        long limit = NANOSECONDS.convert(timeout);
        long patience = local.isOnDisk() ? PATIENCE_NANOS : Long.MAX_VALUE;
        long start = System.nanoTime();
        long progressAt = start;
        long before = sent();
        for (long now = start; now - start < limit && now - progressAt < patience; now = System.nanoTime()) {
            if (hasSentAllItCan() || Thread.currentThread().isInterrupted()) {
                return;
            }
            LockSupport.parkNanos(POLL_NANOS);
            if (sent() != before) {
                before = sent();
                progressAt = System.nanoTime();
            }
        }
    }

    /** A stop does not wait for somebody to make room among the unsendable elements. */
    private boolean hasSentAllItCan() {
        synchronized (counting) {
            return unsent() == 0 || (local.isBlocked() && inFlight() == 0 && buffers.isEmpty() && !local.hasNext());
        }
    }
}
