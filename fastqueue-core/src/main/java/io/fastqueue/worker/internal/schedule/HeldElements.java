package io.fastqueue.worker.internal.schedule;

import io.fastqueue.internal.backend.Backend;
import io.fastqueue.internal.backend.Batch;
import java.util.List;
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

    /**
     * How many keys and retries of a durable queue may wait. Each takes some 500 bytes, however its elements are stored, and
     * together they get a sixteenth of the heap.
     */
    private static final long MAX_LINES = Runtime.getRuntime().maxMemory() / 16 / 512;

    private final Backend backend;
    private final long maxLines;
    private final int capacity;

    private final Ring<Waiting> unsorted = new Ring<>(null);

    /** A rank stays as it is while elements leave, so it may be too early. {@link #oldest} corrects it. */
    private final TreeMap<Waiting.Rank, Waiting> sorted = new TreeMap<>();

    private long ranksGiven;

    private int size;
    private int loaded;
    private int lines;

    HeldElements(Backend backend) {
        this.backend = backend;
        this.capacity = backend.capacity();
        this.maxLines = backend.isDurable() ? MAX_LINES : Long.MAX_VALUE;
    }

    int size() {
        return size;
    }

    /** Returns how many of them are in memory. */
    int loaded() {
        return loaded;
    }

    /**
     * Returns how many more may be held: as many in all as the backend has slots. This is the only bound for a backend that
     * does not count held elements against its own capacity, such as a link.
     */
    int room() {
        return lines < maxLines ? capacity - size : 0;
    }

    /**
     * Has a batch's next elements wait somewhere, from a {@link System#nanoTime()} on, and moves the batch past them.
     *
     * @param unloads whether to leave them to the backend, if that can keep them
     */
    void add(Waiting waiting, Batch batch, int count, long since, boolean unloads) {
        int sizeBefore = waiting.size();
        int loadedBefore = waiting.loaded();
        long bytesBefore = waiting.bytes();
        try {
            for (int i = 0; i < count; i++) {
                waiting.add(batch, batch.position, since, unloads ? backend : null);
                batch.position++;
            }
        } finally {
            account(waiting, sizeBefore, loadedBefore, bytesBefore);
        }
    }

    /** Moves up to {@code count} of the first elements that wait somewhere to a batch. Returns whether any has left. */
    boolean moveTo(Batch target, Waiting waiting, int count, Waiting.Loader loader) {
        int sizeBefore = waiting.size();
        int loadedBefore = waiting.loaded();
        long bytesBefore = waiting.bytes();
        try {
            int moved = 0;
            while (moved < count && waiting.moveFirst(target, loader)) {
                moved++;
            }
            return moved > 0;
        } finally {
            account(waiting, sizeBefore, loadedBefore, bytesBefore);
        }
    }

    /** Leaves all elements that wait somewhere to the backend, if that can keep them. */
    void unload(Waiting waiting) {
        int loadedBefore = waiting.loaded();
        try {
            waiting.unloadAll(backend);
        } finally {
            loaded += waiting.loaded() - loadedBefore;
        }
    }

    /** Counts a change in what waits somewhere, which may have been cut short by a lack of memory. */
    private void account(Waiting waiting, int sizeBefore, int loadedBefore, long bytesBefore) {
        size += waiting.size() - sizeBefore;
        loaded += waiting.loaded() - loadedBefore;
        backend.hold(waiting.size() - sizeBefore, waiting.bytes() - bytesBefore);
        if (sizeBefore == 0 && waiting.size() > 0) {
            lines++;
            unsorted.add(waiting.unsorted);
        } else if (sizeBefore > 0 && waiting.size() == 0) {
            lines--;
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

    /** Returns every place where elements wait. */
    List<Waiting> all() {
        oldest(); // sorts them
        return List.copyOf(sorted.values());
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
