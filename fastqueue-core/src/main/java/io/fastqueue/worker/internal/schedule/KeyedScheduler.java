package io.fastqueue.worker.internal.schedule;

import io.fastqueue.internal.backend.Acknowledgment;
import io.fastqueue.internal.backend.Attempts;
import io.fastqueue.internal.backend.Batch;
import io.fastqueue.internal.backend.KeyBacklog;
import io.fastqueue.internal.backend.Stamped;
import io.fastqueue.worker.internal.WorkerActivity;
import io.fastqueue.worker.internal.plan.StageConfig;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.Deque;
import java.util.Iterator;
import java.util.LinkedList;
import java.util.List;
import java.util.Objects;
import java.util.PriorityQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The scheduler of a stage with a key: it keeps the elements of each key in order, while different keys run side by side.
 *
 * <p>A worker <em>takes</em> the keys of the elements in its batch, and releases them when it comes for the next. An
 * element whose key is taken, or lacks a token, is held in that key's {@link Lane}. A released lane with elements is
 * <em>ready</em> for any worker, so two busy keys never wait for each other as they would if keys were hashed to workers.
 * Workers read on in the input only while too little is ready. Elements pay their tokens when they leave a lane, so one
 * that has filled behind a stall adds nothing to the burst.
 *
 * <p>A lane also waits while its key {@linkplain FailingKey backs off}, which slows no other.
 *
 * <p><b>Coalescing.</b> Every element then goes to its lane, where it replaces those that wait. The lane is ready a fixed
 * time after the first of them came. What is in a call has left the lane, so a change during a call gets a call of its own.
 *
 * <p>Taking from the input and finding the key are one step under the lock, which is what keeps each key's order.
 */
public final class KeyedScheduler extends Scheduler {

    /** How many elements one locked section may read from the input, unless its batches are larger. */
    private static final int MAX_READ = 1024;

    /** How long an empty lane with a token bucket stays at least, so that a busy key need not be added again and again. */
    private static final long KEEP_EMPTY_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

    private final Function<Object, ? extends @Nullable Object> keyFunction;
    private final KeyRate rate;
    private final KeyTable keys;
    private final long coalesceNanos;
    /** How many held elements of a durable queue stay in memory, which spares those that wait briefly a second decoding. */
    private final long maxLoaded;

    /**
     * A lane that evictions have emptied stays here until a worker comes to it. An {@code ArrayDeque} would lose
     * its content if memory ran out while it grew.
     */
    @SuppressWarnings("JdkObsolete")
    private final Deque<Lane> ready = new LinkedList<>();

    private int readyElements;
    private boolean draining;
    private long coalesced;

    /** When the latest element began to wait. Each gets a time of its own, so that the times also give their order. */
    private long lastArrival = System.nanoTime();

    @SuppressWarnings("unchecked")
    public KeyedScheduler(
            StageInput input, CircuitBreaker breaker, StageConfig config, long lingerNanos, int maxBatch) {
        super(input, breaker, config.workers, lingerNanos);
        this.keyFunction = (Function<Object, ? extends @Nullable Object>) Objects.requireNonNull(config.key);
        this.rate = new KeyRate(config.ratePerKey, config.burstPerKey, input.clock());
        this.maxLoaded = input.backend.isDurable() ? 2L * workers * maxBatch : Long.MAX_VALUE;
        this.coalesceNanos = Math.min(TimeUnit.NANOSECONDS.convert(config.coalesce), Attempts.MAX_DELAY_NANOS);
        this.keys = new KeyTable(workers, maxBatch == 1 && !rate.isLimited() && coalesceNanos == 0);
    }

    @Override
    public boolean tryTakeNext(WorkerActivity worker, Batch batch) {
        if (!isInputNext()) {
            return false;
        }
        lock();
        try {
            release(worker.index);
            if (hasReady()) {
                return false;
            }
            if (input.isPlain()) {
                input.backend.takeNext(batch);
            } else {
                batch.clear();
                input.takeUnpaid(batch, 1);
            }
            return batch.remaining() > 0 && takeKeyOrHold(worker.index, batch);
        } finally {
            issueTickets(batch);
            unlock();
        }
    }

    @Override
    void fill(int worker, Batch batch, int max, boolean mayReadInput) {
        // If a call is to be made for ready lanes anyway, a full batch in the input need not linger.
        int readable = mayReadInput || (hasReady() && input.delay(max) == 0) ? held.room() : 0;
        if (max == 1) {
            fillWithOne(worker, batch, Math.min(readable, MAX_READ));
        } else {
            fillWithMany(worker, batch, max, readable);
        }
        if (batch.size == 0
                && !hasReady()
                && held.loaded() > 0
                && input.backend.remembersEachElement()
                && input.backend.isSaturated()) {
            keys.lanes().forEach(held::unload); // they keep the elements of other keys from being handed out
        }
    }

    @Override
    void fillFromInput(int worker, Batch batch, int max) {
        if (held.room() > 0 && max == 1) {
            readOne(worker, batch);
        } else if (held.room() > 0) {
            int earlier = ready.size();
            input.takeUnpaid(batch, Math.min(max, held.room()));
            holdAll(batch);
            int fresh = ready.size() - earlier;
            for (int i = 0; i < fresh; i++) {
                ready.addFirst(ready.removeLast());
            }
            if (fresh > 0) {
                takeReady(worker, batch, max, fresh);
            }
        }
    }

    /** Reads elements until one can be called at once or a lane is ready. */
    private void fillWithOne(int worker, Batch batch, int readable) {
        boolean more = true;
        for (int read = 0; more && batch.size == 0 && read < readable && !hasReady(); read++) {
            more = readOne(worker, batch);
        }
        if (batch.size == 0) {
            takeReady(worker, batch, 1, 1);
        }
    }

    /** Takes the input's next element, and leaves it in the batch unless it must wait. Returns false if there is none. */
    private boolean readOne(int worker, Batch batch) {
        input.takeUnpaid(batch, 1);
        boolean found = batch.size > 0;
        if (found) {
            takeKeyOrHold(worker, batch);
        }
        return found;
    }

    /** Gives a worker the key of its batch's only element and returns true, or else holds that and clears the batch. */
    private boolean takeKeyOrHold(int worker, Batch batch) {
        Key key = keyOfNext(batch);
        if (key != null) {
            Lane lane = keys.find(key);
            if (lane == null && keys.allowsKeysWithoutLanes && !input.isLimited()) {
                keys.assign(worker, key);
                return true;
            }
            lane = lane != null ? lane : keys.add(key);
            if (coalesceNanos == 0 && lane.isIdle() && lane.size() == 0 && lane.pauseLeft() == 0 && tryPay(lane)) {
                keys.assign(worker, List.of(lane));
                lane.taken = 1;
                return true;
            }
            hold(lane, batch, timer.readClock());
        }
        batch.clear();
        return false;
    }

    /** Takes the tokens for one call, the key's and the input's, or none. */
    private boolean tryPay(Lane lane) {
        if (!input.isLimited() && rate.tryChargeOnCredit(lane)) {
            return true;
        }
        long now = rate.now();
        boolean paid = rate.untilTokens(lane, 1, now) == 0 && input.payUpTo(1) == 1;
        if (paid) {
            rate.charge(lane, 1, now);
        }
        return paid;
    }

    /** Reads a batch for each free worker into the lanes, and takes one worker's share of the lanes. */
    private void fillWithMany(int worker, Batch batch, int max, int readable) {
        int freeWorkers = keys.freeWorkers();
        long wanted = (long) max * freeWorkers;
        // Much of what it reads may be for the lanes of busy workers, so it may take a batch per worker to fill one.
        long reads = Math.min(readable, Math.max(MAX_READ, (long) max * workers));
        while (readyElements < wanted && reads > 0) {
            input.takeUnpaid(batch, (int) Math.min(Math.min(wanted - readyElements, reads), max));
            if (batch.size == 0) {
                break;
            }
            reads -= batch.size;
            holdAll(batch);
        }
        // If batches linger, full ones matter more than busy workers, so only as many workers share as there are
        // batches for.
        int shares = lingers() ? Math.min(freeWorkers, (readyElements - 1) / max + 1) : freeWorkers;
        takeReady(worker, batch, max, (ready.size() - 1) / shares + 1);
    }

    /**
     * Returns the key of a batch's next element. If the key function throws, it returns null and moves past the element,
     * which a worker then makes a dead letter.
     */
    @SuppressWarnings("ReferenceEquality")
    private @Nullable Key keyOfNext(Batch batch) {
        try {
            Stamped stamp = input.backend == input.source ? Stamped.of(batch.envelope(batch.position)) : null;
            return new Key(
                    stamp != null && stamp.keyedBy == keyFunction
                            ? stamp.key
                            : keyFunction.apply(batch.element(batch.position)));
        } catch (Throwable error) {
            long now = timer.readClock();
            batch.setAttempts(batch.position, 1, Attempts.unkeyed(error));
            held.add(schedule(DeferredBatch.Kind.WHOLE, List.of(), now), batch, 1, now, false);
            return null;
        }
    }

    /** Moves all elements of a batch to their lanes, and clears it. */
    private void holdAll(Batch batch) {
        long now = timer.readClock();
        while (batch.remaining() > 0) {
            Key key = keyOfNext(batch);
            if (key != null) {
                Lane lane = keys.find(key);
                hold(lane != null ? lane : keys.add(key), batch, now);
            }
        }
        batch.clear();
    }

    private void hold(Lane lane, Batch batch, long now) {
        Attempts attempts = batch.attempts(batch.position);
        if (attempts.isRetry()) {
            lane.attempts = attempts;
            awaitStoredRetry(lane, attempts.dueAt());
        }
        if (coalesceNanos > 0 && lane.size() == 0) {
            lane.coalescesUntil = clock().getAsLong() + coalesceNanos;
        }
        lastArrival += Math.max(1, now - lastArrival);
        held.add(lane, batch, 1, lastArrival, lane.endsUnloaded() || held.loaded() >= maxLoaded);
        if (lane.isReady) {
            readyElements++;
        } else if (lane.isIdle() && lane.size() == 1) {
            place(lane);
        }
        if (coalesceNanos > 0 && attempts.kind() == Attempts.Kind.NEW) { // a replay is not the newest
            coalesced += drop(lane, lane.size() - 1);
        }
    }

    /** Finishes the first elements of a lane without a call, and returns their number. */
    private int drop(Lane lane, int count) {
        for (int i = 0; i < count; i++) {
            Batch one = new Batch(1);
            held.moveTo(one, lane, 1, (handle, since, target) -> input.backend.discard(handle));
            onEvicted(lane);
            one.forEachAcknowledgment(one.size, Acknowledgment::done);
        }
        return count;
    }

    /** Has a lane wait for its next element, which an earlier run has deferred. So do replays and repeats that came first. */
    private void awaitStoredRetry(Lane lane, long dueAt) {
        lane.upToStoredRetry = lane.size() + 1;
        lane.pauseUntil(dueAt);
        if (lane.isReady && lane.pauseLeft() > 0) {
            ready.removeLastOccurrence(lane);
            lane.isReady = false;
            readyElements -= lane.size();
            timer.schedule(lane, dueAt);
        }
    }

    /** Takes up to {@code max} elements from the first {@code maxLanes} ready lanes, as far as there are tokens. */
    private void takeReady(int worker, Batch batch, int max, int maxLanes) {
        while (!ready.isEmpty() && ready.element().size() == 0) {
            Lane emptied = ready.remove();
            emptied.isReady = false;
            place(emptied);
        }
        if (!hasReady()) {
            return;
        }
        long now = rate.now();
        int count = input.payUpTo(max == 1 ? 1 : countReady(max, maxLanes, now));
        if (count == 0) {
            return;
        }
        batch.reserve(count); // before anything leaves its lane, in case memory runs out
        List<Lane> taken = new ArrayList<>(Math.min(count, maxLanes));
        keys.assign(worker, taken);
        for (int left = count; left > 0; ) {
            Lane lane = ready.remove();
            lane.isReady = false;
            readyElements -= lane.size();
            lane.taken = Math.min(rate.allowance(lane, now), left);
            left -= lane.taken;
            lane.upToStoredRetry = Math.max(0, lane.upToStoredRetry - lane.taken);
            rate.charge(lane, lane.taken, now);
            if (lane.taken > 0) {
                taken.add(lane);
            } else {
                place(lane);
            }
        }
        if (workers == 1 && taken.size() > 1) {
            moveInOrderOfArrival(taken, batch);
        } else {
            for (int i = 0; i < taken.size(); i++) {
                held.moveTo(batch, taken.get(i), taken.get(i).taken, loadWhileThereIsRoom);
            }
        }
    }

    /** Returns how many elements of the first ready lanes have their key's token and fit in a batch. It is at least 1. */
    private int countReady(int max, int maxLanes, long now) {
        int count = 0;
        long bytesLeft = input.maxBytes();
        Iterator<Lane> lanes = ready.iterator();
        for (int i = 0; i < maxLanes && count < max && lanes.hasNext(); i++) {
            Lane lane = lanes.next();
            boolean goesAlone = lane.upToStoredRetry > 0;
            if (goesAlone && count > 0) {
                break;
            }
            int allowed = Math.min(max - count, rate.allowance(lane, now));
            int fitting = lane.countWithin(allowed, bytesLeft);
            count += fitting;
            if (fitting < allowed || goesAlone) {
                break;
            }
            bytesLeft = Math.max(0, bytesLeft - fitting * lane.meanBytes());
        }
        return Math.max(1, count);
    }

    /** Merges the taken elements of some lanes, so that a single worker keeps the order of the input. */
    private void moveInOrderOfArrival(List<Lane> lanes, Batch batch) {
        record Run(Lane lane, int staying) {}
        PriorityQueue<Run> runs =
                new PriorityQueue<>(lanes.size(), Comparator.comparingLong(run -> run.lane.since() - lastArrival));
        lanes.forEach(lane -> runs.add(new Run(lane, lane.size() - lane.taken)));
        for (Run run = runs.poll(); run != null; run = runs.poll()) {
            if (held.moveTo(batch, run.lane, 1, loadWhileThereIsRoom) && run.lane.size() > run.staying) {
                runs.add(run);
            }
        }
    }

    @Override
    void release(int worker) {
        List<Lane> lanes = keys.assignedLanes(worker);
        if (lanes != null) {
            releaseAll(lanes);
        }
        keys.unassign(worker);
    }

    /** If memory runs out, it can be called again for the same lanes. */
    private void releaseAll(List<Lane> lanes) {
        for (int i = 0; i < lanes.size(); i++) {
            Lane lane = lanes.get(i);
            if (lane.taken > 0) {
                if (lane.failures != null) {
                    backOff(lane, lane.failures);
                }
                place(lane);
                lane.taken = 0;
            }
        }
    }

    /** Has a failing key wait before its next call, or ends its run of failures if its last call has succeeded. */
    private void backOff(Lane lane, FailingKey failures) {
        timer.cancel(lane);
        if (failures.claimFailure()) {
            lane.pauseUntil(timer.readClock() + failures.claimWait());
        } else {
            lane.failures = null;
        }
    }

    /** Makes an idle lane ready, has it wait for its next call, or sees that it is forgotten. */
    private void place(Lane lane) {
        if (lane.size() > 0) {
            long wait = Math.max(rate.untilTokens(lane, 1, rate.now()), lane.pauseLeft());
            if (coalesceNanos > 0 && !draining) {
                wait = Math.max(wait, lane.coalescesUntil - clock().getAsLong());
            }
            if (wait > 0) {
                timer.schedule(lane, timer.readClock() + wait);
            } else {
                ready.add(lane);
                lane.isReady = true;
                readyElements += lane.size();
            }
        } else if (lane.failures != null) {
            timer.schedule(lane, timer.lastReading() + lane.failures.memoryNanos());
        } else if (!rate.isLimited()) {
            timer.cancel(lane);
            keys.remove(lane);
        } else if (!lane.scheduled.isLinked()) {
            timer.schedule(lane, timer.lastReading() + KEEP_EMPTY_NANOS);
        }
    }

    @Override
    void onDue(Lane lane) {
        if (!lane.isIdle()) {
            return; // it is placed again when it is released
        }
        if (lane.size() > 0) {
            place(lane);
            return;
        }
        lane.failures = null;
        long untilFull = rate.untilFull(lane, rate.now());
        if (untilFull > 0) {
            timer.schedule(lane, timer.lastReading() + Math.max(untilFull, KEEP_EMPTY_NANOS));
        } else {
            keys.remove(lane);
        }
    }

    @Override
    void onEvicted(Waiting waiting) {
        if (waiting instanceof Lane lane) {
            lane.firstRemoved();
            if (lane.isReady) {
                readyElements--;
            } else if (lane.isIdle()) {
                timer.cancel(lane);
                place(lane);
            }
        } else if (waiting instanceof DeferredBatch deferred && deferred.size() == 0) {
            releaseAll(deferred.lanes);
        }
    }

    @Override
    List<Lane> lanesOf(int worker) {
        return keys.lanesOf(worker);
    }

    @Override
    void unassignLanes(int worker, DeferredBatch retry, Attempts attempts) {
        for (int i = 0; i < retry.lanes.size(); i++) {
            retry.lanes.get(i).retry = retry;
            retry.lanes.get(i).attempts = attempts;
        }
        keys.unassign(worker);
    }

    @Override
    void assignLanes(int worker, List<Lane> lanes) {
        keys.assign(worker, lanes);
        for (int i = 0; i < lanes.size(); i++) {
            FailingKey failures = lanes.get(i).failures;
            if (failures != null) {
                failures.claimFailure(); // it is the retry that decides
            }
        }
    }

    @Override
    public @Nullable FailingKey failuresOfKey(WorkerActivity worker) {
        lock();
        try {
            List<Lane> lanes = keys.lanesOf(worker.index);
            if (lanes.size() != 1) {
                return null;
            }
            Lane lane = lanes.get(0);
            if (lane.failures == null) {
                lane.failures = new FailingKey();
            }
            return lane.failures;
        } finally {
            unlock();
        }
    }

    @Override
    public void forgetFailures(WorkerActivity worker) {
        runLocked(() -> keys.lanesOf(worker.index).forEach(lane -> lane.failures = null));
    }

    @Override
    public long untilKeyTokens(WorkerActivity worker, int count) {
        if (!rate.isLimited()) {
            return 0;
        }
        return locked(() -> keys.lanesOf(worker.index).stream()
                .mapToLong(lane -> rate.untilTokens(lane, costOfRetry(lane, count), rate.now()))
                .max()
                .orElse(0));
    }

    @Override
    public void payKeyTokens(WorkerActivity worker, int count) {
        if (rate.isLimited()) {
            runLocked(() -> keys.lanesOf(worker.index)
                    .forEach(lane -> rate.charge(lane, costOfRetry(lane, count), rate.now())));
        }
    }

    /** A batch does not record its elements' keys, so for a part of one each lane pays the most that it can have in it. */
    private static int costOfRetry(Lane lane, int count) {
        return Math.min(lane.taken, count);
    }

    /** A stuck call would hold up the other keys of its slice, so a keyed worker takes no more than it calls at once. */
    @Override
    public void giveBack(Batch batch) {
        throw new IllegalStateException("A keyed worker never has a rest to give back");
    }

    @Override
    void addReplay(Batch letter) {
        holdAll(letter);
    }

    @Override
    boolean hasReady() {
        return readyElements > 0;
    }

    @Override
    public boolean isThrottled() {
        return super.isThrottled()
                || (rate.isLimited()
                        && locked(() -> held.size() > 0
                                && !hasReady()
                                && keys.lanes().stream().anyMatch(this::lacksToken)));
    }

    private boolean lacksToken(Lane lane) {
        return lane.isIdle() && lane.size() > 0 && lane.pauseLeft() == 0 && rate.untilTokens(lane, 1, rate.now()) > 0;
    }

    @Override
    public void setDraining(boolean draining) {
        if (coalesceNanos > 0) {
            runLocked(() -> {
                this.draining = draining;
                keys.lanes().stream()
                        .filter(lane -> lane.isIdle() && lane.size() > 0)
                        .forEach(this::place);
            });
        }
    }

    @Override
    public long coalesced() {
        return coalesceNanos == 0 ? 0 : locked(() -> coalesced);
    }

    String keyTextOf(Object element) {
        return KeyBacklog.textOf(keyFunction.apply(element));
    }

    /** Returns the lanes of the keys in use. The caller has the lock. */
    Collection<Lane> lanes() {
        return keys.lanes();
    }

    /** Moves up to {@code max} elements of the input to their lanes, where they still count as queued. */
    void readAhead(int max) {
        Batch batch = new Batch(0);
        for (int left = max; left > 0 && input.backend.available(1) > 0; left -= MAX_READ) {
            runLocked(() -> {
                input.takeUnpaid(batch, MAX_READ);
                holdAll(batch);
            });
        }
    }

    /** Finishes all that waits in a lane or for its retry, and returns how many that is. The caller has the lock. */
    int discard(Lane lane) {
        lane.failures = null;
        int count = drop(lane, lane.size());
        if (lane.retry instanceof DeferredBatch retry && retry.size() > 0) {
            count += dropFrom(retry, lane);
        }
        return count;
    }

    /** A batch does not record its elements' keys, so it is loaded, and those of other keys are put back. */
    private int dropFrom(DeferredBatch retry, Lane lane) {
        long since = retry.since();
        Batch batch = new Batch(0);
        held.moveTo(batch, retry, retry.size(), loadInAnyCase);
        while (batch.remaining() > 0) {
            Key key = retry.lanes.size() == 1 ? lane.key : keyOfNext(batch);
            if (lane.key.equals(key)) {
                batch.forEachAcknowledgment(1, Acknowledgment::done);
                batch.position++;
            } else if (key != null) {
                held.add(retry, batch, 1, since, input.backend.isDurable());
            }
        }
        lane.retry = null;
        if (retry.size() == 0) {
            timer.cancel(retry);
            releaseAll(retry.lanes);
        }
        return batch.size - retry.size();
    }

    @Override
    void reset() {
        keys.clear();
        ready.clear();
        readyElements = 0;
    }
}
