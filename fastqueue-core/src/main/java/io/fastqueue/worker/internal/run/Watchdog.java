package io.fastqueue.worker.internal.run;

import io.fastqueue.internal.Timekeeper;
import io.fastqueue.worker.internal.call.CallWatch;
import io.fastqueue.worker.internal.call.Invoker;
import io.fastqueue.worker.internal.deadletter.DeadLetterBounds;
import io.fastqueue.worker.internal.plan.Plan;
import java.util.List;

/**
 * Watches all workers of a listener or pipeline from the {@link Timekeeper}'s thread, which spares them a look at the clock
 * for each call. It interrupts calls that outlast their timeout, logs those that are stuck, and ends the time slices and
 * borrowed turns that take longer than expected.
 *
 * <p>It looks once a second, and more often only while the workers' counts move. A worker writes its count and then reads
 * {@code alert}. The watchdog clears that and then reads the counts, so one of the two sees the other.
 */
final class Watchdog {

    private final Timekeeper.Alarm alarm = new Timekeeper.Alarm(this::run);
    private final DeadLetterBounds deadLetters;
    private final long intervalNanos;

    private volatile List<Stage> stages = List.of();
    private volatile boolean alert;

    Watchdog(Plan plan, DeadLetterBounds deadLetters) {
        this.deadLetters = deadLetters;
        this.intervalNanos = plan.stages().stream()
                .mapToLong(stage -> CallWatch.lookInterval(stage.config().timeout))
                .reduce(plan.isPipeline() ? CallWatch.SLICE_NANOS : Long.MAX_VALUE, Math::min);
    }

    void setStages(List<Stage> stages) {
        this.stages = stages;
    }

    /** Starts or ends the watch. Starting it makes it look at once. */
    void setEnabled(boolean enabled) {
        alarm.setEnabled(enabled);
    }

    /** Makes it look often, until the workers' counts stand still. */
    void alert() {
        if (!alert) {
            alert = true;
            alarm.ring();
        }
    }

    /** Returns the nanoseconds until it must run again. */
    private long run() {
        if (deadLetters.isFull()) {
            deadLetters.unblockIfThereIsRoom(); // the queue's byte budget may have been raised
        }
        if (!lookAtCounts()) {
            alert = false;
            if (lookAtCounts()) {
                alert = true;
            }
        }
        // On a whole second, so that one wake-up serves all consumers.
        long idle = CallWatch.IDLE_LOOK_NANOS - Math.floorMod(System.nanoTime(), CallWatch.IDLE_LOOK_NANOS);
        long next = alert ? Math.min(intervalNanos, idle) : idle;
        for (Stage stage : stages) {
            for (WorkerLease lease : stage.leases) {
                next = Math.min(next, check(stage, lease));
            }
        }
        return next;
    }

    /** Returns whether any worker's counts call for another look soon. */
    private boolean lookAtCounts() {
        boolean moving = false;
        for (Stage stage : stages) {
            for (WorkerLease lease : stage.leases) {
                moving |= lease.worker.invoker.watch.look();
            }
        }
        return moving;
    }

    /** Deals with a worker that takes too long. Returns the nanoseconds until its call times out. */
    private static long check(Stage stage, WorkerLease lease) {
        Invoker invoker = lease.worker.invoker;
        if (invoker.watch.claimOverdueSlice()) {
            invoker.slice.setOverdue();
            stage.successors.forEach(Stage::signal); // a run of single elements has passed its results on silently
            if (lease.isLent()) {
                stage.fusion.reset();
                stage.recall(lease);
            }
        }
        Thread thread = lease.owner;
        if (thread != null && invoker.watch.claimStuckReport()) {
            stage.log.stuck(thread, invoker.watch.age());
        }
        return invoker.watch.enforceTimeout();
    }
}
