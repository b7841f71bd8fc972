package io.fastqueue.worker.internal.schedule;

import io.fastqueue.internal.backend.Attempts;
import io.fastqueue.internal.backend.Batch;
import io.fastqueue.internal.backend.Envelope;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One key that is in use, and the elements that wait behind it. */
final class Lane extends Waiting {

    /** An element that waits, with all that its batch knew of it. */
    private static final class Entry {

        final Object element;
        final long sequence;
        final long bytes;
        final @Nullable Envelope envelope;
        final Attempts attempts;
        final long since;

        @Nullable
        Entry next;

        Entry(Batch batch, long since) {
            this.element = batch.element(batch.position);
            this.sequence = batch.sequence(batch.position);
            this.bytes = batch.bytes(batch.position);
            this.envelope = batch.envelope(batch.position);
            this.attempts = batch.attempts(batch.position);
            this.since = since;
        }
    }

    final Key key;

    /** How many of its elements are in a call or wait for a retry. While any are, the lane is <em>taken</em>. */
    int taken;

    /** Whether it is among the lanes that any worker may take. */
    boolean isReady;

    /** The state of its token bucket: see {@link KeyRate}. */
    double fullAt = Double.NEGATIVE_INFINITY;

    private @Nullable Entry first;
    private @Nullable Entry last;
    private int size;

    Lane(Key key) {
        this.key = key;
    }

    /** Returns whether it is neither taken nor ready, so that it has no elements or they lack a token. */
    boolean isIdle() {
        return taken == 0 && !isReady;
    }

    /** Moves a batch's next element to the end of the lane, where it waits from a {@link System#nanoTime()} on. */
    void add(Batch batch, long since) {
        Entry entry = new Entry(batch, since);
        batch.position++;
        if (last == null) {
            first = entry;
        } else {
            last.next = entry;
        }
        last = entry;
        size++;
    }

    /** Returns the size in bytes of the first elements. */
    long bytesOf(int count) {
        long bytes = 0;
        Entry entry = first;
        for (int i = 0; i < count && entry != null; i++, entry = entry.next) {
            bytes += entry.bytes;
        }
        return bytes;
    }

    /** Returns how many of the first elements, up to {@code max}, have no more than some bytes together. */
    int countWithin(int max, long bytes) {
        int count = 0;
        long left = bytes;
        for (Entry entry = first; entry != null && count < max && entry.bytes <= left; entry = entry.next) {
            left -= entry.bytes;
            count++;
        }
        return count;
    }

    @Override
    int size() {
        return size;
    }

    @Override
    long since() {
        return Objects.requireNonNull(first).since;
    }

    @Override
    long moveTo(Batch target, int count) {
        long bytes = 0;
        for (int i = 0; i < count; i++) {
            Entry entry = Objects.requireNonNull(first);
            target.add(entry.element, entry.sequence, entry.bytes, entry.envelope, entry.attempts);
            bytes += entry.bytes;
            first = entry.next;
            entry.next = null; // or an entry that died in the old generation would keep its successors alive
            if (--size == 0) {
                last = null;
            }
        }
        return bytes;
    }
}
