package io.fastqueue;

import io.fastqueue.internal.DueHeap;
import io.fastqueue.internal.DueHeap.Entry;
import io.fastqueue.internal.backend.Delays;
import io.fastqueue.internal.backend.Envelope;
import io.fastqueue.internal.backend.Stamped;
import java.util.Objects;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The delayed elements of a queue in memory. Each keeps the slot and the bytes that its push has reserved, and is appended
 * to the store when it is due. The admission lock guards it.
 */
final class MemoryDelays extends Delays {
    private final Buffer buffer;

    private long accepted;
    private long joined;
    private long bytes;

    MemoryDelays(Buffer buffer, LongSupplier clock) {
        super(buffer.admission, clock);
        this.buffer = buffer;
    }

    /** Takes over an item and its reserved room. An element that needs no envelope is kept bare. */
    void add(Stamped item, long size) {
        item.size = size;
        schedule(new Entry(item.dueAt, accepted, DueHeap.UNKNOWN_KEY, buffer.wraps || size > 0 ? item : item.open()));
        accepted++;
        bytes += size;
    }

    /** Returns how many elements were accepted and have not entered the store. */
    long bypassed() {
        return accepted - joined;
    }

    @Override
    public int size() {
        return later.size();
    }

    @Override
    public long bytes() {
        return bytes;
    }

    @Override
    protected void join(Entry entry) {
        long size = sizeOf(entry);
        Object[] item = {buffer.wraps ? Objects.requireNonNull(entry.item()) : elementOf(entry)};
        buffer.store.offerReserved(item, size == 0 ? null : new long[] {size});
        buffer.store.reserve(-1);
        bytes -= size;
        joined++;
    }

    @Override
    protected void drop(Entry entry, boolean wasInLine) {
        buffer.store.reserve(-1);
        buffer.bytes.release(sizeOf(entry));
        bytes -= sizeOf(entry);
        Stamped.count(entry.item(), -1);
    }

    /** Moves the earliest items to an array for a stop, each with its due time, and returns their number. */
    int drain(@Nullable Object[] into) {
        int count = 0;
        for (; count < into.length && later.size() > 0; count++) {
            Entry entry = later.first();
            Stamped item = entry.item() instanceof Stamped own ? own : new Stamped(entry.item(), null);
            item.clock = clock;
            item.dueAt = entry.dueAt();
            into[count] = item;
            drop(entry, false);
            later.removeFirst();
        }
        if (later.size() == 0) {
            rest();
        }
        return count;
    }

    private static long sizeOf(Entry entry) {
        return entry.item() instanceof Stamped stamped ? stamped.size : 0;
    }

    @Override
    protected Object elementOf(Entry entry) {
        return Objects.requireNonNull(Envelope.elementOf(entry.item()));
    }

    @Override
    protected void signal() {
        buffer.consumers.signal();
        buffer.producers.signal();
    }
}
