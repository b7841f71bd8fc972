package io.fastqueue.worker.internal.run;

import io.fastqueue.internal.Waiter;
import io.fastqueue.internal.Waiters;
import io.fastqueue.internal.WorkerThread;
import io.fastqueue.worker.internal.RunControl;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongSupplier;

/**
 * What a worker's thread does: run its own {@link Worker} and, in a pipeline, those of the light stages that follow.
 *
 * <p><b>Fusion.</b> A thread that has passed results on does not wake the next stage if that is {@linkplain
 * FusionHeuristic light} and has an idle worker. It borrows that worker's {@link WorkerLease}, does one turn of its work,
 * and carries on down the pipeline, as a task does in oneTBB's {@code parallel_pipeline}. This is decided for each batch.
 * The batch still crosses the link and the scheduler, and the borrowed worker keeps its own counters and failures, so a
 * stage behaves the same whichever thread runs it. At ordinary rates, fusion halves the processor time and the wait of a
 * pipeline of three stages ({@code cpu-10k}).
 *
 * <p><b>Going back.</b> A stage that turns slow stops being light. If it blocks, the {@link Watchdog} recalls the owner of
 * the borrowed lease, and the two threads trade places. So the earlier stage goes on without waiting for the call.
 *
 * <p><b>No lost wake-up.</b> Links do not signal their stages. Every turn is followed by {@link #serve}, which signals each
 * successor after it has given back what it borrowed. If it blocks on the way, the thread that takes over its lease
 * signals in its place. If it blocks in a run of single elements, whose earlier results are in the link already, the
 * watchdog does.
 */
final class Runner implements Runnable {

    private static final long PAUSE_AFTER_FAULT_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    /** All stages of the listener or pipeline, in the plan's order. */
    private final List<Stage> stages;

    private WorkerLease own;

    Runner(List<Stage> stages, WorkerLease own) {
        this.stages = stages;
        this.own = own;
    }

    private Stage ownStage() {
        return stages.get(own.stage);
    }

    private boolean isRunning() {
        return own.worker.control.isRunning();
    }

    /** Runs until a halt. It outlasts a full heap, in which even the logging of a fault can fail. */
    @Override
    public void run() {
        for (boolean running = true; running; ) {
            try {
                ownStage().context.source().beginConsuming();
                running = own.worker.control.awaitRun(own.onEnd);
                if (running) {
                    work();
                }
            } catch (RuntimeException | Error fault) {
                pauseAfter(fault);
            }
        }
        WorkerThread.end();
    }

    private void pauseAfter(Throwable fault) {
        try {
            signalAll();
            ownStage().log.fault(fault);
        } catch (RuntimeException | Error ignored) {
            // There is not even room to say so.
        }
        Thread.interrupted();
        LockSupport.parkNanos(PAUSE_AFTER_FAULT_NANOS);
    }

    /** Makes up for the signals that a thread has yet to send. It allocates nothing, since the heap may be full. */
    private void signalAll() {
        for (int i = 0; i < stages.size(); i++) {
            stages.get(i).signal();
        }
    }

    private void work() {
        if (!ownStage().context.plan().isPipeline()) {
            own.worker.work(Worker.Mode.UNTIL_STOPPED);
            return;
        }
        while (isRunning()) {
            Stage stage = ownStage();
            if (own.worker.work(stage.isFusable ? Worker.Mode.IF_READY : Worker.Mode.ONE_BATCH)) {
                serve(stage.successors);
            } else if (stage.isFusable) {
                awaitElements(stage);
            }
        }
    }

    /** Waits with the lease vacant. It must not touch the worker, which another thread may be running. */
    private void awaitElements(Stage stage) {
        WorkerLease lease = own;
        RunControl control = lease.worker.control;
        LongSupplier delay = () -> lease.isRecalled() ? 0 : lease.isLent() ? Waiters.FOREVER : stage.scheduler.delay(1);
        Waiter waiter =
                stage.input.backend.consumers().begin(Waiters.FOREVER, delay).until(() -> !control.isRunning());
        lease.vacate();
        try {
            waiter.retry(() -> delay.getAsLong() == 0);
        } catch (InterruptedException expected) {
            // The loop looks for a halt next.
        } finally {
            own = lease.reclaim();
            if (own != lease) {
                signalAll();
            }
        }
    }

    /** Sees to it that some stages work on what they have just been given. */
    private void serve(List<Stage> successors) {
        for (int i = 0; successors.size() > 1 && i < successors.size(); i++) {
            if (!mayRun(successors.get(i))) {
                successors.get(i).signal(); // so that it need not wait for the light ones
            }
        }
        WorkerLease home = own;
        for (int i = 0; i < successors.size(); i++) {
            Stage stage = successors.get(i);
            while (own == home && mayRun(stage) && stage.scheduler.delay(1) == 0 && runBorrowed(stage)) {
                serve(stage.successors);
                if (!stage.fusion.isSteady()) {
                    break; // or one thread would make all the calls of a stage that blocks only now and then
                }
            }
            stage.signal();
        }
    }

    private boolean mayRun(Stage stage) {
        return stage.isFusable && stage.fusion.isLight() && ownStage().plan.config().threads == null && isRunning();
    }

    /** Does one turn for an idle worker of a stage. Returns false if there is none, or it had nothing to do. */
    private boolean runBorrowed(Stage stage) {
        List<WorkerLease> leases = stage.leases;
        for (int i = 0; i < leases.size(); i++) {
            WorkerLease borrowed = leases.get(i);
            if (borrowed.tryBorrow(own)) {
                try {
                    borrowed.worker.invoker.watch.beginSlice();
                    return borrowed.worker.work(Worker.Mode.IF_READY);
                } finally {
                    endLoan(stage, borrowed);
                }
            }
        }
        return false;
    }

    private void endLoan(Stage stage, WorkerLease borrowed) {
        boolean unfinished = borrowed.worker.hasUnfinishedWork();
        if (!borrowed.endLoan(own)) {
            own = borrowed;
        } else if (unfinished) {
            stage.recall(borrowed);
        }
    }
}
