package io.fastqueue.spring.kafka.internal.producer;

import io.fastqueue.ContextCodec;
import io.fastqueue.IQueue;
import io.fastqueue.PushContext;
import io.fastqueue.QueueBuilder;
import io.fastqueue.internal.Consumable;
import io.fastqueue.internal.ConsumerView;
import io.fastqueue.internal.ProducerRules;
import io.fastqueue.spring.internal.MappedList;
import io.fastqueue.spring.kafka.NotDurableException;
import io.fastqueue.spring.kafka.NotDurableException.Reason;
import io.fastqueue.spring.kafka.internal.client.RetryingThread;
import io.fastqueue.spring.kafka.internal.format.RecordFormat;
import io.fastqueue.spring.kafka.internal.format.RecordFormat.Encoded;
import io.fastqueue.worker.DeadLetter;
import io.fastqueue.worker.DeadLetters;
import io.fastqueue.worker.Leftover;
import io.fastqueue.worker.internal.FailureLog;
import io.fastqueue.worker.internal.Leftovers;
import io.fastqueue.worker.internal.deadletter.DeadLetterBounds;
import io.fastqueue.worker.internal.deadletter.DeadLetterIds;
import io.fastqueue.worker.internal.deadletter.LocalDeadLetters;
import io.fastqueue.worker.internal.deadletter.MemoryDeadLetter;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** An outbox on the heap. An element is durable only once the broker has it, and a shutdown hands over all the others. */
public final class MemoryOutbox<T> implements Outbox<T> {

    private static final long NO_SEQUENCE = -1;

    private final IQueue<Outgoing> queue;
    private final ConsumerView view;
    private final RecordFormat format;
    private final boolean mayDrop;
    private final FailureLog log;
    private final LocalDeadLetters unsendable;
    private final long[] sizes = new long[Sender.CHUNK];

    /** Replayed elements wait here, since the queue may be full. */
    private final Queue<Outgoing> replayed = new LinkedBlockingQueue<>();

    /** Runs the callers' callbacks, which must stay off the producer's thread and out of the queue's lock. */
    private final ThreadPoolExecutor results;

    /** Takes whether the oldest unsendable elements {@code mayDrop} to make room for newer ones. */
    public MemoryOutbox(QueueBuilder<Outgoing> settings, RecordFormat format, boolean mayDrop) {
        this.queue = settings.build();
        this.view = ConsumerView.of((Consumable) queue);
        this.format = format;
        this.mayDrop = mayDrop;
        String title = Sender.titleOf(queue);
        log = new FailureLog(title);
        unsendable = new LocalDeadLetters(
                new DeadLetterBounds(title, queue::maxBytes, DeadLetters.DEFAULT_CAPACITY, view.waiters()::wakeAll));
        ThreadFactory threads = RetryingThread.threads(queue.name() + "-durable");
        results = new ThreadPoolExecutor(
                0, 1, 1, TimeUnit.MINUTES, new LinkedBlockingQueue<>(), threads, (task, pool) -> task.run());
    }

    /** An element whose caller waits on a result. */
    private final class Awaited extends Outgoing {
        final CompletableFuture<Void> result = new CompletableFuture<>();

        Awaited(Encoded element) {
            super(element);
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

    @Override
    public IQueue<Outgoing> queue() {
        return queue;
    }

    @Override
    public boolean isPersistent() {
        return false;
    }

    @Override
    public Outgoing wrap(T element) {
        return measurable(new Outgoing(format.encode(element)), element);
    }

    private Outgoing measurable(Outgoing outgoing, T element) {
        if (queue.maxBytes() > 0) {
            outgoing.unmeasured = element;
        }
        return outgoing;
    }

    @Override
    public CompletableFuture<Void> pushDurably(T element) {
        Awaited outgoing = new Awaited(format.encode(element));
        if (!ProducerRules.pushAtOnce((Consumable) queue, measurable(outgoing, element))) {
            outgoing.result.completeExceptionally(new NotDurableException(queue.name(), Reason.REFUSED, null));
        }
        return outgoing.result;
    }

    @Override
    public int take(@Nullable Outgoing[] into, int max) {
        into[0] = replayed.poll();
        if (into[0] != null) {
            return 1;
        }
        if (isBlocked()) {
            return 0;
        }
        boolean measured = view.elements().isMeasured();
        int count = view.elements().take(into, measured ? sizes : null, max, false);
        for (int i = 0; measured && i < count; i++) {
            Objects.requireNonNull(into[i]).size = sizes[i];
        }
        return count;
    }

    @Override
    public boolean hasNext() {
        return !replayed.isEmpty() || (!isBlocked() && view.elements().available(1) > 0);
    }

    @Override
    public int waiting() {
        return replayed.size() + queue.stats().size();
    }

    @Override
    public void keep(Outgoing outgoing, Encoded element, Throwable error) {
        ContextCodec contexts = format.contexts();
        PushContext context = contexts == null ? null : contexts.restore(element.context());
        DeadLetter<Object> letter = new DeadLetter<>(
                DeadLetterIds.SHARED.next(),
                copyOf(element),
                error,
                1,
                Instant.now(),
                queue.name(),
                NO_SEQUENCE,
                context);
        unsendable.add(List.of(new MemoryDeadLetter(letter, element.value().length, () -> replay(element))), mayDrop);
        log.failed(1, 1, false, error, null);
    }

    private boolean replay(Encoded element) {
        if (queue.isClosed()) {
            return false;
        }
        replayed.add(new Outgoing(element));
        view.waiters().wakeAll();
        return true;
    }

    @SuppressWarnings("unchecked")
    private T copyOf(Encoded element) {
        return (T) format.readOrBytes(element.value());
    }

    @Override
    @SuppressWarnings("unchecked")
    public DeadLetters<T> unsendable() {
        return (DeadLetters<T>) unsendable.service();
    }

    @Override
    public boolean isBlocked() {
        return unsendable.bounds().isFull();
    }

    @Override
    public void budgetChanged() {
        unsendable.bounds().unblockIfThereIsRoom();
    }

    @Override
    public List<Leftover<?>> shutdown(List<Outgoing> unsettled) {
        Leftovers left = new Leftovers();
        left.append(leave(unsettled, Leftover.Kind.INTERRUPTED));
        Leftovers letters = new Leftovers();
        letters.drain(unsendable.service()); // before the replayed ones are read, since it waits for a replay under way
        left.append(leave(replayed, Leftover.Kind.BACKLOG));
        replayed.clear();
        // In chunks, so that it needs little memory.
        for (List<Outgoing> chunk = queue.tryPopBulk(Sender.CHUNK);
                !chunk.isEmpty();
                chunk = queue.tryPopBulk(Sender.CHUNK)) {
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
                outgoing.notSent(Reason.LEFT_OVER, null);
            }
        }
        String name = queue.name();
        return new MappedList<>(
                List.copyOf(elements), element -> new Leftover<>(copyOf(element), kind, name, null, null));
    }
}
