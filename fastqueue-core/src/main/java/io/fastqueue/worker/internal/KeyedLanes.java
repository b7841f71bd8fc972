package io.fastqueue.worker.internal;

import io.fastqueue.internal.Holds;
import io.fastqueue.internal.Waiters;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the elements of each key in order, while different keys run side by side.
 *
 * <p>Each key in use has a {@link Lane}. A worker <em>takes</em> the lanes of the elements in its batch, and releases them
 * when it comes for the next. An element whose lane is taken, or lacks a token, waits in the lane and is {@linkplain Holds
 * held}. A released lane with such elements is ready for any worker, so two busy keys never wait for each other as they
 * would if keys were hashed to workers. Workers read on in the input only while too little is ready. Elements pay their
 * tokens when they leave a lane, so one that has filled behind a stall adds nothing to the burst.
 *
 * <p>A few workers that take single elements seldom meet on a key. So the lane of such an element stays <em>private</em>:
 * outside the table, where the other workers find it by a scan. It enters the table only if one of them does.
 *
 * <p>The {@link Dispatcher}'s lock guards all of it, which also makes taking from the input and routing one step.
 */
final class KeyedLanes {

    /** How many elements one turn at the lock may route, unless its batches are larger. */
    private static final int MAX_READ = 1024;

    /** A hash table never shrinks, so one that has had more lanes than this is replaced once it is empty. */
    private static final int MAX_IDLE_TABLE = 4096;

    /** The most workers for which a scan is cheaper than the table ({@code listener-4}). */
    private static final int MAX_SCAN = 16;

    /** What becomes of a batch's next element when its key function has thrown. */
    interface Unkeyed {
        void accept(Batch batch, Throwable error);
    }

    final KeyRate rate;

    private final Input input;
    private final Holds holds;
    private final Function<Object, ? extends @Nullable Object> keyOf;
    private final Unkeyed unkeyed;
    private final ArrayDeque<Lane> ready = new ArrayDeque<>();
    private final TreeSet<Lane> throttled =
            new TreeSet<>(Comparator.<Lane>comparingLong(lane -> lane.wakeAt).thenComparingLong(lane -> lane.serial));

    /** The lanes that each worker has taken. */
    private final List<List<Lane>> takenBy;

    /** The private lane of each worker, if it has one. It is empty where lanes are never private. */
    private final @Nullable Lane[] privateLanes;

    private Map<Lane, Lane> lanes = new HashMap<>();
    private boolean tableIsLarge;
    private Lane.@Nullable Entry oldest;
    private Lane.@Nullable Entry newest;
    private int freeWorkers;
    private int size;
    private int readyElements;
    private long serials;

    @SuppressWarnings("unchecked")
    KeyedLanes(Input input, StageConfig config, LongSupplier clock, Unkeyed unkeyed) {
        this.input = input;
        this.holds = input.holds();
        this.keyOf = (Function<Object, ? extends @Nullable Object>) Objects.requireNonNull(config.key);
        this.unkeyed = unkeyed;
        this.rate = new KeyRate(config.ratePerKey, config.burstPerKey, clock);
        this.takenBy = Stream.<List<Lane>>generate(ArrayList::new)
                .limit(config.workers)
                .toList();
        this.freeWorkers = config.workers;
        boolean scans = config.batchSize == 1 && config.workers <= MAX_SCAN && !rate.isLimited();
        this.privateLanes = new Lane[scans ? config.workers : 0];
    }

    /** Returns how many elements wait. */
    int size() {
        return size;
    }

    boolean anyReady() {
        return !ready.isEmpty();
    }

    /** Returns when the first throttled lane wakes, by the {@link #rate}'s clock, or {@link Waiters#FOREVER}. */
    long nextWake() {
        return throttled.isEmpty() ? Waiters.FOREVER : throttled.first().wakeAt;
    }

    /** Releases the lanes of a worker's last batch, and wakes the throttled lanes whose time has come. */
    void release(int worker) {
        if (worker < privateLanes.length && privateLanes[worker] != null) {
            privateLanes[worker] = null;
            return;
        }
        long now = rate.now();
        List<Lane> taken = takenBy.get(worker);
        if (!taken.isEmpty()) {
            for (int i = 0; i < taken.size(); i++) {
                schedule(taken.get(i), now);
            }
            taken.clear();
            freeWorkers++;
        }
        while (nextWake() <= now) {
            schedule(Objects.requireNonNull(throttled.pollFirst()), now);
        }
    }

    /** Releases lanes that no worker has. */
    void release(List<Lane> taken) {
        long now = rate.now();
        taken.forEach(lane -> schedule(lane, now));
    }

    /** Puts a lane that nobody has taken where it belongs, or forgets it. */
    private void schedule(Lane lane, long now) {
        long wait = lane.size > 0 ? rate.untilTokens(lane, 1, now) : rate.untilFull(lane, now);
        if (wait > 0) {
            lane.state = Lane.State.THROTTLED;
            lane.wakeAt = now + wait;
            lane.serial = serials++;
            throttled.add(lane);
        } else if (lane.size > 0) {
            lane.state = Lane.State.READY;
            ready.add(lane);
            readyElements += lane.size;
        } else {
            forget(lane);
        }
    }

    private void forget(Lane lane) {
        if (lanes.size() > MAX_IDLE_TABLE) {
            tableIsLarge = true;
        }
        lanes.remove(lane);
        if (tableIsLarge && lanes.isEmpty()) {
            lanes = new HashMap<>();
            tableIsLarge = false;
        }
    }

    /** Takes a worker's lanes from it, for a batch that is to wait for a retry. */
    List<Lane> handOver(int worker) {
        if (worker < privateLanes.length && privateLanes[worker] != null) {
            publish(worker);
        }
        List<Lane> taken = List.copyOf(takenBy.get(worker));
        takenBy.get(worker).clear();
        freeWorkers += taken.isEmpty() ? 0 : 1;
        return taken;
    }

    /** Returns the nanoseconds until a worker's lanes can pay for a repeated call with {@code count} elements. */
    long untilTokens(int worker, int count) {
        long now = rate.now();
        return takenBy.get(worker).stream()
                .mapToLong(lane -> rate.untilTokens(lane, costOfRepeat(lane, count), now))
                .max()
                .orElse(0);
    }

    /** Charges a worker's lanes for a repeated call with {@code count} elements. */
    void chargeRepeat(int worker, int count) {
        long now = rate.now();
        takenBy.get(worker).forEach(lane -> rate.charge(lane, costOfRepeat(lane, count), now));
    }

    /** A batch does not record its elements' keys, so for a part of one each lane pays the most that it can have in it. */
    private static int costOfRepeat(Lane lane, int count) {
        return Math.min(lane.taken, count);
    }

    /** Gives a worker the lanes of a batch that it retries. They have stayed taken since {@link #handOver}. */
    void takeOver(int worker, List<Lane> taken) {
        takenBy.get(worker).addAll(taken);
        freeWorkers -= taken.isEmpty() ? 0 : 1;
    }

    private void take(int worker, Lane lane, int elements, long now) {
        List<Lane> taken = takenBy.get(worker);
        freeWorkers -= taken.isEmpty() ? 1 : 0;
        taken.add(lane);
        lane.state = Lane.State.TAKEN;
        lane.taken = elements;
        rate.charge(lane, elements, now);
    }

    /**
     * Fills the empty batch of a worker that has released its lanes.
     *
     * @param maxBytes what its elements may have together, unless there is only one
     * @param readable how many elements it may read from the input
     * @param lingers whether full batches matter more than busy workers. The ready lanes are then shared among only as
     *     many workers as they have batches for.
     */
    void fill(int worker, Batch batch, int max, long maxBytes, int readable, boolean lingers) {
        long wanted = max == 1 ? 1 : (long) max * freeWorkers;
        // Much of what it reads may be for the lanes of busy workers, so it may take a batch per worker to fill one.
        long reads = Math.min(readable, Math.max(MAX_READ, (long) max * takenBy.size()));
        while (readyElements < wanted && reads > 0) {
            input.fill(batch, (int) Math.min(Math.min(wanted - readyElements, reads), max), maxBytes, false);
            if (batch.size == 0) {
                break;
            }
            reads -= batch.size;
            if (max == 1) {
                Lane lane = laneOf(batch);
                if (lane != null
                        && lane.state == Lane.State.NEW
                        && input.tokens().take(1, false) > 0) {
                    // The usual case, in which the element need not be held.
                    if (worker < privateLanes.length) {
                        privateLanes[worker] = lane;
                    } else {
                        lanes.put(lane, lane);
                        take(worker, lane, 1, rate.now());
                    }
                    return;
                }
                holds.add(lane == null ? 0 : 1, hold(lane, batch, System.nanoTime()));
            }
            route(batch);
        }
        if (readyElements > 0) {
            long now = rate.now();
            int shares = lingers ? Math.min(freeWorkers, (readyElements - 1) / max + 1) : freeWorkers;
            takeReady(worker, batch, countReady(max, maxBytes, (ready.size() - 1) / shares + 1, now), now);
        }
    }

    /** Moves all that remains of a batch to the lanes, and clears it. */
    void route(Batch batch) {
        long now = batch.remaining() == 0 ? 0 : System.nanoTime();
        int before = size;
        long bytes = 0;
        try {
            while (batch.remaining() > 0) {
                bytes += hold(laneOf(batch), batch, now);
            }
        } finally {
            holds.add(size - before, bytes);
        }
        batch.clear();
    }

    /** Returns the lane of a batch's next element, or null if it has no key and has been dealt with. A new one is not yet in the table. */
    private @Nullable Lane laneOf(Batch batch) {
        try {
            Lane fresh = new Lane(keyOf.apply(batch.element(batch.position)));
            for (int worker = 0; worker < privateLanes.length; worker++) {
                if (fresh.equals(privateLanes[worker])) {
                    return publish(worker);
                }
            }
            Lane known = lanes.isEmpty() ? null : lanes.get(fresh);
            return known == null ? fresh : known;
        } catch (Throwable error) {
            unkeyed.accept(batch, error);
            return null;
        }
    }

    /** Moves a worker's private lane to the table, and returns it. */
    private Lane publish(int worker) {
        Lane lane = Objects.requireNonNull(privateLanes[worker]);
        lanes.put(lane, lane);
        take(worker, lane, 1, 0);
        privateLanes[worker] = null;
        return lane;
    }

    /** Moves a batch past its next element, which goes to its lane if it has one. Returns the bytes that it adds there. */
    private long hold(@Nullable Lane lane, Batch batch, long since) {
        if (lane == null) {
            batch.position++;
            return 0;
        }
        if (lane.state == Lane.State.NEW) {
            lanes.put(lane, lane);
        }
        Lane.Entry entry = new Lane.Entry(lane, batch, serials++, since);
        batch.position++;
        lane.add(entry);
        entry.older = newest;
        if (newest == null) {
            oldest = entry;
        } else {
            newest.newer = entry;
        }
        newest = entry;
        size++;
        if (lane.state == Lane.State.READY) {
            readyElements++;
        } else if (lane.state == Lane.State.NEW || (lane.state == Lane.State.THROTTLED && lane.size == 1)) {
            if (lane.state == Lane.State.THROTTLED) {
                throttled.remove(lane);
            }
            schedule(lane, rate.now());
        }
        return entry.bytes;
    }

    /** Returns how many elements of the first {@code maxLanes} ready lanes have their key's token and fit in a batch. */
    private int countReady(int max, long maxBytes, int maxLanes, long now) {
        int count = 0;
        long bytes = 0;
        Iterator<Lane> next = ready.iterator();
        for (int i = 0; i < maxLanes && count < max; i++) {
            Lane lane = next.next();
            int end = count + Math.min(max - count, rate.allowance(lane, now));
            for (Lane.Entry entry = lane.first(); entry != null && count < end; entry = entry.nextInLane()) {
                bytes += entry.bytes;
                if (bytes > maxBytes && count > 0) {
                    return count;
                }
                count++;
            }
        }
        return count;
    }

    /** Takes up to {@code count} elements of the first ready lanes, as far as the input has tokens. */
    private void takeReady(int worker, Batch batch, int count, long now) {
        batch.reserveNumbered(count); // before anything leaves its lane, in case memory runs out
        Lane.Entry[] entries = new Lane.Entry[input.tokens().take(count, true)];
        long bytes = 0;
        for (int filled = 0; filled < entries.length; ) {
            Lane lane = ready.remove();
            readyElements -= lane.size;
            take(worker, lane, Math.min(rate.allowance(lane, now), entries.length - filled), now);
            for (int i = 0; i < lane.taken; i++) {
                entries[filled] = removeFrom(lane);
                bytes += entries[filled++].bytes;
            }
        }
        if (takenBy.size() == 1) { // one worker keeps the order of the input, as far as no key waits
            Arrays.sort(entries, Comparator.comparingLong(entry -> entry.serial));
        }
        for (Lane.Entry entry : entries) {
            entry.addTo(batch);
        }
        holds.add(-entries.length, -bytes);
    }

    private Lane.Entry removeFrom(Lane lane) {
        Lane.Entry entry = lane.remove();
        if (entry.older == null) {
            oldest = entry.newer;
        } else {
            entry.older.newer = entry.newer;
        }
        if (entry.newer == null) {
            newest = entry.older;
        } else {
            entry.newer.older = entry.older;
        }
        // Or an entry that died in the old generation would keep its young neighbours alive.
        entry.older = null;
        entry.newer = null;
        size--;
        return entry;
    }

    /** Returns the element that has waited longest, if any waits. */
    Lane.@Nullable Entry oldest() {
        return oldest;
    }

    /** Removes the {@link #oldest()} element, which is the first of its lane. */
    Lane.Entry removeOldest() {
        Lane lane = Objects.requireNonNull(oldest).lane;
        Lane.Entry entry = removeFrom(lane);
        holds.add(-1, -entry.bytes);
        if (lane.state == Lane.State.READY) {
            readyElements--;
            if (lane.size == 0) {
                ready.remove(lane);
                schedule(lane, rate.now());
            }
        }
        return entry;
    }

    /** Moves all elements to a batch, oldest first, and starts afresh. */
    void drainTo(Batch into) {
        for (Lane.Entry entry = oldest; entry != null; entry = oldest) {
            entry.addTo(into);
            holds.add(-1, -removeFrom(entry.lane).bytes);
        }
        lanes = new HashMap<>();
        ready.clear();
        throttled.clear();
        takenBy.forEach(List::clear);
        Arrays.fill(privateLanes, null);
        freeWorkers = takenBy.size();
        readyElements = 0;
    }
}
