package io.fastqueue.worker.internal;

import io.fastqueue.internal.Mutex;
import io.fastqueue.internal.TokenSource;
import io.fastqueue.internal.Waiter;
import io.fastqueue.internal.Waiters;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Decides which worker of a stage gets which elements.
 *
 * <p><b>Fair shares.</b> What is there is split evenly among the workers that have nothing, so that none hoards while
 * another is idle. Each batch gets a ticket, by which a {@link Link} puts the results back in order. With a key, the
 * elements first pass through {@link KeyedLanes}.
 *
 * <p><b>Lingering.</b> A batch that is to fill up does so inside the input, and is then taken in one go. So lingering
 * adds nothing to the burst, or to what is held outside the queue.
 *
 * <p><b>Tokens.</b> A worker that is to call again pays again. While it waits for the tokens the others take nothing,
 * or a batch might never get enough at once.
 */
final class Dispatcher {

    private final Input input;
    private final Waiters waiters;
    private final TokenSource tokens;
    private final int workers;
    private final long lingerNanos;
    private final @Nullable KeyedLanes lanes;

    /** Whether workers take single elements in no particular order, which needs neither shares nor the lock. */
    private final boolean lockFree;

    private final Mutex lock = new Mutex();

    /** One worker lingers at a time, or each would take a part of the same batch. */
    private final ReentrantLock lingering = new ReentrantLock();

    private final AtomicInteger tokenWaiters = new AtomicInteger();
    private final AtomicInteger busyWorkers = new AtomicInteger();
    private long nextTicket;

    /** @param numbered whether the order in which elements leave the input matters later on */
    Dispatcher(Input input, StageConfig config, boolean numbered, FailurePolicy failurePolicy) {
        this.input = input;
        this.waiters = input.waiters();
        this.tokens = input.tokens();
        this.workers = config.workers;
        this.lingerNanos = config.batchSize > 1 ? TimeUnit.NANOSECONDS.convert(config.linger) : 0;
        this.lanes = config.key != null && workers > 1 ? new KeyedLanes(input, config, failurePolicy) : null;
        this.lockFree = config.batchSize == 1 && lanes == null && !numbered;
    }

    /** Fills a worker's empty batch, waiting if need be. It may return false at any time. */
    boolean take(WorkerActivity worker, Batch batch, int max) throws InterruptedException {
        if (lanes == null) {
            return takeNew(worker, batch, max);
        }
        // What is in a lane has lingered in the queue already.
        boolean taken = lingerNanos > 0 && takeFromLanes(lanes, worker, batch, max, 1, false);
        if (!taken && lanes.anyReady()) {
            waiters.signal(); // only the worker that lingers can wait for a ready lane's token, and it has set no timer
        }
        taken = taken || takeNew(worker, batch, max);
        if (lanes.anyReady() || !lanes.isFull()) {
            waiters.signal(); // what this worker left, or made room for, is work for another
        }
        return taken;
    }

    private boolean takeNew(WorkerActivity worker, Batch batch, int max) throws InterruptedException {
        if (lingerNanos == 0) {
            return tryTake(worker, batch, max, true)
                    || worker.awaitIdly(awaitElements(), () -> tryTake(worker, batch, max, true));
        }
        worker.lockIdly(lingering);
        try {
            return linger(worker, max) && tryTake(worker, batch, max, false);
        } finally {
            lingering.unlock();
        }
    }

    /** Waits for an element, and then for a full batch or the end of the linger. Returns false on a pause or halt. */
    private boolean linger(WorkerActivity worker, int max) throws InterruptedException {
        if (delay(1) > 0 && !worker.awaitIdly(awaitElements(), () -> delay(1) == 0)) {
            return false;
        }
        LongSupplier untilFull = () -> worker.control.isDraining() ? 0 : delay(max);
        if (untilFull.getAsLong() > 0) {
            worker.awaitIdly(waiters.begin(lingerNanos, untilFull), () -> untilFull.getAsLong() == 0);
        }
        return worker.control.isRunning();
    }

    private Waiter awaitElements() {
        return waiters.begin(Waiters.FOREVER, () -> delay(1));
    }

    private long delay(int count) {
        if (tokenWaiters.get() > 0) {
            return Waiters.FOREVER;
        }
        if (lanes != null && lanes.anyReady()) {
            return tokens.delay(1);
        }
        return lanes != null && lanes.isFull() ? Waiters.FOREVER : input.delay(count);
    }

    /** Makes one attempt to fill a batch: with a fair share if {@code shared}, or else with all that it can hold. */
    private boolean tryTake(WorkerActivity worker, Batch batch, int max, boolean shared) {
        if (lanes != null) {
            return takeFromLanes(lanes, worker, batch, max, shared ? workers : 1, true);
        }
        if (tokenWaiters.get() > 0) {
            return false;
        }
        if (lockFree) {
            input.fill(batch, 1, true);
        } else {
            takeShare(batch, max, shared);
        }
        return batch.size > 0;
    }

    private void takeShare(Batch batch, int max, boolean shared) {
        lock.lock();
        try {
            int shares = shared ? Math.max(1, workers - busyWorkers.get()) : 1;
            int available = input.available((int) Math.min(Integer.MAX_VALUE, (long) max * shares));
            if (available > 0) {
                input.fill(batch, (available - 1) / shares + 1, true);
            }
        } finally {
            if (batch.size > 0) { // also if memory ran out halfway, since the worker goes on with what it got
                batch.ticket = nextTicket++;
                busyWorkers.incrementAndGet();
            }
            lock.unlock();
        }
    }

    private boolean takeFromLanes(
            KeyedLanes lanes, WorkerActivity worker, Batch batch, int max, int maxShares, boolean readOn) {
        lock.lock();
        try {
            lanes.exchange(worker.index, batch, max, maxShares, readOn, tokenWaiters.get() == 0);
            return batch.size > 0;
        } finally {
            lock.unlock();
        }
    }

    /** Says that a worker is done with its batch. Its lanes are freed by its next attempt, to save a turn at the lock. */
    void finished() {
        if (!lockFree && lanes == null) {
            busyWorkers.decrementAndGet();
        }
    }

    /** Waits for the tokens to call again with some elements. Returns false on a pause or halt. */
    boolean payAgain(WorkerActivity worker, int count) throws InterruptedException {
        BooleanSupplier pay = () -> tokens.take(count, false) > 0;
        if (pay.getAsBoolean()) {
            return true;
        }
        tokenWaiters.incrementAndGet();
        try {
            return worker.await(tokens.waiters().begin(Waiters.FOREVER, () -> tokens.delay(count)), pay);
        } finally {
            if (tokenWaiters.decrementAndGet() == 0) {
                wakeAll();
            }
        }
    }

    /** Makes every waiting worker look again. */
    void wakeAll() {
        waiters.wakeAll();
        tokens.waiters().wakeAll();
    }

    /** Returns whether no element waits for a worker. */
    boolean isEmpty() {
        if (lanes == null) {
            return input.available(1) == 0;
        }
        lock.lock();
        try {
            return lanes.isEmpty() && input.available(1) == 0;
        } finally {
            lock.unlock();
        }
    }

    /** Moves all that waits to a batch and starts afresh, while the workers are halted and about to be replaced. */
    void reset(Batch into) {
        lock.lock();
        try {
            if (lanes != null) {
                lanes.drainTo(into);
            }
            input.drainTo(into);
            busyWorkers.set(0);
            nextTicket = 0;
        } finally {
            lock.unlock();
        }
    }
}
