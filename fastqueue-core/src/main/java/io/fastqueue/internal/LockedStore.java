package io.fastqueue.internal;

import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The store of {@code StdQueue}: the chain of a {@link SegmentStore} with one lock per side, as in Michael and Scott's
 * two-lock queue. The locks make each side a single thread, so a claim on slots needs no compare-and-set and never fails.
 *
 * <p><b>Memory ordering.</b> An index is stored with release alone. {@link #size()} takes both locks, so a thread that
 * announces itself and then reads the size either sees a call's effect, or is seen by that call's thread once it has the
 * lock.
 */
public final class LockedStore extends SegmentStore {

    private final Mutex putLock = new Mutex();
    private final Mutex takeLock = new Mutex();

    public LockedStore(int capacity, LongConsumer releaseBytes) {
        super(capacity, releaseBytes);
    }

    /** For tests, which need tiny segments and indexes near a boundary. */
    LockedStore(int capacity, int segmentLength, long firstIndex, LongConsumer releaseBytes) {
        super(capacity, segmentLength, firstIndex, releaseBytes);
    }

    @Override
    boolean claim(Cursor side, long from, long to) {
        side.advanceAlone(to - from);
        return true;
    }

    @Override
    public boolean offer(Object item, long size) {
        putLock.lock();
        try {
            return super.offer(item, size);
        } finally {
            putLock.unlock();
        }
    }

    @Override
    protected int append(Object[] items, long @Nullable [] sizes, int from, int to, boolean reserved) {
        putLock.lock();
        try {
            return super.append(items, sizes, from, to, reserved);
        } finally {
            putLock.unlock();
        }
    }

    @Override
    public @Nullable Object poll(long @Nullable [] size) {
        takeLock.lock();
        try {
            return super.poll(size);
        } finally {
            takeLock.unlock();
        }
    }

    @Override
    int take(Segment segment, long index, @Nullable Object[] into, long @Nullable [] sizes, int max) {
        takeLock.lock();
        try {
            return index == removed() ? super.take(segment, index, into, sizes, max) : -1;
        } finally {
            takeLock.unlock();
        }
    }

    @Override
    public int size() {
        putLock.lock();
        takeLock.lock();
        int size = (int) (added() - removed());
        takeLock.unlock();
        putLock.unlock();
        return size;
    }

    @Override
    public void close() {
        putLock.lock();
        super.close();
        putLock.unlock();
    }
}
