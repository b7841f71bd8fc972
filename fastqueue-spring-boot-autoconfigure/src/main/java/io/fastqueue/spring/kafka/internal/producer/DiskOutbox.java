package io.fastqueue.spring.kafka.internal.producer;

import io.fastqueue.Codec;
import io.fastqueue.ContextCodec;
import io.fastqueue.IQueue;
import io.fastqueue.PushContext;
import io.fastqueue.QueueBuilder;
import io.fastqueue.disk.DiskQueue;
import io.fastqueue.internal.Acknowledgment;
import io.fastqueue.internal.Consumable;
import io.fastqueue.internal.ConsumerView;
import io.fastqueue.internal.ElementSource;
import io.fastqueue.internal.Envelope;
import io.fastqueue.spring.kafka.NotDurableException;
import io.fastqueue.spring.kafka.NotDurableException.Reason;
import io.fastqueue.spring.kafka.internal.format.RecordFormat;
import io.fastqueue.spring.kafka.internal.format.RecordFormat.Encoded;
import io.fastqueue.worker.DeadLetters;
import io.fastqueue.worker.Leftover;
import io.fastqueue.worker.internal.DurableSource;
import io.fastqueue.worker.internal.DurableSource.Diagnosis;
import io.fastqueue.worker.internal.DurableSource.Metric;
import io.fastqueue.worker.internal.FailureLog;
import io.fastqueue.worker.internal.deadletter.DeadLetterService;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * An outbox that is a disk queue, with the sender as its consumer. An element leaves it when the broker has acknowledged
 * it, and an unsendable one is its dead letter.
 *
 * <p>The files are just those of a queue whose implementation is {@code disk}, so a backlog outlasts a switch between the
 * two. They have no keys: the sender computes those from copies of the elements.
 */
public final class DiskOutbox<T> implements Outbox<T> {

    /** Keeps a record's value as it is, so that sending needs no second encoding. */
    private static final class Values implements Codec<Outgoing> {
        @Override
        public byte[] encode(Outgoing outgoing) {
            return valueOf(outgoing);
        }

        @Override
        public Outgoing decode(byte[] bytes) {
            return new Outgoing(new Encoded(null, bytes, Map.of()));
        }
    }

    /** Restores a context whose text can be read again. */
    private record Contexts(ContextCodec codec) implements ContextCodec {
        @Override
        public Map<String, String> capture() {
            return codec.capture();
        }

        @Override
        public PushContext restore(Map<String, String> captured) {
            return new StoredContext(captured, codec);
        }
    }

    private record StoredContext(Map<String, String> text, ContextCodec codec) implements PushContext {
        @Override
        public AutoCloseable enter() {
            return codec.restore(text).enter();
        }

        @Override
        public @Nullable String traceId() {
            return codec.restore(text).traceId();
        }
    }

    private final DiskQueue<Outgoing> queue;
    private final DurableSource source;
    private final ElementSource elements;
    private final RecordFormat format;
    private final boolean mayDrop;
    private final FailureLog log;
    private final @Nullable Object[] deliveries = new Object[Sender.CHUNK];
    private final long[] sizes = new long[Sender.CHUNK];

    /** Opens the folder as {@link DiskQueue#open} does. */
    public DiskOutbox(QueueBuilder<Outgoing> settings, Path directory, RecordFormat format, boolean mayDrop) {
        ContextCodec contexts = format.contexts();
        this.queue = contexts == null
                ? DiskQueue.open(settings, directory, new Values())
                : DiskQueue.open(settings, directory, new Values(), new Contexts(contexts));
        this.source = (DurableSource) queue;
        this.elements = ConsumerView.of((Consumable) queue).elements();
        ((DeadLetterService<?>) queue.deadLetters())
                .listElementsAs(kept ->
                        format.readOrBytes(kept instanceof Outgoing outgoing ? valueOf(outgoing) : (byte[]) kept));
        this.format = format;
        this.mayDrop = mayDrop;
        this.log = new FailureLog(Sender.titleOf(queue));
        source.attachRelay(this);
    }

    private static byte[] valueOf(Outgoing outgoing) {
        return Objects.requireNonNull(outgoing.element()).value();
    }

    @Override
    public IQueue<Outgoing> queue() {
        return queue;
    }

    @Override
    public boolean isPersistent() {
        return true;
    }

    @Override
    public Outgoing wrap(T element) {
        Outgoing outgoing = new Outgoing(new Encoded(null, format.valueOf(element), Map.of()));
        outgoing.unmeasured = queue.maxBytes() > 0 ? element : null;
        return outgoing;
    }

    @Override
    public CompletableFuture<Void> pushDurably(T element) {
        CompletableFuture<Void> synced = queue.pushDurably(wrap(element));
        return synced.isCompletedExceptionally()
                ? CompletableFuture.failedFuture(new NotDurableException(queue.name(), Reason.REFUSED, null))
                : synced;
    }

    @Override
    public int take(@Nullable Outgoing[] into, int max) {
        int count = isBlocked() ? 0 : elements.take(deliveries, sizes, max, false);
        for (int i = 0; i < count; i++) {
            Envelope delivery = (Envelope) Objects.requireNonNull(deliveries[i]);
            deliveries[i] = null;
            Outgoing outgoing = (Outgoing) Objects.requireNonNull(delivery.open());
            outgoing.stored = delivery.acknowledgment();
            outgoing.storedContext = delivery.context() instanceof StoredContext context ? context.text : null;
            outgoing.size = sizes[i];
            into[i] = outgoing;
        }
        return count;
    }

    @Override
    public boolean hasNext() {
        return !isBlocked() && elements.available(1) > 0;
    }

    @Override
    public int waiting() {
        return queue.stats().size();
    }

    @Override
    public void keep(Outgoing outgoing, Encoded element, Throwable error) {
        Objects.requireNonNull(outgoing.stored)
                .failed(new Acknowledgment.Failure(queue.name(), Set.of(), 1, error, mayDrop));
        log.failed(1, 1, false, error, null);
    }

    @Override
    @SuppressWarnings("unchecked")
    public DeadLetters<T> unsendable() {
        return (DeadLetters<T>) queue.deadLetters();
    }

    @Override
    public boolean isBlocked() {
        return source.deadLetterBounds().isFull();
    }

    @Override
    public @Nullable String trouble() {
        return queue.diskStats().trouble();
    }

    @Override
    public @Nullable Diagnosis diagnosis() {
        return source.report().trouble();
    }

    @Override
    public List<Metric> metrics() {
        return source.report().metrics().stream()
                .map(each -> new Metric("disk." + each.name(), each.isCounter(), each.description(), each.value()))
                .toList();
    }

    @Override
    public List<Leftover<?>> shutdown(List<Outgoing> unsettled) {
        queue.shutdown();
        return List.of();
    }
}
