package io.fastqueue.spring.kafka.internal;

import java.util.concurrent.locks.LockSupport;
import io.fastqueue.IQueue;
import io.fastqueue.QueueStats;
import io.fastqueue.spring.internal.MappedList;
import io.fastqueue.spring.kafka.NotDurableException;
import io.fastqueue.spring.kafka.NotDurableException.Reason;
import io.fastqueue.spring.kafka.internal.RecordFormat.Encoded;
import io.fastqueue.worker.DeadLetterOverflow;
import io.fastqueue.worker.DeadLetters;
import io.fastqueue.worker.Leftover;
import io.fastqueue.worker.internal.Leftovers;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.InvalidRecordException;
import org.apache.kafka.common.errors.RecordBatchTooLargeException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.jspecify.annotations.Nullable;
import org.springframework.kafka.core.DefaultKafkaProducerFactory;

/**
 * Moves elements from the outbox to the topic, in order, on one thread.
 *
 * <p>An element stays in a bounded window until it is settled: acknowledged, a dead letter or a leftover. In an outage the
 * window and then the outbox fill. After any error that is not the element's fault, such as the producer's delivery timeout
 * or a missing permission, a new producer sends the unsettled part of the window again.
 *
 * <p>While the store of unsendable elements is full, nothing is taken from the outbox.
 */
final class Sender<T> {

    private static final long SUSPEND_POLL_NANOS = 2_000_000;

    /** The most elements that have left the outbox and are not yet acknowledged. */
    private static final int WINDOW = 16_384;

    /** How many elements a shutdown takes from the outbox at once, so that it needs little memory. */
    private static final int CHUNK = 1024;

    private static final Duration UNTIMED = ChronoUnit.FOREVER.getDuration();

    private final IQueue<Outgoing> outbox;
    private final Clients clients;
    private final RecordFormat format;
    private final Trouble trouble;
    private final DefaultKafkaProducerFactory<byte[], byte[]> producers;
    private final Unsendable<T> unsendable;
    private final RetryingThread thread;
    private final Queue<Outgoing> window = new ConcurrentLinkedQueue<>();
    private final AtomicLong sent = new AtomicLong();
    private final AtomicLong givenUp = new AtomicLong();

    /** Runs the callers' callbacks, which must stay off the producer's thread and out of the outbox's lock. */
    private final ThreadPoolExecutor results;

    // Only the thread uses these.
    private @Nullable Producer<byte[], byte[]> producer;
    private int windowSize;
    private long windowBytes;

    /** An element between the outbox and the window, kept here in case memory runs out. Read elsewhere only at the end. */
    private @Nullable Outgoing taken;

    private volatile @Nullable Exception failure;
    private volatile boolean troubled;
    private volatile boolean finishing;

    @SuppressWarnings("unchecked")
    Sender(
            IQueue<Outgoing> outbox,
            Clients clients,
            RecordFormat format,
            Trouble trouble,
            DeadLetterOverflow overflow) {
        this.outbox = outbox;
        this.clients = clients;
        this.format = format;
        this.trouble = trouble;
        String name = outbox.name();
        producers = clients.producer("sender", Map.of());
        unsendable = new Unsendable<>(outbox, trouble, overflow);
        thread = new RetryingThread(name + "-sender", this::run, error -> {
            trouble.report(Trouble.Kind.SENDING, error);
            troubled = true;
        });
        ThreadFactory threads = RetryingThread.threads(name + "-durable");
        results = new ThreadPoolExecutor(
                0, 1, 1, TimeUnit.MINUTES, new LinkedBlockingQueue<>(), threads, (task, pool) -> task.run());
    }

    /** Returns an element for the outbox whose caller waits on a result. */
    Outgoing durable(Encoded element, CompletableFuture<Void> result) {
        return new Outgoing(element, result) {
            @Override
            public void evicted() {
                failResult(this, Reason.EVICTED, null);
            }
        };
    }

    void start() {
        thread.start();
    }

    /** Goes on sending for up to a timeout, and then closes the producer until the next start, which sends the rest. */
    void suspend(Duration timeout) {
        long start = System.nanoTime();
        while (unsent() > 0
                && System.nanoTime() - start < timeout.toNanos()
                && !Thread.currentThread().isInterrupted()) {
            LockSupport.parkNanos(SUSPEND_POLL_NANOS);
        }
        thread.suspend();
    }

    boolean isStarted() {
        return thread.isStarted();
    }

    private void run() throws Exception {
        failure = null;
        try {
            for (Outgoing again : window) {
                send(again);
            }
            while (!thread.isStopping() && !(isDrained() && window.isEmpty())) {
                step();
            }
        } finally {
            producer = null;
            RetryingThread.close(producers::reset);
        }
    }

    /** Returns whether nothing more will enter the window. A shutdown does not wait for a full store to be cleared. */
    private boolean isDrained() {
        return outbox.isClosed()
                && taken == null
                && unsendable.replayed.isEmpty()
                && (outbox.isEmpty() || (finishing && isBlocked()));
    }

    boolean isBlocked() {
        return unsendable.isFull();
    }

    private void step() throws Exception {
        Outgoing oldest = window.peek();
        if (oldest != null && oldest.element() == null) {
            window.remove();
            windowSize--;
            windowBytes -= oldest.size;
        } else if (oldest != null && (isWindowFull() || isDrained())) {
            await(Objects.requireNonNull(oldest.sending));
        } else {
            Outgoing next = taken != null ? taken : take(oldest == null);
            if (next != null) {
                taken = next;
                window.add(next);
                taken = null;
                windowSize++;
                send(next);
            }
        }
        throwFailure();
    }

    /** Returns the next element to send, a replayed one first, or null after a wait. */
    private @Nullable Outgoing take(boolean windowIsEmpty) throws InterruptedException {
        Outgoing replayed = unsendable.replayed.poll();
        if (replayed != null) {
            return replayed;
        }
        if (isBlocked()) {
            unsendable.awaitRoom();
            return null;
        }
        // The wait is timed while a send may fail or a letter be replayed, since neither signals the outbox.
        return outbox.waitPop(windowIsEmpty && givenUp.get() == 0 ? UNTIMED : IQueue.DEFAULT_WAIT);
    }

    /** The window holds no more than the outbox may. */
    private boolean isWindowFull() {
        long maxBytes = outbox.maxBytes();
        return windowSize >= Math.min(WINDOW, outbox.capacity()) || (maxBytes > 0 && windowBytes >= maxBytes);
    }

    private static void await(Future<?> sending) throws InterruptedException {
        try {
            sending.get();
        } catch (ExecutionException expected) {
            // The callback has run first, and dealt with it.
        }
    }

    private void throwFailure() throws Exception {
        Exception error = failure;
        if (error != null) {
            throw error;
        }
    }

    private void send(Outgoing outgoing) throws Exception {
        Encoded element = outgoing.element();
        if (element == null) {
            return;
        }
        ProducerRecord<byte[], byte[]> record;
        try {
            record = format.write(element);
        } catch (RuntimeException | Error e) {
            deadLetter(outgoing, e);
            return;
        }
        int size = record.value().length;
        windowBytes += size - outgoing.size;
        outgoing.size = size;
        outgoing.sending = producer().send(record, (written, error) -> answered(outgoing, error));
        throwFailure();
    }

    private Producer<byte[], byte[]> producer() throws InterruptedException {
        if (producer == null) {
            producer = producers.createProducer();
            clients.awaitLeaders(producer);
        }
        return producer;
    }

    private void answered(Outgoing outgoing, @Nullable Exception error) {
        if (error == null) {
            acknowledge(outgoing);
        } else if (error instanceof RecordTooLargeException
                || error instanceof RecordBatchTooLargeException
                || error instanceof InvalidRecordException) {
            try {
                deadLetter(outgoing, error);
            } catch (OutOfMemoryError e) {
                failure = error; // so that it is sent again, and the producer's thread lives on
            }
        } else if (failure == null) {
            failure = error;
        }
    }

    private void acknowledge(Outgoing outgoing) {
        if (outgoing.settle() != null) {
            sent.incrementAndGet();
            CompletableFuture<Void> durable = outgoing.durable;
            if (durable != null) {
                results.execute(() -> durable.complete(null));
            }
        }
        if (troubled) {
            troubled = false;
            trouble.clear(Trouble.Kind.SENDING);
        }
    }

    /** The element is settled only once it is kept, which takes memory. The lock is that of {@link Outgoing#settle}. */
    private void deadLetter(Outgoing outgoing, Throwable error) {
        synchronized (outgoing) {
            Encoded element = outgoing.element();
            if (element == null) {
                return;
            }
            unsendable.add(element, copyOf(element), error);
            givenUp.incrementAndGet();
            outgoing.settle();
        }
        failResult(outgoing, Reason.UNSENDABLE, error);
    }

    @SuppressWarnings("unchecked")
    T copyOf(Encoded element) {
        return (T) format.read(element.value());
    }

    void budgetChanged() {
        unsendable.budgetChanged();
    }

    private void failResult(Outgoing outgoing, Reason reason, @Nullable Throwable error) {
        CompletableFuture<Void> durable = outgoing.durable;
        if (durable != null) {
            results.execute(() -> durable.completeExceptionally(new NotDurableException(outbox.name(), reason, error)));
        }
    }

    long sent() {
        return sent.get();
    }

    /** Returns how many accepted elements are neither settled nor evicted. */
    long unsent() {
        long settled = sent.get() + givenUp.get(); // first, so that a race can only overstate the result
        QueueStats stats = outbox.stats();
        return stats.pushed() + unsendable.replays() - stats.evicted() - settled;
    }

    DeadLetters<T> unsendable() {
        return unsendable.letters();
    }

    /** Sends what is in the closed outbox for up to a timeout, ends the threads, and returns what is left. */
    List<Leftover<?>> finish(Duration timeout) {
        finishing = true;
        thread.start();
        thread.join(timeout);
        thread.abort();

        Leftovers left = new Leftovers();
        left.append(leave(window, Leftover.Kind.INTERRUPTED));
        Leftovers letters = new Leftovers();
        letters.drain(unsendable.letters()); // before the replayed ones are read, since it waits for a replay under way
        left.append(leave(taken == null ? List.of() : List.of(taken), Leftover.Kind.BACKLOG));
        left.append(leave(unsendable.replayed, Leftover.Kind.BACKLOG));
        for (List<Outgoing> chunk = outbox.tryPopBulk(CHUNK); !chunk.isEmpty(); chunk = outbox.tryPopBulk(CHUNK)) {
            left.append(leave(chunk, Leftover.Kind.BACKLOG));
        }
        left.append(letters);
        results.shutdown();
        try {
            boolean unused = results.awaitTermination(1, TimeUnit.SECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        return left;
    }

    /** Settles elements as leftovers, unless they are settled already. */
    private List<Leftover<?>> leave(Iterable<Outgoing> unsent, Leftover.Kind kind) {
        List<Encoded> elements = new ArrayList<>();
        for (Outgoing outgoing : unsent) {
            Encoded element = outgoing.settle();
            if (element != null) {
                elements.add(element);
                givenUp.incrementAndGet();
                failResult(outgoing, Reason.LEFT_OVER, null);
            }
        }
        String queue = outbox.name();
        return new MappedList<>(
                List.copyOf(elements), element -> new Leftover<>(copyOf(element), kind, queue, null, null));
    }
}
