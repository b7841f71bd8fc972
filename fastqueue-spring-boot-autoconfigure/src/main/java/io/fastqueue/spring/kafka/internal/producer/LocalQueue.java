package io.fastqueue.spring.kafka.internal.producer;

import io.fastqueue.IQueue;
import io.fastqueue.PushContext;
import io.fastqueue.QueueBuilder;
import io.fastqueue.QueueStats;
import io.fastqueue.disk.DiskQueue;
import io.fastqueue.internal.backend.Acknowledgment;
import io.fastqueue.internal.backend.BackedQueue;
import io.fastqueue.internal.backend.Backend;
import io.fastqueue.internal.backend.Batch;
import io.fastqueue.internal.backend.Envelope;
import io.fastqueue.internal.backend.Stamped;
import io.fastqueue.spring.internal.MappedList;
import io.fastqueue.spring.internal.RetryingThread;
import io.fastqueue.spring.internal.codec.MdcAndTrace;
import io.fastqueue.spring.kafka.NotDurableException;
import io.fastqueue.spring.kafka.NotDurableException.Reason;
import io.fastqueue.spring.kafka.internal.format.RecordFormat;
import io.fastqueue.worker.DeadLetter;
import io.fastqueue.worker.DeadLetters;
import io.fastqueue.worker.Leftover;
import io.fastqueue.worker.internal.FailureLog;
import io.fastqueue.worker.internal.Leftovers;
import io.fastqueue.worker.internal.deadletter.DeadLetterBounds;
import io.fastqueue.worker.internal.deadletter.DeadLetterIds;
import io.fastqueue.worker.internal.deadletter.DeadLetterService;
import io.fastqueue.worker.internal.deadletter.LocalDeadLetters;
import io.fastqueue.worker.internal.deadletter.MemoryDeadLetter;
import io.fastqueue.worker.internal.durable.DurableSource;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The queue that pushes go to, and that the {@link Sender} works from. It is an ordinary queue of this library, so it has the
 * usual limits and overflow policy. Beside it is a store of dead letters, for the elements that cannot be sent.
 *
 * <p>In memory, an element is durable only once the broker has it, and a shutdown hands over all the others. On disk, the
 * sender is the disk queue's consumer: an element stays in the files until the broker has acknowledged it, and an unsendable
 * one is the disk queue's dead letter.
 */
public final class LocalQueue<T> {

    /** The most records that are taken at once. */
    static final int CHUNK = 256;

    private static final long NO_SEQUENCE = -1;

    private final IQueue<OutgoingRecord> queue;

    /** The same queue if it is on disk, and otherwise null. */
    private final @Nullable DurableSource disk;

    final Backend backend;
    private final RecordFormat format;
    private final boolean mayDrop;
    private final FailureLog log;
    /** The dead letters of a queue in memory. A disk queue has a store of its own. */
    private final LocalDeadLetters inMemory;

    private final DeadLetterBounds bounds;
    private final DeadLetterService<?> unsendable;

    /** Replayed dead letters of a queue in memory wait here, since the queue itself may be full. */
    private final Queue<OutgoingRecord> replayed = new LinkedBlockingQueue<>();

    /** Completes the results of durable pushes. Their callbacks must not run on the producer's thread or under a lock. */
    private final ThreadPoolExecutor results;

    /**
     * @param directory where the queue's folder is, or null for a queue in memory
     * @param mayDrop whether the oldest unsendable elements are dropped to make room for newer ones
     */
    public LocalQueue(
            QueueBuilder<OutgoingRecord> settings, @Nullable Path directory, RecordFormat format, boolean mayDrop) {
        this.queue = directory == null ? settings.build() : DiskCodec.open(settings, directory, format.contexts());
        this.disk = queue instanceof DurableSource source ? source : null;
        this.backend = BackedQueue.backendOf((BackedQueue) queue);
        this.format = format;
        this.mayDrop = mayDrop;
        String title = "The sender of queue '" + queue.name() + "'";
        this.log = new FailureLog(title);
        this.inMemory = new LocalDeadLetters(new DeadLetterBounds(
                title, queue::maxBytes, DeadLetters.DEFAULT_CAPACITY, backend.consumers()::wakeAll));
        this.bounds = disk == null ? inMemory.bounds() : disk.deadLetterBounds();
        this.unsendable = disk == null ? inMemory.service() : (DeadLetterService<?>) disk.deadLetters();
        unsendable.listElementsAs(kept ->
                format.readOrBytes(kept instanceof OutgoingRecord record ? record.requireValue() : (byte[]) kept));
        ThreadFactory threads = RetryingThread.threads(queue.name() + "-durable");
        this.results = new ThreadPoolExecutor(
                0, 1, 1, TimeUnit.MINUTES, new LinkedBlockingQueue<>(), threads, (task, pool) -> task.run());
        backend.attach(this);
    }

    public IQueue<OutgoingRecord> queue() {
        return queue;
    }

    public boolean isOnDisk() {
        return disk != null;
    }

    /** Returns the state of the files, or null for a queue in memory. */
    public DurableSource.@Nullable Report diskReport() {
        return disk == null ? null : disk.report();
    }

    /** Encodes an element that is being pushed. A disk queue captures the context itself, and stores no key. */
    public OutgoingRecord wrap(T element) {
        byte[] value = format.valueOf(element);
        OutgoingRecord record = isOnDisk()
                ? new OutgoingRecord(null, value, Map.of())
                : new OutgoingRecord(keyOrNull(element), value, format.captureContext());
        record.unmeasured = queue.maxBytes() > 0 ? element : null;
        return record;
    }

    private byte @Nullable [] keyOrNull(T element) {
        try {
            return format.keyOf(element);
        } catch (RuntimeException e) {
            return null; // the sender tries again, and then keeps the element as unsendable
        }
    }

    /** The byte budget gets the object that was pushed, and later callers a copy, so that the queue holds only bytes. */
    @SuppressWarnings("unchecked")
    public T unwrap(OutgoingRecord record) {
        Object pushed = record.unmeasured;
        record.unmeasured = null;
        return (T) (pushed != null ? pushed : format.read(record.requireValue()));
    }

    /** Pushes outside any transaction. The result completes when the disk has synced the element, or else the broker has it. */
    public CompletableFuture<Void> pushDurably(T element) {
        if (queue instanceof DiskQueue<OutgoingRecord> onDisk) {
            CompletableFuture<Void> synced = onDisk.pushDurably(wrap(element));
            return synced.isCompletedExceptionally() ? refusal() : synced;
        }
        AwaitedRecord record = new AwaitedRecord(wrap(element));
        return BackedQueue.pushAtOnceTo((BackedQueue) queue, record) ? record.result : refusal();
    }

    private CompletableFuture<Void> refusal() {
        return CompletableFuture.failedFuture(new NotDurableException(queue.name(), Reason.REFUSED, null));
    }

    /** A record whose caller waits to hear whether the broker has it. */
    private final class AwaitedRecord extends OutgoingRecord {
        final CompletableFuture<Void> result = new CompletableFuture<>();

        AwaitedRecord(OutgoingRecord plain) {
            super(plain.key, plain.requireValue(), plain.headers);
            unmeasured = plain.unmeasured;
        }

        @Override
        void sent() {
            results.execute(() -> result.complete(null));
        }

        @Override
        void notSent(Reason reason, @Nullable Throwable error) {
            results.execute(() -> result.completeExceptionally(new NotDurableException(queue.name(), reason, error)));
        }
    }

    /** Moves up to {@code max} records to the start of an array, replayed ones first, and returns their number. */
    int take(@Nullable OutgoingRecord[] into, int max) {
        into[0] = replayed.poll();
        if (into[0] != null) {
            return 1;
        }
        Batch batch = new Batch(0);
        if (!isBlocked()) {
            backend.take(batch, max, Batch.ANY_SIZE);
        }
        for (int i = 0; i < batch.size; i++) {
            into[i] = recordOf(batch, i);
        }
        return batch.size;
    }

    private static OutgoingRecord recordOf(Batch batch, int index) {
        OutgoingRecord record = (OutgoingRecord) batch.element(index);
        record.budgetBytes = batch.bytes(index);
        Envelope fromDisk = batch.envelope(index);
        record.stored = Envelope.acknowledgmentOf(fromDisk);
        if (Envelope.contextOf(fromDisk) instanceof MdcAndTrace.Restored context) {
            record.headers = context.captured();
        }
        return record;
    }

    /** Returns whether there is something to {@link #take}. The queue's waiters are signalled when that becomes true. */
    boolean hasNext() {
        return !replayed.isEmpty() || (!isBlocked() && backend.available(1) > 0);
    }

    /** Returns how many records are not yet taken, or wait in the {@link PartitionBuffers}. Delayed ones do not count. */
    int waiting() {
        QueueStats stats = queue.stats();
        return replayed.size() + stats.size() - stats.delayed();
    }

    /** Makes a dead letter of a record that cannot be sent. The caller settles the record afterwards. */
    void deadLetter(OutgoingRecord record, Throwable error) {
        if (record.stored != null) {
            record.stored.failed(new Acknowledgment.Failure(queue.name(), Set.of(), 1, error, mayDrop));
        } else {
            byte[] value = record.requireValue();
            OutgoingRecord again = new OutgoingRecord(record.key, value, record.headers);
            PushContext context = format.restoreContext(record.headers);
            DeadLetter<Object> letter = new DeadLetter<>(
                    DeadLetterIds.SHARED.next(), value, error, 1, Instant.now(), queue.name(), NO_SEQUENCE, context);
            inMemory.add(List.of(new MemoryDeadLetter(letter, value.length, () -> replay(again))), mayDrop);
        }
        log.failed(1, 1, false, error, null);
    }

    private boolean replay(OutgoingRecord record) {
        if (queue.isClosed()) {
            return false;
        }
        replayed.add(record);
        backend.consumers().wakeAll();
        return true;
    }

    @SuppressWarnings("unchecked")
    public DeadLetters<T> unsendable() {
        return (DeadLetters<T>) unsendable;
    }

    /** Returns whether unsendable elements fill their store, in which case nothing is taken from the queue. */
    public boolean isBlocked() {
        return bounds.isFull();
    }

    /** Called after a change of the byte budget, which also bounds the unsendable elements. */
    public void budgetChanged() {
        bounds.unblockIfThereIsRoom();
    }

    /** Ends the queue, and returns what would be lost with the process. That includes the {@code taken} records. */
    List<Leftover<?>> shutdown(List<OutgoingRecord> taken) {
        if (disk != null) {
            return disk.shutdown(Duration.ZERO);
        }
        Leftovers left = new Leftovers();
        left.append(handOver(taken, Leftover.Kind.INTERRUPTED));
        Leftovers letters = new Leftovers();
        letters.drain(unsendable); // before the replayed ones are read, since it waits for a replay under way
        left.append(handOver(replayed, Leftover.Kind.BACKLOG));
        replayed.clear();
        // In chunks, since the backlog may fill most of the heap.
        @Nullable Object[] some = new Object[CHUNK];
        for (int count = backend.drain(some); count > 0; count = backend.drain(some)) {
            left.append(handOver(Arrays.asList(some).subList(0, count), Leftover.Kind.BACKLOG));
            Arrays.fill(some, null);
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

    /** Settles records as leftovers, unless they are settled already. Each is decoded only when it is asked for. */
    private List<Leftover<?>> handOver(Iterable<? extends @Nullable Object> unsent, Leftover.Kind kind) {
        @SuppressWarnings("ArrayRecordComponent")
        record Unsent(byte[] value, @Nullable Instant dueAt) {}
        List<Unsent> values = new ArrayList<>();
        for (Object item : unsent) {
            OutgoingRecord record = (OutgoingRecord) Objects.requireNonNull(Envelope.elementOf(item));
            byte[] value = record.settle();
            if (value != null) {
                values.add(new Unsent(value, Stamped.dueTimeOf(item)));
                record.notSent(Reason.LEFT_OVER, null);
            }
        }
        return new MappedList<>(
                List.copyOf(values),
                each -> new Leftover<>(format.readOrBytes(each.value()), kind, queue.name(), null, null, each.dueAt()));
    }
}
