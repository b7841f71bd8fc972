package io.fastqueue.worker.internal;

import java.util.Objects;
import java.util.concurrent.atomic.AtomicReferenceFieldUpdater;
import org.jspecify.annotations.Nullable;

/**
 * Says which thread runs a {@link Worker}. A seat is <em>taken</em> by its owner, <em>vacant</em> while the owner waits for
 * elements, or <em>lent</em> to the owner of another seat. Each change is atomic, so one thread at a time runs the worker,
 * and it sees all that earlier ones wrote.
 *
 * <p>An owner that comes back to a lent seat does not wait. It gives the seat to the borrower for good, and takes the one
 * that the borrower has left. The monitor keeps the borrower from going on before both seats know their new owners.
 */
final class Seat {
    private enum Use {
        TAKEN,
        VACANT
    }

    /** Unlike a {@code VarHandle}, it needs no memory at its first use, so a full heap cannot keep an owner from a seat. */
    private static final AtomicReferenceFieldUpdater<Seat, Object> STATE =
            AtomicReferenceFieldUpdater.newUpdater(Seat.class, Object.class, "state");

    /** A {@link Use}, or the worker whose owner has borrowed the seat. */
    private volatile Object state = Use.TAKEN;

    /** The latest thread to own it. */
    volatile @Nullable Thread owner;

    /** Whether the owner has not yet decided to end, and so will see a new state. Guarded by the pool's lock. */
    boolean live;

    private volatile boolean recalled;

    /** Lets others borrow the seat, until {@link #reclaim}. */
    void vacate() {
        recalled = false;
        state = Use.VACANT;
    }

    /** Ends the owner's wait. Returns null if it has its seat back, or else the worker that it owns from now on. */
    @Nullable
    Worker reclaim() {
        return STATE.compareAndSet(this, Use.VACANT, Use.TAKEN) ? null : swap();
    }

    private synchronized @Nullable Worker swap() {
        if (!(STATE.getAndSet(this, Use.TAKEN) instanceof Worker left)) {
            return null;
        }
        Thread borrower = Objects.requireNonNull(left.seat.owner);
        Thread current = Thread.currentThread();
        owner = borrower; // first, so that a stop, which goes down the pipeline, finds the borrower in one seat at
        // least
        left.seat.owner = current;
        try {
            String name = borrower.getName();
            borrower.setName(current.getName());
            current.setName(name);
        } catch (OutOfMemoryError ignored) {
            // The names only help someone who reads a log or a thread dump.
        }
        return left;
    }

    /** Lends a vacant seat to the owner of a worker, who must be done with that worker's batch. */
    boolean tryBorrow(Worker own) {
        return state == Use.VACANT && STATE.compareAndSet(this, Use.VACANT, own);
    }

    /** Ends a loan. Returns false if the borrower owns this seat now, and no longer that of {@code own}. */
    boolean giveBack(Worker own) {
        if (STATE.compareAndSet(this, own, Use.VACANT)) {
            return true;
        }
        synchronized (this) {
            return false;
        }
    }

    boolean isLent() {
        return state instanceof Worker;
    }

    /** Asks the owner to come back, lent or not. The caller then wakes it. */
    void recall() {
        recalled = true;
    }

    boolean isRecalled() {
        return recalled;
    }
}
