package io.fastqueue.worker.internal;

import io.fastqueue.internal.Waiter;
import io.fastqueue.internal.Waiters;
import io.fastqueue.internal.WorkerThread;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongSupplier;

/**
 * What a worker's thread does: run its own {@link Worker} and, in a pipeline, those of the light stages that follow.
 *
 * <p><b>Fusion.</b> A thread that has passed results on does not wake the next stage if that is {@linkplain Lightness light}
 * and has an idle worker. It borrows that worker's {@link Seat}, does one turn of its work, and carries on down the
 * pipeline, as a task does in oneTBB's {@code parallel_pipeline}. Unlike operator fusion in Akka Streams, this is decided for
 * each batch. The batch still crosses the {@link Link} and the {@link Dispatcher}, and the borrowed worker keeps its own
 * counters and failures, so a stage behaves the same whichever thread runs it.
 *
 * <p><b>Going back.</b> A stage that turns slow stops being light. If it blocks, the {@link PaceWatch} recalls the borrowed
 * seat's owner, and the two threads trade places. So the earlier stage goes on without waiting for the call.
 *
 * <p><b>No lost wake-up.</b> Links do not signal their stages. Every turn is followed by {@link #serve}, which signals each
 * successor after it has given back what it borrowed. If it blocks on the way, the thread that takes over its seat signals
 * in its place.
 */
final class Runner implements Runnable {
    private static final long PAUSE_AFTER_FAULT_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    private Worker own;

    Runner(Worker own) {
        this.own = own;
    }

    /** Runs until a halt. It outlasts a full heap, in which even the logging of a fault can fail. */
    @Override
    public void run() {
        for (boolean running = true; running; ) {
            try {
                own.stage.source.beginConsuming();
                running = own.control.awaitRun(own.seat);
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
            own.stage.paceWatch.signalAll();
            own.stage.log.fault(fault);
        } catch (RuntimeException | Error ignored) {
            // There is not even room to say so.
        }
        Thread.interrupted();
        LockSupport.parkNanos(PAUSE_AFTER_FAULT_NANOS);
    }

    private void work() {
        if (!own.stage.isInPipeline) {
            own.work(Worker.Turn.UNTIL_STOPPED);
            return;
        }
        while (own.control.isRunning()) {
            Stage stage = own.stage;
            if (own.work(stage.isFusable ? Worker.Turn.IF_READY : Worker.Turn.ONE_BATCH)) {
                serve(stage.successors);
            } else if (stage.isFusable) {
                awaitElements();
            }
        }
    }

    /** Waits with the seat vacant. It must not touch the worker, which another thread may be running. */
    private void awaitElements() {
        Seat seat = own.seat;
        RunControl control = own.control;
        Dispatcher dispatcher = own.stage.dispatcher;
        LongSupplier delay = () -> seat.isRecalled() ? 0 : seat.isLent() ? Waiters.FOREVER : dispatcher.delay(1);
        Waiter waiter = own.stage.input.waiters().begin(Waiters.FOREVER, delay).until(() -> !control.isRunning());
        seat.vacate();
        try {
            waiter.retry(() -> delay.getAsLong() == 0);
        } catch (InterruptedException expected) {
            // The loop looks for a halt next.
        } finally {
            Worker left = seat.reclaim();
            if (left != null) {
                own = left;
                left.stage.paceWatch.signalAll();
            }
        }
    }

    /** Sees to it that some stages work on what they have just been given. */
    private void serve(List<Stage> stages) {
        for (int i = 0; stages.size() > 1 && i < stages.size(); i++) {
            if (!mayRun(stages.get(i))) {
                stages.get(i).signal(); // so that it need not wait for the light ones
            }
        }
        Worker home = own;
        for (int i = 0; i < stages.size(); i++) {
            Stage stage = stages.get(i);
            while (own == home && mayRun(stage) && stage.dispatcher.delay(1) == 0 && runBorrowed(stage)) {
                serve(stage.successors);
                if (!stage.lightness.isSteady()) {
                    break; // or one thread would make all the calls of a stage that blocks only now and then
                }
            }
            stage.signal();
        }
    }

    private boolean mayRun(Stage stage) {
        return stage.isFusable
                && stage.lightness.isLight()
                && own.stage.config.threads == null
                && own.control.isRunning();
    }

    /** Does one turn for an idle worker of a stage. Returns false if there is none, or it had nothing to do. */
    private boolean runBorrowed(Stage stage) {
        List<Worker> workers = stage.workers;
        for (int i = 0; i < workers.size(); i++) {
            Worker borrowed = workers.get(i);
            if (borrowed.seat.tryBorrow(own)) {
                try {
                    return borrowed.work(Worker.Turn.BORROWED);
                } finally {
                    giveBack(borrowed);
                }
            }
        }
        return false;
    }

    private void giveBack(Worker borrowed) {
        boolean unfinished = borrowed.hasUnfinishedWork();
        if (!borrowed.seat.giveBack(own)) {
            own = borrowed;
        } else if (unfinished) {
            borrowed.recallOwner();
        }
    }
}
