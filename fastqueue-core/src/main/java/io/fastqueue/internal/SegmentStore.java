package io.fastqueue.internal;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.Arrays;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The store of {@code CQueue}: two indexes over a chain of single-use segments.
 *
 * <p><b>Algorithm.</b> A producer checks a cached limit, claims slots with one CAS on the tail index and writes them. A
 * consumer reads slots, claims them with one CAS on the head index and clears them. A slot is never reused, so it needs
 * no sequence number and a successful CAS proves that what was read is still the head. The indexes only grow and double
 * as statistics. Closing sets a high bit of the tail index, which fails both the limit check and any CAS in flight.
 *
 * <p>A slot below the tail index may be claimed but not yet written. A consumer waits for it, since returning null would
 * hide later elements whose pushes have returned. That is the one place where a thread depends on another's progress.
 *
 * <p><b>Segments.</b> Each cursor points at a segment that starts at or before its index, and is read before the index
 * so that this holds for the pair. Producers allocate all that they need before they claim, so an
 * {@link OutOfMemoryError} leaves no hole. A segment that the head has left is linked to itself: otherwise one that was
 * promoted to the old generation would keep the whole chain after it alive. A thread that meets such a <em>retired</em>
 * segment starts again from its cursor.
 *
 * <p><b>Memory ordering.</b> Indexes, cursors and links are volatile. A single slot is written with release and read
 * with acquire; a run of slots is copied after a release fence and read before an acquire fence. Either pair publishes
 * the element's fields, and its size, which is written before the slot and read after it. Clearing is a plain store
 * after the CAS, and can only be seen by a consumer whose own CAS will fail. A waiter decides by the indexes and never
 * by a slot, so it does not matter that on ARM the read of {@link Waiters}' flag may overtake the write of a slot: it
 * cannot overtake the CAS. Nothing relies on the order that x86 gives for free.
 */
public sealed class SegmentStore extends IndexedStore permits LockedStore {

    /** Single polls consult the {@link Slip} once in so many slots. A power of two. */
    private static final int POLLS_PER_SLIP = 64;

    private static final int RECENT_ITEMS = 64;
    private static final long CLOSED = 1L << 62;
    private static final VarHandle SLOT = MethodHandles.arrayElementVarHandle(Object[].class);

    public SegmentStore(int capacity, LongConsumer releaseBytes) {
        this(capacity, Segment.DEFAULT_LENGTH, 0, releaseBytes);
    }

    /** For tests, which need tiny segments and indexes near a boundary. */
    SegmentStore(int capacity, int segmentLength, long firstIndex, LongConsumer releaseBytes) {
        super(capacity, firstIndex, releaseBytes);
        Segment first = new Segment(firstIndex, segmentLength);
        head.moveSegment(null, first);
        tail.moveSegment(null, first);
    }

    /** Moves a side's index over some slots. Returns false if another thread of that side has moved it first. */
    boolean claim(Cursor side, long from, long to) {
        return side.move(from, to);
    }

    @Override
    public boolean offer(Object item, long size) {
        Cursor tail = this.tail;
        for (int lostRaces = 0; ; ) {
            Segment segment = tail.segment();
            long index = tail.position();
            if (room(index, 1) == 0) {
                return false;
            }
            @Nullable Object[] slots = segment.slots;
            long offset = index - segment.start;
            if (offset >= slots.length) {
                advanceTail(segment);
                continue;
            }
            long[] sizes = size == 0 ? null : segment.sizes();
            if (claim(tail, index, index + 1)) {
                if (sizes != null) {
                    sizes[(int) offset] = size;
                }
                SLOT.setRelease(slots, (int) offset, item);
                return true;
            }
            Backoff.pause(lostRaces++);
        }
    }

    @Override
    protected int append(Object[] items, long @Nullable [] sizes, int from, int to, boolean reserved) {
        for (int lostRaces = 0; ; ) {
            Segment segment = tail.segment();
            long position = tail.position();
            long index = position & ~CLOSED;
            int count = reserved ? to - from : room(position, to - from);
            if (count == 0) {
                return 0;
            }
            if (index >= segment.end()) {
                advanceTail(segment);
            } else if (segment.prepareUpTo(index + count, sizes != null) && claim(tail, position, position + count)) {
                segment.write(index, items, sizes, from, count);
                return count;
            } else {
                Backoff.pause(lostRaces++);
            }
        }
    }

    private void advanceTail(Segment segment) {
        tail.moveSegment(segment, segment.extend()); // fails if the segment is retired, as the tail left it first
    }

    @Override
    public @Nullable Object poll(long @Nullable [] size) {
        Cursor head = this.head;
        for (int lostRaces = 0; ; ) {
            Segment segment = head.segment();
            long index = head.position();
            @Nullable Object[] slots = segment.slots;
            long offset = index - segment.start;
            if (offset >= slots.length) {
                if (!advanceHead(segment)) {
                    return null;
                }
                continue;
            }
            Object item = SLOT.getAcquire(slots, (int) offset);
            if (item == null) {
                if (index == added()) {
                    return null;
                }
                awaitSlot(segment, index, index);
            } else if (claim(head, index, index + 1)) {
                slots[(int) offset] = null;
                releaseSlot(segment, (int) offset, size);
                if ((offset & (POLLS_PER_SLIP - 1)) == 0) {
                    slip(index, POLLS_PER_SLIP);
                }
                return item;
            } else {
                Backoff.pause(lostRaces++);
            }
        }
    }

    @Override
    public int poll(@Nullable Object[] into, long @Nullable [] sizes, int max) {
        return OutOfLine.applyToBatch(count -> pollRun(into, sizes, count), max);
    }

    private int pollRun(@Nullable Object[] into, long @Nullable [] sizes, int max) {
        for (int lostRaces = 0; ; ) {
            Segment segment = head.segment();
            long index = head.position();
            int count = take(segment, index, into, sizes, max);
            if (count >= 0) {
                return count;
            }
            Backoff.pause(lostRaces++);
        }
    }

    @Override
    public @Nullable Object pollAt(long removed) {
        @Nullable Object[] into = new Object[1];
        Segment segment = head.segment();
        while (head.position() == removed && take(segment, removed, into, null, 1) < 0) {
            segment = head.segment();
        }
        return into[0];
    }

    /** Takes up to {@code max} items from head index {@code index}. Returns -1 if another consumer interfered. */
    int take(Segment segment, long index, @Nullable Object[] into, long @Nullable [] sizes, int max) {
        max = available(index, max);
        if (max == 0) {
            return 0;
        }
        long end = index + max;
        long bytes = 0;
        int copied = 0;
        while (copied < max) {
            long at = index + copied;
            if (at >= segment.end()) {
                Segment next = segment.extend();
                if (next == segment) {
                    break;
                }
                segment = next;
                continue;
            }
            int offset = (int) (at - segment.start);
            int run = (int) (Math.min(end, segment.end()) - at);
            int written = copyWritten(segment, offset, into, copied, run);
            bytes += segment.readSizes(offset, written, sizes, copied);
            copied += written;
            if (written < run && !awaitSlot(segment, at + written, index)) {
                break;
            }
        }
        if (copied < max || !claim(head, index, end)) {
            Arrays.fill(into, 0, max, null);
            return -1;
        }
        // Earlier segments need no clearing: they are unreachable once the head has left them.
        Arrays.fill(segment.slots, (int) Math.max(0, index - segment.start), (int) (end - segment.start), null);
        for (Segment first = head.segment(); first.start < segment.start; first = head.segment()) {
            advanceHead(first);
        }
        release(bytes);
        return max;
    }

    /** Copies a run of claimed slots, and returns how many of them come before the first that is not yet written. */
    private static int copyWritten(Segment segment, int offset, @Nullable Object[] into, int at, int run) {
        System.arraycopy(segment.slots, offset, into, at, run);
        int written = 0;
        while (written < run && into[at + written] != null) {
            written++;
        }
        VarHandle.acquireFence();
        return written;
    }

    /** Waits until a claimed slot is written. Returns false if the head leaves {@code headIndex} first. */
    private boolean awaitSlot(Segment segment, long index, long headIndex) {
        for (int round = 0; head.position() == headIndex; round++) {
            if (SLOT.getAcquire(segment.slots, (int) (index - segment.start)) != null) {
                return true;
            }
            Backoff.pause(round);
        }
        return false;
    }

    /** Retires a segment that the head index has passed. Returns false if none follows it, so the store is empty. */
    private boolean advanceHead(Segment segment) {
        Segment next = segment.next;
        if (next == null) {
            return false;
        }
        if (next != segment) {
            tail.moveSegment(segment, next);
            head.moveSegment(segment, next);
            segment.next = segment;
        }
        return true;
    }

    @Override
    public long added() {
        return tail.position() & ~CLOSED;
    }

    @Override
    public int size() {
        while (true) {
            long removed = removed();
            long added = added();
            if (removed == removed()) {
                return (int) (added - removed);
            }
        }
    }

    @Override
    public void close() {
        long index;
        do {
            index = tail.position();
        } while (!tail.move(index, index | CLOSED));
    }

    @Override
    public boolean isClosed() {
        return tail.position() >= CLOSED;
    }

    /** Releases the bytes of the one item that was removed from a slot, and reports them to the caller of a poll. */
    private void releaseSlot(Segment segment, int offset, long @Nullable [] size) {
        long bytes = segment.sizeAt(offset);
        if (size != null) {
            size[0] = bytes;
        }
        release(bytes);
    }

    @Override
    public int countWithin(int max, long bytes) {
        Segment segment = head.segment();
        long first = head.position();
        long end = first + available(first, max);
        long index = first;
        for (long left = bytes; index < end && segment != null; ) {
            if (index >= segment.end()) {
                Segment next = segment.next;
                segment = next == segment ? null : next;
                continue;
            }
            int offset = (int) (index - segment.start);
            boolean written = segment.slots[offset] != null;
            VarHandle.acquireFence();
            left -= segment.sizeAt(offset);
            if (!written || left < 0) {
                break;
            }
            index++;
        }
        return (int) Math.max(1, index - first);
    }

    @Override
    public long recentSize() {
        Segment segment = head.segment();
        int end = (int) Math.min(segment.slots.length, head.position() - segment.start);
        int count = Math.min(end, RECENT_ITEMS);
        return count == 0 ? 0 : Math.max(0, segment.readSizes(end - count, count, null, 0) / count);
    }
}
