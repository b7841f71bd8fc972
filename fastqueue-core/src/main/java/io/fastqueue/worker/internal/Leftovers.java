package io.fastqueue.worker.internal;

import io.fastqueue.IQueue;
import io.fastqueue.PushContext;
import io.fastqueue.internal.backend.Backend;
import io.fastqueue.internal.backend.Batch;
import io.fastqueue.internal.backend.Envelope;
import io.fastqueue.internal.backend.Stamped;
import io.fastqueue.worker.DeadLetters;
import io.fastqueue.worker.Leftover;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.RandomAccess;
import java.util.TreeMap;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * What a stop hands over. A backlog may fill most of the heap, so it is kept in arrays that take no more room than its
 * slots in the queue did, and each {@link Leftover} is made when it is asked for.
 */
public final class Leftovers extends AbstractList<Leftover<?>> implements RandomAccess, WorkCollector {

    private static final int CHUNK_LENGTH = 1024;

    /** Runs of leftovers, by the index of their first. */
    private final TreeMap<Integer, IntFunction<Leftover<?>>> runs = new TreeMap<>();

    private int size;

    @Override
    public Leftover<?> get(int index) {
        Objects.checkIndex(index, size);
        Map.Entry<Integer, IntFunction<Leftover<?>>> run = runs.floorEntry(index);
        return run.getValue().apply(index - run.getKey());
    }

    @Override
    public int size() {
        return size;
    }

    /** Appends a list, which must not change afterwards, without copying it. */
    public void append(List<? extends Leftover<?>> more) {
        append(more.size(), more::get);
    }

    private void append(int count, IntFunction<Leftover<?>> run) {
        if (count > 0) {
            runs.put(size, run);
            size += count;
        }
    }

    /** Moves dead letters here. */
    public void drain(DeadLetters<?> letters) {
        append(letters.drain().stream()
                .map(letter -> new Leftover<>(
                        letter.element(), Leftover.Kind.DEAD_LETTER, letter.stage(), letter.error(), letter.context()))
                .toList());
    }

    @Override
    public void append(Batch batch, int from, int inCall, String stage) {
        @Nullable Object[] elements = batch.elements;
        List<Leftover<?>> left = new ArrayList<>();
        for (int i = from; i < Math.min(batch.size, elements.length); i++) {
            Object element = elements[i];
            Throwable error = batch.attempts(i).lastError();
            Leftover.Kind kind = i < from + inCall || error != null ? Leftover.Kind.INTERRUPTED : Leftover.Kind.BACKLOG;
            if (element != null) {
                left.add(new Leftover<>(
                        element, kind, stage, error, (PushContext) Envelope.contextOf(batch.envelope(i))));
            }
        }
        append(left);
    }

    /** Moves the backlog of a queue here, whatever its rate limit. A durable queue keeps its own. */
    public void drain(IQueue<?> queue, String stage) {
        if (PolledBackend.hidesDurableQueue(queue)) {
            return;
        }
        Backend backend = PolledBackend.unlessBacked(queue);
        for (int left = backend.isDurable() ? 0 : queue.size(); left > 0; ) { // bounded, since producers may still push
            @Nullable Object[] items = new Object[Math.min(left, CHUNK_LENGTH)];
            int count = backend.drain(items);
            append(count, index -> backlog(items[index], stage));
            left = count == 0 ? 0 : left - count;
        }
    }

    /** Returns the leftover for an item of a queue: an element, or an envelope round one. */
    public static Leftover<?> backlog(@Nullable Object item, String stage) {
        return of(item, Leftover.Kind.BACKLOG, stage);
    }

    /** Like {@link #backlog}, with any kind. */
    public static Leftover<?> of(@Nullable Object item, Leftover.Kind kind, String stage) {
        Object context = item instanceof Envelope envelope ? envelope.context() : null;
        Object element = Objects.requireNonNull(Envelope.elementOf(item));
        return new Leftover<>(element, kind, stage, null, (PushContext) context, Stamped.dueTimeOf(item));
    }
}
