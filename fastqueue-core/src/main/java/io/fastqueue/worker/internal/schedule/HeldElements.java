package io.fastqueue.worker.internal.schedule;

import io.fastqueue.internal.backend.Backend;
import io.fastqueue.internal.backend.Batch;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The account of the elements that wait inside a scheduler. It tells the {@link Backend} how much room they take, and
 * finds the oldest of them for an eviction, a stop or the statistics. The scheduler's lock guards it.
 *
 * <p>Most waits end before anyone asks for the oldest. So they are only listed, and sorted when someone does.
 */
final class HeldElements {

    private final Backend backend;
    private final int capacity;

    private final Ring<Waiting> unsorted = new Ring<>(null);

    /** A rank stays as it is while elements leave, so it may be too early. {@link #oldest} corrects it. */
    private final TreeMap<Waiting.Rank, Waiting> sorted = new TreeMap<>();

    private long ranksGiven;

    private int size;

    HeldElements(Backend backend) {
        this.backend = backend;
        this.capacity = backend.capacity();
    }

    int size() {
        return size;
    }

    /**
     * Returns how many more may be held: as many in all as the backend has slots. This is the only bound for a backend that
     * does not count held elements against its own capacity, such as a link.
     */
    int room() {
        return capacity - size;
    }

    /** Counts elements that have just begun to wait. */
    void added(Waiting waiting, int count, long bytes) {
        size += count;
        backend.hold(count, bytes);
        if (waiting.size() == count) {
            unsorted.add(waiting.unsorted);
        }
    }

    /** Moves the first elements that wait somewhere to the end of a batch. */
    void moveTo(Batch target, Waiting waiting, int count) {
        long bytes = waiting.moveTo(target, count);
        size -= count;
        backend.hold(-count, -bytes);
        if (waiting.size() == 0) {
            waiting.unsorted.leave();
            removeRank(waiting);
        }
    }

    private void removeRank(Waiting waiting) {
        if (waiting.rank != null) {
            sorted.remove(waiting.rank);
            waiting.rank = null;
        }
    }

    /** Returns where the element is that has waited longest, or null if none waits. */
    @Nullable
    Waiting oldest() {
        for (Waiting next = unsorted.first(); next != null; next = unsorted.first()) {
            sort(next);
        }
        for (Map.Entry<Waiting.Rank, Waiting> first = sorted.firstEntry(); first != null; first = sorted.firstEntry()) {
            if (first.getKey().since() == first.getValue().since()) {
                return first.getValue();
            }
            sort(first.getValue());
        }
        return null;
    }

    private void sort(Waiting waiting) {
        Waiting.Rank rank = new Waiting.Rank(waiting.since(), ranksGiven++);
        sorted.put(rank, waiting);
        waiting.unsorted.leave();
        removeRank(waiting);
        waiting.rank = rank;
    }
}
