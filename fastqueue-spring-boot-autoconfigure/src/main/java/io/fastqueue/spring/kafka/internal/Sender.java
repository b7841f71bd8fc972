package io.fastqueue.spring.kafka.internal;

import io.fastqueue.IQueue;
import io.fastqueue.QueueStats;
import io.fastqueue.spring.kafka.NotDurableException;
import io.fastqueue.spring.kafka.NotDurableException.Reason;
import io.fastqueue.worker.DeadLetters;
import io.fastqueue.worker.Leftover;
import io.fastqueue.worker.internal.DeadLetterStore;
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
import java.util.function.ToLongFunction;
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
 */
final class Sender<T> {

    /** The most elements that have left the outbox and are not yet acknowledged. */
    private static final int WINDOW = 16_384;

    private static final Duration UNTIMED = ChronoUnit.FOREVER.getDuration();

    private final IQueue<Outgoing<T>> outbox;
    private final Clients clients;
    private final RecordFormat format;
    private final Trouble trouble;
    private final DefaultKafkaProducerFactory<byte[], byte[]> producers;
    private final DeadLetterStore<T> unsendable;
    private final RetryingThread thread;
    private final Queue<Outgoing<T>> window = new ConcurrentLinkedQueue<>();
    private final AtomicLong sent = new AtomicLong();
    private final AtomicLong givenUp = new AtomicLong();

    /** Runs the callers' callbacks, which must stay off the producer's thread and out of the outbox's lock. */
    private final ThreadPoolExecutor results;

    // Only the thread uses these.
    private @Nullable Producer<byte[], byte[]> producer;
    private int windowSize;
    private long windowBytes;

    private volatile @Nullable Exception failure;
    private volatile boolean troubled;
    private volatile ToLongFunction<? super T> sizeOf = element -> 0;

    @SuppressWarnings("unchecked")
    Sender(IQueue<Outgoing<T>> outbox, Clients clients, RecordFormat format, Trouble trouble) {
        this.outbox = outbox;
        this.clients = clients;
        this.format = format;
        this.trouble = trouble;
        String name = outbox.name();
        producers = clients.producer("sender", Map.of());
        unsendable = new DeadLetterStore<>("The sender of queue '" + name + "'", outbox, DeadLetters.DEFAULT_CAPACITY);
        thread = new RetryingThread(name + "-sender", this::run, error -> {
            trouble.report(Trouble.Kind.SENDING, error);
            troubled = true;
        });
        ThreadFactory threads = RetryingThread.threads(name + "-durable");
        results = new ThreadPoolExecutor(
                0, 1, 1, TimeUnit.MINUTES, new LinkedBlockingQueue<>(), threads, (task, pool) -> task.run());
    }

    /** Returns an element for the outbox whose caller waits on a result. */
    Outgoing<T> durable(T element, CompletableFuture<Void> result) {
        return new Outgoing<>(element, result) {
            @Override
            public void evicted() {
                failResult(this, Reason.EVICTED, null);
            }
        };
    }

    void start() {
        thread.start();
    }

    boolean isStarted() {
        return thread.isStarted();
    }

    private void run() throws Exception {
        failure = null;
        try {
            for (Outgoing<T> again : window) {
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

    private boolean isDrained() {
        return outbox.isClosed() && outbox.isEmpty();
    }

    private void step() throws Exception {
        Outgoing<T> oldest = window.peek();
        if (oldest != null && oldest.element() == null) {
            window.remove();
            windowSize--;
            windowBytes -= oldest.size;
        } else if (oldest != null && (isWindowFull() || isDrained())) {
            await(Objects.requireNonNull(oldest.sending));
        } else {
            // While records are unacknowledged, the wait is timed, so that a failed send is noticed.
            Outgoing<T> next = outbox.waitPop(oldest == null ? UNTIMED : IQueue.DEFAULT_WAIT);
            if (next != null) {
                window.add(next);
                windowSize++;
                send(next);
            }
        }
        throwFailure();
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

    private void send(Outgoing<T> outgoing) throws Exception {
        T element = outgoing.element();
        if (element == null) {
            return;
        }
        ProducerRecord<byte[], byte[]> record;
        try {
            record = format.write(element);
        } catch (RuntimeException | Error e) {
            deadLetter(outgoing, 0, e);
            return;
        }
        int size = record.value().length;
        windowBytes += size - outgoing.size;
        outgoing.size = size;
        outgoing.sending = producer().send(record, (written, error) -> answered(outgoing, size, error));
        throwFailure();
    }

    private Producer<byte[], byte[]> producer() throws InterruptedException {
        if (producer == null) {
            producer = producers.createProducer();
            clients.awaitLeaders(producer);
        }
        return producer;
    }

    private void answered(Outgoing<T> outgoing, int size, @Nullable Exception error) {
        if (error == null) {
            acknowledge(outgoing);
        } else if (error instanceof RecordTooLargeException
                || error instanceof RecordBatchTooLargeException
                || error instanceof InvalidRecordException) {
            deadLetter(outgoing, size, error);
        } else if (failure == null) {
            failure = error;
        }
    }

    private void acknowledge(Outgoing<T> outgoing) {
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

    private void deadLetter(Outgoing<T> outgoing, int size, Throwable error) {
        T element = outgoing.settle();
        if (element != null) {
            unsendable.add(element, size, error, () -> replay(element));
            givenUp.incrementAndGet();
            failResult(outgoing, Reason.UNSENDABLE, error);
        }
    }

    private boolean replay(T element) {
        return DeadLetterStore.hasRoom(outbox, () -> sizeOf.applyAsLong(element))
                && outbox.tryPush(new Outgoing<>(element, null));
    }

    void setByteLimit(long maxBytes, ToLongFunction<? super T> function) {
        outbox.setByteLimit(maxBytes, outgoing -> function.applyAsLong(Objects.requireNonNull(outgoing.element())));
        sizeOf = function;
    }

    private void failResult(Outgoing<T> outgoing, Reason reason, @Nullable Throwable error) {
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
        return stats.pushed() - stats.evicted() - settled;
    }

    DeadLetters<T> unsendable() {
        return unsendable;
    }

    /** Sends what is in the closed outbox for up to a timeout, ends the threads, and returns what is left. */
    List<Leftover<?>> finish(Duration timeout) {
        thread.start();
        thread.join(timeout);
        thread.abort();

        List<Leftover<?>> left = new ArrayList<>();
        window.forEach(outgoing -> leave(outgoing, Leftover.Kind.INTERRUPTED, left));
        outbox.tryPopBulk(Integer.MAX_VALUE).forEach(outgoing -> leave(outgoing, Leftover.Kind.BACKLOG, left));
        DeadLetterStore.drainTo(left, unsendable);
        results.shutdown();
        try {
            boolean unused = results.awaitTermination(1, TimeUnit.SECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        return left;
    }

    private void leave(Outgoing<T> outgoing, Leftover.Kind kind, List<Leftover<?>> into) {
        T element = outgoing.settle();
        if (element != null) {
            into.add(new Leftover<>(element, kind, outbox.name(), null));
            givenUp.incrementAndGet();
            failResult(outgoing, Reason.LEFT_OVER, null);
        }
    }
}
