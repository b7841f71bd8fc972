package io.fastqueue;

import io.fastqueue.internal.Mutex;
import io.fastqueue.internal.Store;
import io.fastqueue.internal.Waiters;
import io.fastqueue.internal.backend.Delays;
import io.fastqueue.internal.backend.DurableStore;
import io.fastqueue.internal.backend.KeyLimit;
import io.fastqueue.limit.ByteLimiter;
import java.util.function.Function;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** What the {@link Inlet} and the {@link Outlet} of a queue share: the store, its two bounds and the waiting threads. */
final class Buffer {

    final int capacity;

    /** The largest size to report: the capacity, or a larger backlog from before that was lowered. */
    final int maxSize;

    /** Whether a push to the full queue evicts the oldest element. */
    final boolean evicts;

    final ByteLimiter bytes = new ByteLimiter(0);
    final Store store;
    final Waiters producers;
    final Waiters consumers;
    final HeldRoom held;
    final Delays delays;

    /** Null unless there is a limit per key. */
    final @Nullable KeyLimit keyLimit;

    /** Whether the store has its elements in envelopes that the front has made. */
    final boolean wraps;

    /** See {@link Inlet}. */
    final Mutex admission = new Mutex();

    /** Held while evicting. See {@link #lockAgainstEviction()}. */
    final Mutex evictionLock = new Mutex();

    /** Takes a function that makes the store, given what releases its items' bytes. */
    Buffer(QueueBuilder<?> settings, Function<LongConsumer, Store> newStore) {
        this.capacity = settings.capacity;
        this.evicts = settings.overflow == Overflow.DROP_OLDEST;
        this.store = newStore.apply(this::releaseBytes);
        this.maxSize = Math.max(capacity, store.size());
        this.producers = new Waiters(() -> pushNeedNotWait(0), store::added, () -> store.added() - store.removed());
        this.consumers = new Waiters(() -> store.deliverable() > 0, store::removed, this::roomWhenEmpty);
        this.held = new HeldRoom(store, producers);
        producers.allowLongNaps();
        store.setWaiters(producers, consumers);
        this.keyLimit = settings.maxPerKey == 0 ? null : new KeyLimit(settings.maxPerKey);
        this.wraps = !(store instanceof DurableStore)
                && (settings.capture != null || settings.key != null || keyLimit != null);
        this.delays = store instanceof DurableStore durable
                ? durable.begin(settings.timeOfDay(), keyLimit)
                : new MemoryDelays(this, settings.clock);
    }

    private void releaseBytes(long size) {
        if (size > 0) {
            bytes.release(size);
        } else {
            bytes.forceAcquire(-size);
        }
    }

    /** Returns the number of elements, held and delayed ones included. */
    int size() {
        return (int) Math.min(maxSize, (long) store.size() + store.reserved());
    }

    long bytesUsed() {
        return bytes.used() + held.bytes();
    }

    long bytesAvailable() {
        return bytes.available() - held.bytes();
    }

    /** Takes bytes from what the held elements leave of the budget. The caller has the admission lock. */
    boolean tryAcquire(long size) {
        return (held.bytes() == 0 || size <= bytesAvailable()) && bytes.tryAcquire(size);
    }

    /** Returns whether a push of some bytes has no reason to wait: it fits now, or it never will. */
    boolean pushNeedNotWait(long size) {
        return store.isClosed()
                || isOversized(size)
                || (size() < capacity && !store.isObstructed() && (size == 0 || size <= bytesAvailable()));
    }

    /** Returns how much of the tighter bound some elements take, where 1 is all of it. */
    double fractionOf(long count, long size) {
        long max = bytes.maxBytes();
        return Math.max((double) count / capacity, max == 0 ? 0 : (double) size / max);
    }

    boolean isOversized(long size) {
        long max = bytes.maxBytes();
        return max > 0 && size > max;
    }

    /** Returns whether {@code size} items and the held ones fill half the slots, or half the byte budget is used. */
    boolean isHalfFull(int size) {
        return size + store.reserved() >= capacity / 2 || bytesUsed() >= bytesAvailable();
    }

    /** Estimates how many elements fit in the empty store, from the free slots and the size of recent elements. */
    private long roomWhenEmpty() {
        long maxBytes = bytes.maxBytes();
        long size = store.recentSize();
        long slots = (long) capacity - store.reserved();
        return maxBytes == 0 || size == 0 ? slots : Math.min(slots, (maxBytes - held.bytes()) / size);
    }

    /**
     * Takes the eviction lock for a pop, if there is a byte budget, and returns whether it did. A pop frees its slot and
     * then its bytes. Without the lock, a push in between would evict for bytes that are about to be free.
     */
    boolean lockAgainstEviction() {
        if (bytes.maxBytes() == 0) {
            return false;
        }
        evictionLock.lock();
        return true;
    }
}
