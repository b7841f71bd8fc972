package io.fastqueue;

import io.fastqueue.internal.Mutex;
import io.fastqueue.internal.Store;
import io.fastqueue.internal.Waiters;
import io.fastqueue.limit.ByteLimiter;
import java.util.function.Function;
import java.util.function.LongConsumer;

/** What the {@link Inlet} and the {@link Outlet} of a queue share: the store, its two bounds and the waiting threads. */
final class Buffer {

    final int capacity;
    final ByteLimiter bytes = new ByteLimiter(0);
    final Store store;
    final Waiters producers;
    final Waiters consumers;

    /** Held while evicting. See {@link #lockAgainstEviction()}. */
    final Mutex evictionLock = new Mutex();

    /** Takes a function that makes the store, given what releases its items' bytes. */
    Buffer(int capacity, Function<LongConsumer, Store> newStore) {
        this.capacity = capacity;
        this.store = newStore.apply(bytes::release);
        this.producers = new Waiters(() -> isPushDecided(0), store::added, () -> store.added() - store.removed());
        this.consumers = new Waiters(() -> store.size() > 0, store::removed, this::roomWhenEmpty);
    }

    /** Returns whether a push of some bytes has no reason to wait: it fits now, or it never will. */
    boolean isPushDecided(long size) {
        return store.isClosed()
                || isOversized(size)
                || (store.size() < capacity && (size == 0 || size <= bytes.available()));
    }

    boolean isOversized(long size) {
        long max = bytes.maxBytes();
        return max > 0 && size > max;
    }

    /** Returns whether half of the bytes are used, or of the slots by this many items. */
    boolean isHalfFull(int size) {
        return size >= capacity / 2 || bytes.used() >= bytes.available();
    }

    /** Returns about how many elements the empty queue takes, by its slots and by the size of the latest. */
    private long roomWhenEmpty() {
        long maxBytes = bytes.maxBytes();
        long size = store.recentSize();
        return maxBytes == 0 || size == 0 ? capacity : Math.min(capacity, maxBytes / size);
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
