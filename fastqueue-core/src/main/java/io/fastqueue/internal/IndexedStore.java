package io.fastqueue.internal;

import java.lang.invoke.VarHandle;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The two indexes that bound a store and count its traffic. Each side caches how far it may go, and reads the other's
 * cache line only when it gets there.
 *
 * <p>The producers' limit is the index at which the size would pass its peak, not the capacity. Only a push that reaches
 * it reads the head and updates the peak.
 *
 * <p><b>Memory ordering.</b> The threads of a side share its limit, so it is stored with release and read with acquire:
 * a thread that trusts a limit also sees all that the thread which computed it had seen of the other side. Indexes only
 * grow, so a stale limit is merely cautious, but for slots that were reserved since: see {@code Backend}. {@link
 * #tryReserve} therefore counts its reservation and then resets the producers' limit, while a producer stores a limit and
 * then reads that count. With a full fence on each side, one of the two resets a limit that is too high.
 */
public abstract class IndexedStore implements Store {

    protected final Cursor head = new Cursor();
    protected final Cursor tail = new Cursor();

    private final Slip consumerSlip = new Slip(this::refreshBacklog);
    private final Slip producerSlip = new Slip(this::freeSlots);
    private final int capacity;
    private final LongConsumer releaseBytes;
    private final AtomicInteger reserved = new AtomicInteger();
    private final AtomicInteger reservationsMade = new AtomicInteger();
    private final AtomicInteger peak = new AtomicInteger();

    protected IndexedStore(int capacity, long firstIndex, LongConsumer releaseBytes) {
        this.capacity = capacity;
        this.releaseBytes = releaseBytes;
        head.add(firstIndex);
        tail.add(firstIndex);
    }

    protected final void release(long bytes) {
        if (bytes != 0) {
            releaseBytes.accept(bytes);
        }
    }

    /** Returns how many of {@code wanted} items fit from a tail index on. */
    protected final int room(long index, int wanted) {
        return index + wanted <= tail.limit() ? wanted : roomAfresh(index, wanted);
    }

    @Override
    public final void slipBehindConsumers() {
        producerSlip.slip();
    }

    private long freeSlots() {
        return removed() - reserved.get() + capacity - added();
    }

    private int roomAfresh(long index, int wanted) {
        int reservations = reservationsMade.get();
        long removed = head.position() - reserved.get(); // in this order, an item that moves is never missed
        int count = (int) Math.min(wanted, Math.max(0, removed + capacity - index));
        int highest = peak.get();
        long size = index + count - removed;
        if (count > 0 && size > highest) {
            highest = peak.accumulateAndGet((int) size, Math::max);
        }
        if (count > 0) {
            tail.limit(removed + highest);
            VarHandle.fullFence();
            if (reservationsMade.get() != reservations) {
                tail.limit(0);
            }
        }
        return count;
    }

    /** Returns how many of {@code wanted} items there are from a head index on. */
    protected final int available(long index, int wanted) {
        if (index + wanted <= head.limit()) {
            return wanted;
        }
        long added = added();
        head.limit(added);
        return (int) Math.min(wanted, added - index);
    }

    @Override
    public final void slip(int wanted) {
        slip(head.position(), wanted);
    }

    protected final void slip(long index, int wanted) {
        if (index + wanted > head.limit()) {
            consumerSlip.slip();
        }
    }

    /** Returns the number of items, and lets the consumers go as far without another look at the tail. */
    private long refreshBacklog() {
        long removed = removed();
        long added = added();
        head.limit(added);
        return added - removed;
    }

    @Override
    public int available(int max) {
        while (true) {
            long index = head.position();
            int count = available(index, max);
            if (index == head.position()) { // from a stale head it would count items that were never there together
                return count;
            }
        }
    }

    @Override
    public final void reserve(int slots) {
        reserved.addAndGet(slots);
    }

    @Override
    public final boolean tryReserve() {
        if (isClosed() || isObstructed() || roomAfresh(added(), 1) == 0) {
            return false;
        }
        reserved.incrementAndGet();
        reservationsMade.incrementAndGet();
        tail.limit(0);
        return true;
    }

    @Override
    public final int offer(Object[] items, long @Nullable [] sizes, int from, int to) {
        return append(items, sizes, from, to, false);
    }

    @Override
    public final int offerReserved(Object[] items, long @Nullable [] sizes) {
        return append(items, sizes, 0, items.length, true);
    }

    /** Adds as many of {@code items[from, to)} as fit, or all if they are {@code reserved}, and returns their number. */
    protected abstract int append(Object[] items, long @Nullable [] sizes, int from, int to, boolean reserved);

    @Override
    public final int reserved() {
        return reserved.get();
    }

    @Override
    public final long removed() {
        return head.position();
    }

    @Override
    public int peak() {
        return peak.get();
    }
}
