package io.fastqueue.internal;

import java.util.Arrays;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The store of {@code StdQueue}: a chain of segments with one lock per side, as in Michael and Scott's two-lock queue.
 *
 * <p>The locks make each side a single thread. Producers publish the tail index after each whole call and consumers go no
 * further than that, and likewise the other way, which makes bulk calls atomic. Producers allocate all that they need
 * before they write, so an {@link OutOfMemoryError} changes nothing.
 *
 * <p><b>Memory ordering.</b> An index is stored with release and read with acquire, which publishes the slots, sizes and
 * elements below it. {@link #size()} takes both locks, so a thread that announces itself and then reads the size either
 * sees a call's effect, or is seen by that call's thread once it has the lock.
 */
public final class LockedStore extends ChainedStore {

    private final Mutex putLock = new Mutex();
    private final Mutex takeLock = new Mutex();
    private volatile boolean closed;

    public LockedStore(int capacity, LongConsumer releaseBytes) {
        this(capacity, Segment.DEFAULT_LENGTH, 0, releaseBytes);
    }

    /** For tests, which need tiny segments and indexes near a boundary. */
    LockedStore(int capacity, int segmentLength, long firstIndex, LongConsumer releaseBytes) {
        super(capacity, segmentLength, firstIndex, releaseBytes);
    }

    @Override
    public boolean offer(Object item, long size) {
        putLock.lock();
        try {
            long index = tail.position();
            if (closed || room(index, 1) == 0) {
                return false;
            }
            Segment segment = segmentToWrite(index);
            int offset = (int) (index - segment.start);
            if (size != 0) {
                segment.sizes()[offset] = size;
            }
            segment.slots[offset] = item;
            tail.advanceAlone(1);
            return true;
        } finally {
            putLock.unlock();
        }
    }

    @Override
    protected int append(Object[] items, long @Nullable [] sizes, int from, int to, boolean reserved) {
        putLock.lock();
        try {
            long index = tail.position();
            int count = closed ? 0 : reserved ? to - from : room(index, to - from);
            if (count > 0) {
                Segment segment = segmentToWrite(index);
                segment.prepareUpTo(index + count, sizes != null);
                tail.moveSegment(segment, segment.write(index, items, sizes, from, count));
                tail.advanceAlone(count);
            }
            return count;
        } finally {
            putLock.unlock();
        }
    }

    private Segment segmentToWrite(long index) {
        Segment segment = tail.segment();
        if (index < segment.end()) {
            return segment;
        }
        tail.moveSegment(segment, segment.extend());
        return tail.segment();
    }

    /** Returns the segment of an item that is there. The tail has left any before it, so that can be retired. */
    private Segment segmentToRead(long index) {
        Segment segment = head.segment();
        if (index < segment.end()) {
            return segment;
        }
        head.moveSegment(segment, segment.extend());
        segment.next = segment;
        return head.segment();
    }

    @Override
    public @Nullable Object poll(long @Nullable [] size) {
        takeLock.lock();
        try {
            return takeOne(size);
        } finally {
            takeLock.unlock();
        }
    }

    @Override
    public @Nullable Object pollAt(long removed) {
        takeLock.lock();
        try {
            return head.position() == removed ? takeOne(null) : null;
        } finally {
            takeLock.unlock();
        }
    }

    private @Nullable Object takeOne(long @Nullable [] size) {
        long index = head.position();
        if (available(index, 1) == 0) {
            return null;
        }
        Segment segment = segmentToRead(index);
        int offset = (int) (index - segment.start);
        Object item = segment.slots[offset];
        segment.slots[offset] = null;
        head.advanceAlone(1);
        releaseSlot(segment, offset, size);
        return item;
    }

    @Override
    public int poll(@Nullable Object[] into, long @Nullable [] sizes, int max) {
        takeLock.lock();
        try {
            long index = head.position();
            int count = available(index, max);
            long bytes = 0;
            for (int copied = 0; copied < count; ) {
                Segment segment = segmentToRead(index + copied);
                int offset = (int) (index + copied - segment.start);
                int run = Math.min(count - copied, segment.slots.length - offset);
                System.arraycopy(segment.slots, offset, into, copied, run);
                Arrays.fill(segment.slots, offset, offset + run, null);
                bytes += segment.readSizes(offset, run, sizes, copied);
                copied += run;
            }
            head.advanceAlone(count);
            release(bytes);
            return count;
        } finally {
            takeLock.unlock();
        }
    }

    @Override
    public long added() {
        return tail.position();
    }

    @Override
    public int size() {
        putLock.lock();
        try {
            takeLock.lock();
            int size = (int) (added() - removed());
            takeLock.unlock();
            return size;
        } finally {
            putLock.unlock();
        }
    }

    @Override
    public void close() {
        putLock.lock();
        closed = true;
        putLock.unlock();
    }

    @Override
    public boolean isClosed() {
        return closed;
    }
}
