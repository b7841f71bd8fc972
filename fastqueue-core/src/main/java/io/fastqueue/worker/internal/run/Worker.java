package io.fastqueue.worker.internal.run;

import io.fastqueue.internal.backend.Attempts;
import io.fastqueue.internal.backend.Batch;
import io.fastqueue.worker.internal.RunControl;
import io.fastqueue.worker.internal.WorkCollector;
import io.fastqueue.worker.internal.WorkerActivity;
import io.fastqueue.worker.internal.call.AdaptiveBatchSizer;
import io.fastqueue.worker.internal.call.FailurePolicy;
import io.fastqueue.worker.internal.call.Invoker;
import io.fastqueue.worker.internal.link.Branch;
import io.fastqueue.worker.internal.link.Outbox;
import io.fastqueue.worker.internal.plan.Plan;
import io.fastqueue.worker.internal.plan.Step;
import io.fastqueue.worker.internal.schedule.CircuitBreaker;
import io.fastqueue.worker.internal.schedule.Scheduler;
import io.fastqueue.worker.internal.stats.UtilizationTracker;
import java.lang.invoke.VarHandle;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The worker loop: take a batch from the {@link Scheduler}, have the {@link Invoker} make its calls, leave what fails to
 * the {@link FailurePolicy}, and pass the results on through the {@link Outbox}. A {@link Runner} brings the thread.
 *
 * <p><b>Stopping loses nothing.</b> All work in progress is in this object and not on the thread's stack. On a pause or
 * halt the loop leaves it there and returns, and the same or a new thread later picks it up.
 *
 * <p><b>Collecting.</b> One thread at a time runs a worker and writes its batches. A stop collects them once that thread has
 * ended, or is still in the user's code well after a halt. From there a worker only moves its batch's position forward,
 * so what is collected may include an element that is just finishing, but misses none. The loop pays for no full fence
 * here: what it stored before it could see the halt has had the stop's last wait to become visible.
 */
final class Worker {

    /** A new batch is in the young generation, where a store into it costs the collector no card marking. */
    private static final int USES_PER_BATCH = 256;

    /** The most single elements that are handled in one run. */
    private static final int MAX_SINGLES = 1024;

    /** Stands for the results of a sink, and of a batch that has not begun. Nothing is added to it. */
    private static final Batch NO_RESULTS = new Batch(0);

    /** After a longer wait, the next call is timed. */
    private static final long LONG_WAIT_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

    /** Held during a call for a suspect. A crash ends the whole process, so all its consumers share it. */
    private static final Semaphore SUSPECT_RUNS = new Semaphore(1);

    /** How long a suspect waits before it looks again whether another still runs. */
    private static final long SUSPECT_WAIT_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

    /** How much a thread does before it returns. */
    enum Mode {
        /** Batch after batch, until a pause or halt. */
        UNTIL_STOPPED,
        /** One batch, for which it waits. */
        ONE_BATCH,
        /** One batch, if it is there. */
        IF_READY
    }

    /**
     * What the workers of a stage share.
     *
     * @param branches the stages that get its results. A sink has none.
     * @param maxBatch the most elements that a worker takes at once
     * @param takesSingles whether the step takes one element, a worker takes no more than that, and the results need no
     *     reordering
     * @param defersRetries whether a worker goes on with other elements while one waits for a retry, which a promise of
     *     order can forbid
     * @param fusion hears how long batches take. It is null for a listener, whose workers do not account for their time.
     */
    record Shared(
            Plan.Stage plan,
            Scheduler scheduler,
            CircuitBreaker breaker,
            FailurePolicy failurePolicy,
            List<Branch> branches,
            int maxBatch,
            boolean takesSingles,
            boolean defersRetries,
            @Nullable FusionHeuristic fusion) {}

    final RunControl control;
    final Invoker invoker;
    final WorkerActivity activity;
    final @Nullable UtilizationTracker utilization;

    private final Shared stage;
    private final Step step;
    private final Scheduler scheduler;
    private final @Nullable Outbox outbox;
    private final AdaptiveBatchSizer sizer;

    private volatile boolean unfinished;
    private Batch batch = new Batch(1);
    private Batch results = NO_RESULTS;
    private int usesLeft;
    private long lastReading = System.nanoTime();

    Worker(Shared stage, int index, RunControl control, Invoker invoker) {
        this.stage = stage;
        this.step = stage.plan.step();
        this.scheduler = stage.scheduler;
        this.control = control;
        this.invoker = invoker;
        this.outbox = stage.branches.isEmpty() ? null : new Outbox(stage.branches);
        this.activity = new WorkerActivity(index, control, invoker::timeNextCall);
        this.utilization = stage.fusion == null ? null : new UtilizationTracker();
        this.sizer = new AdaptiveBatchSizer(
                step.takesBatches() ? stage.maxBatch : 1, stage.takesSingles ? MAX_SINGLES : stage.maxBatch);
    }

    /** Takes a turn. Returns whether the caller must wake the next stages. */
    boolean work(Mode mode) {
        activity.setActive(true);
        try {
            return batch.size > 0 ? resume() : takeBatches(mode);
        } catch (InterruptedException expected) {
            return true; // the caller looks for a halt next
        } finally {
            boolean left = batch.remaining() > 0 || (batch.size > 0 && outbox != null);
            if (unfinished != left) {
                unfinished = left;
            }
            invoker.watch.endSlice();
            enter(UtilizationTracker.Phase.STARVED);
            activity.setActive(false);
        }
    }

    private boolean takeBatches(Mode mode) throws InterruptedException {
        usesLeft = 0; // a take in which memory ran out may have left the batch half written
        while (control.isRunning()) {
            if (--usesLeft < 0) {
                usesLeft = USES_PER_BATCH;
                batch = new Batch(1);
            }
            if (!take(mode)) {
                if (mode == Mode.IF_READY) {
                    break;
                }
            } else if (!complete(0, stage.takesSingles) || mode != Mode.UNTIL_STOPPED) {
                return true;
            }
        }
        return false;
    }

    private boolean take(Mode mode) throws InterruptedException {
        int max = stage.takesSingles ? 1 : sizer.size();
        return mode == Mode.IF_READY ? scheduler.tryTake(activity, batch, max) : scheduler.take(activity, batch, max);
    }

    /** Completes a batch that was put aside. It pays again, since old tokens would add to a bucket that has refilled. */
    private boolean resume() throws InterruptedException {
        batch.openEnvelopes(); // memory may have run out as the backend did this
        complete(batch.remaining(), false);
        return true;
    }

    /**
     * Works through the batch and passes its results on. Returns false if a pause or halt cuts that short.
     *
     * @param tokensOwed how many tokens to take before the first call. A retry takes its own in any case.
     * @param takesMore whether to go on with further single elements, for as long as they are there
     */
    private boolean complete(int tokensOwed, boolean takesMore) throws InterruptedException {
        if (utilization != null) {
            beginSlice(utilization);
        }
        int singles = 0;
        if (tokensOwed == 0
                && batch.remaining() > 0
                && batch.attempts(batch.position).isFresh()) {
            // The scheduler has asked the circuit breaker, and taken the tokens.
            if (takesMore) {
                singles = callSingles();
            } else {
                call();
            }
        }
        for (int owed = tokensOwed; batch.remaining() > 0 && control.isRunning(); owed = 0) {
            if (utilization != null && invoker.slice.isOver(batch, results)) {
                scheduler.giveBack(batch);
            } else {
                callWhenAllowed(owed);
            }
        }
        if (batch.remaining() > 0 || control.isHalted()) {
            return false;
        }
        if (utilization != null && stage.fusion != null) {
            long nanos = utilization.enter(UtilizationTracker.Phase.BLOCKED);
            sizer.record(singles + batch.size, nanos);
            stage.fusion.record(singles + batch.size, nanos);
        }
        if (outbox != null && !passOn(outbox)) {
            return false;
        }
        batch.clear();
        scheduler.finish();
        return true;
    }

    private void beginSlice(UtilizationTracker utilization) {
        expectResults();
        if (utilization.enter(UtilizationTracker.Phase.BUSY) > LONG_WAIT_NANOS) {
            invoker.timeNextCall();
        }
        invoker.slice.begin();
        if (batch.remaining() > 1 && !step.takesBatches()) {
            invoker.watch.beginSlice();
        }
    }

    private void expectResults() {
        if (outbox != null && !outbox.isLoaded() && results == NO_RESULTS) {
            results = new Batch(batch.size);
        }
    }

    /**
     * Handles the batch's one element, and then takes and handles further ones, for as long as each is a first attempt that
     * succeeds and the next is there at once. That spares them the rest of the loop ({@code listener-1}, {@code
     * scheduler-options}). What it cannot finish stays in the batch. Returns how many it has finished.
     *
     * <p>Each result goes to the link before its key is released, but the next stage hears of them only at the end. So the
     * run is a time slice, and is as long as a batch would be.
     */
    private int callSingles() {
        Batch one = batch;
        Batch out = results;
        int limit = outbox == null ? MAX_SINGLES : sizer.size();
        long handledBefore = invoker.counters.handled;
        Throwable error = null;
        int finished = 0;
        while (invoker.mayCall()) {
            boolean fast = invoker.mayCallFast(one);
            if (outbox == null && (fast || invoker.maySinkEnclosed(one))) {
                error = fast
                        ? invoker.sinkEach(one, scheduler, activity)
                        : invoker.sinkEachEnclosed(one, scheduler, activity);
                finished = (int) (invoker.counters.handled - handledBefore);
                break;
            }
            if (fast) {
                error = invoker.callFast(one, out);
            } else if (one.attempts(0).isFresh()) {
                error = invoker.callAll(one, out);
                noteSuccessSince(handledBefore);
            }
            if (one.position == 0 || finished + 1 == limit || (outbox != null && !passOnSingle(outbox, finished))) {
                break;
            }
            finished++;
            if (!control.isRunning() || !scheduler.tryTakeNext(activity, one)) {
                break;
            }
        }
        usesLeft -= finished;
        afterCalls(handledBefore, error);
        return finished;
    }

    /** Returns whether the results have gone to the link, and the run may go on. */
    private boolean passOnSingle(Outbox outbox, int finished) {
        if (finished == 0 && scheduler.delay(1) == 0) {
            invoker.watch.beginSlice();
        } else if (finished == 0) {
            return false; // a lone element, for which the watchdog need not wake up
        }
        // In this order: the watchdog signals only once, so a result that follows its signal must end the run.
        return !control.isHalted() && outbox.tryPassOn(results) && !invoker.slice.isOverdue();
    }

    /** Makes the next calls, once their time has come and the circuit breaker and the rate limits allow. */
    private void callWhenAllowed(int tokensOwed) throws InterruptedException {
        if (outbox != null && outbox.isLoaded() && !passOnEarly(outbox)) {
            return;
        }
        Attempts attempts = batch.attempts(batch.position);
        if (attempts.kind() == Attempts.Kind.DOOMED) {
            stage.failurePolicy.giveUp(batch, 1, invoker);
            return;
        }
        int retried = attempts.isRetry() ? step.inputsOfNextCall(batch) : 0;
        if (retried > 0) {
            long wait = Math.max(untilDue(attempts), scheduler.untilKeyTokens(activity, retried));
            if (wait > 0) {
                awaitRetry(System.nanoTime() + wait);
                return;
            }
        }
        boolean suspect = attempts.kind() == Attempts.Kind.SUSPECT;
        if (suspect && SUSPECT_RUNS.availablePermits() == 0) {
            awaitRetry(System.nanoTime() + SUSPECT_WAIT_NANOS);
        } else if (scheduler.awaitCall(activity, Math.max(tokensOwed, retried))
                && (!suspect || SUSPECT_RUNS.tryAcquire())) { // only now, since that wait may be endless
            try {
                callPaid(tokensOwed, retried);
            } finally {
                if (suspect) {
                    SUSPECT_RUNS.release();
                }
            }
        }
    }

    /** @param retried how many elements the next call is a retry for */
    private void callPaid(int tokensOwed, int retried) {
        if (retried > 0) {
            scheduler.payKeyTokens(activity, retried);
        }
        if (tokensOwed > 0) {
            batch.paidAt = scheduler.clock().getAsLong();
        }
        long handledBefore = invoker.counters.handled;
        Throwable error = invoker.callAll(batch, results);
        if (step.takesBatches() && invoker.counters.handled != handledBefore) {
            scheduler.forgetFailures(activity); // a key does not fail if a part of its split batch succeeds
        }
        afterCalls(handledBefore, error);
    }

    /** Returns the nanoseconds until a retry is due. Retries fall due in groups, for which one reading of the clock serves. */
    private long untilDue(Attempts attempts) {
        if (attempts.dueAt() - lastReading > 0) {
            lastReading = System.nanoTime();
        }
        return attempts.dueAt() - lastReading;
    }

    private void call() {
        afterCalls(invoker.counters.handled, invoker.callAll(batch, results));
    }

    private void afterCalls(long handledBefore, @Nullable Throwable error) {
        noteSuccessSince(handledBefore);
        if (error != null) {
            onThrown(error);
        }
    }

    private void noteSuccessSince(long handledBefore) {
        if (invoker.counters.handled != handledBefore) {
            stage.breaker.onSuccess();
        }
    }

    /** Deals with a call that threw, for the batch's next elements. */
    private void onThrown(Throwable error) {
        int count = step.inputsOfNextCall(batch);
        if (control.isHalted()) { // probably our own interrupt, so it does not count against the elements
            batch.setAttempts(
                    batch.position, count, batch.attempts(batch.position).after(error, false, 0));
        } else {
            Thread.interrupted(); // a flag that the call left set would close a log's channel
            if (stage.failurePolicy.onFailure(batch, count, error, invoker, activity) && mayDeferAtOnce()) {
                defer(batch.attempts(batch.position).dueAt());
            }
        }
        invoker.hasThrown = false;
    }

    /** Returns whether the worker has no results that a retry by another worker could overtake. */
    private boolean mayDeferAtOnce() {
        return stage.defersRetries && (stage.plan.config().key == null || results.size == 0);
    }

    /** Has the batch's next elements wait for their retry until a {@link System#nanoTime()}. */
    private void awaitRetry(long dueAt) throws InterruptedException {
        if (!stage.defersRetries) {
            scheduler.holdDuring(batch, step.inputsOfNextCall(batch), () -> control.sleepUntil(dueAt));
        } else if (outbox == null || mayDeferAtOnce() || passOnEarly(outbox)) {
            defer(dueAt);
        }
    }

    /** Passes on the results of a keyed batch that is not done. Returns false if a pause or halt cuts that short. */
    private boolean passOnEarly(Outbox outbox) throws InterruptedException {
        if (!passOn(outbox)) {
            return false;
        }
        outbox.signalAll();
        expectResults();
        return true;
    }

    /** With keys, what follows in a split batch may have the same ones, so it waits too. */
    private void defer(long dueAt) {
        boolean keyed = stage.plan.config().key != null;
        scheduler.defer(activity, batch, keyed ? batch.remaining() : step.inputsOfNextCall(batch), dueAt);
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

    /** Lists the work in progress of a halted worker: its results, as the next stages' backlog, and its inputs. */
    void collect(WorkCollector into) {
        batch.openEnvelopes(); // as in resume
        int inCall = invoker.isCalling() || invoker.hasThrown ? step.inputsOfNextCall(batch) : 0;
        int position = batch.position;
        VarHandle.acquireFence();
        if (outbox != null) {
            outbox.collect(into, results);
        }
        into.append(batch, position, inCall, stage.plan.name());
    }
}
