package io.fastqueue.spring.kafka.internal.producer;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.fastqueue.IQueue;
import io.fastqueue.internal.Consumable;
import io.fastqueue.internal.ConsumerView;
import io.fastqueue.internal.Waiters;
import io.fastqueue.spring.kafka.NotDurableException.Reason;
import io.fastqueue.spring.kafka.internal.client.Clients;
import io.fastqueue.spring.kafka.internal.client.KafkaTroubles;
import io.fastqueue.spring.kafka.internal.client.RetryingThread;
import io.fastqueue.spring.kafka.internal.format.RecordFormat;
import io.fastqueue.spring.kafka.internal.format.RecordFormat.Encoded;
import io.fastqueue.worker.Leftover;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.common.InvalidRecordException;
import org.apache.kafka.common.PartitionInfo;
import org.apache.kafka.common.errors.RecordBatchTooLargeException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.apache.kafka.common.errors.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.springframework.kafka.core.DefaultKafkaProducerFactory;

/**
 * Moves elements from the outbox through their {@link Lanes} to the topic, on one thread.
 *
 * <p>The producer is idempotent and never gives a record up, so what it has written to a partition is always a prefix of what
 * it was given. It is <em>retired</em> when a partition has been silent for the delivery timeout, or the number of partitions
 * changes: the partitions that answer finish what they have in flight, and a new producer sends the rest again. After an error
 * that is not the element's fault, such as a missing permission, it is replaced without that wait.
 */
public final class Sender<T> {

    /** The most elements that move at once. */
    static final int CHUNK = 256;

    /** How often the partitions are looked at, while there is something to send. */
    private static final long CHECK_NANOS = MILLISECONDS.toNanos(100);

    /** A partition that is silent for so long while others answer is trouble. If none does, the lag monitor says why. */
    private static final long SILENCE_NANOS = SECONDS.toNanos(10);

    /** How long a stop waits for the next acknowledgment, if what is unsent is safe on disk. */
    private static final long PATIENCE_NANOS = SECONDS.toNanos(2);

    private static final long POLL_NANOS = MILLISECONDS.toNanos(2);

    /** A producer, and what it was made with. */
    private record Connection(
            DefaultKafkaProducerFactory<byte[], byte[]> factory,
            Producer<byte[], byte[]> producer,
            SenderSettings settings) {}

    private final Outbox<T> outbox;
    private final Waiters waiters;
    private final Clients clients;
    private final RecordFormat format;
    private final KafkaTroubles trouble;
    private final Lanes lanes;
    private final RetryingThread thread;
    private final AtomicLong sent = new AtomicLong();
    private final AtomicLong givenUp = new AtomicLong();

    /** Held while elements leave the outbox's count or return to it, so that {@link #unsent} counts each once. */
    private final Object counting = new Object();

    /** Guarded by {@link #counting}. */
    private long takenInAll;

    // Only the thread uses these, until it has ended.
    private final @Nullable Outgoing[] chunk = new Outgoing[CHUNK];

    /** How many at the start of the chunk are between the outbox and the lanes. */
    private int taken;

    private long lastTakenAt = System.nanoTime();
    private @Nullable Connection connection;
    private boolean knowsPartitions;
    private boolean retiring;
    private long checkedAt;
    private long sentAtCheck;
    private List<Integer> silent = List.of();

    /** Whether the producer has answered since the thread last looked. */
    private volatile boolean answered;

    private volatile @Nullable Exception failure;
    private volatile boolean troubled;
    private volatile boolean blocked;
    private volatile boolean finishing;

    public Sender(Outbox<T> outbox, Clients clients, RecordFormat format, KafkaTroubles trouble) {
        this.outbox = outbox;
        this.clients = clients;
        this.format = format;
        this.trouble = trouble;
        ConsumerView view = ConsumerView.of((Consumable) outbox.queue());
        waiters = view.waiters();
        lanes = new Lanes(outbox.queue(), view.holds());
        view.holds().setHolder(lanes, true);
        thread = new RetryingThread(outbox.queue().name() + "-sender", this::run, error -> {
            trouble.report(KafkaTroubles.Kind.SENDING, error);
            troubled = true;
        });
    }

    /** Returns what logs call the sender of a queue. */
    static String titleOf(IQueue<?> queue) {
        return "The sender of queue '" + queue.name() + "'";
    }

    public void start() {
        thread.start();
    }

    /** Goes on sending for up to a timeout, and then closes the producer until the next start, which sends the rest. */
    public void suspend(Duration timeout) {
        awaitSent(timeout);
        thread.suspend();
    }

    public boolean isStarted() {
        return thread.isStarted();
    }

    private void run() throws Exception {
        try {
            while (!thread.isStopping() && !isDrained()) {
                step();
            }
        } finally {
            disconnect();
        }
    }

    /** Returns whether there will be nothing more to send. A shutdown does not wait for a full store to be cleared. */
    private boolean isDrained() {
        return outbox.queue().isClosed()
                && isIdle()
                && !outbox.hasNext()
                && (outbox.queue().isEmpty() || (finishing && isBlocked()));
    }

    private boolean isIdle() {
        return taken == 0 && lanes.isEmpty();
    }

    public boolean isBlocked() {
        return outbox.isBlocked();
    }

    private void step() throws Exception {
        answered = false;
        throwFailure();
        if (blocked != isBlocked()) {
            reportBlock();
        }
        if (taken == 0 && wantsMore()) {
            take();
        }
        if (isIdle() && !retiring) { // a retiring producer is given nothing more, so it must be closed even now
            reportSilence(List.of());
            await();
        } else if (connect() && !send()) {
            await();
        }
    }

    /** Until the partitions are known, one element is enough to go and ask for them. */
    private boolean wantsMore() {
        return knowsPartitions ? !retiring && lanes.wantsMore(System.nanoTime()) : isIdle();
    }

    private void take() {
        synchronized (counting) {
            taken = outbox.take(chunk, knowsPartitions ? CHUNK : 1);
            takenInAll += taken;
        }
        long now = System.nanoTime();
        for (int i = 0; i < taken; i++) {
            lastTakenAt = now - lastTakenAt > 0 ? now : lastTakenAt + 1;
            Objects.requireNonNull(chunk[i]).takenAt = lastTakenAt;
        }
    }

    /** Waits for an answer or an element. The wait is timed while a lane may stall or trouble may end. */
    private void await() throws InterruptedException {
        boolean wantsMore = wantsMore();
        boolean wasClosed = outbox.queue().isClosed();
        boolean untimed = wantsMore && !wasClosed && !blocked && silent.isEmpty() && isIdle();
        boolean unused = waiters.begin(
                        untimed ? Waiters.FOREVER : CHECK_NANOS, () -> hasWork(wantsMore) ? 0 : Waiters.FOREVER)
                .until(() -> !wasClosed && outbox.queue().isClosed())
                .retry(() -> hasWork(wantsMore));
    }

    private boolean hasWork(boolean wantsMore) {
        return answered || (wantsMore && outbox.hasNext());
    }

    /** Sees to a producer that knows the topic's partitions. Returns false if there is none yet. */
    private boolean connect() {
        Connection current = connection != null ? connection : open();
        long now = System.nanoTime();
        if (knowsPartitions && !retiring && now - checkedAt < CHECK_NANOS) {
            return true;
        }
        if (knowsPartitions) {
            move(0, 0, now); // so that the lanes know of all answers
            long timeout = current.settings.timeoutNanos();
            boolean othersAnswer = sent() != sentAtCheck;
            sentAtCheck = sent();
            reportSilence(lanes.silentFor(othersAnswer ? Math.min(SILENCE_NANOS, timeout) : timeout, now));
            retiring |= !lanes.silentFor(timeout, now).isEmpty();
        }
        if (retiring && lanes.isQuiet(now)) {
            disconnect();
            return false;
        }
        List<PartitionInfo> partitions;
        try {
            partitions = current.producer.partitionsFor(clients.route().topic());
        } catch (TimeoutException noBrokerOrNoTopic) {
            return false; // the lag monitor says which
        }
        if (!knowsPartitions) {
            synchronized (counting) {
                lanes.restart(partitions.size(), current.settings);
            }
            knowsPartitions = true;
        }
        retiring |= !lanes.update(partitions);
        checkedAt = now;
        return true;
    }

    private Connection open() {
        SenderSettings settings = SenderSettings.of(clients.producerSettings("sender", Map.of()));
        DefaultKafkaProducerFactory<byte[], byte[]> factory = clients.producer("sender", SenderSettings.OVERRIDES);
        connection = new Connection(factory, factory.createProducer(), settings);
        return connection;
    }

    private void disconnect() {
        Connection old = connection;
        connection = null;
        knowsPartitions = false;
        retiring = false;
        if (old != null) {
            RetryingThread.close(old.factory::reset);
        }
        failure = null; // the close fails what is in flight
    }

    /** Puts what was taken in its lanes, and sends what has room. Returns whether anything has moved. */
    private boolean send() throws Exception {
        int added = taken;
        for (int i = 0; i < added; i++) {
            prepare(Objects.requireNonNull(chunk[i]));
        }
        int ready = move(added, retiring ? 0 : CHUNK, System.nanoTime());
        taken = 0;
        Producer<byte[], byte[]> producer = Objects.requireNonNull(connection).producer;
        for (int i = 0; i < ready; i++) {
            Outgoing outgoing = Objects.requireNonNull(chunk[i]);
            chunk[i] = null;
            Encoded element = outgoing.element();
            if (element != null) {
                var unused =
                        producer.send(format.write(element, outgoing), (written, error) -> answer(outgoing, error));
                throwFailure();
            }
        }
        return added + ready > 0;
    }

    private int move(int added, int max, long now) {
        synchronized (counting) {
            return lanes.advance(chunk, added, max, now);
        }
    }

    private void prepare(Outgoing outgoing) {
        Encoded element = outgoing.element();
        if (element != null) {
            try {
                outgoing.key = format.keyOf(element);
                outgoing.recordBytes = RecordFormat.sizeOf(element, outgoing);
            } catch (RuntimeException | Error e) {
                giveUp(outgoing, e);
            }
        }
    }

    private void throwFailure() throws Exception {
        Exception error = failure;
        if (error != null) {
            throw error;
        }
    }

    private void answer(Outgoing outgoing, @Nullable Exception error) {
        if (error == null) {
            acknowledge(outgoing);
        } else if (error instanceof RecordTooLargeException
                || error instanceof RecordBatchTooLargeException
                || error instanceof InvalidRecordException) {
            try {
                giveUp(outgoing, error);
            } catch (OutOfMemoryError e) {
                failure = error; // so that it is sent again, and the producer's thread lives on
            }
        } else if (failure == null) {
            failure = error;
        }
        if (!answered) {
            answered = true;
            waiters.wakeAll();
        }
    }

    private void acknowledge(Outgoing outgoing) {
        outgoing.acknowledged = true;
        if (outgoing.settle() != null) {
            sent.incrementAndGet();
            outgoing.sent();
        }
        if (troubled) {
            troubled = false;
            trouble.clear(KafkaTroubles.Kind.SENDING);
        }
    }

    /** The element is settled only once it is kept, which takes memory. The lock is that of {@link Outgoing#settle}. */
    private void giveUp(Outgoing outgoing, Throwable error) {
        synchronized (outgoing) {
            Encoded element = outgoing.element();
            if (element == null) {
                return;
            }
            outbox.keep(outgoing, element, error);
            givenUp.incrementAndGet();
            outgoing.settle();
        }
        reportBlock();
        outgoing.notSent(Reason.UNSENDABLE, error);
    }

    private synchronized void reportBlock() {
        blocked = isBlocked();
        if (blocked) {
            trouble.report(KafkaTroubles.Kind.BLOCKED, "unsendable elements fill their store: replay or discard them");
        } else {
            trouble.clear(KafkaTroubles.Kind.BLOCKED);
        }
    }

    /** A new producer starts the lanes' clocks again, so the trouble lasts until those partitions have answered. */
    private void reportSilence(List<Integer> partitions) {
        if (!partitions.isEmpty()) {
            silent = partitions;
            trouble.report(KafkaTroubles.Kind.PARTITION, "no acknowledgment from " + partitions);
        } else if (!silent.isEmpty() && silent.stream().noneMatch(each -> lanes.waitsFor(each, System.nanoTime()))) {
            silent = List.of();
            trouble.clear(KafkaTroubles.Kind.PARTITION);
        }
    }

    public long sent() {
        return sent.get();
    }

    /** Returns how many accepted elements are not settled. */
    public long unsent() {
        synchronized (counting) {
            long settled = sent.get() + givenUp.get(); // first, so that a race can only overstate the result
            return outbox.waiting() + Math.max(0, takenInAll - lanes.heldBySender() - settled);
        }
    }

    /**
     * Sends what is in the closed outbox for up to a timeout, ends the threads, and returns what is left. From a disk it sends
     * only if it had started, since the key may not be known before that.
     */
    public List<Leftover<?>> finish(Duration timeout) {
        finishing = true;
        if (!outbox.isPersistent()) {
            thread.start();
            thread.join(timeout);
        } else if (thread.isStarted()) {
            thread.start();
            awaitSent(timeout);
        }
        thread.abort();

        List<Outgoing> unsettled;
        synchronized (counting) {
            unsettled = lanes.drain();
            takenInAll = lanes.heldBySender();
        }
        Arrays.stream(chunk, 0, taken).filter(Objects::nonNull).forEach(unsettled::add);
        unsettled.sort((one, other) -> Long.signum(one.takenAt - other.takenAt));
        return outbox.shutdown(unsettled);
    }

    /** Waits until all is sent, for up to a timeout. What is on disk is waited for only while the broker keeps answering. */
    private void awaitSent(Duration timeout) {
        long limit = NANOSECONDS.convert(timeout);
        long patience = outbox.isPersistent() ? PATIENCE_NANOS : Long.MAX_VALUE;
        long start = System.nanoTime();
        long progressAt = start;
        long before = sent();
        for (long now = start; now - start < limit && now - progressAt < patience; now = System.nanoTime()) {
            if (unsent() == 0 || Thread.currentThread().isInterrupted()) {
                return;
            }
            LockSupport.parkNanos(POLL_NANOS);
            if (sent() != before) {
                before = sent();
                progressAt = System.nanoTime();
            }
        }
    }
}
