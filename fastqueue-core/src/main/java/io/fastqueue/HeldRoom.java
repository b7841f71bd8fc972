package io.fastqueue;

import io.fastqueue.internal.Store;
import io.fastqueue.internal.Waiters;
import io.fastqueue.internal.backend.Backend;
import java.time.Duration;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** The slots and bytes that a queue's held elements take, and who keeps those elements. */
final class HeldRoom {

    private final Store store;
    private final Waiters producers;
    private final AtomicLong bytes = new AtomicLong();
    private final CopyOnWriteArrayList<Backend.Holder> holders = new CopyOnWriteArrayList<>();

    HeldRoom(Store store, Waiters producers) {
        this.store = store;
        this.producers = producers;
    }

    void add(int count, long size) {
        store.reserve(count);
        if (size != 0) {
            bytes.addAndGet(size);
        }
        if (count < 0) {
            producers.signal();
        }
    }

    void setHolder(Backend.Holder holder, boolean present) {
        if (present) {
            holders.addIfAbsent(holder);
        } else {
            holders.remove(holder);
        }
    }

    long bytes() {
        return bytes.get();
    }

    Duration oldestAge() {
        return Duration.ofNanos(
                holders.stream().mapToLong(Backend.Holder::oldestAge).max().orElse(0));
    }

    /** Drops a held element, which is older than any in the store, and returns it. Returns null if there is none. */
    @Nullable
    Object evictOldest() {
        if (store.reserved() > 0) {
            for (Backend.Holder holder : holders) {
                Object element = holder.evictOldest();
                if (element != null) {
                    return element;
                }
            }
        }
        return null;
    }
}
