package io.fastqueue.worker.internal;

import java.lang.invoke.VarHandle;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The worker loop: take a batch, have its calls made, leave what fails to the {@link FailurePolicy}, pass the results on.
 *
 * <p><b>Stopping loses nothing.</b> All work in progress is in this object and not on the thread's stack. On a pause or
 * halt the loop leaves it there and returns, and the same or a new thread later picks it up. A {@link Runner} brings
 * the thread.
 *
 * <p><b>Collecting.</b> Only the thread in the worker's {@link Seat} writes its batches. Another thread collects them once this one has
 * ended, or is still in the user's code well after a halt. From there a worker only moves its batch's position forward,
 * so what is collected may include an element that is just finishing, but misses none. The loop pays for no full fence
 * here: what it stored before it could see the halt has had the {@link ShutdownCoordinator}'s last wait to become visible.
 */
final class Worker {

    /** A new batch is in the young generation, where a store into it costs the collector no card marking. */
    private static final int USES_PER_BATCH = 256;

    /** Stands for the results of a sink, and of a batch that has not begun. Nothing is added to it. */
    private static final Batch NO_RESULTS = new Batch(0);

    /** After a longer wait, the next call is timed. */
    private static final long LONG_WAIT_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

    /** How much a thread does before it returns. */
    enum Turn {
        /** Batch after batch, until a pause or halt. */
        UNTIL_STOPPED,
        /** One batch, for which it waits. */
        ONE_BATCH,
        /** One batch, if it is there. */
        IF_READY,
        /** The same, for another worker's thread. */
        BORROWED
    }

    final Stage stage;
    final RunControl control;
    final Seat seat = new Seat();
    final PaceWatch.Turns turns = new PaceWatch.Turns();
    final Invoker invoker;
    final WorkerActivity activity;
    final @Nullable UtilizationTracker utilization;
    private final Dispatcher dispatcher;
    private final @Nullable Outbox outbox;
    private final AdaptiveBatchSizer sizer;
    private volatile boolean unfinished;
    private Batch batch = new Batch(1);
    private Batch results = NO_RESULTS;
    private int usesLeft;

    Worker(Stage stage, RunControl control, int index) {
        this.stage = stage;
        this.control = control;
        this.dispatcher = stage.dispatcher;
        this.outbox = stage.successors.isEmpty() ? null : new Outbox(stage.successors);
        this.invoker = new Invoker(stage, control);
        this.activity = new WorkerActivity(index, control, invoker::timeNextCall);
        this.utilization = stage.isInPipeline ? new UtilizationTracker() : null;
        this.sizer = new AdaptiveBatchSizer(stage.step.takesBatches() ? stage.maxBatch : 1, stage.maxBatch);
    }

    /** Takes a turn. Returns false if it had no elements, and so has passed nothing on. */
    boolean work(Turn turn) {
        activity.setActive(true);
        try {
            if (turn == Turn.BORROWED) {
                stage.paceWatch.begin(turns);
            }
            return batch.size > 0 ? resume() : takeBatches(turn);
        } catch (InterruptedException expected) {
            return true; // the caller looks for a halt next
        } finally {
            boolean left = batch.remaining() > 0 || (batch.size > 0 && outbox != null);
            if (unfinished != left) {
                unfinished = left;
            }
            stage.paceWatch.end(turns);
            enter(UtilizationTracker.Phase.STARVED);
            activity.setActive(false);
        }
    }

    private boolean takeBatches(Turn turn) throws InterruptedException {
        boolean waits = turn == Turn.UNTIL_STOPPED || turn == Turn.ONE_BATCH;
        while (control.isRunning()) {
            if (--usesLeft < 0) {
                usesLeft = USES_PER_BATCH;
                batch = new Batch(1);
            }
            if (turn == Turn.UNTIL_STOPPED) {
                afterCalls(invoker.counters.handled, invoker.callSingles(dispatcher, batch));
            }
            if (batch.size > 0 || (control.isRunning() && take(waits))) {
                if (!complete(0) || turn != Turn.UNTIL_STOPPED) {
                    return true;
                }
            } else if (!waits) {
                break;
            }
        }
        return false;
    }

    private boolean take(boolean waits) throws InterruptedException {
        return waits
                ? dispatcher.take(activity, batch, sizer.size())
                : dispatcher.tryTake(activity, batch, sizer.size());
    }

    /** Wakes the seat's owner, to take back this worker or, if it is lent, the borrower's. */
    void recallOwner() {
        seat.recall();
        stage.input.waiters().wakeAll();
    }

    /** Completes a batch that was put aside. It pays again, since old tokens would add to a bucket that has refilled. */
    private boolean resume() throws InterruptedException {
        batch.openEnvelopes(); // memory may have run out as the input did this
        complete(batch.remaining());
        return true;
    }

    /**
     * Works through the batch and passes its results on. Returns false if a pause or halt cuts that short.
     *
     * @param unpaid how many tokens to take before the first call. A retry takes its own in any case.
     */
    private boolean complete(int unpaid) throws InterruptedException {
        if (utilization != null) {
            beginPortion(utilization);
        }
        if (unpaid == 0
                && batch.remaining() > 0
                && batch.attempts(batch.position).isFresh()) {
            call(); // the dispatcher has asked the circuit breaker, and taken the tokens
        }
        for (int owed = unpaid; batch.remaining() > 0 && control.isRunning(); owed = 0) {
            if (utilization != null && invoker.portion.isOver(batch, results)) {
                dispatcher.giveBack(batch);
            } else {
                callWhenCleared(owed);
            }
        }
        if (batch.remaining() > 0 || control.isHalted()) {
            return false;
        }
        if (utilization != null) {
            long nanos = utilization.enter(UtilizationTracker.Phase.BLOCKED);
            sizer.record(batch.size, nanos);
            stage.lightness.record(batch.size, nanos);
        }
        if (outbox != null && !passOn(outbox)) {
            return false;
        }
        batch.clear();
        dispatcher.finished();
        return true;
    }

    private void beginPortion(UtilizationTracker utilization) {
        if (outbox != null && !outbox.isLoaded() && results == NO_RESULTS) {
            results = new Batch(batch.size);
        }
        if (utilization.enter(UtilizationTracker.Phase.BUSY) > LONG_WAIT_NANOS) {
            invoker.timeNextCall();
        }
        invoker.portion.begin();
        if (batch.remaining() > 1 && !stage.step.takesBatches()) {
            stage.paceWatch.begin(turns);
        }
    }

    /** Waits for the circuit breaker and for tokens, and then makes the next calls. */
    private void callWhenCleared(int unpaid) throws InterruptedException {
        Attempts attempts = batch.attempts(batch.position);
        int owed = Math.max(unpaid, attempts.lastError() == null ? 0 : stage.step.inputsOfNextCall(batch));
        if (attempts.kind() == Attempts.Kind.UNKEYED) {
            stage.failurePolicy.giveUp(batch, 1, invoker);
        } else if (dispatcher.awaitCall(activity, batch, owed)) {
            if (unpaid > 0) {
                batch.paidAt = stage.source.view.clock().getAsLong();
            }
            call();
        }
    }

    private void call() {
        afterCalls(invoker.counters.handled, invoker.callAll(batch, results));
    }

    private void afterCalls(long handledBefore, @Nullable Throwable error) {
        if (invoker.counters.handled != handledBefore) {
            stage.breaker.onSuccess();
        }
        if (error != null) {
            recover(error);
            invoker.hasThrown = false;
        }
    }

    private void recover(Throwable error) {
        int count = stage.step.inputsOfNextCall(batch);
        if (control.isHalted()) { // probably our own interrupt, so it does not count against the elements
            batch.setAttempts(
                    batch.position, count, batch.attempts(batch.position).after(error, false));
            return;
        }
        Thread.interrupted(); // a flag that the call left set would close a log's channel
        Duration wait = stage.failurePolicy.onFailure(batch, count, error, invoker);
        if (wait == null) {
            return;
        }
        if (stage.defersRetries) {
            // What follows in a split batch may have the same keys, so it waits too.
            int waiting = stage.step.takesBatches() ? batch.remaining() : 1;
            stage.held.defer(activity.index, batch, waiting, TimeUnit.NANOSECONDS.convert(wait));
        } else {
            stage.held.holdDuring(batch, count, () -> control.sleep(wait));
        }
    }

    private boolean passOn(Outbox outbox) throws InterruptedException {
        if (!outbox.isLoaded()) {
            results.ticket = batch.ticket;
            results.span = batch.size;
            outbox.load(results);
            results = NO_RESULTS;
        }
        return outbox.deliver(activity);
    }

    private void enter(UtilizationTracker.Phase phase) {
        if (utilization != null) {
            utilization.enter(phase);
        }
    }

    /** Returns whether a pause or halt has left this worker with a batch. */
    boolean hasUnfinishedWork() {
        return unfinished;
    }

    long ticket() {
        return batch.ticket;
    }

    /** Lists the work in progress of a halted worker: its results, as the next stage's backlog, and its inputs. */
    void collect(Leftovers into) {
        batch.openEnvelopes(); // as in resume
        int inCall = invoker.isCalling() || invoker.hasThrown ? stage.step.inputsOfNextCall(batch) : 0;
        int position = batch.position;
        VarHandle.acquireFence();
        if (outbox != null) {
            outbox.collect(into);
            stage.successors.forEach(next -> results.collect(into, 0, 0, next.name));
        }
        batch.collect(into, position, inCall, stage.name);
    }
}
