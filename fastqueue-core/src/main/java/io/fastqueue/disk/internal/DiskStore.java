package io.fastqueue.disk.internal;

import io.fastqueue.internal.IndexedStore;
import io.fastqueue.internal.Waiters;
import io.fastqueue.internal.backend.Delays;
import io.fastqueue.internal.backend.DurableStore;
import io.fastqueue.internal.backend.KeyLimit;
import java.io.UncheckedIOException;
import java.util.Collection;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.LongConsumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The store of a disk queue. It takes {@link Body} items through a {@link Writer}, and gives out {@link Delivery} items
 * through {@link Deliveries}. Each side has its lock as in {@code LockedStore}, whose memory ordering it shares. Whoever needs
 * both takes the consumers' lock first. The head index moves back when records are to be delivered again.
 */
final class DiskStore extends IndexedStore implements DurableStore {
    /** Single polls consult the {@code Slip} once in so many records. A power of two. */
    private static final int POLLS_PER_SLIP = 64;

    final Writer writer;
    final Deliveries deliveries;
    private final int backlogAtOpen;
    private final long recentSize;
    private volatile boolean closed;

    /** Takes a log that has been {@linkplain Recovery recovered}. */
    DiskStore(
            int capacity,
            LongConsumer releaseBytes,
            SegmentLog log,
            Writer writer,
            Function<DiskStore, Deliveries> newDeliveries) {
        super(capacity, 0, releaseBytes);
        this.writer = writer;
        this.deliveries = newDeliveries.apply(this);
        long bytes = 0;
        for (SegmentFile segment : log.segments.values()) {
            SegmentFile.Summary summary = Objects.requireNonNull(segment.summary);
            tail.add(summary.count());
            bytes += summary.bytes();
        }
        release(-bytes);
        this.backlogAtOpen = (int) tail.position();
        this.recentSize = bytes / Math.max(1, backlogAtOpen);
    }

    @Override
    public Delays begin(LongSupplier clock, @Nullable KeyLimit limit) {
        return deliveries.begin(clock, limit);
    }

    @Override
    public void setWaiters(Waiters producers, Waiters consumers) {
        deliveries.setWaiters(producers, consumers);
    }

    @Override
    public boolean offer(Object item, long size) {
        writer.lock.lock();
        try {
            return !closed && room(tail.position(), 1) == 1 && write(item, size);
        } finally {
            writer.lock.unlock();
        }
    }

    private boolean write(Object item, long size) {
        if (!append(item, size)) {
            return false;
        }
        tail.advanceAlone(1);
        return true;
    }

    private boolean append(Object item, long size) {
        Body body = Body.of(item);
        boolean written = writer.append(body, size);
        if (written && body.dueAtMillis != 0) {
            deliveries.delays.unread.incrementAndGet();
        }
        return written;
    }

    @Override
    protected int append(Object[] items, long @Nullable [] sizes, int from, int to, boolean reserved) {
        writer.lock.lock();
        int count = 0;
        try {
            int fitting = closed ? 0 : reserved ? to - from : room(tail.position(), to - from);
            while (count < fitting && append(items[from + count], sizes == null ? 0 : sizes[from + count])) {
                count++;
            }
            return count;
        } catch (OutOfMemoryError e) {
            if (count == 0) {
                throw e;
            }
            return count;
        } finally {
            tail.advanceAlone(count);
            writer.lock.unlock();
        }
    }

    @Override
    public @Nullable Object poll(long @Nullable [] size) {
        Delivery delivery = deliveries.poll(size);
        long index = head.position();
        if ((index & (POLLS_PER_SLIP - 1)) == 0 && delivery != null) {
            slip(index, POLLS_PER_SLIP);
        }
        return delivery;
    }

    @Override
    public int poll(@Nullable Object[] into, long @Nullable [] sizes, int max) {
        return deliveries.poll(into, sizes, max);
    }

    /** The delivery is not decoded. Its caller acknowledges it. */
    @Override
    public @Nullable Object pollAt(long removed) {
        return deliveries.locked(() -> head.position() == removed ? deliveries.takeToEvict() : null);
    }

    /** Returns whether more than a number of records wait to be taken. The caller has the take lock. */
    boolean hasMoreThan(int count) {
        return available(head.position(), count + 1) > count;
    }

    /** Counts records as having left the backlog or, with negative numbers, as back in it. */
    void remove(long count, long bytes) {
        release(bytes);
        head.advanceAlone(count);
    }

    /** Periodic maintenance: retires finished segments, logs what could not be logged under a lock, and retries an allocation. */
    void maintain(Collection<SegmentFile> mayBeFinished) {
        deliveries.maintain(mayBeFinished);
        writer.log();
        if (!closed && writer.retry()) {
            deliveries.signalProducers();
        }
    }

    long oldestAge() {
        try {
            return deliveries.oldestAge();
        } catch (UncheckedIOException unreadable) {
            return 0; // the log keeps the cause
        }
    }

    @Override
    public int available(int max) {
        return deliveries.isWithheld() ? 0 : super.available(max);
    }

    @Override
    public int deliverable() {
        int size = size();
        return deliveries.isWithheld() ? 0 : size;
    }

    /** The {@link InFlightLimiter} bounds what is in hand. */
    @Override
    public int countWithin(int max, long bytes) {
        return max;
    }

    @Override
    public int size() {
        deliveries.lock.lock();
        try {
            writer.lock.lock();
            int size = (int) (added() - removed());
            writer.lock.unlock();
            return size;
        } finally {
            deliveries.lock.unlock();
        }
    }

    @Override
    public long added() {
        return tail.position();
    }

    @Override
    public long recentSize() {
        return recentSize;
    }

    @Override
    public int peak() {
        return Math.max(backlogAtOpen, super.peak());
    }

    @Override
    public boolean isObstructed() {
        return writer.isObstructed();
    }

    @Override
    public boolean couldHold(Object item) {
        return writer.couldHold(Body.of(item));
    }

    @Override
    public void close() {
        writer.lock.lock();
        closed = true;
        writer.lock.unlock();
    }

    @Override
    public boolean isDrained() {
        return deliveries.isReleased() || super.isDrained();
    }

    @Override
    public boolean isClosed() {
        return closed;
    }
}
