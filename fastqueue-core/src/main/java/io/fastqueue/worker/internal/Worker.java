package io.fastqueue.worker.internal;

import io.fastqueue.worker.Leftover;
import java.lang.invoke.VarHandle;
import java.time.Duration;
import java.util.List;
import java.util.Set;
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

    private static final Duration SLEEP_AFTER_FAULT = Duration.ofMillis(100);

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
    private int usesLeft;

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

    void run() {
        Set<Thread> consuming = stage.source.view.workers();
        consuming.add(Thread.currentThread());
        try {
            while (control.awaitRun()) {
                activity.setActive(true);
                try {
                    work();
                } catch (InterruptedException expected) {
                    // Only a halt ends a worker, and the loop looks for that next.
                } catch (RuntimeException | Error fault) {
                    stage.failurePolicy.onFault(fault);
                    control.sleep(SLEEP_AFTER_FAULT);
                } finally {
                    enter(UtilizationTracker.Phase.STARVED);
                    unfinished = batch.remaining() > 0 || (batch.size > 0 && downstream != null);
                    activity.setActive(false);
                }
            }
        } finally {
            consuming.remove(Thread.currentThread());
        }
    }

    private void work() throws InterruptedException {
        if (batch.size > 0 && !resume()) {
            return;
        }
        unfinished = false;
        while (control.isRunning()) {
            if (--usesLeft < 0) {
                usesLeft = USES_PER_BATCH;
                batch = new Batch(1);
            }
            if (dispatcher.take(activity, batch, sizer.size())) {
                if (downstream != null) {
                    results = new Batch(batch.size);
                }
                if (!complete()) {
                    return;
                }
            }
        }
    }

    /** Completes a batch that was put aside. It pays again, since old tokens would add to a bucket that has refilled. */
    private boolean resume() throws InterruptedException {
        batch.openEnvelopes(); // memory may have run out as the input did this
        return (batch.remaining() == 0 || dispatcher.payAgain(activity, batch.remaining())) && complete();
    }

    /** Works through the batch and passes its results on. Returns false if a pause or halt cuts that short. */
    private boolean complete() throws InterruptedException {
        enter(UtilizationTracker.Phase.BUSY);
        for (Throwable error = invoker.callAll(batch, results);
                error != null;
                error = invoker.callAll(batch, results)) {
            if (!recover(error)) {
                return false;
            }
        }
        if (batch.remaining() > 0 || control.isHalted()) {
            return false;
        }
        if (utilization != null) {
            sizer.record(batch.size, utilization.enter(UtilizationTracker.Phase.BLOCKED));
            if (downstream != null && !passOn(downstream)) {
                return false;
            }
            utilization.enter(UtilizationTracker.Phase.STARVED);
        }
        batch.clear();
        dispatcher.finished();
        return true;
    }

    /** Gets ready for the call after one that threw. Returns false if a pause or halt comes first. */
    private boolean recover(Throwable error) throws InterruptedException {
        int count = stage.step.inputsOfNextCall(batch);
        if (control.isHalted()) { // probably our own interrupt, so it does not count against the elements
            batch.setAttempts(count, new Attempts(batch.attempts(batch.position).failed(), error));
            return false;
        }
        Thread.interrupted(); // a flag that the call left set would close a log's channel
        Duration backoff = stage.failurePolicy.onFailure(batch, count, error);
        if (backoff == null) {
            return true;
        }
        control.sleep(backoff);
        return control.isRunning() && dispatcher.payAgain(activity, count);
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
    void collect(List<Leftover<?>> into) {
        batch.openEnvelopes(); // as in resume
        boolean calling = invoker.isCalling();
        int position = batch.position;
        Throwable error = batch.attempts(position).lastError();
        int interruptedEnd =
                !calling && error == null ? position : stage.step.takesBatches() ? batch.size : position + 1;
        VarHandle.acquireFence();
        if (downstream != null) {
            results.collect(into, 0, results.size, Leftover.Kind.BACKLOG, downstream.stage(), null);
        }
        batch.collect(into, position, interruptedEnd, Leftover.Kind.INTERRUPTED, stage.name, error);
        batch.collect(into, interruptedEnd, batch.size, Leftover.Kind.BACKLOG, stage.name, null);
    }
}
