package io.fastqueue.worker.internal;

import io.fastqueue.internal.WorkerThread;
import java.lang.invoke.VarHandle;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The worker loop: take a batch, have its calls made, leave what fails to the {@link FailurePolicy}, pass the results on.
 *
 * <p><b>Stopping loses nothing.</b> All work in progress is in this object and not on the thread's stack. On a pause or
 * halt the loop leaves it there and returns, and the same or a new thread later picks it up.
 *
 * <p><b>Collecting.</b> Only the worker's thread writes its batches. Another thread collects them once this one has
 * ended, or is still in the user's code well after a halt. From there a worker only moves its batch's position forward,
 * so what is collected may include an element that is just finishing, but misses none. The loop pays for no full fence
 * here: what it stored before it could see the halt has had the {@link ShutdownCoordinator}'s last wait to become visible.
 */
final class Worker {

    /** A new batch is in the young generation, where a store into it costs the collector no card marking. */
    private static final int USES_PER_BATCH = 256;

    private static final long PAUSE_AFTER_FAULT_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    final Invoker invoker;
    final WorkerActivity activity;
    final @Nullable UtilizationTracker utilization;

    private final Stage stage;
    private final RunControl control;
    private final Dispatcher dispatcher;
    private final @Nullable Downstream downstream;
    private final AdaptiveBatchSizer sizer;

    private volatile boolean unfinished;
    private Batch batch = new Batch(1);
    private Batch results = new Batch(0);

    Worker(Stage stage, RunControl control, int index) {
        this.stage = stage;
        this.control = control;
        this.dispatcher = stage.dispatcher;
        this.downstream = stage.downstream;
        this.invoker = new Invoker(stage, control);
        this.activity = new WorkerActivity(index, control, invoker::timeNextCall);
        this.utilization = stage.tracksUtilization ? new UtilizationTracker() : null;
        this.sizer = new AdaptiveBatchSizer(stage.step.takesBatches() ? stage.maxBatch : 1, stage.maxBatch);
    }

    /** Runs until a halt. It outlasts a full heap, in which even the logging of a fault can fail. */
    void run() {
        for (boolean running = true; running; ) {
            try {
                stage.source.beginConsuming();
                running = control.awaitRun();
                if (running) {
                    workActively();
                }
            } catch (RuntimeException | Error fault) {
                pauseAfter(fault);
            }
        }
        WorkerThread.end();
    }

    private void pauseAfter(Throwable fault) {
        try {
            stage.log.fault(fault);
        } catch (OutOfMemoryError ignored) {
            // There is not even room to say so.
        }
        Thread.interrupted();
        LockSupport.parkNanos(PAUSE_AFTER_FAULT_NANOS);
    }

    private void workActively() {
        activity.setActive(true);
        try {
            work();
        } catch (InterruptedException expected) {
            // The loop looks for a halt next.
        } finally {
            unfinished = batch.remaining() > 0 || (batch.size > 0 && downstream != null);
            activity.setActive(false);
            enter(UtilizationTracker.Phase.STARVED);
        }
    }

    private void work() throws InterruptedException {
        if (batch.size > 0 && !resume()) {
            return;
        }
        unfinished = false;
        for (int usesLeft = 0; control.isRunning(); ) {
            if (--usesLeft < 0) {
                usesLeft = USES_PER_BATCH;
                batch = new Batch(1);
            }
            afterCalls(invoker.counters.handled, invoker.callSingles(dispatcher, batch));
            if (batch.size > 0 || (control.isRunning() && dispatcher.take(activity, batch, sizer.size()))) {
                if (downstream != null) {
                    results = new Batch(batch.size);
                }
                if (!complete(0)) {
                    return;
                }
            }
        }
    }

    /** Completes a batch that was put aside. It pays again, since old tokens would add to a bucket that has refilled. */
    private boolean resume() throws InterruptedException {
        batch.openEnvelopes(); // memory may have run out as the input did this
        return complete(batch.remaining());
    }

    /**
     * Works through the batch and passes its results on. Returns false if a pause or halt cuts that short.
     *
     * @param unpaid how many tokens to take before the first call. A retry takes its own in any case.
     */
    private boolean complete(int unpaid) throws InterruptedException {
        enter(UtilizationTracker.Phase.BUSY);
        if (unpaid == 0
                && batch.remaining() > 0
                && batch.attempts(batch.position).isFresh()) {
            call(); // the dispatcher has asked the circuit breaker, and taken the tokens
        }
        for (int owed = unpaid; batch.remaining() > 0 && control.isRunning(); owed = 0) {
            callWhenCleared(owed);
        }
        if (batch.remaining() > 0 || control.isHalted()) {
            return false;
        }
        if (utilization != null) {
            sizer.record(batch.size, utilization.enter(UtilizationTracker.Phase.BLOCKED));
        }
        if (downstream != null && !passOn(downstream)) {
            return false;
        }
        enter(UtilizationTracker.Phase.STARVED);
        batch.clear();
        dispatcher.finished();
        return true;
    }

    /** Waits for the circuit breaker and for tokens, and then makes the next calls. */
    private void callWhenCleared(int unpaid) throws InterruptedException {
        Attempts attempts = batch.attempts(batch.position);
        int owed = Math.max(unpaid, attempts.lastError() == null ? 0 : stage.step.inputsOfNextCall(batch));
        if (attempts.kind() == Attempts.Kind.UNKEYED) {
            stage.failurePolicy.giveUp(batch, 1, invoker);
        } else if (dispatcher.awaitCall(activity, batch, owed)) {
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

    private boolean passOn(Downstream downstream) throws InterruptedException {
        long ticket = batch.ticket;
        Batch out = results;
        Batch none = new Batch(0); // made first, so that results which have left cannot stay here for want of memory
        if (downstream.offer(ticket, out)
                || activity.await(downstream.awaitRoom(ticket, out), () -> downstream.offer(ticket, out))) {
            results = none;
            return true;
        }
        return false;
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
        if (downstream != null) {
            results.collect(into, 0, 0, downstream.stage());
        }
        batch.collect(into, position, inCall, stage.name);
    }
}
