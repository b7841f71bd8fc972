package io.fastqueue.worker.internal;

import io.fastqueue.internal.Envelope;
import io.fastqueue.internal.Holds;
import io.fastqueue.internal.Mutex;
import io.fastqueue.internal.Waiters;
import io.fastqueue.worker.DeadLetter;
import java.util.List;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The elements that have left a stage's input and wait inside the stage: in a {@link RetryQueue} and, if it has a key, in
 * {@link KeyedLanes}. They go before any that are still in the input.
 *
 * <p>One lock guards both, and the {@link Dispatcher} takes from the input under it too. Each {@link #unlock()} repeats in
 * volatile fields what a waiting worker must know. Waiting workers set no timers: a {@link Timekeeper} signals them.
 */
final class HeldElements implements Holds.Holder {

    final RetryQueue retries;
    final @Nullable KeyedLanes lanes;

    private final Mutex lock = new Mutex();
    private final Input input;
    private final int capacity;
    private final int maxBatch;
    private final Timekeeper.Alarm alarm = new Timekeeper.Alarm(this::signalIfDue);

    /** Whether the queue knows of this holder, as it does from the first held element to the next stop. */
    private boolean registered;

    private volatile boolean anyRetry;
    private volatile long retryAt;
    private volatile boolean anyLaneReady;
    private volatile long laneWakesAt = Waiters.FOREVER;
    private volatile boolean full;

    HeldElements(Input input, StageConfig config, int maxBatch, LongSupplier clock) {
        this.input = input;
        this.capacity = input.capacity();
        this.maxBatch = maxBatch;
        this.retries = new RetryQueue(input.holds());
        this.lanes = config.key == null ? null : new KeyedLanes(input, config, clock, this::addUnkeyed);
    }

    /** Says whether workers are running, and so must be signalled in time. */
    void setRunning(boolean running) {
        alarm.setEnabled(running);
    }

    void lock() {
        lock.lock();
    }

    /** Writes only what has changed, since a volatile store costs as much as all the rest. */
    void unlock() {
        boolean timeChanged = false;
        boolean roomMade = false;
        try {
            RetryQueue.Entry next = retries.next();
            if (next != null && (!anyRetry || retryAt != next.dueAt)) {
                retryAt = next.dueAt;
                timeChanged = true;
            }
            if (anyRetry != (next != null)) {
                anyRetry = next != null;
                timeChanged = true;
            }
            if (lanes != null && anyLaneReady != lanes.anyReady()) {
                anyLaneReady = lanes.anyReady();
            }
            if (lanes != null && laneWakesAt != lanes.nextWake()) {
                laneWakesAt = lanes.nextWake();
                timeChanged = true;
            }
            if (!registered && room() < capacity) {
                input.holds().setHolder(this, true);
                registered = true;
            }
            if (full != (room() <= 0)) {
                full = room() <= 0;
                roomMade = !full;
            }
        } finally {
            lock.unlock();
        }
        if (timeChanged || anyLaneReady || roomMade) {
            announce(timeChanged);
        }
    }

    private void announce(boolean timeChanged) {
        input.waiters().ignoreAnyChance();
        input.waiters().signal();
        long delay = untilDue();
        if (timeChanged && delay > 0 && delay != Waiters.FOREVER) {
            alarm.ring(); // which then sets itself for the new time
        }
    }

    private long signalIfDue() {
        long delay = untilDue();
        if (delay == 0) {
            input.waiters().signalNow();
        }
        return delay == 0 ? Waiters.FOREVER : delay; // taking what is due changes the time, and so rings again
    }

    /** Returns the nanoseconds until a retry or a throttled lane is due, or {@link Waiters#FOREVER}. */
    private long untilDue() {
        long delay = anyRetry ? retryAt - System.nanoTime() : Waiters.FOREVER;
        long wakeAt = laneWakesAt;
        if (lanes != null && wakeAt != Waiters.FOREVER) {
            delay = Math.min(delay, wakeAt - lanes.rate.now());
        }
        return Math.max(0, delay);
    }

    /** Returns whether a worker could take some of them now, given tokens. It needs no lock. */
    boolean anyDue() {
        return anyLaneReady || untilDue() == 0;
    }

    /** Returns whether any waits for a retry that another worker may make. It needs no lock. */
    boolean anyRetry() {
        return anyRetry;
    }

    /** Returns whether they are as many as the input holds. A queue then refuses pushes, but a link would not. */
    boolean isFull() {
        return full;
    }

    /** Returns how many more may be held. The caller has the lock. */
    int room() {
        return capacity - retries.size() - (lanes == null ? 0 : lanes.size());
    }

    /** Moves a retry that is due to a worker's empty batch, and returns whether there was one. The caller has the lock. */
    boolean takeDueRetry(int worker, Batch batch) {
        RetryQueue.Entry next = retries.next();
        if (next == null || next.dueAt - System.nanoTime() > 0) {
            return false;
        }
        try {
            next.batch.copyTo(batch, next.batch.remaining());
        } catch (OutOfMemoryError e) {
            batch.clear();
            throw e;
        }
        retries.remove(next);
        if (lanes != null) {
            lanes.takeOver(worker, next.lanes);
        }
        return true;
    }

    /** Takes a batch's next elements, and the worker's lanes, until a delay has passed. */
    void defer(int worker, Batch batch, int count, long delayNanos) {
        Batch waiting = batch.copyTo(new Batch(count), count);
        lock();
        try {
            List<Lane> taken = lanes == null ? List.of() : lanes.handOver(worker);
            retries.add(waiting, taken, lanes == null ? delayNanos : Math.max(delayNanos, lanes.untilTokens(taken)));
            batch.position += count;
        } finally {
            unlock();
        }
    }

    /** Counts a batch's next elements as held while their worker waits with them. */
    void holdDuring(Batch batch, int count, Runnable wait) {
        if (input.holds().evicts()) { // a push must be able to evict all that is held
            wait.run();
            return;
        }
        Batch copy = batch.copyTo(new Batch(count), count);
        RetryQueue.Entry entry = locked(() -> retries.addKeptByWorker(copy));
        try {
            wait.run();
        } finally {
            lock();
            try {
                retries.remove(entry);
            } finally {
                unlock();
            }
        }
    }

    private void addUnkeyed(Batch batch, Throwable error) {
        Batch one = batch.copyTo(new Batch(1), 1);
        one.setAttempts(0, 1, new Attempts(Attempts.Kind.UNKEYED, 1, error, System.nanoTime()));
        retries.add(one, List.of(), 0);
    }

    /** Takes a dead letter back, behind any elements of its key that wait. It always can. */
    boolean replay(DeadLetter<?> letter, long bytes) {
        Batch one = new Batch(1);
        // A new envelope, since a trace would count the time spent as a dead letter.
        Envelope envelope = letter.context() == null ? null : new Envelope(null, letter.context(), null);
        one.add(letter.element(), letter.sequence(), bytes, envelope);
        one.setAttempts(0, 1, Attempts.replayed());
        return locked(() -> {
            if (lanes == null) {
                retries.addReplay(one, maxBatch);
            } else {
                lanes.route(one);
            }
            return true;
        });
    }

    @Override
    public long oldestAge() {
        return locked(() -> Math.max(ageOfOldestRetry(), ageOfOldestInALane()));
    }

    private long ageOfOldestRetry() {
        RetryQueue.Entry oldest = retries.oldest();
        return oldest == null ? 0 : Math.max(1, System.nanoTime() - oldest.since);
    }

    private long ageOfOldestInALane() {
        Lane.Entry oldest = lanes == null ? null : lanes.oldest();
        return oldest == null ? 0 : Math.max(1, System.nanoTime() - oldest.since);
    }

    /** A retry goes first, since it is older than what waits behind its key. */
    @Override
    public @Nullable Object evictOldest() {
        lock();
        try {
            RetryQueue.Entry retry = retries.oldest();
            if (retry == null) {
                return lanes == null || lanes.size() == 0 ? null : lanes.removeOldest().element;
            }
            Object element = retries.evictFrom(retry);
            if (lanes != null && retry.batch.remaining() == 0) {
                lanes.release(retry.lanes);
            }
            return element;
        } finally {
            unlock();
        }
    }

    /** Moves all of them to a batch: the retries, and then what waits behind a key. The caller has the lock. */
    void drainTo(Batch into) {
        retries.drainTo(into);
        if (lanes != null) {
            lanes.drainTo(into);
        }
        input.holds().setHolder(this, false);
        registered = false;
    }

    <R> R locked(Supplier<R> section) {
        lock();
        try {
            return section.get();
        } finally {
            unlock();
        }
    }
}
