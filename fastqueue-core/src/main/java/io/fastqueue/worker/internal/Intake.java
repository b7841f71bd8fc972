package io.fastqueue.worker.internal;

import io.fastqueue.internal.Envelope;
import io.fastqueue.internal.Mutex;
import io.fastqueue.internal.Upstream;
import io.fastqueue.internal.Waiter;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Where a crew's batches come from. It deals what is there evenly among the workers that hold nothing, so that none
 * hoards while another is idle, and gives each batch a ticket by which the results can be put back in order.
 */
public abstract class Intake {

    /** Held while elements are dealt. */
    protected final Mutex dealing = new Mutex();

    private final AtomicInteger occupied = new AtomicInteger();
    private long tickets;

    /** Returns {@code min(max, size)}. */
    protected abstract int available(int max);

    /** Moves up to {@code max} elements to an empty batch, without waiting. */
    protected abstract void fill(Batch batch, int max);

    /** Begins a wait for elements. */
    protected abstract Waiter awaitElements();

    /** Makes every waiting worker look again. */
    protected abstract void wakeConsumers();

    /** Moves all that is waiting to the end of a batch, while the workers are halted. */
    protected abstract void removeAll(Batch into);

    /** Puts a dead letter at the back. Returns false if it does not fit. */
    protected abstract boolean replay(Object element, long sequence, long bytes, @Nullable Envelope envelope);

    /** Waits for the tokens to call again with elements that were taken. Returns false if the worker is held up first. */
    boolean recharge(Worker worker, int count) throws InterruptedException {
        return true;
    }

    /** Returns where the elements come from, if they come straight from outside the process. */
    Optional<Upstream> upstream() {
        return Optional.empty();
    }

    boolean isEmpty() {
        return available(1) == 0;
    }

    /** Fills the worker's empty batch, waiting if need be. It may return false at any time. */
    boolean take(Worker worker, Batch batch, int max) throws InterruptedException {
        return deal(worker, batch, max, true) || worker.idle(awaitElements(), () -> deal(worker, batch, max, true));
    }

    /** Makes one attempt to fill a batch: with a fair share if {@code shared}, or else with all that it can hold. */
    boolean deal(Worker worker, Batch batch, int max, boolean shared) {
        dealing.lock();
        try {
            int free = shared ? Math.max(1, worker.job.workers() - occupied.get()) : 1;
            int available = available((int) Math.min(Integer.MAX_VALUE, (long) max * free));
            if (available > 0) {
                fill(batch, (available - 1) / free + 1);
            }
            return batch.size > 0;
        } finally {
            if (batch.size > 0) { // also if memory ran out halfway, since the worker goes on with what it got
                batch.ticket = tickets++;
                occupied.incrementAndGet();
            }
            dealing.unlock();
        }
    }

    /** Says that a worker is done with the batch that it took. */
    void finished() {
        occupied.decrementAndGet();
    }

    /** Empties the intake into a batch and starts afresh, while the workers are halted and about to be replaced. */
    final void reset(Batch into) {
        dealing.lock();
        try {
            removeAll(into);
            occupied.set(0);
            tickets = 0;
        } finally {
            dealing.unlock();
        }
    }
}
