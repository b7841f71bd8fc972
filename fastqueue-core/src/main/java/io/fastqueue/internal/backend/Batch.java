package io.fastqueue.internal.backend;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A run of elements in parallel arrays: each element's sequence number, size, emptied envelope and attempts. Only the array
 * of the elements always exists. One thread uses a batch at a time. Elements before {@link #position} are done.
 */
public final class Batch {

    /** The sequence number of an element that is in no pipeline. */
    public static final long UNNUMBERED = -1;

    /** As a limit in bytes, it lets elements of any size through. */
    public static final long ANY_SIZE = Long.MAX_VALUE;

    /** Beyond this, a new array is cheaper than clearing the old one, which pays the collector's barrier for each slot. */
    private static final int MAX_REUSED_SIZE = 16;

    private static final @Nullable Object[] NO_ELEMENTS = {};

    public @Nullable Object[] elements;

    public int size;
    public int position;

    /** The place of its first element among all that the stage's scheduler has handed out. */
    public long ticket;

    /** For results, the number of elements that they were made from. */
    public int span;

    /** When its tokens were paid, by the queue's clock. It is set only under a rate limit. */
    public long paidAt;

    /**
     * The sequence number of the first element while they are consecutive, as they are until a stage drops or adds one.
     * It is {@link #UNNUMBERED} outside a pipeline.
     */
    private long firstSequence = UNNUMBERED;

    /** Null while the sequence numbers are consecutive. */
    private long @Nullable [] sequences;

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

    public Object element(int index) {
        return Objects.requireNonNull(elements[index]);
    }

    /** Returns the next elements in a list of their own. */
    public List<@Nullable Object> copyOfNext(int count) {
        List<@Nullable Object> copy = new ArrayList<>(count);
        for (int i = position; i < position + count; i++) {
            copy.add(elements[i]);
        }
        return copy;
    }

    public long sequence(int index) {
        long[] all = sequences;
        return all != null ? all[index] : firstSequence == UNNUMBERED ? UNNUMBERED : firstSequence + index;
    }

    /** Sets the sequence number of an element that comes after all others. */
    private void numberNext(int index, long sequence) {
        if (index == 0 && sequences == null) {
            firstSequence = sequence;
        } else if (sequences != null || sequence != sequence(index)) {
            sequences()[index] = sequence;
        }
    }

    /** Returns the array of the sequence numbers, making it if there is none. */
    private long[] sequences() {
        if (sequences == null) {
            long[] all = new long[elements.length];
            Arrays.setAll(all, this::sequence);
            sequences = all;
        }
        return sequences;
    }

    /** Returns what an element, or the one that it was made from, was charged against the queue's byte budget. */
    public long bytes(int index) {
        long[] all = sizes;
        return all == null ? 0 : all[index];
    }

    /** Returns the array of the elements' sizes, making it if there is none. */
    public long[] sizes() {
        if (sizes == null) {
            sizes = new long[elements.length];
        }
        return sizes;
    }

    public @Nullable Envelope envelope(int index) {
        @Nullable Envelope[] all = envelopes;
        return all == null || index >= all.length ? null : all[index];
    }

    /** Passes the acknowledgments of the next elements, if they have any, to an action. */
    public void forEachAcknowledgment(int count, Consumer<Acknowledgment> action) {
        for (int i = position; i < position + count; i++) {
            Acknowledgment acknowledgment = Envelope.acknowledgmentOf(envelope(i));
            if (acknowledgment != null) {
                action.accept(acknowledgment);
            }
        }
    }

    /** Returns how many of the next elements, up to {@code max}, have no envelope and are yet to be tried. */
    public int plainAhead(int max) {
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
    public @Nullable Object sharedContext(int count) {
        Object context = Envelope.contextOf(envelope(position));
        for (int i = 1; context != null && i < count; i++) {
            if (Envelope.contextOf(envelope(position + i)) != context) {
                return null;
            }
        }
        return context;
    }

    public Attempts attempts(int index) {
        @Nullable Attempts[] all = attempts;
        Attempts made = all == null || index >= all.length ? null : all[index];
        return made == null ? Attempts.NONE : made;
    }

    /** Records the attempts of some elements. */
    public void setAttempts(int from, int count, Attempts made) {
        if (attempts == null || attempts.length < from + count) {
            attempts = attempts == null ? new Attempts[elements.length] : Arrays.copyOf(attempts, elements.length);
        }
        Arrays.fill(attempts, from, from + count, made);
    }

    /** Returns how many of the next elements may go into one call. */
    public int sizeOfNextCall() {
        if (attempts == null) {
            return remaining();
        }
        int end = position + 1;
        while (end < size && attempts(position).goesWith(attempts(end))) {
            end++;
        }
        return end - position;
    }

    /**
     * Returns how many of the next elements, up to {@code max}, have the same {@linkplain Acknowledgment#remainingStages
     * remaining stages}. The results of a call for others too would go to branches that have finished with some of them.
     */
    public int boundForSameStages(int max) {
        Acknowledgment first = Envelope.acknowledgmentOf(envelope(position));
        for (int count = 1; first != null && count < max; count++) {
            Acknowledgment next = Envelope.acknowledgmentOf(envelope(position + count));
            if (next != null && !next.remainingStages().equals(first.remainingStages())) {
                return count;
            }
        }
        return max;
    }

    public long remainingBytes() {
        return bytesOf(position, size);
    }

    /** Returns the total size of the elements in a range. */
    public long bytesOf(int from, int to) {
        long total = 0;
        for (int i = from; sizes != null && i < to; i++) {
            total += sizes[i];
        }
        return total;
    }

    /** Returns how many of the next elements, up to {@code max}, have no more than some bytes together. */
    public int countWithin(int max, long bytes) {
        int limit = Math.min(max, remaining());
        if (sizes == null || bytes == ANY_SIZE) {
            return limit;
        }
        int count = 0;
        for (long left = bytes; count < limit && sizes[position + count] <= left; count++) {
            left -= sizes[position + count];
        }
        return count;
    }

    /** Returns the next elements, with all that is known of them, in a batch of their own. */
    public Batch copyOf(int count) {
        return copyTo(new Batch(count), count);
    }

    /** Adds the next elements, with all that is known of them, to another batch, and returns that. */
    public Batch copyTo(Batch target, int count) {
        if (count == 1) { // a copy of an array of references is a call into the collector
            target.add(element(position), sequence(position), bytes(position), envelope(position), attempts(position));
        } else if (count > 1) {
            copyRunTo(target, count);
        }
        return target;
    }

    private void copyRunTo(Batch target, int count) {
        int at = target.size;
        target.reserve(at + count);
        if (sequences == null && target.sequences == null && (at == 0 || target.sequence(at) == sequence(position))) {
            target.numberNext(at, sequence(position));
        } else {
            long[] numbers = target.sequences();
            for (int i = 0; i < count; i++) {
                numbers[at + i] = sequence(position + i);
            }
        }
        if (sizes != null || target.sizes != null) {
            System.arraycopy(sizes(), position, target.sizes(), at, count);
        }
        if (envelopes != null) {
            System.arraycopy(envelopes, position, target.envelopes(), at, count);
        }
        for (int i = 0; attempts != null && i < count; i++) {
            if (!attempts(position + i).isFresh()) {
                target.setAttempts(at + i, 1, attempts(position + i));
            }
        }
        System.arraycopy(elements, position, target.elements, at, count);
        target.size += count;
    }

    public void setEnvelope(int index, @Nullable Envelope envelope) {
        envelopes()[index] = envelope;
    }

    private @Nullable Envelope[] envelopes() {
        if (envelopes == null) {
            envelopes = new Envelope[elements.length];
        }
        return envelopes;
    }

    /** Makes room for a number of elements in all. */
    public void reserve(int capacity) {
        if (capacity > elements.length) {
            resize(Math.max(capacity, 2 * elements.length));
        }
    }

    private void resize(int capacity) {
        if (envelopes != null) {
            envelopes = Arrays.copyOf(envelopes, capacity);
        }
        if (sizes != null) {
            sizes = Arrays.copyOf(sizes, capacity);
        }
        if (sequences != null) {
            sequences = Arrays.copyOf(sequences, capacity);
        }
        elements = Arrays.copyOf(elements, capacity);
    }

    /** Gives up the spare room of a batch that is mostly empty, so that it holds memory in proportion to its size. */
    public void trim() {
        if (size < elements.length / 4) {
            resize(size);
        }
    }

    /** Separates the elements from their envelopes, after items were put straight into {@link #elements}. */
    public void openEnvelopes() {
        for (int i = 0; i < size; i++) {
            if (elements[i] instanceof Envelope envelope) {
                setEnvelope(i, envelope);
                Acknowledgment acknowledgment = envelope.acknowledgment();
                if (acknowledgment != null && acknowledgment.isReplay()) {
                    setAttempts(i, 1, Attempts.replayed());
                }
                elements[i] = envelope.open();
            }
        }
    }

    /** Numbers the elements from {@code first} on. */
    public void number(long first) {
        firstSequence = first;
        sequences = null;
    }

    /** Adds an element for which calls may have been made. */
    public void add(Object element, long sequence, long bytes, @Nullable Envelope envelope, Attempts made) {
        if (!made.isFresh()) {
            reserve(size + 1);
            setAttempts(size, 1, made);
        }
        add(element, sequence, bytes, envelope);
    }

    public void add(Object element, long sequence, long bytes, @Nullable Envelope envelope) {
        int index = size;
        reserve(index + 1);
        numberNext(index, sequence);
        elements[index] = element;
        if (bytes != 0 || sizes != null) {
            sizes()[index] = bytes;
        }
        if (envelope != null) {
            setEnvelope(index, envelope);
        }
        size = index + 1;
    }

    /**
     * Makes room for one result of each of another batch's next elements. Returns whether those can be {@linkplain
     * #addFollowing added quickly}: they need no sizes, and their numbers follow on from ours.
     */
    public boolean prepareToFollow(Batch inputs, int count) {
        reserve(size + count);
        if (size == 0 && sequences == null) {
            firstSequence = inputs.sequence(inputs.position);
        }
        boolean follows = sequences == null
                && sizes == null
                && inputs.sequences == null
                && inputs.sizes == null
                && sequence(size) == inputs.sequence(inputs.position);
        if (follows) {
            // A function that changes its input and returns it then costs no store, and so no barrier of the collector.
            System.arraycopy(inputs.elements, inputs.position, elements, size, count);
        }
        return follows;
    }

    /** Adds an element with the next sequence number, after {@link #prepareToFollow}. */
    public void addFollowing(Object element) {
        if (elements[size] != element) {
            elements[size] = element;
        }
        size++;
    }

    /** Moves the next {@code count} elements to the end of another batch, and lets go of them. */
    public void moveTo(Batch target, int count) {
        if (target.size == 0 && count == size) {
            target.takeArraysOf(this);
            return;
        }
        copyTo(target, count);
        Arrays.fill(elements, position, position + count, null);
        position += count;
    }

    private void takeArraysOf(Batch whole) {
        elements = whole.elements;
        firstSequence = whole.firstSequence;
        sequences = whole.sequences;
        sizes = whole.sizes;
        envelopes = whole.envelopes;
        attempts = whole.attempts;
        size = whole.size;
        whole.position = size;
        whole.elements = NO_ELEMENTS;
        whole.envelopes = null;
    }

    /** Drops the stale ones of the next elements, by packing the rest to the right. Returns how many it dropped. */
    public int skipStale(int count) {
        @Nullable Envelope[] all = Objects.requireNonNull(envelopes);
        int first = position + count;
        for (int i = first - 1; i >= position; i--) {
            if (!Objects.requireNonNull(Envelope.acknowledgmentOf(all[i])).isStale() && --first != i) {
                elements[first] = elements[i];
                all[first] = all[i];
                if (attempts != null) {
                    setAttempts(first, 1, attempts(i));
                }
                if (sizes != null) {
                    sizes[first] = sizes[i];
                }
                sequences()[first] = sequence(i);
            }
        }
        int skipped = first - position;
        position = first;
        return skipped;
    }

    /** Forgets all elements from an index on. */
    public void truncate(int newSize) {
        if (newSize == size) {
            return;
        }
        for (int i = newSize; i < size; i++) {
            elements[i] = null;
        }
        if (envelopes != null) {
            Arrays.fill(envelopes, newSize, size, null);
        }
        size = newSize;
    }

    public void clear() {
        if (size > MAX_REUSED_SIZE) {
            elements = NO_ELEMENTS;
            envelopes = null;
            sizes = null;
            size = 0;
        }
        truncate(0);
        attempts = null;
        sequences = null;
        firstSequence = UNNUMBERED;
        position = 0;
    }
}
