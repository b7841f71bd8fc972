package io.fastqueue.worker.internal.schedule;

import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Knows which keys are in use, and which of them each worker has.
 *
 * <p>A key in use normally has a {@link Lane} in a hash table. But a few workers that take single elements seldom meet on
 * a key, so such a worker only notes the key, where the others find it by a scan. The key gets a lane if one
 * of them does. The scheduler's lock guards all of it.
 */
final class KeyTable {

    /** The most workers for which a scan is cheaper than the table ({@code scheduler-options}). */
    private static final int MAX_SCAN = 16;

    /** A hash table never shrinks, so one that has had more lanes than this is replaced once it is empty. */
    private static final int MAX_IDLE_TABLE = 4096;

    /** A new array is in the young generation, where a store into it costs the collector no card marking. */
    private static final int USES_PER_ARRAY = 256;

    /** Whether a worker may have a key that has no lane. */
    final boolean allowsKeysWithoutLanes;

    /** What each worker has: a {@link Key} without a lane, a list of lanes, or null. */
    private @Nullable Object[] byWorker;

    private int usesLeft;
    private Map<Key, Lane> lanes = new HashMap<>();
    private boolean isLarge;

    /** @param mayLackLanes whether workers take single elements, and a key has no state to keep between them */
    KeyTable(int workers, boolean mayLackLanes) {
        this.byWorker = new Object[workers];
        this.allowsKeysWithoutLanes = mayLackLanes && workers <= MAX_SCAN;
    }

    /** Returns the lane of a key, or null if the key is not in use. If a worker has it without a lane, it gets one now. */
    @Nullable
    Lane find(Key key) {
        for (int worker = 0; allowsKeysWithoutLanes && worker < byWorker.length; worker++) {
            if (key.equals(byWorker[worker])) {
                return lanesOf(worker).get(0);
            }
        }
        return lanes.isEmpty() ? null : lanes.get(key);
    }

    /** Returns a new lane for a key that has none. */
    Lane add(Key key) {
        Lane lane = new Lane(key);
        lanes.put(key, lane);
        isLarge |= lanes.size() > MAX_IDLE_TABLE;
        return lane;
    }

    void remove(Lane lane) {
        lanes.remove(lane.key);
        if (isLarge && lanes.isEmpty()) {
            lanes = new HashMap<>();
            isLarge = false;
        }
    }

    /** Gives a worker that has nothing a {@link Key} without a lane, or a list of taken lanes. */
    void assign(int worker, Object keyOrLanes) {
        byWorker[worker] = keyOrLanes;
    }

    /** Returns the lanes that a worker has. A key without one gets it now. */
    @SuppressWarnings("unchecked")
    List<Lane> lanesOf(int worker) {
        if (byWorker[worker] instanceof Key key) {
            List<Lane> one = List.of(add(key));
            one.get(0).taken = 1;
            byWorker[worker] = one;
        }
        return Objects.requireNonNullElse((List<Lane>) byWorker[worker], List.of());
    }

    /** Like {@link #lanesOf}, but returns null in place of making a lane or an empty list. */
    @SuppressWarnings("unchecked")
    @Nullable
    List<Lane> assignedLanes(int worker) {
        Object has = byWorker[worker];
        return has instanceof Key ? null : (List<Lane>) has;
    }

    /** Takes from a worker all that it has. */
    void unassign(int worker) {
        byWorker[worker] = null;
        if (--usesLeft < 0) {
            usesLeft = Math.max(USES_PER_ARRAY, byWorker.length);
            byWorker = byWorker.clone();
        }
    }

    /** Returns how many workers have no key. */
    int freeWorkers() {
        int free = 0;
        for (Object slot : byWorker) {
            free += slot == null ? 1 : 0;
        }
        return free;
    }

    Collection<Lane> lanes() {
        return lanes.values();
    }

    void clear() {
        Arrays.fill(byWorker, null);
        lanes = new HashMap<>();
    }
}
