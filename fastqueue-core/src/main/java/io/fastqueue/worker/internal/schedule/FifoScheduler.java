package io.fastqueue.worker.internal.schedule;

import io.fastqueue.internal.backend.Batch;
import io.fastqueue.worker.internal.WorkerActivity;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The scheduler of a stage without a key: it hands out the input's elements in their order.
 *
 * <p><b>Fair shares.</b> What is there is split evenly among the workers that have nothing, so that none hoards while
 * another is idle. A listener's workers that take single elements need no shares, and so take no lock either.
 *
 * <p><b>Slices that are given back.</b> A worker whose {@code TimeSlice} ends early gives the rest back. It keeps its
 * tickets, and goes before everything else, the lowest ticket first. So the worker that brings an ordered link to these
 * tickets is free to take them, even if all others wait for that link.
 *
 * <p><b>The window.</b> Workers that ran far ahead of a slow one would all wait at an ordered link, and none would be
 * free for what the slow one gives back. So new tickets stay within a link's capacity of the results that it has
 * accepted, like the live tokens of a oneTBB pipeline.
 */
public final class FifoScheduler extends Scheduler {

    /** After this time, paid tokens would add to a bucket that has refilled, so the rest of a slice pays again. */
    private static final long TOKEN_LIFE_NANOS = TimeUnit.MILLISECONDS.toNanos(5);

    private final int maxBatch;
    private final boolean lockFree;
    private final @Nullable LongSupplier windowEnd;
    private final AtomicInteger busyWorkers = new AtomicInteger();

    private final PriorityQueue<Batch> returned = new PriorityQueue<>(Comparator.comparingLong(batch -> batch.ticket));
    private volatile @Nullable Batch firstReturned;

    /** The latest batch of replayed dead letters, which later ones join while it waits. */
    private @Nullable DeferredBatch replays;

    /**
     * @param lockFree whether workers take single elements, and nobody needs their tickets
     * @param windowEnd gives the first ticket that may not be issued yet, or is null if there is no such limit
     */
    public FifoScheduler(
            StageInput input,
            CircuitBreaker breaker,
            int workers,
            long lingerNanos,
            int maxBatch,
            boolean lockFree,
            @Nullable LongSupplier windowEnd) {
        super(input, breaker, workers, lingerNanos);
        this.maxBatch = maxBatch;
        this.lockFree = lockFree;
        this.windowEnd = windowEnd;
    }

    /** Returns whether a batch's tokens were paid too long ago. */
    public static boolean hasStaleTokens(Batch batch, StageInput input) {
        return input.isLimited() && input.clock().getAsLong() - batch.paidAt > TOKEN_LIFE_NANOS;
    }

    @Override
    public boolean tryTake(WorkerActivity worker, Batch batch, int max) {
        if (lockFree && isInputNext()) {
            input.take(batch, 1);
            return batch.size > 0;
        }
        return super.tryTake(worker, batch, max);
    }

    @Override
    public boolean tryTakeNext(WorkerActivity worker, Batch batch) {
        if (!isInputNext()) {
            return false;
        }
        if (input.isPlain()) {
            input.backend.takeNext(batch);
        } else {
            batch.clear();
            input.take(batch, 1);
        }
        return batch.remaining() > 0;
    }

    @Override
    void select(int worker, Batch batch, int max, boolean mayReadInput, boolean inputFirst) {
        try {
            if (hasReturned()) {
                takeReturned(batch, max);
            } else {
                super.select(worker, batch, max, mayReadInput, inputFirst);
                stampPayment(batch);
            }
        } finally {
            if (batch.size > 0 && maxBatch > 1) {
                busyWorkers.incrementAndGet();
            }
        }
    }

    private void stampPayment(Batch batch) {
        if (batch.size > 1 && input.isLimited()) {
            batch.paidAt = input.clock().getAsLong();
        }
    }

    /** A batch that has lingered is not shared out. */
    @Override
    void fill(int worker, Batch batch, int max, boolean mayReadInput) {
        if (!mayReadInput || held.room() <= 0) {
            return;
        }
        int shares = lingers() ? 1 : freeWorkers();
        int wanted = max == 1 ? 1 : (int) Math.min(Integer.MAX_VALUE, (long) max * shares);
        int count = Math.min(shareOf(input.backend.available(wanted), shares), roomAhead());
        if (count > 0) {
            input.take(batch, count);
        }
    }

    private int freeWorkers() {
        return Math.max(1, workers - busyWorkers.get());
    }

    private static int shareOf(int elements, int shares) {
        return elements == 0 ? 0 : (elements - 1) / shares + 1;
    }

    @Override
    int roomAhead() {
        if (windowEnd == null) {
            return Integer.MAX_VALUE;
        }
        long issued = nextTicket.get();
        return (int) Math.max(0, Math.min(windowEnd.getAsLong() - issued, Integer.MAX_VALUE));
    }

    @Override
    public void finish() {
        if (maxBatch > 1) {
            busyWorkers.decrementAndGet();
        }
        if (windowEnd != null) {
            waiters.signal(); // its results may have moved the window
        }
    }

    @Override
    public void giveBack(Batch batch) {
        Batch rest = batch.copyOf(batch.remaining());
        rest.ticket = batch.ticket + batch.position;
        rest.paidAt = batch.paidAt;
        runLocked(() -> {
            returned.add(rest);
            batch.truncate(batch.position);
            firstReturned = returned.peek();
        });
        waiters.ignoreAnyChance();
        waiters.signal();
    }

    @Override
    boolean hasReturned() {
        return firstReturned != null;
    }

    @Override
    long untilElements(int count) {
        Batch first = firstReturned;
        if (first == null) {
            return super.untilElements(count);
        }
        return hasStaleTokens(first, input) ? input.untilTokens(1) : 0;
    }

    private void takeReturned(Batch batch, int max) {
        Batch first = returned.element();
        int count = Math.min(max, shareOf(first.remaining(), freeWorkers()));
        batch.paidAt = first.paidAt;
        if (hasStaleTokens(first, input)) {
            count = input.payUpTo(count);
            batch.paidAt = input.clock().getAsLong();
        }
        first.moveTo(batch, count);
        batch.ticket = first.ticket;
        first.ticket += count; // it stays the lowest, since no other batch has a ticket within its range
        if (first.remaining() == 0) {
            returned.remove();
            firstReturned = returned.peek();
        }
    }

    @Override
    public List<Batch> drainReturned() {
        return locked(() -> {
            List<Batch> all = List.copyOf(returned);
            returned.clear();
            firstReturned = null;
            return all;
        });
    }

    @Override
    void addReplay(Batch letter) {
        if (replays == null || replays.size() == 0) {
            replays = schedule(DeferredBatch.Kind.REPLAYS, List.of(), timer.readClock());
        }
        held.add(replays, letter, 1, letter.attempts(0).since(), false);
    }

    @Override
    void reset() {
        busyWorkers.set(0);
    }
}
