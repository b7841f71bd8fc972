package io.fastqueue.worker.internal;

import io.fastqueue.internal.Envelope;
import io.fastqueue.internal.Holds;
import io.fastqueue.internal.Mutex;
import io.fastqueue.internal.Waiters;
import io.fastqueue.worker.DeadLetter;
import java.util.Arrays;
import java.util.List;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The elements that have left a stage's input and wait inside the stage: in a {@link RetryQueue} and, if it has a key, in
 * {@link KeyedLanes}. They go before any that are still in the input.
 *
 * <p>One lock guards both, and the {@link Dispatcher} takes from the input under it too. A waiting worker cannot take that
 * lock to see whether it has work, so each {@link #unlock()} copies the answers to volatile fields.
 *
 * <p><b>Order.</b> A keyed worker that defers the rest of a batch may have results of the same keys in hand. So that retry is
 * <em>parked</em>, and cannot fall due until the worker has passed them on and comes for its next batch.
 *
 * <p><b>No lost alarm.</b> Waiting workers set no timers for held elements. Whoever changes the earliest due time either
 * finds that it has come, and signals the workers, or rings the {@link Timekeeper}'s alarm, which signals them when it does.
 * Taking what is due changes that time again, and so sets the alarm for the next.
 */
final class HeldElements implements Holds.Holder {

    final RetryQueue retries;
    final @Nullable KeyedLanes lanes;

    private final Mutex lock = new Mutex();
    private final Input input;
    private final int capacity;
    private final int maxBatch;
    private final Timekeeper.Alarm alarm = new Timekeeper.Alarm(this::signalIfDue);

    /** A retry, and the {@link System#nanoTime()} at which it is due once it is no longer parked. */
    private record Parked(RetryQueue.Entry retry, long dueAt) {}

    /** By worker. */
    private final @Nullable Parked[] parked;

    /** Whether the queue knows of this holder, as it does from the first held element to the next stop. */
    private boolean registered;

    /** Whether the input's waiters have been told that a worker may have work while the input is empty. */
    private volatile boolean announced;

    private volatile boolean anyRetry;
    private volatile long retryAt;
    private volatile boolean anyLaneReady;
    private volatile long laneWakesAt = Waiters.FOREVER;
    private volatile boolean full;

    HeldElements(Input input, StageConfig config, int maxBatch, LongSupplier clock) {
        this.input = input;
        this.capacity = input.capacity();
        this.maxBatch = maxBatch;
        this.parked = new Parked[config.workers];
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

    /** Publishes the state, unlocks and signals. It writes only the fields that have changed, since volatile stores are slow. */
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
        if (!announced) { // once only, since every push reads the cache line that this writes
            input.waiters().ignoreAnyChance();
            announced = true;
        }
        // The clock is read before the signal, or a time that came between the two would get neither signal nor alarm.
        long delay = timeChanged ? signalIfDue() : Waiters.FOREVER;
        input.waiters().signal();
        if (delay != Waiters.FOREVER) {
            alarm.ring();
        }
    }

    /** Returns the nanoseconds until it must be called again, or {@link Waiters#FOREVER} if only a change calls for that. */
    private long signalIfDue() {
        long delay = untilDue();
        if (delay > 0) {
            return delay;
        }
        input.waiters().signalNow();
        return Waiters.FOREVER;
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

    /** Returns whether elements wait behind their keys, none is ready, and a key lacks tokens. */
    boolean isThrottled() {
        return lanes != null
                && locked(() -> lanes.size() > 0 && !lanes.anyReady() && lanes.nextWake() != Waiters.FOREVER);
    }

    /** Returns whether any waits for a retry that another worker may make. It needs no lock. */
    boolean anyRetry() {
        return anyRetry;
    }

    /**
     * Returns whether as many are held as the input has slots, so that workers must read no more. This is the only bound
     * for an input that does not count held elements against its capacity, such as a link.
     */
    boolean isFull() {
        return full;
    }

    /** Returns how many more may be held. The caller has the lock. */
    int room() {
        return capacity - retries.size() - (lanes == null ? 0 : lanes.size());
    }

    /**
     * Moves what is due in the retry queue to a worker's empty batch: a whole retry, or as many replayed letters, up to
     * {@code max}, as there are tokens for. Returns whether anything was due. The caller has the lock.
     */
    boolean takeDue(int worker, Batch batch, int max) {
        RetryQueue.Entry next = retries.next();
        if (next == null || next.dueAt - System.nanoTime() > 0) {
            return false;
        }
        int waiting = next.batch.remaining();
        int count = next.isReplay() ? input.tokens().take(Math.min(max, waiting), true) : waiting;
        try {
            next.batch.copyTo(batch, count);
        } catch (OutOfMemoryError e) {
            batch.clear();
            throw e;
        }
        retries.removeFirst(next, count);
        if (lanes != null) {
            lanes.takeOver(worker, next.lanes);
        }
        return true;
    }

    /** Takes a batch's next elements, and the worker's lanes, until a delay has passed and their keys have tokens. */
    void defer(int worker, Batch batch, int count, long delayNanos) {
        Batch waiting = batch.copyTo(new Batch(count), count);
        lock();
        try {
            if (lanes == null) {
                retries.add(waiting, List.of(), delayNanos);
            } else {
                long untilTokens = lanes.untilTokens(worker, waiting.runAhead());
                RetryQueue.Entry retry =
                        retries.add(waiting, lanes.handOver(worker), Math.max(delayNanos, untilTokens));
                if (batch.position > 0) {
                    parked[worker] = new Parked(retry, retry.dueAt);
                    retries.postpone(retry);
                }
            }
            batch.position += count;
        } finally {
            unlock();
        }
    }

    /** Releases the lanes and the parked retry of a worker that is done with its batch. The caller has the lock. */
    void release(int worker) {
        if (lanes == null) {
            return;
        }
        lanes.release(worker);
        Parked own = parked[worker];
        if (own != null) {
            retries.reschedule(own.retry, own.dueAt);
            parked[worker] = null;
        }
    }

    /** Counts a batch's next elements as held while their worker waits with them. */
    void holdDuring(Batch batch, int count, Runnable wait) {
        if (input.holds().evicts()) { // a push could not evict them from the worker, so they must take no room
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

    /** Takes a dead letter back, behind any elements of its key that wait. Returns true, however full the input is. */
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
        Batch evicted = new Batch(1);
        lock();
        try {
            RetryQueue.Entry retry = retries.oldest();
            if (retry != null) {
                retry.batch.copyTo(evicted, 1);
                retries.removeFirst(retry, 1);
                if (lanes != null && retry.batch.remaining() == 0) {
                    releaseEvicted(lanes, retry);
                }
            } else if (lanes != null && lanes.size() > 0) {
                lanes.removeOldest().addTo(evicted);
            } else {
                return null;
            }
        } finally {
            unlock();
        }
        return new Envelope(evicted.element(0), null, Envelope.acknowledgmentOf(evicted.envelope(0)));
    }

    /** The lanes of a parked retry go back to its worker, whose results must still come first. */
    @SuppressWarnings("ReferenceEquality")
    private void releaseEvicted(KeyedLanes keys, RetryQueue.Entry retry) {
        for (int worker = 0; worker < parked.length; worker++) {
            Parked own = parked[worker];
            if (own != null && own.retry == retry) {
                parked[worker] = null;
                keys.takeOver(worker, retry.lanes);
                return;
            }
        }
        keys.release(retry.lanes);
    }

    /** Moves all of them to a batch: the retries, and then what waits behind a key. The caller has the lock. */
    void drainTo(Batch into) {
        retries.drainTo(into);
        Arrays.fill(parked, null);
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
