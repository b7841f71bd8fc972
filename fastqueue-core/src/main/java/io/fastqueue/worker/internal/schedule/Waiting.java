package io.fastqueue.worker.internal.schedule;

import io.fastqueue.internal.backend.Acknowledgment;
import io.fastqueue.internal.backend.Attempts;
import io.fastqueue.internal.backend.Backend;
import io.fastqueue.internal.backend.Batch;
import io.fastqueue.internal.backend.Envelope;
import io.fastqueue.internal.backend.Stamped;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Elements that wait inside a scheduler, first in, first out: behind a key, or for a retry. An element of a durable queue
 * may be {@linkplain Backend#unload unloaded}, and then takes 16 bytes here: its handle, and the time from which it waits.
 */
abstract class Waiting {

    /** The most handles in one array. The arrays begin small, since most keys have few elements. */
    private static final int MAX_RUN = 256;

    /** What becomes of an unloaded element that leaves. */
    interface Loader {

        /** What {@link #load} returns if the element is to stay for now. */
        long NOT_NOW = -1;

        /** May add the element to a batch. Returns its size in bytes, or {@link #NOT_NOW}. */
        long load(long handle, long since, Batch target);
    }

    /**
     * A place in the order of age.
     *
     * @param since a {@link System#nanoTime()}
     * @param serial breaks ties
     */
    record Rank(long since, long serial) implements Comparable<Rank> {
        @Override
        public int compareTo(Rank other) {
            return Long.signum(since != other.since ? since - other.since : serial - other.serial);
        }
    }

    private abstract static class Node {
        @Nullable
        Node next;
    }

    /** An element in memory, with all that its batch knew of it. */
    private static final class Entry extends Node {

        final Object element;
        final long sequence;
        final long bytes;
        final @Nullable Envelope envelope;
        final Attempts attempts;
        final long since;

        Entry(Batch batch, int index, long since) {
            this.element = batch.element(index);
            this.sequence = batch.sequence(index);
            this.bytes = batch.bytes(index);
            this.envelope = batch.envelope(index);
            this.attempts = batch.attempts(index);
            this.since = since;
        }
    }

    /** Some unloaded elements, from index {@code from} up to {@code to}. */
    private static final class Run extends Node {

        final long[] handles;
        final long[] since;
        int from;
        int to;

        Run(int length) {
            this.handles = new long[length];
            this.since = new long[length];
        }
    }

    /** Its place in the scheduler's {@code Timer}. */
    final Ring<Waiting> scheduled = new Ring<>(this);

    /** The time for which it is scheduled, on the timer's own scale. It stays boxed, so that cancelling needs no memory. */
    Long slot = 0L;

    /** Its place among the {@code HeldElements} that are not yet sorted by age. */
    final Ring<Waiting> unsorted = new Ring<>(this);

    /** Its place among those that are, or null. */
    @Nullable
    Rank rank;

    private @Nullable Node first;
    private @Nullable Node last;
    private int size;
    private int loaded;
    private long bytes;

    /** Returns how many elements wait. */
    final int size() {
        return size;
    }

    /** Returns how many of them are in memory. */
    final int loaded() {
        return loaded;
    }

    /** Returns the size of all of them against the queue's byte budget. */
    final long bytes() {
        return bytes;
    }

    /** Returns the {@link System#nanoTime()} from which the first has waited. */
    final long since() {
        return first instanceof Run run ? run.since[run.from] : ((Entry) Objects.requireNonNull(first)).since;
    }

    final boolean isFirstStale(Backend backend) {
        if (first instanceof Run run) {
            return backend.isStale(run.handles[run.from]);
        }
        Acknowledgment acknowledgment = Envelope.acknowledgmentOf(((Entry) Objects.requireNonNull(first)).envelope);
        return acknowledgment != null && acknowledgment.isStale();
    }

    final boolean endsUnloaded() {
        return last instanceof Run;
    }

    /**
     * Adds an element of a batch, which waits from a {@link System#nanoTime()} on.
     *
     * @param unloadTo the backend that is to keep it if it can, or null to keep it in memory
     */
    final void add(Batch batch, int index, long since, @Nullable Backend unloadTo) {
        Entry entry = new Entry(batch, index, since);
        append(entry, unloadTo);
        size++;
        bytes += entry.bytes;
        Stamped.count(entry.envelope, 1);
    }

    private void append(Entry entry, @Nullable Backend unloadTo) {
        Acknowledgment acknowledgment = Envelope.acknowledgmentOf(entry.envelope);
        if (unloadTo != null && acknowledgment != null) {
            Run run = runWithRoom(); // first, so that no handle is lost if memory runs out
            long handle = unloadTo.unload(acknowledgment);
            if (handle != Backend.NOT_UNLOADED) {
                run.handles[run.to] = handle;
                run.since[run.to++] = entry.since;
                if (run != last) {
                    link(run);
                }
                return;
            }
        }
        link(entry);
        loaded++;
    }

    private Run runWithRoom() {
        if (last instanceof Run run) {
            return run.to < run.handles.length ? run : new Run(Math.min(2 * run.to, MAX_RUN));
        }
        return new Run(1);
    }

    private void link(Node node) {
        node.next = null;
        if (last == null) {
            first = node;
        } else {
            last.next = node;
        }
        last = node;
    }

    /** Unloads the elements that are in memory, as far as a backend can keep them. */
    final void unloadAll(Backend backend) {
        Node rest = first;
        Node end = last;
        first = null;
        last = null;
        try {
            while (rest != null) {
                Node after = rest.next;
                if (rest instanceof Entry entry) {
                    append(entry, backend);
                    loaded--;
                } else {
                    link(rest);
                }
                rest = after;
            }
        } finally {
            if (rest != null) { // memory has run out
                Node after = rest.next;
                link(rest);
                rest.next = after;
                last = end;
            }
        }
    }

    /** Returns how many of the first elements, up to {@code max}, have no more than some bytes together. */
    final int countWithin(int max, long limit) {
        int count = 0;
        long left = limit;
        for (Node node = first; node instanceof Entry entry && count < max; node = node.next) {
            if (entry.bytes > left) {
                return count;
            }
            left -= entry.bytes;
            count++;
        }
        // The sizes of unloaded elements are not known here, so those count as the mean.
        return (int) Math.min(Math.min(max, size), count + Math.min(left / Math.max(1, meanBytes()), max));
    }

    final long meanBytes() {
        return bytes / Math.max(1, size);
    }

    /** Moves the first element to the end of a batch, or gives it to a loader. Returns false if that has left it here. */
    final boolean moveFirst(Batch target, Loader loader) {
        if (first instanceof Run run) {
            long loadedBytes = loader.load(run.handles[run.from], run.since[run.from], target);
            if (loadedBytes == Loader.NOT_NOW) {
                return false;
            }
            bytes -= loadedBytes;
            if (++run.from == run.to) {
                unlinkFirst();
            }
        } else {
            Entry entry = (Entry) Objects.requireNonNull(first);
            target.add(entry.element, entry.sequence, entry.bytes, entry.envelope, entry.attempts);
            Stamped.count(entry.envelope, -1);
            bytes -= entry.bytes;
            loaded--;
            unlinkFirst();
        }
        if (--size == 0) {
            bytes = 0; // a loader does not know the size behind a stale handle
        }
        return true;
    }

    private void unlinkFirst() {
        Node gone = Objects.requireNonNull(first);
        first = gone.next;
        gone.next = null; // or a node that died in the old generation would keep its successors alive
        if (first == null) {
            last = null;
        }
    }
}
