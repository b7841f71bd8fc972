package io.fastqueue.worker.internal;

import io.fastqueue.internal.Waiter;
import java.util.concurrent.locks.Lock;
import java.util.function.BooleanSupplier;

/**
 * How one worker waits, and whether it is idle. Its count is odd while the worker may hold elements or be taking some,
 * and grows by one at each change. So two equal even readings prove that it was idle in between, as with a seqlock.
 */
public final class WorkerActivity {

    /** The worker's place in its pool. */
    public final int index;

    public final RunControl control;

    private final Runnable afterParking;
    private volatile long count;

    /** @param afterParking runs when the worker has got elements after a wait in which it parked */
    public WorkerActivity(int index, RunControl control, Runnable afterParking) {
        this.index = index;
        this.control = control;
        this.afterParking = afterParking;
    }

    public long count() {
        return count;
    }

    /** Only the worker's thread calls this. */
    public void setActive(boolean active) {
        long current = count;
        if (active == (current % 2 == 0)) {
            count = current + 1;
        }
    }

    /** Waits, with work in hand, until an attempt succeeds. Returns false on timeout, or on a pause or halt. */
    public boolean await(Waiter waiter, BooleanSupplier attempt) throws InterruptedException {
        return waiter.until(() -> !control.isRunning()).retry(attempt);
    }

    /** Like {@link #await}, but with nothing in hand: between attempts the worker counts as idle. */
    public boolean awaitIdly(Waiter waiter, BooleanSupplier attempt) throws InterruptedException {
        setActive(false);
        try {
            return await(waiter, () -> control.isRunning() && attemptActively(waiter, attempt));
        } finally {
            setActive(true);
        }
    }

    private boolean attemptActively(Waiter waiter, BooleanSupplier attempt) {
        setActive(true);
        if (!attempt.getAsBoolean()) {
            setActive(false);
            return false;
        }
        if (waiter.hasParked()) {
            afterParking.run();
        }
        return true;
    }

    /** Takes a lock, counting as idle while another worker has it. */
    public void lockIdly(Lock lock) throws InterruptedException {
        setActive(false);
        try {
            lock.lockInterruptibly();
        } finally {
            setActive(true);
        }
    }
}
