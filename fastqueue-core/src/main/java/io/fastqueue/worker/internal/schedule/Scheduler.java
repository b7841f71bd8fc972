package io.fastqueue.worker.internal.schedule;

import io.fastqueue.internal.Mutex;
import io.fastqueue.internal.Waiter;
import io.fastqueue.internal.Waiters;
import io.fastqueue.internal.backend.Attempts;
import io.fastqueue.internal.backend.Backend;
import io.fastqueue.internal.backend.Batch;
import io.fastqueue.internal.backend.Envelope;
import io.fastqueue.worker.DeadLetter;
import io.fastqueue.worker.internal.WorkerActivity;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Decides which worker of a stage gets which elements, and keeps those that must wait. A worker {@linkplain #take takes}
 * a batch, may {@linkplain #defer defer} elements of it for a retry, and {@linkplain #finish finishes} it. This class
 * deals with time, tokens and waiting. Its subclasses, {@link FifoScheduler} and {@link KeyedScheduler}, choose among
 * the elements that are not waiting for a time. What is due goes before what is still in the input.
 *
 * <p><b>Locking.</b> One lock guards the state, and only the subclasses take it too. A parked worker cannot take it to see
 * whether there is work, so each locked section ends by copying the answers to volatile fields, and signals a worker if
 * there is.
 *
 * <p><b>Lingering.</b> A batch that is to fill up does so inside the input, and is then taken in one go. So lingering
 * adds nothing to the burst, or to what is held outside the queue.
 *
 * <p><b>Tokens.</b> New elements and replayed dead letters pay as they are taken. A retry, or a batch that is resumed
 * after a pause, pays again in {@link #awaitCall}. While it waits for its tokens the other workers take nothing, or it
 * might never get enough at once.
 *
 * <p><b>Stored waits.</b> What waits for a retry, or for long behind its key, is {@linkplain Backend#unload unloaded} if
 * the backend can read it again. It is loaded when a worker is about to call it.
 *
 * <p><b>Replays</b> take turns with the input, so that many of them never stop live work.
 *
 * <p><b>Outages.</b> While the {@link CircuitBreaker} is open, a worker gets one element at most, so that a long outage
 * makes few dead letters. Retries and new elements then take turns, since only a new one may be able to succeed.
 */
public abstract class Scheduler implements Backend.Holder {

    /** How often a lingering worker asks whether a durable queue can still hand out more. */
    private static final long LINGER_LOOK_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

    final StageInput input;
    final HeldElements held;
    final Timer timer;
    final int workers;

    /** The workers that wait for elements. */
    final Waiters waiters;

    /** Loads elements for a worker until consumers have as much in hand as they may, but one at least. */
    final Waiting.Loader loadWhileThereIsRoom;

    final Waiting.Loader loadInAnyCase;
    private final CircuitBreaker breaker;
    private final long lingerNanos;
    private final Mutex lock = new Mutex();

    /** One worker lingers at a time, or each would take a part of the same batch. */
    private final ReentrantLock lingering = new ReentrantLock();

    /** How many workers wait for tokens with elements in hand. */
    private final AtomicInteger tokenWaiters = new AtomicInteger();

    /** The ticket of the next element that is handed out. See {@link Batch#ticket}. */
    final AtomicLong nextTicket = new AtomicLong();

    // Guarded by the lock.
    private boolean inputGoesFirst;
    private boolean isKnownToBackend;

    // Written under the lock, and only when they change, since volatile stores are slow.
    private volatile boolean anyTakeable;
    private volatile boolean full;

    private volatile boolean onlyReturned;

    /** @param lingerNanos how long a batch may wait to fill up */
    Scheduler(StageInput input, CircuitBreaker breaker, int workers, long lingerNanos) {
        this.input = input;
        this.breaker = breaker;
        this.workers = workers;
        this.lingerNanos = lingerNanos;
        this.waiters = input.backend.consumers();
        this.held = new HeldElements(input.backend);
        this.timer = new Timer(waiters::signalNow);
        this.loadInAnyCase = (handle, since, target) -> input.load(handle, since, timer.lastReading(), target);
        this.loadWhileThereIsRoom = (handle, since, target) -> target.size > 0 && input.backend.isSaturated()
                ? Waiting.Loader.NOT_NOW
                : loadInAnyCase.load(handle, since, target);
    }

    /** Fills a worker's empty batch with up to {@code max} elements, waiting if need be. It may return false at any time. */
    public final boolean take(WorkerActivity worker, Batch batch, int max) throws InterruptedException {
        if (!lingers()) {
            return tryTake(worker, batch, max) || worker.awaitIdly(awaitElements(), () -> tryTake(worker, batch, max));
        }
        if (takeLocked(worker, batch, max, false)) { // what is held has lingered in the input already
            return true;
        }
        worker.lockIdly(lingering);
        try {
            return linger(worker, batch, max);
        } finally {
            lingering.unlock();
        }
    }

    /** Fills a worker's empty batch if there is something for it now. */
    public boolean tryTake(WorkerActivity worker, Batch batch, int max) {
        return takeLocked(worker, batch, max, true);
    }

    /**
     * The short way to a single element, for a worker that takes one after another. It replaces the batch's only element,
     * which is done, if nothing has a claim to go before the input's next. It never waits.
     */
    public abstract boolean tryTakeNext(WorkerActivity worker, Batch batch);

    /** Waits for an element, and then takes a batch once that is full, can grow no more or has lingered enough. */
    private boolean linger(WorkerActivity worker, Batch batch, int max) throws InterruptedException {
        if (delay(1) > 0 && !worker.awaitIdly(awaitElements(), () -> delay(1) == 0)) {
            return false;
        }
        LongSupplier untilFull = () -> worker.control.isDraining() || input.source.isSaturated() ? 0 : delay(max);
        long start = System.nanoTime();
        long look = input.source.isDurable() ? LINGER_LOOK_NANOS : lingerNanos;
        while (worker.control.isRunning()) {
            // What has fallen due goes at once. If that was only a key to forget, the input's elements linger on.
            if (takeLocked(worker, batch, max, false) || delay(1) == Waiters.FOREVER) {
                return batch.size > 0;
            }
            long left = lingerNanos - (System.nanoTime() - start);
            if (left <= 0 || untilFull.getAsLong() == 0) {
                return tryTake(worker, batch, max);
            }
            worker.awaitIdly(waiters.begin(Math.min(left, look), untilFull), () -> untilFull.getAsLong() == 0);
        }
        return false;
    }

    private Waiter awaitElements() {
        return waiters.begin(Waiters.FOREVER, () -> delay(1));
    }

    /** Returns the nanoseconds until a batch of {@code count} can be taken, or {@link Waiters#FOREVER}. It takes no lock. */
    public final long delay(int count) {
        return givesNothing() ? Waiters.FOREVER : Math.max(untilElements(count), breaker.delay());
    }

    /** Like {@link #delay}, but whatever the circuit breaker says. */
    long untilElements(int count) {
        if (anyTakeable || timer.hasFired()) {
            return input.untilTokens(1);
        }
        return full || roomAhead() == 0 ? Waiters.FOREVER : input.delay(count);
    }

    private boolean givesNothing() {
        return tokenWaiters.get() > 0 || (onlyReturned && !hasReturned());
    }

    /** Returns whether nothing has a claim to go before the input's next element. It needs no lock. */
    final boolean isInputNext() {
        return !anyTakeable
                && !timer.hasFired()
                && !full
                && !breaker.isOpen()
                && tokenWaiters.get() == 0
                && !onlyReturned;
    }

    /** @param mayReadInput false while the input's elements have yet to linger */
    private boolean takeLocked(WorkerActivity worker, Batch batch, int max, boolean mayReadInput) {
        lock();
        try {
            release(worker.index);
            boolean open = breaker.isOpen();
            if (givesNothing() || (open && breaker.delay() > 0)) {
                return false;
            }
            boolean inputFirst = inputGoesFirst && mayReadInput && input.delay(1) == 0;
            select(worker.index, batch, open ? 1 : max, mayReadInput, inputFirst);
            if (batch.size == 0) {
                release(worker.index); // the elements of its keys may have turned out to be unreadable
                return false;
            }
            Attempts first = batch.attempts(0);
            inputGoesFirst = open ? !inputFirst : first.kind() == Attempts.Kind.REPLAYED;
            if (open && first.isFresh()) {
                breaker.tryPass(); // claims the call; for a retry or replay, awaitCall does
            }
            return true;
        } finally {
            unlock();
        }
    }

    /** Fills a batch with what is due or, if nothing is or it is the input's turn, with other elements. */
    void select(int worker, Batch batch, int max, boolean mayReadInput, boolean inputFirst) {
        try {
            if (inputFirst) {
                fillFromInput(worker, batch, max);
            }
            if (batch.size == 0 && !takeDue(worker, batch, max)) {
                fill(worker, batch, max, mayReadInput);
            }
        } finally { // also if memory ran out halfway, since the worker goes on with what it got
            issueTickets(batch);
        }
    }

    final void issueTickets(Batch batch) {
        batch.ticket = nextTicket.getPlain();
        nextTicket.setRelease(batch.ticket + batch.size);
    }

    /** Takes retries that are due, or as many replayed dead letters as have tokens. Returns whether any was due. */
    private boolean takeDue(int worker, Batch batch, int max) {
        for (Waiting due = timer.firstDue(); due != null; due = timer.firstDue()) {
            if (due instanceof DeferredBatch deferred) {
                int part = Math.min(max, deferred.size());
                switch (deferred.kind) {
                    case WHOLE -> held.moveTo(batch, deferred, deferred.size(), loadInAnyCase);
                    case POOLED -> held.moveTo(batch, deferred, part, loadWhileThereIsRoom);
                    case REPLAYS -> held.moveTo(batch, deferred, input.payUpTo(part), loadWhileThereIsRoom);
                }
                if (deferred.size() == 0) {
                    timer.cancel(deferred);
                    assignLanes(worker, deferred.lanes);
                }
                return true;
            }
            timer.cancel(due);
            onDue((Lane) due);
        }
        return false;
    }

    /** Says that a worker is done with its batch, and has passed the results on. Its keys are released by its next take. */
    public void finish() {}

    /**
     * Takes over a batch's next elements, until a {@link System#nanoTime()} has come. Their keys stay taken meanwhile. A
     * worker that has results of those keys passes them on first.
     */
    public final void defer(WorkerActivity worker, Batch batch, int count, long dueAt) {
        boolean unloads = input.backend.isDurable();
        Attempts attempts = batch.attempts(batch.position);
        lock();
        try {
            List<Lane> lanes = lanesOf(worker.index);
            boolean pools = unloads && lanes.isEmpty() && input.backend.remembersEachElement();
            DeferredBatch deferred = pools ? timer.poolFor(dueAt) : schedule(DeferredBatch.Kind.WHOLE, lanes, dueAt);
            try {
                held.add(deferred, batch, count, deferred.ageFor(attempts), unloads);
            } finally { // if memory runs out, the keys stay with whoever has their first element
                if (deferred.size() > 0) {
                    unassignLanes(worker.index, deferred, attempts);
                } else {
                    timer.cancel(deferred);
                }
            }
        } finally {
            unlock();
        }
    }

    /** Returns an empty batch that is due at a {@link System#nanoTime()}. */
    final DeferredBatch schedule(DeferredBatch.Kind kind, List<Lane> lanes, long dueAt) {
        DeferredBatch deferred = new DeferredBatch(kind, lanes);
        timer.schedule(deferred, dueAt);
        return deferred;
    }

    /** Counts a batch's next elements as held, while their worker waits with them because no other may overtake them. */
    public final void holdDuring(Batch batch, int count, Runnable wait) {
        if (input.backend.evicts()) { // a push could not evict them from the worker, so they must take no room
            wait.run();
            return;
        }
        Batch copy = batch.copyOf(count);
        DeferredBatch counted = new DeferredBatch(DeferredBatch.Kind.WHOLE, List.of());
        try {
            runLocked(() -> held.add(counted, copy, count, copy.attempts(0).since(), false));
            wait.run();
        } finally {
            lock();
            try {
                copy.truncate(0); // its arrays take them back, so this needs no memory
                held.moveTo(copy, counted, counted.size(), loadInAnyCase);
            } finally {
                unlock();
            }
        }
    }

    /** Takes back what remains of a worker's time slice, for any worker to go on with. */
    public abstract void giveBack(Batch batch);

    /** Takes a dead letter back, behind any elements of its key that wait, however full the input is. */
    public final void replay(DeadLetter<?> letter, long bytes) {
        // A new envelope, since a trace would count the time spent as a dead letter.
        Envelope envelope = letter.context() == null ? null : new Envelope(null, letter.context(), null);
        Batch one = new Batch(1);
        one.add(letter.element(), letter.sequence(), bytes, envelope, Attempts.replayed());
        takeBack(one);
    }

    /** Takes back a batch of one element that the stage has had before, in the same way as a dead letter. */
    public final void takeBack(Batch one) {
        runLocked(() -> addReplay(one));
    }

    /** Returns the nanoseconds until the keys of a worker's batch have the tokens for a retry of {@code count} elements. */
    public long untilKeyTokens(WorkerActivity worker, int count) {
        return 0;
    }

    /** Takes the tokens that {@link #untilKeyTokens} has found. Nobody else can have spent them, as the keys are taken. */
    public void payKeyTokens(WorkerActivity worker, int count) {}

    /** Returns the run of failures of the only key in a worker's batch, or null if that has no key or several. */
    public @Nullable FailingKey failuresOfKey(WorkerActivity worker) {
        return null;
    }

    /** Ends the runs of failures of a worker's keys. Releasing them after a call that succeeded does that too. */
    public void forgetFailures(WorkerActivity worker) {}

    /** Waits until the circuit breaker allows a call, and takes some tokens for it. Returns false on a pause or halt. */
    public final boolean awaitCall(WorkerActivity worker, int tokens) throws InterruptedException {
        if (breaker.isOpen()
                && !breaker.tryPass()
                && !worker.await(breaker.waiters.begin(Waiters.FOREVER, breaker::delay), breaker::tryPass)) {
            return false;
        }
        if (tokens == 0 || input.payAll(tokens)) {
            return true;
        }
        tokenWaiters.incrementAndGet();
        try {
            Waiter waiter = input.tokenWaiters().begin(Waiters.FOREVER, () -> input.untilTokens(tokens));
            return worker.await(waiter, () -> input.payAll(tokens));
        } finally {
            if (tokenWaiters.decrementAndGet() == 0) {
                wakeAll();
            }
        }
    }

    /** See {@link Backend#isOutage}. */
    public final boolean isOutage(Throwable error) {
        return input.source.isOutage(error);
    }

    /** Returns the clock of the rate limits. */
    public final LongSupplier clock() {
        return input.clock();
    }

    /** Says whether workers are running, and so must be woken when something falls due. */
    public final void setRunning(boolean running) {
        timer.setEnabled(running);
    }

    /** Says whether a shutdown is under way, so that waiting for newer elements would only waste its time. */
    public void setDraining(boolean draining) {}

    /** Returns how many elements a newer one of their key has replaced. */
    public long coalesced() {
        return 0;
    }

    /** Says whether to hand out only what has been {@linkplain #giveBack given back}, which the next stage waits for. */
    public final void setOnlyReturned(boolean onlyReturned) {
        this.onlyReturned = onlyReturned;
    }

    /** Makes every waiting worker look again. */
    public final void wakeAll() {
        waiters.wakeAll();
        input.tokenWaiters().wakeAll();
        breaker.waiters.wakeAll();
    }

    /** Returns whether no element waits for a worker. */
    public final boolean isEmpty() {
        return locked(() -> !hasReturned() && (onlyReturned || (held.size() == 0 && input.backend.available(1) == 0)));
    }

    /** Returns whether elements wait for the stage's own rate, or for that of their keys. */
    public boolean isThrottled() {
        return input.isThrottledByStage();
    }

    /** Returns whether it holds elements, and a bound keeps it from taking any more. */
    public final boolean isSaturated() {
        return locked(() ->
                held.size() > 0 && (held.room() <= 0 || input.backend.isSaturated() || input.source.isSaturated()));
    }

    @Override
    public final long oldestAge() {
        return locked(() -> {
            Waiting oldest = held.oldest();
            return oldest == null ? 0 : Math.max(1, System.nanoTime() - oldest.since());
        });
    }

    @Override
    public final @Nullable Object evictOldest() {
        Batch evicted = new Batch(1);
        if (!locked(() -> moveOldestTo(evicted, (handle, since, target) -> input.backend.discard(handle)))) {
            return null;
        }
        return new Envelope(evicted.elements[0], null, Envelope.acknowledgmentOf(evicted.envelope(0)));
    }

    private boolean moveOldestTo(Batch target, Waiting.Loader loader) {
        Waiting oldest = held.oldest();
        if (oldest == null) {
            return false;
        }
        removeFirst(oldest, target, loader);
        return true;
    }

    private void removeFirst(Waiting waiting, Batch target, Waiting.Loader loader) {
        held.moveTo(target, waiting, 1, loader);
        if (waiting instanceof DeferredBatch && waiting.size() == 0) {
            timer.cancel(waiting);
        }
        onEvicted(waiting);
    }

    @Override
    public final void dropStale() {
        Batch dropped = new Batch(1);
        runLocked(() -> {
            for (Waiting waiting : held.all()) {
                while (waiting.size() > 0 && waiting.isFirstStale(input.backend)) {
                    removeFirst(waiting, dropped, (handle, since, target) -> 0);
                    dropped.clear();
                }
            }
        });
    }

    /** Removes the slices that halted workers have given back. Each has its ticket. */
    public List<Batch> drainReturned() {
        return List.of();
    }

    /** Removes the held elements, oldest first, and starts afresh. The workers are halted, and about to be replaced. */
    public final Batch drainHeld() {
        Batch left = new Batch(0);
        runLocked(() -> {
            while (held.oldest() != null) {
                moveOldestTo(left, (handle, since, target) -> 0); // what is unloaded stays with the backend
            }
            for (Waiting idle = timer.first(); idle != null; idle = timer.first()) {
                timer.cancel(idle);
            }
            reset();
            nextTicket.set(0);
            anyTakeable = false;
            full = false;
            input.backend.setHolder(this, false);
            isKnownToBackend = false;
        });
        return left;
    }

    // What the subclasses decide. They are called under the lock, but for roomAhead and hasReturned.

    /**
     * Fills a worker's empty batch with elements that wait for no time, as far as there are tokens.
     *
     * @param mayReadInput false while the input's elements have yet to linger
     */
    abstract void fill(int worker, Batch batch, int max, boolean mayReadInput);

    /** Like {@link #fill}, but with new elements of the input, whatever else is ready. */
    void fillFromInput(int worker, Batch batch, int max) {
        fill(worker, batch, max, true);
    }

    /** Keeps a batch of one replayed dead letter. */
    abstract void addReplay(Batch letter);

    /** Forgets what the halted workers had. */
    abstract void reset();

    /** Returns how many more elements may leave the input before earlier results have been passed on. */
    int roomAhead() {
        return Integer.MAX_VALUE;
    }

    /** Returns whether something that was {@linkplain #giveBack given back} waits for a worker. */
    boolean hasReturned() {
        return false;
    }

    /** Returns whether held elements are ready for any worker. */
    boolean hasReady() {
        return false;
    }

    /** Releases the keys of a worker's last batch. Doing that at its next take saves a locked section. */
    void release(int worker) {}

    /** Returns the lanes of the keys that a worker has. */
    List<Lane> lanesOf(int worker) {
        return List.of();
    }

    /** Takes a worker's lanes from it, for a batch that is to wait for a retry. */
    void unassignLanes(int worker, DeferredBatch retry, Attempts attempts) {}

    /** Gives a worker the lanes of a batch that it retries. */
    void assignLanes(int worker, List<Lane> lanes) {}

    /** Says that the time has come for which a lane was scheduled. */
    void onDue(Lane lane) {}

    /** Says that the first element that waited somewhere has been evicted. */
    void onEvicted(Waiting waiting) {}

    final boolean lingers() {
        return lingerNanos > 0;
    }

    final void runLocked(Runnable section) {
        locked(() -> {
            section.run();
            return true;
        });
    }

    final <R> R locked(Supplier<R> section) {
        lock();
        try {
            return section.get();
        } finally {
            unlock();
        }
    }

    final void lock() {
        lock.lock();
        timer.catchUp();
    }

    /** Ends a locked section. The first test is all that it costs a stage in which nothing waits. */
    final void unlock() {
        if (held.size() == 0 && timer.isEmpty() && !anyTakeable && !full) {
            lock.unlock();
        } else {
            publishAndUnlock();
        }
    }

    private void publishAndUnlock() {
        boolean due = hasReady() || timer.isAnyDue();
        boolean roomMade = full && held.room() > 0;
        boolean alarmSet = timer.rearm();
        try {
            if (anyTakeable != due) {
                anyTakeable = due;
            }
            if (full != (held.room() <= 0)) {
                full = held.room() <= 0;
            }
            if (!isKnownToBackend) {
                waiters.ignoreAnyChance(); // from now on, a worker may have work while the input is empty
                input.backend.setHolder(this, true);
                isKnownToBackend = true;
            }
        } finally {
            lock.unlock();
            if (alarmSet) {
                timer.notifyTimekeeper();
            }
            if (due || roomMade) {
                waiters.signal();
            }
        }
    }
}
