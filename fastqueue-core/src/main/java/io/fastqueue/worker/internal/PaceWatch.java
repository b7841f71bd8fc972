package io.fastqueue.worker.internal;

import io.fastqueue.internal.Waiters;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Notices, on the {@link Timekeeper}'s thread, that a pipeline's worker is taking long over a turn which was expected to be
 * short: one with several elements, or on a borrowed {@link Seat}. That spares the workers a look at the clock per call. It
 * ends the {@link Portion} of a worker that two looks find in the same turn, and recalls the seat's owner.
 *
 * <p>It looks only while such turns are made. A worker counts its turn and then reads {@code looking}, and the watch clears
 * that and then reads the counts, so one of the two sees the other.
 */
final class PaceWatch {
    /** Long enough for the looks to take about a thousandth of a core. */
    private static final long LOOK_NANOS = TimeUnit.MILLISECONDS.toNanos(5);

    private final Timekeeper.Alarm alarm = new Timekeeper.Alarm(this::look);
    private volatile Stage[] stages = {};
    private volatile boolean looking;

    /** A worker's watched turns. */
    static final class Turns {
        /** Odd during a turn. Only the thread that runs the worker writes it. */
        private final AtomicLong count = new AtomicLong();

        // Only the timekeeper uses these.
        private long seen;
        private long reported;
    }

    void setStages(List<Stage> stages) {
        this.stages = stages.toArray(Stage[]::new);
    }

    void setEnabled(boolean enabled) {
        alarm.setEnabled(enabled);
    }

    void begin(Turns turns) {
        turns.count.set(turns.count.getPlain() | 1);
        if (!looking) {
            looking = true;
            alarm.ring();
        }
    }

    /** Ends a turn, if one has begun. */
    void end(Turns turns) {
        turns.count.setRelease((turns.count.getPlain() + 1) & ~1L);
    }

    /** Makes up for the signals that a thread has yet to send. It allocates nothing, since the heap may be full. */
    void signalAll() {
        for (Stage stage : stages) {
            stage.signal();
        }
    }

    private long look() {
        if (!lookAtAll()) {
            looking = false;
            if (!lookAtAll()) {
                return Waiters.FOREVER;
            }
            looking = true;
        }
        return LOOK_NANOS;
    }

    /** Returns whether any worker has begun or ended a turn since the last look. */
    private boolean lookAtAll() {
        boolean moved = false;
        for (Stage stage : stages) {
            for (Worker worker : stage.workers) {
                Turns turns = worker.turns;
                long count = turns.count.get();
                if (count != turns.seen) {
                    turns.seen = count;
                    moved = true;
                } else if (count % 2 == 1 && count != turns.reported) {
                    report(worker);
                    turns.reported = count;
                }
            }
        }
        return moved;
    }

    private void report(Worker late) {
        late.invoker.portion.setOverdue();
        if (late.seat.isLent()) {
            late.stage.lightness.reset();
            late.recallOwner();
        }
    }
}
