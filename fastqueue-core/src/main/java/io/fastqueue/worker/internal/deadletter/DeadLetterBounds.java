package io.fastqueue.worker.internal.deadletter;

import io.fastqueue.worker.internal.FailureLog;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Says when the dead letters of a listener, pipeline or sender are too many. There are three bounds: their number, the
 * queue's byte budget, and a share of the heap. No dead letter is ever refused, so whoever makes them must stop while the
 * store {@linkplain #isFull() is full}.
 *
 * <p>The stages of a pipeline share the bounds, and only some may be set to drop dead letters. Those that may be dropped
 * never make the store full. They get the room that the others leave, and beyond that the oldest are the {@link #surplus}.
 *
 * <p>Counting an entry does not change {@link #isFull()} until the next {@link #update()}. A store can thus put replayed
 * elements ahead of the backlog before the workers go on.
 */
public final class DeadLetterBounds {

    /** The share of the heap for the dead letters of one consumer. */
    public static final long MAX_HEAP_BYTES = Runtime.getRuntime().maxMemory() / 16;

    /** What some dead letters count against each bound. */
    record Usage(int count, long bytes, long heapBytes) {
        static final Usage NONE = new Usage(0, 0, 0);

        Usage plus(DeadLetterEntry<?> entry) {
            return new Usage(count + 1, bytes + entry.bytes(), heapBytes + entry.heapBytes());
        }

        Usage minus(DeadLetterEntry<?> entry) {
            return new Usage(count - 1, bytes - entry.bytes(), heapBytes - entry.heapBytes());
        }
    }

    private final FailureLog log;
    private final LongSupplier maxBytes;
    private final Set<Runnable> onRoom = new CopyOnWriteArraySet<>();
    private volatile int capacity;
    private volatile boolean full;

    /** The byte budget at the last update. */
    private volatile long checkedMaxBytes;

    /** Null until a consumer has called {@link #serve}. */
    private volatile @Nullable Predicate<Set<String>> droppableStages;

    // The monitor guards the rest.
    private final TreeSet<DeadLetterEntry<?>> droppable = new TreeSet<>(DeadLetterEntry.OLDEST_FIRST);
    private final TreeSet<DeadLetterEntry<?>> blocking = new TreeSet<>(DeadLetterEntry.OLDEST_FIRST);
    private Usage ofAll = Usage.NONE;
    private Usage ofBlocking = Usage.NONE;
    private long lost;

    /**
     * @param title what logs call the consumer
     * @param maxBytes gives the queue's byte budget, or 0 if it has none
     * @param onRoom runs when the store has stopped being full
     */
    public DeadLetterBounds(String title, LongSupplier maxBytes, int capacity, Runnable onRoom) {
        this.log = new FailureLog(title);
        this.maxBytes = maxBytes;
        this.capacity = capacity;
        this.onRoom.add(onRoom);
    }

    /** Applies the settings of a consumer that starts on a durable queue, whose dead letters outlast their consumers. */
    public void serve(int capacity, Predicate<Set<String>> droppableStages, Runnable wake) {
        onRoom.add(wake);
        synchronized (this) {
            this.capacity = capacity;
            this.droppableStages = droppableStages;
            List<DeadLetterEntry<?>> entries = new ArrayList<>(blocking);
            entries.addAll(droppable);
            entries.forEach(this::remove);
            entries.forEach(this::add);
        }
        recompute();
        if (full) {
            logBlocked();
        }
    }

    /** Forgets a consumer that has stopped. */
    public void stopServing(Runnable wake) {
        onRoom.remove(wake);
    }

    public int capacity() {
        return capacity;
    }

    /** Returns whether the consumer lets a dead letter of some stages be dropped. Without a consumer, none may be. */
    public boolean mayDrop(Set<String> failedIn) {
        Predicate<Set<String>> rule = droppableStages;
        return rule != null && rule.test(failedIn);
    }

    public boolean isFull() {
        return full;
    }

    /** Returns how much of the store is filled with dead letters that may not be dropped. 1 is full. */
    public synchronized double filled() {
        return share(ofBlocking);
    }

    /** Ends a block if the queue's byte budget has been raised enough. A blocked consumer polls this. */
    public void unblockIfThereIsRoom() {
        if (full && maxBytes.getAsLong() != checkedMaxBytes) {
            recompute();
        }
    }

    /** Changes the number of dead letters that are still on their way to the store, and may not be dropped. */
    public void addUnwritten(int change) {
        synchronized (this) {
            ofBlocking = new Usage(ofBlocking.count + change, ofBlocking.bytes, ofBlocking.heapBytes);
        }
        update();
    }

    /** Blocks or releases the consumer, if there is one, by what is counted now. */
    public void update() {
        if (recompute() && droppableStages != null) {
            logBlocked();
        }
    }

    /** Brings {@link #isFull()} up to date, and returns whether the store has just become full. */
    boolean recompute() {
        boolean nowFull;
        synchronized (this) {
            checkedMaxBytes = maxBytes.getAsLong();
            nowFull = share(ofBlocking) >= 1;
            if (nowFull == full) {
                return false;
            }
            full = nowFull;
        }
        if (!nowFull) {
            onRoom.forEach(Runnable::run);
        }
        return nowFull;
    }

    void logBlocked() {
        int count;
        synchronized (this) {
            count = ofBlocking.count + droppable.size();
        }
        log.blocked(count);
    }

    synchronized void add(DeadLetterEntry<?> entry) {
        ofAll = ofAll.plus(entry);
        if (entry.mayDrop().getAsBoolean()) {
            droppable.add(entry);
        } else {
            blocking.add(entry);
            ofBlocking = ofBlocking.plus(entry);
        }
    }

    synchronized void remove(DeadLetterEntry<?> entry) {
        ofAll = ofAll.minus(entry);
        if (!droppable.remove(entry) && blocking.remove(entry)) {
            ofBlocking = ofBlocking.minus(entry);
        }
    }

    /** Returns how much of the store some dead letters fill, by whichever bound is nearest. 1 is full. */
    double share(Usage usage) {
        long budget = maxBytes.getAsLong();
        double ofBudget = budget == 0 ? 0 : (double) usage.bytes / (double) budget;
        double ofHeap = (double) usage.heapBytes / (double) MAX_HEAP_BYTES;
        return Math.max((double) usage.count / capacity, Math.max(ofBudget, ofHeap));
    }

    /** Returns the ids of the oldest droppable entries without which the bounds hold. It spares some of the newest. */
    synchronized Collection<Long> surplus(int spared) {
        List<Long> ids = new ArrayList<>();
        Usage rest = ofAll;
        for (DeadLetterEntry<?> oldest : droppable) {
            if (ids.size() >= droppable.size() - spared || share(rest) <= 1) {
                break;
            }
            ids.add(oldest.id());
            rest = rest.minus(oldest);
        }
        return ids;
    }

    /** Counts and logs dead letters that were dropped. */
    public void addLost(int count) {
        if (count > 0) {
            synchronized (this) {
                lost += count;
            }
            log.lost(lost(), capacity, maxBytes.getAsLong());
        }
    }

    synchronized long lost() {
        return lost;
    }
}
