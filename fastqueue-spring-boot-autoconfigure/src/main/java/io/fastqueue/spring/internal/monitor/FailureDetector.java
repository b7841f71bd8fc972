package io.fastqueue.spring.internal.monitor;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.fastqueue.spring.internal.monitor.ConsumerSnapshot.StageStatus;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/**
 * Tells from the readings of a stage's counters whether it is failing: its last few calls all threw, or half of its recent
 * work did. Calls count as well as elements, since retries can keep an element from failing for good for a long time.
 */
final class FailureDetector {

    /** A stage that is failing, and the percentage of its work that fails. */
    record FailingStage(StageStatus stage, int percent) {}

    private static final long WINDOW = SECONDS.toNanos(30);
    private static final int MIN_CONSECUTIVE = 3;
    private static final int MIN_IN_WINDOW = 10;
    private static final int HIGH_PERCENT = 50;
    private static final int LOW_PERCENT = 25;

    /** What happened between two readings. */
    private record Interval(long end, long successes, long failures) {}

    private final Deque<Interval> window = new ArrayDeque<>();
    private @Nullable StageStatus last;
    private long consecutiveFailures;

    /**
     * Takes the next reading. Returns the stage if it is failing, and otherwise null.
     *
     * @param active whether the queue has this trouble already, so that the stage must do much better to end it
     * @param unresolved whether dead letters or a backlog are left. A run of failures then stands until a call succeeds.
     */
    @Nullable
    FailingStage update(long now, StageStatus stage, boolean active, boolean unresolved) {
        add(now, stage);
        long failures = recentFailures();
        if (!unresolved && failures == 0) {
            consecutiveFailures = 0; // or a later backlog would bring the old run back
        }
        if (consecutiveFailures >= MIN_CONSECUTIVE) {
            return new FailingStage(stage, 100);
        }
        long all = failures + window.stream().mapToLong(Interval::successes).sum();
        int percent = (int) QueueSnapshot.percent(failures, all);
        boolean failing = active
                ? failures >= MIN_CONSECUTIVE && percent >= LOW_PERCENT
                : failures >= MIN_IN_WINDOW && percent >= HIGH_PERCENT;
        return failing ? new FailingStage(stage, percent) : null;
    }

    private void add(long now, StageStatus stage) {
        long successes = stage.succeeded() - (last == null ? 0 : last.succeeded());
        long failed = stage.failed() - (last == null ? 0 : last.failed());
        long failures = Math.max(failed, stage.errors() - (last == null ? 0 : last.errors()));
        last = stage;
        consecutiveFailures = successes > 0 ? 0 : consecutiveFailures + failures;
        window.add(new Interval(now, successes, failures));
        window.removeIf(interval -> now - interval.end >= WINDOW);
    }

    long recentFailures() {
        return window.stream().mapToLong(Interval::failures).sum();
    }
}
