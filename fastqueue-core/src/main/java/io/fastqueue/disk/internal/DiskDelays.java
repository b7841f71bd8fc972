package io.fastqueue.disk.internal;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.fastqueue.disk.internal.Handles.Place;
import io.fastqueue.internal.DueHeap;
import io.fastqueue.internal.DueHeap.Entry;
import io.fastqueue.internal.backend.Delays;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The delayed elements of a disk queue. Each is written to the backlog at its push, with its due time in its {@link Notes}.
 * When the reader comes to it, it is set aside as an open record, of which only the handle is kept here. So a restart needs
 * nothing but to read the backlog again, and the {@link Compactor} keeps a year's delay from pinning a file.
 *
 * <p>A record that has fallen due is merged into the line by time: it goes before the first record that was written after
 * its due time. The take lock of {@link Deliveries} guards all of it.
 */
final class DiskDelays extends Delays {
    /** How many delayed records the reader has yet to come to. */
    final AtomicInteger unread = new AtomicInteger();

    private final DiskStore store;
    private final Deliveries deliveries;
    private final Reader reader;

    /** The sizes of the records in {@link #later}. All records here still count against the byte budget. */
    private long bytes;

    /** The time of the last record that was read ahead, which keeps the line in order if the time of day steps back. */
    private long readUpTo;

    DiskDelays(DiskStore store, Deliveries deliveries, LongSupplier clock) {
        super(deliveries.lock, clock);
        this.store = store;
        this.deliveries = deliveries;
        this.reader = deliveries.reader;
    }

    /** Sets delayed records aside, and returns the offset of the reader's next other one, or {@code NO_RECORD} if it has none. */
    int peek() {
        while (!deliveries.isReleased() && store.hasMoreThan(deliveries.deadLetters.waitingReplays() + inLine.size())) {
            int at = reader.peek();
            if (at != SegmentFile.NO_RECORD) {
                long dueAtMillis = reader.segment().notes(at).delayedUntil();
                if (dueAtMillis == 0) {
                    return at;
                }
                setAside(at, MILLISECONDS.toNanos(dueAtMillis));
            }
        }
        return SegmentFile.NO_RECORD;
    }

    private void setAside(int at, long dueAt) {
        Entry entry = entryAt(at, dueAt);
        if (dueAt <= clock.getAsLong()) {
            inLine.add(entry);
        } else {
            schedule(entry);
            store.reserve(1);
            store.remove(1, 0);
            bytes += reader.segment().size(at);
        }
        unread.updateAndGet(count -> Math.max(0, count - 1));
        reader.pass(at);
    }

    private Entry entryAt(int at, long dueAt) {
        return new Entry(dueAt, reader.segment().progress.firstHandle + at, DueHeap.UNKNOWN_KEY, null);
    }

    private long timeOf(int at) {
        return Math.max(readUpTo, MILLISECONDS.toNanos(reader.segment().epochMillis(at)));
    }

    /** Returns the entry that goes before the record that {@link #peek} has found, if any does. */
    @Nullable
    Entry firstBefore(int at) {
        return inLine.size() > 0 && (at == SegmentFile.NO_RECORD || inLine.hasDue(timeOf(at))) ? inLine.first() : null;
    }

    /** Says that this entry has been taken. */
    void removeFirst() {
        inLine.removeFirst();
    }

    /** Returns for how long the next record has been in the line. */
    long oldestAge() {
        int at = peek();
        Entry first = firstBefore(at);
        if (first != null) {
            return clock.getAsLong() - first.dueAt();
        }
        return at == SegmentFile.NO_RECORD ? 0 : MILLISECONDS.toNanos(System.currentTimeMillis()) - timeOf(at);
    }

    /** Periodic maintenance: keeps the figures true while nobody consumes. */
    void maintain() {
        peek();
        inLine.trim();
    }

    /** Forgets all handles, since the reader is about to go back and count their records again. */
    void rewind() {
        unread.addAndGet(later.size());
        store.reserve(-later.size());
        store.remove(inLine.size(), bytes);
        bytes = 0;
        inLine.removeIf(any -> true, entry -> store.remove(0, sizeOf(entry)));
        later.removeIf(any -> true, entry -> {});
        readUpTo = 0;
        rest();
    }

    private long sizeOf(Entry entry) {
        Place place = deliveries.handles.find(entry.id());
        return place == null || !place.segment().isRecord(place.at(), place.segment().length)
                ? 0
                : place.segment().size(place.at());
    }

    @Override
    public int size() {
        return later.size() + unread.get();
    }

    @Override
    public long bytes() {
        return bytes;
    }

    @Override
    protected void join(Entry entry) {
        long size = sizeOf(entry); // first, so that the entry is not in both heaps if memory runs out
        inLine.add(entry);
        bytes -= size;
        store.remove(-1, 0);
        store.reserve(-1);
        // Pushes get their time only once a second, and those from now on must come after this record.
        store.writer.epochMillis = Math.max(store.writer.epochMillis, NANOSECONDS.toMillis(entry.dueAt()));
    }

    @Override
    protected void drop(Entry entry, boolean wasInLine) {
        long size = deliveries.finishUnloaded(entry.id());
        store.remove(wasInLine ? 1 : 0, size);
        if (!wasInLine) {
            store.reserve(-1);
            bytes -= size;
        }
    }

    @Override
    protected void readAhead(int max) {
        for (int left = store.size(); left > 0; left--) { // bounded, since producers may still push
            if (!lock.call(() -> inLine.size() < max && readOne())) {
                return;
            }
        }
    }

    private boolean readOne() {
        int at = peek();
        if (at != SegmentFile.NO_RECORD) {
            readUpTo = timeOf(at);
            inLine.add(entryAt(at, readUpTo));
            reader.pass(at);
        }
        return at != SegmentFile.NO_RECORD;
    }

    @Override
    protected Object elementOf(Entry entry) {
        return deliveries.elementOf(entry.id());
    }

    @Override
    protected void signal() {
        deliveries.signalBoth();
    }
}
