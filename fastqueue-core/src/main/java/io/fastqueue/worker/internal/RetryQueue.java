package io.fastqueue.worker.internal;

import io.fastqueue.internal.Holds;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * The batches that wait for their next attempt, by the time when it is due. Replayed dead letters wait here too, and are
 * due at once. The {@link Dispatcher}'s lock guards it.
 */
final class RetryQueue {

    /** Any longer delay is as good as for ever, and could overflow the clock. */
    private static final long MAX_DELAY_NANOS = Long.MAX_VALUE / 4;

    /** A batch that waits, and the lanes of its keys, which stay taken meanwhile. */
    static final class Entry {
        final Batch batch;
        final List<Lane> lanes;

        /** The {@link System#nanoTime()} of its first failure, or of its replay. */
        final long since;

        /** The {@link System#nanoTime()} of its next attempt. */
        long dueAt;

        private final long serial;

        private Entry(Batch batch, List<Lane> lanes, long serial) {
            this.batch = batch;
            this.lanes = lanes;
            this.since = batch.attempts(batch.position).since();
            this.serial = serial;
        }

        /** Returns whether it has replayed letters, which may be taken in parts. One with lanes must be taken whole. */
        boolean isReplay() {
            return lanes.isEmpty() && batch.attempts(batch.position).lastError() == null;
        }
    }

    private final Holds holds;
    private final NavigableSet<Entry> byDue = orderedBy(entry -> entry.dueAt);
    private final NavigableSet<Entry> byAge = orderedBy(entry -> entry.since);
    private long serials;
    private int size;

    /** The latest entry of replayed letters, while it still waits. */
    private @Nullable Entry replays;

    RetryQueue(Holds holds) {
        this.holds = holds;
    }

    private static NavigableSet<Entry> orderedBy(ToLongFunction<Entry> time) {
        long origin = System.nanoTime();
        return new TreeSet<>(Comparator.<Entry>comparingLong(entry -> time.applyAsLong(entry) - origin)
                .thenComparingLong(entry -> entry.serial));
    }

    /** Returns how many elements wait. */
    int size() {
        return size;
    }

    /** Holds a batch until a delay has passed. */
    Entry add(Batch batch, List<Lane> lanes, long delayNanos) {
        Entry entry = new Entry(batch, lanes, serials++);
        entry.dueAt = System.nanoTime() + Math.min(delayNanos, MAX_DELAY_NANOS);
        byAge.add(entry);
        byDue.add(entry);
        count(batch.remaining(), batch.remainingBytes());
        return entry;
    }

    /** Keeps a waiting batch from falling due, until it is {@linkplain #reschedule rescheduled}. */
    void postpone(Entry entry) {
        reschedule(entry, System.nanoTime() + MAX_DELAY_NANOS);
    }

    /** Makes a waiting batch due at another {@link System#nanoTime()}. */
    void reschedule(Entry entry, long dueAt) {
        byDue.remove(entry);
        entry.dueAt = dueAt;
        byDue.add(entry);
    }

    /** Counts a copy of some elements as held, for a worker that waits with them itself. It ends that by {@link #remove}. */
    Entry addKeptByWorker(Batch copy) {
        Entry entry = new Entry(copy, List.of(), serials++);
        byAge.add(entry);
        count(copy.remaining(), copy.remainingBytes());
        return entry;
    }

    /** Holds a batch of one replayed letter. It joins the letters before it, up to a batch of {@code max}. */
    void addReplay(Batch letter, int max) {
        Entry last = replays;
        if (last == null || last.batch.size >= max) {
            replays = add(letter, List.of(), 0);
        } else {
            letter.copyTo(last.batch, 1);
            count(1, letter.bytes(0));
        }
    }

    /** Returns the entry that is due first, if there is one. */
    @Nullable
    Entry next() {
        return byDue.isEmpty() ? null : byDue.first();
    }

    /** Returns the entry whose first failure is longest ago, if there is one. */
    @Nullable
    Entry oldest() {
        return byAge.isEmpty() ? null : byAge.first();
    }

    @SuppressWarnings("ReferenceEquality")
    void remove(Entry entry) {
        byDue.remove(entry);
        replays = replays == entry ? null : replays;
        if (byAge.remove(entry)) {
            count(-entry.batch.remaining(), -entry.batch.remainingBytes());
        }
    }

    /** Drops an entry's first elements, and the entry if they were its last. */
    void removeFirst(Entry entry, int count) {
        Batch batch = entry.batch;
        long bytes = 0;
        for (int i = 0; i < count; i++) {
            bytes += batch.bytes(batch.position);
            batch.elements[batch.position++] = null;
        }
        count(-count, -bytes);
        if (batch.remaining() == 0) {
            remove(entry);
        }
    }

    /** Moves all elements to a batch, oldest first. Those that a worker keeps are left to it. */
    void drainTo(Batch into) {
        for (Entry entry = oldest(); entry != null; entry = oldest()) {
            if (byDue.contains(entry)) {
                entry.batch.copyTo(into, entry.batch.remaining());
            }
            remove(entry);
        }
    }

    private void count(int elements, long bytes) {
        size += elements;
        holds.add(elements, bytes);
    }
}
