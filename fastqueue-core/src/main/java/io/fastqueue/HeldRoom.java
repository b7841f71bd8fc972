package io.fastqueue;

import io.fastqueue.internal.Holds;
import io.fastqueue.internal.Store;
import io.fastqueue.internal.Waiters;
import java.time.Duration;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** The slots and bytes that a queue's held elements take, and who keeps those elements. */
final class HeldRoom implements Holds {

    private final Store store;
    private final Waiters producers;
    private final boolean evicts;
    private final AtomicLong bytes = new AtomicLong();
    private final CopyOnWriteArrayList<Holder> holders = new CopyOnWriteArrayList<>();

    HeldRoom(Store store, Waiters producers, boolean evicts) {
        this.store = store;
        this.producers = producers;
        this.evicts = evicts;
    }

    @Override
    public void add(int count, long size) {
        store.reserve(count);
        if (size != 0) {
            bytes.addAndGet(size);
        }
        if (count < 0) {
            producers.signal();
        }
    }

    @Override
    public void setHolder(Holder holder, boolean present) {
        if (present) {
            holders.addIfAbsent(holder);
        } else {
            holders.remove(holder);
        }
    }

    @Override
    public boolean evicts() {
        return evicts;
    }

    long bytes() {
        return bytes.get();
    }

    Duration oldestAge() {
        return Duration.ofNanos(
                holders.stream().mapToLong(Holder::oldestAge).max().orElse(0));
    }

    /** Drops a held element, which is older than any in the store, and returns it. Returns null if there is none. */
    @Nullable
    Object evictOldest() {
        if (store.reserved() > 0) {
            for (Holder holder : holders) {
                Object element = holder.evictOldest();
                if (element != null) {
                    return element;
                }
            }
        }
        return null;
    }
}
