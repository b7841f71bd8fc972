package io.fastqueue.spring.internal.monitor;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/**
 * Tells from the readings of a stage's counters whether it is failing: its last few calls all threw, or half of its recent
 * work did. Calls count as well as elements, since retries can keep an element from failing for good for a long time.
 */
final class FailureWindow {

    private static final long WINDOW = SECONDS.toNanos(30);
    private static final int LEAST_IN_A_ROW = 3;
    private static final int LEAST_IN_WINDOW = 10;
    private static final int HIGH_PERCENT = 50;
    private static final int LOW_PERCENT = 25;

    private record Reading(long time, long successes, long failures) {}

    private final Deque<Reading> window = new ArrayDeque<>();
    private Consumption.@Nullable Stage last;
    private long inARow;

    void add(long now, Consumption.Stage stage) {
        long successes = stage.succeeded() - (last == null ? 0 : last.succeeded());
        long failures = Math.max(
                stage.failed() - (last == null ? 0 : last.failed()),
                stage.errors() - (last == null ? 0 : last.errors()));
        last = stage;
        inARow = successes > 0 ? 0 : inARow + failures;
        if (successes > 0 || failures > 0) {
            window.add(new Reading(now, successes, failures));
        }
        while (!window.isEmpty() && now - window.getFirst().time >= WINDOW) {
            window.remove();
        }
    }

    /**
     * Returns the percentage of its work that fails, or 0 if that is no trouble.
     *
     * @param failing whether it was found failing before, and so has to do much better to be well
     * @param unresolved whether dead letters or a backlog are left. A run of failures then stands until a call succeeds.
     */
    int troublingPercent(boolean failing, boolean unresolved) {
        long failures = failures();
        if (!unresolved && failures == 0) {
            inARow = 0; // or a later backlog would bring the old run back
        }
        if (inARow >= LEAST_IN_A_ROW) {
            return 100;
        }
        long all = failures + window.stream().mapToLong(Reading::successes).sum();
        int percent = (int) QueueSnapshot.percent(failures, all);
        boolean troubling = failing
                ? failures >= LEAST_IN_A_ROW && percent >= LOW_PERCENT
                : failures >= LEAST_IN_WINDOW && percent >= HIGH_PERCENT;
        return troubling ? percent : 0;
    }

    /** Returns the failures within the window. */
    long failures() {
        return window.stream().mapToLong(Reading::failures).sum();
    }
}
