package io.fastqueue.worker.internal;

import io.fastqueue.PushContext;
import io.fastqueue.internal.Envelope;
import io.fastqueue.worker.Leftover;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A run of elements in parallel arrays: element, sequence number, size, emptied envelope and attempts. One thread uses it
 * at a time. Elements before {@link #position} are done.
 */
public final class Batch {

    /** The sequence number of an element that is in no pipeline. */
    static final long UNNUMBERED = -1;

    private static final long[] NO_SEQUENCES = {};

    @Nullable
    Object[] elements;

    int size;
    int position;

    /** The place of this batch among those that the {@link Dispatcher} has handed out. */
    long ticket;

    /** Each is one more than its sequence number, so that 0 stands for none. */
    private long[] sequences = NO_SEQUENCES;

    /** Null while every size is 0. */
    private long @Nullable [] sizes;

    private @Nullable Envelope @Nullable [] envelopes;

    /** Null until a call has failed or a replayed letter is added. */
    private @Nullable Attempts @Nullable [] attempts;

    public Batch(int capacity) {
        elements = new Object[capacity];
    }

    /** Returns how many elements are not done. */
    public int remaining() {
        return size - position;
    }

    Object element(int index) {
        return Objects.requireNonNull(elements[index]);
    }

    /** Returns the next elements in a list of their own. */
    List<@Nullable Object> copyOfNext(int count) {
        List<@Nullable Object> copy = new ArrayList<>(count);
        for (int i = position; i < position + count; i++) {
            copy.add(elements[i]);
        }
        return copy;
    }

    long sequence(int index) {
        return index < sequences.length ? sequences[index] - 1 : UNNUMBERED;
    }

    /** Returns what an element, or the one that it was made from, was charged against the queue's byte budget. */
    long bytes(int index) {
        long[] all = sizes;
        return all == null ? 0 : all[index];
    }

    /** Returns the array of the elements' sizes, making it if there is none. */
    long[] sizes() {
        if (sizes == null) {
            sizes = new long[elements.length];
        }
        return sizes;
    }

    public @Nullable Envelope envelope(int index) {
        @Nullable Envelope[] all = envelopes;
        return all == null ? null : all[index];
    }

    /** Returns how many of the next elements, up to {@code max}, have no envelope and are yet to be tried. */
    int plainAhead(int max) {
        int limit = Math.max(0, Math.min(max, remaining()));
        if (envelopes == null && attempts == null) {
            return limit;
        }
        int count = 0;
        while (count < limit
                && envelope(position + count) == null
                && attempts(position + count).isFresh()) {
            count++;
        }
        return count;
    }

    /** Returns the context of the next elements if they all share one. A call for several pushes belongs to none of them. */
    @Nullable
    Object sharedContext(int count) {
        Object context = Envelope.contextOf(envelope(position));
        for (int i = 1; context != null && i < count; i++) {
            if (Envelope.contextOf(envelope(position + i)) != context) {
                return null;
            }
        }
        return context;
    }

    /** Returns whether one of the next elements has a {@link CallObserver}. */
    boolean isObserved(int count) {
        for (int i = 0; envelopes != null && i < count; i++) {
            if (envelopes[position + i] instanceof CallObserver) {
                return true;
            }
        }
        return false;
    }

    Attempts attempts(int index) {
        @Nullable Attempts[] all = attempts;
        Attempts made = all == null || index >= all.length ? null : all[index];
        return made == null ? Attempts.NONE : made;
    }

    /** Records the attempts of some elements. */
    void setAttempts(int from, int count, Attempts made) {
        if (attempts == null || attempts.length < from + count) {
            attempts = attempts == null ? new Attempts[elements.length] : Arrays.copyOf(attempts, elements.length);
        }
        Arrays.fill(attempts, from, from + count, made);
    }

    /** Returns how many of the next elements may go into one call. */
    int runAhead() {
        if (attempts == null) {
            return remaining();
        }
        int end = position + 1;
        while (end < size && attempts(position).goesWith(attempts(end))) {
            end++;
        }
        return end - position;
    }

    long remainingBytes() {
        return sizes == null ? 0 : Arrays.stream(sizes, position, size).sum();
    }

    /** Adds the next elements, with all that is known of them, to another batch, and returns that. */
    Batch copyTo(Batch target, int count) {
        for (int i = position; i < position + count; i++) {
            target.add(element(i), sequence(i), bytes(i), envelope(i));
            if (!attempts(i).isFresh()) {
                target.setAttempts(target.size - 1, 1, attempts(i));
            }
        }
        return target;
    }

    public void setEnvelope(int index, Envelope envelope) {
        if (envelopes == null) {
            envelopes = new Envelope[elements.length];
        }
        envelopes[index] = envelope;
    }

    /** Makes room for a number of elements in all. */
    void reserve(int capacity) {
        if (capacity > elements.length) {
            resize(Math.max(capacity, 2 * elements.length));
        }
    }

    /** Makes room for their sequence numbers too. */
    public void reserveNumbered(int capacity) {
        reserve(capacity);
        if (sequences.length < elements.length) {
            sequences = Arrays.copyOf(sequences, elements.length);
        }
    }

    private void resize(int capacity) {
        if (envelopes != null) {
            envelopes = Arrays.copyOf(envelopes, capacity);
        }
        if (sizes != null) {
            sizes = Arrays.copyOf(sizes, capacity);
        }
        elements = Arrays.copyOf(elements, capacity);
    }

    /** Gives up the spare room of a batch that is mostly empty, so that it holds memory in proportion to its size. */
    public void trim() {
        if (size < elements.length / 4) {
            resize(size);
            sequences = Arrays.copyOf(sequences, size);
        }
    }

    /** Separates the elements from their envelopes, after items were put straight into {@link #elements}. */
    void openEnvelopes() {
        for (int i = 0; i < size; i++) {
            if (elements[i] instanceof Envelope envelope) {
                setEnvelope(i, envelope);
                elements[i] = envelope.open();
            }
        }
    }

    /** Numbers the elements from {@code first} on. */
    public void number(long first) {
        reserveNumbered(size);
        for (int i = 0; i < size; i++) {
            sequences[i] = first + i + 1;
        }
    }

    public void add(Object element, long sequence, long bytes, @Nullable Envelope envelope) {
        int index = size;
        if (index >= sequences.length) {
            reserveNumbered(index + 1);
        }
        elements[index] = element;
        sequences[index] = sequence + 1;
        if (bytes != 0 || sizes != null) {
            sizes()[index] = bytes;
        }
        if (envelope != null) {
            setEnvelope(index, envelope);
        }
        size = index + 1;
    }

    /** Moves the next {@code count} elements to the end of another batch. */
    public void moveTo(Batch target, int count) {
        target.reserveNumbered(target.size + count);
        System.arraycopy(elements, position, target.elements, target.size, count);
        System.arraycopy(sequences, position, target.sequences, target.size, count);
        if (sizes != null || target.sizes != null) {
            System.arraycopy(sizes(), position, target.sizes(), target.size, count);
        }
        for (int i = 0; envelopes != null && i < count; i++) {
            Envelope envelope = envelopes[position + i];
            if (envelope != null) {
                target.setEnvelope(target.size + i, envelope);
            }
        }
        target.size += count;
        position += count;
    }

    /** Drops the stale ones of the next elements, by packing the rest to the right. Returns how many it dropped. */
    int skipStale(int count) {
        @Nullable Envelope[] all = Objects.requireNonNull(envelopes);
        int first = position + count;
        for (int i = first - 1; i >= position; i--) {
            if (!Objects.requireNonNull(Envelope.acknowledgmentOf(all[i])).isStale() && --first != i) {
                elements[first] = elements[i];
                all[first] = all[i];
                if (sizes != null) {
                    sizes[first] = sizes[i];
                }
                if (first < sequences.length) {
                    sequences[first] = sequences[i];
                }
            }
        }
        int skipped = first - position;
        position = first;
        return skipped;
    }

    /**
     * Lists a range of elements as leftovers. A worker that outlasted its stop may still be adding to the batch.
     *
     * @param inCall how many of the first are in a call now
     */
    void collect(Leftovers into, int from, int inCall, String stage) {
        @Nullable Object[] all = elements;
        @Nullable Envelope[] opened = envelopes;
        List<Leftover<?>> left = new ArrayList<>();
        for (int i = from; i < Math.min(size, all.length); i++) {
            Object element = all[i];
            Throwable error = attempts(i).lastError();
            Leftover.Kind kind = i < from + inCall || error != null ? Leftover.Kind.INTERRUPTED : Leftover.Kind.BACKLOG;
            Object context = opened == null || i >= opened.length ? null : Envelope.contextOf(opened[i]);
            if (element != null) {
                left.add(new Leftover<>(element, kind, stage, error, (PushContext) context));
            }
        }
        into.append(left);
    }

    /** Forgets all elements from an index on. */
    void truncate(int newSize) {
        for (int i = newSize; i < size; i++) {
            elements[i] = null;
        }
        if (envelopes != null) {
            Arrays.fill(envelopes, newSize, size, null);
        }
        size = newSize;
    }

    void clear() {
        truncate(0);
        attempts = null;
        position = 0;
    }
}
