package io.fastqueue.worker.internal;

import io.fastqueue.internal.TokenSource;
import io.fastqueue.internal.Waiter;
import io.fastqueue.internal.Waiters;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Decides which worker of a stage gets which elements. {@link ReturnedElements} go first, then {@link HeldElements},
 * and then those of the input.
 *
 * <p><b>Fair shares.</b> What is there is split evenly among the workers that have nothing, so that none hoards while
 * another is idle. Each element gets a ticket, by which a {@link Link} puts the results back in order.
 *
 * <p><b>The window.</b> Workers that ran far ahead of a slow {@link Portion} would all wait at the link, and none would be free
 * for what it gives back. So new tickets stay within a link's capacity of its turn, like the live tokens of a oneTBB pipeline.
 *
 * <p><b>Lingering.</b> A batch that is to fill up does so inside the input, and is then taken in one go. So lingering
 * adds nothing to the burst, or to what is held outside the queue.
 *
 * <p><b>Tokens.</b> New elements and replayed letters pay as they are taken. A repeated call, or a batch that is resumed
 * after a pause, pays again. While it waits for the queue's tokens the other workers take nothing, or it might never get
 * enough at once. A repeated call that lacks the tokens of a key waits in the retry queue, and frees its worker.
 *
 * <p><b>Outages.</b> While the {@link CircuitBreaker} is open, a worker gets one element at most, so that a long outage
 * makes few dead letters. Retries and new elements then take turns, since only a new one may be able to succeed.
 */
final class Dispatcher {

    private final Input input;
    private final Waiters waiters;
    private final TokenSource tokens;
    private final HeldElements held;
    private final @Nullable KeyedLanes lanes;
    private final ReturnedElements returned;
    private final CircuitBreaker breaker;
    private final ByteBudget budget;
    private final LongSupplier clock;
    private final boolean numbered;
    private final List<Stage> successors;
    private final int window;
    private final int workers;
    private final long lingerNanos;

    /** Whether workers take single elements in no particular order, which needs neither shares nor the lock. */
    private final boolean lockFree;

    /** Whether batches are shares of the input, which depend on how many workers are busy. */
    private final boolean countsBusyWorkers;

    /** One worker lingers at a time, or each would take a part of the same batch. */
    private final ReentrantLock lingering = new ReentrantLock();

    private final AtomicInteger tokenWaiters = new AtomicInteger();
    private final AtomicInteger busyWorkers = new AtomicInteger();
    private final AtomicLong nextTicket = new AtomicLong();
    private boolean inputsTurn;
    private volatile boolean closed;

    /** Takes a stage whose other parts are made. */
    Dispatcher(Stage stage) {
        StageConfig config = stage.config;
        this.input = stage.input;
        this.budget = stage.budget;
        this.clock = stage.source.view.clock();
        this.numbered = stage.isInPipeline;
        this.waiters = input.waiters();
        this.tokens = input.tokens();
        this.returned = new ReturnedElements(tokens, clock);
        this.held = stage.held;
        this.lanes = held.lanes;
        this.breaker = stage.breaker;
        this.successors = stage.successors;
        this.window = stage.window;
        this.workers = config.workers;
        this.lingerNanos =
                config.batchSize > 1 && stage.step.takesBatches() ? TimeUnit.NANOSECONDS.convert(config.linger) : 0;
        this.lockFree = config.batchSize == 1 && lanes == null && !numbered;
        this.countsBusyWorkers = config.batchSize > 1 && lanes == null;
    }

    /** Says whether to give out only what has been returned, whose tickets the next stage waits for. */
    void setClosed(boolean closed) {
        this.closed = closed;
    }

    private boolean givesNothing() {
        return tokenWaiters.get() > 0 || (closed && returned.isEmpty());
    }

    /** Fills a worker's empty batch, waiting if need be. It may return false at any time. */
    boolean take(WorkerActivity worker, Batch batch, int max) throws InterruptedException {
        if (lingerNanos == 0) {
            return tryTake(worker, batch, max) || worker.awaitIdly(awaitElements(), () -> tryTake(worker, batch, max));
        }
        if (takeLocked(worker, batch, max, false)) { // what is held has lingered in the input already
            return true;
        }
        worker.lockIdly(lingering);
        try {
            return linger(worker, max) && tryTake(worker, batch, max);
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

    /** Returns the nanoseconds until a batch of {@code count} can be taken, or {@link Waiters#FOREVER}. */
    long delay(int count) {
        if (givesNothing()) {
            return Waiters.FOREVER;
        }
        long supply = !returned.isEmpty()
                ? returned.delay()
                : held.anyDue()
                        ? tokens.delay(1)
                        : held.isFull() || roomInWindow() == 0 ? Waiters.FOREVER : input.delay(count);
        return Math.max(supply, breaker.delay());
    }

    private int roomInWindow() {
        if (window == 0) {
            return Integer.MAX_VALUE;
        }
        long issued = nextTicket.get();
        long turn = issued;
        for (int i = 0; i < successors.size(); i++) {
            turn = Math.min(turn, successors.get(i).link().turn());
        }
        return (int) Math.max(0, turn + window - issued);
    }

    /** Fills a worker's empty batch if there is something for it now. */
    boolean tryTake(WorkerActivity worker, Batch batch, int max) {
        return needsNoLock() ? takeSingle(batch) : takeLocked(worker, batch, max, true);
    }

    /** Takes one element if it is there and nothing else has a claim to go first. It neither locks nor waits. */
    boolean tryTakeSingle(Batch batch) {
        return needsNoLock() && takeSingle(batch);
    }

    private boolean needsNoLock() {
        return lockFree && !held.anyRetry() && !breaker.isOpen() && tokenWaiters.get() == 0;
    }

    private boolean takeSingle(Batch batch) {
        input.fill(batch, 1, true);
        return batch.size > 0;
    }

    /** @param inputIsDue false while the input's elements have yet to linger */
    private boolean takeLocked(WorkerActivity worker, Batch batch, int max, boolean inputIsDue) {
        boolean ticketed = false;
        held.lock();
        try {
            held.release(worker.index);
            boolean open = breaker.isOpen();
            if (givesNothing() || (open && breaker.delay() > 0)) {
                return false;
            }
            int limit = open ? 1 : max;
            inputsTurn = open && !inputsTurn && inputIsDue && input.delay(1) == 0;
            ticketed = !returned.isEmpty();
            if (ticketed || inputsTurn || !held.takeDue(worker.index, batch, limit)) {
                if (ticketed) {
                    returned.fill(batch, limit, freeWorkers());
                } else {
                    fill(worker, batch, limit, inputIsDue || canTopUp(max) ? held.room() : 0);
                }
                if (open && batch.size > 0 && batch.attempts(0).isFresh()) {
                    breaker.tryPass(); // claims the call; for a retry or replay, awaitCall does
                }
            }
            return batch.size > 0;
        } finally {
            if (batch.size > 0) { // also if memory ran out halfway, since the worker goes on with what it got
                if (!ticketed) {
                    issueTickets(batch);
                }
                if (countsBusyWorkers) {
                    busyWorkers.incrementAndGet();
                }
            }
            held.unlock();
        }
    }

    private void issueTickets(Batch batch) {
        batch.ticket = nextTicket.getPlain();
        nextTicket.setRelease(batch.ticket + batch.size);
        if (numbered && tokens.isLimited()) {
            batch.paidAt = clock.getAsLong();
        }
    }

    private int freeWorkers() {
        return Math.max(1, workers - busyWorkers.get());
    }

    /** Takes back what remains of a worker's batch, for any worker to go on with. */
    void giveBack(Batch batch) {
        held.lock();
        try {
            returned.add(batch);
        } finally {
            held.unlock();
        }
        waiters.ignoreAnyChance();
        waiters.signal();
    }

    /** Returns whether a call is to be made for ready lanes anyway, and the input has a full batch to add to it. */
    private boolean canTopUp(int max) {
        return lanes != null && lanes.anyReady() && input.delay(max) == 0;
    }

    /** A batch that has lingered is not shared out. */
    private void fill(WorkerActivity worker, Batch batch, int max, int readable) {
        if (lanes != null) {
            lanes.fill(worker.index, batch, max, budget.ofWorker(), readable, lingerNanos > 0);
        } else if (readable > 0) {
            int shares = lingerNanos > 0 ? 1 : freeWorkers();
            int available = input.available((int) Math.min(Integer.MAX_VALUE, (long) max * shares));
            int count = available == 0 ? 0 : Math.min((available - 1) / shares + 1, roomInWindow());
            if (count > 0) {
                input.fill(batch, count, budget.ofWorker(), true);
            }
        }
    }

    /** Says that a worker is done with its batch. Its lanes are released by its next take, to save a turn at the lock. */
    void finished() {
        if (countsBusyWorkers) {
            busyWorkers.decrementAndGet();
        }
        if (window > 0) {
            waiters.signal(); // its results may have moved the turn
        }
    }

    /**
     * Waits until a batch's next call may be made, and pays for it. Returns false on a pause or halt, or if the rest of the
     * batch has gone to the retry queue to wait for the tokens of its keys.
     */
    boolean awaitCall(WorkerActivity worker, Batch batch, int owedTokens) throws InterruptedException {
        KeyedLanes keys = lanes;
        if (keys == null
                || !keys.rate.isLimited()
                || batch.attempts(batch.position).lastError() == null) {
            return awaitBreakerAndTokens(worker, owedTokens);
        }
        int count = batch.runAhead();
        if (held.locked(() -> keys.untilTokens(worker.index, count)) > 0) {
            held.defer(worker.index, batch, batch.remaining(), 0);
            return false;
        }
        // The worker has the lanes, so nobody else can spend their tokens while it waits.
        return awaitBreakerAndTokens(worker, owedTokens)
                && held.locked(() -> {
                    keys.chargeRepeat(worker.index, count);
                    return true;
                });
    }

    private boolean awaitBreakerAndTokens(WorkerActivity worker, int owedTokens) throws InterruptedException {
        if (breaker.isOpen()
                && !breaker.tryPass()
                && !worker.await(breaker.waiters.begin(Waiters.FOREVER, breaker::delay), breaker::tryPass)) {
            return false;
        }
        BooleanSupplier pay = () -> tokens.take(owedTokens, false) > 0;
        if (owedTokens == 0 || pay.getAsBoolean()) {
            return true;
        }
        tokenWaiters.incrementAndGet();
        try {
            return worker.await(tokens.waiters().begin(Waiters.FOREVER, () -> tokens.delay(owedTokens)), pay);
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
        breaker.waiters.wakeAll();
    }

    /** Returns whether no element waits for a worker. */
    boolean isEmpty() {
        return held.locked(
                () -> returned.isEmpty() && (closed || (held.room() == input.capacity() && input.available(1) == 0)));
    }

    /** Removes what the halted workers have given back. */
    List<Batch> drainReturned() {
        return held.locked(returned::drain);
    }

    /** Removes the held elements and starts afresh, while the workers are halted and about to be replaced. */
    Batch reset() {
        Batch left = new Batch(0);
        return held.locked(() -> {
            held.drainTo(left);
            busyWorkers.set(0);
            nextTicket.set(0);
            return left;
        });
    }
}
