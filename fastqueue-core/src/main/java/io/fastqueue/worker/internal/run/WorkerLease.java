package io.fastqueue.worker.internal.run;

import java.util.Objects;
import java.util.concurrent.atomic.AtomicReferenceFieldUpdater;
import org.jspecify.annotations.Nullable;

/**
 * Says which thread runs a {@link Worker}. The lease is <em>in use</em> by its owner, <em>vacant</em> while the owner waits
 * for elements, or <em>lent</em> to the owner of another lease. Each change is atomic, so one thread at a time runs the
 * worker, and it sees all that earlier ones wrote.
 *
 * <p>An owner that comes back to a lent lease does not wait. It gives the lease to the borrower for good, and takes the one
 * that the borrower has left. The monitor keeps the borrower from going on before both leases know their new owners.
 */
final class WorkerLease {

    private enum Use {
        IN_USE,
        VACANT
    }

    /** Unlike a {@code VarHandle}, it needs no memory at its first use, so a full heap cannot keep an owner from its lease. */
    private static final AtomicReferenceFieldUpdater<WorkerLease, Object> STATE =
            AtomicReferenceFieldUpdater.newUpdater(WorkerLease.class, Object.class, "state");

    final Worker worker;

    /** The place of the worker's stage in the plan. */
    final int stage;

    /** The latest thread to own it. */
    volatile @Nullable Thread owner;

    /** Whether the owner has not yet decided to end, and so will see a new run state. Guarded by the pool's lock. */
    boolean live;

    /** Made in advance, since the heap may be full when a thread ends. */
    final Runnable onEnd = () -> live = false;

    /** A {@link Use}, or the lease whose owner has borrowed this one. */
    private volatile Object state = Use.IN_USE;

    private volatile boolean recalled;

    WorkerLease(Worker worker, int stage) {
        this.worker = worker;
        this.stage = stage;
    }

    /** Lets others borrow the lease, until {@link #reclaim}. */
    void vacate() {
        recalled = false;
        state = Use.VACANT;
    }

    /** Ends the owner's wait. Returns the lease that it owns from now on: this one or, if this is lent, the borrower's. */
    WorkerLease reclaim() {
        return STATE.compareAndSet(this, Use.VACANT, Use.IN_USE) ? this : swap();
    }

    private synchronized WorkerLease swap() {
        if (!(STATE.getAndSet(this, Use.IN_USE) instanceof WorkerLease left)) {
            return this;
        }
        Thread borrower = Objects.requireNonNull(left.owner);
        Thread current = Thread.currentThread();
        // In this order, a stop, which goes down the pipeline, finds the borrower in one lease at least.
        owner = borrower;
        left.owner = current;
        try {
            String name = borrower.getName();
            borrower.setName(current.getName());
            current.setName(name);
        } catch (OutOfMemoryError ignored) {
            // The names only help someone who reads a log or a thread dump.
        }
        return left;
    }

    /** Lends a vacant lease to the owner of another, who must be done with its own worker's batch. */
    boolean tryBorrow(WorkerLease own) {
        return state == Use.VACANT && STATE.compareAndSet(this, Use.VACANT, own);
    }

    /** Ends a loan. Returns false if the borrower owns this lease now, and no longer its former one. */
    boolean endLoan(WorkerLease own) {
        if (STATE.compareAndSet(this, own, Use.VACANT)) {
            return true;
        }
        synchronized (this) {
            return false;
        }
    }

    boolean isLent() {
        return state instanceof WorkerLease;
    }

    /** Asks the owner to come back, whether the lease is lent or not. The caller then wakes it. */
    void recall() {
        recalled = true;
    }

    boolean isRecalled() {
        return recalled;
    }
}
