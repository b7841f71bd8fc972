package io.fastqueue.spring.internal.monitor;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;

import io.fastqueue.QueueStats;
import io.fastqueue.worker.Percentiles;
import io.fastqueue.worker.internal.Tally;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.Consumer;

/**
 * Derives rates and waiting times from readings of a queue's counters, so that no element carries a timestamp.
 *
 * <p>A mark says that so many elements had been pushed at some time. A queue is FIFO, so once that many have left it, the
 * mark's age is a sample of the wait. So it is at each tick in which only some of them leave, as from a backlog that came at
 * once. The first mark's age is a lower bound on that of the oldest element. Times are nanoseconds of any one clock. Only
 * the monitor writes, so a snapshot does not depend on who else asks for one.
 *
 * <p>Others overtake an element that is held behind its key or for a retry, so the queue reports the age of those itself.
 * It does the same for a backlog from an earlier run.
 */
final class QueueHistory {

    static final int RATE_INTERVALS = 5;
    private static final long WAIT_WINDOW = MINUTES.toNanos(1);
    private static final long MIN_INTERVAL = MILLISECONDS.toNanos(500);

    /** Marks lie at least this fraction of the oldest one's age apart, so a backlog of any age needs few of them. */
    private static final int MARKS_PER_AGE = 128;

    private record Mark(long time, long pushed) {}

    private record Totals(long time, long pushed, long popped) {}

    private record Wait(long time, long nanos) {}

    private final Deque<Mark> marks = new ArrayDeque<>();
    private final Deque<Totals> totals = new ArrayDeque<>();
    private final Deque<Wait> waits = new ArrayDeque<>();
    private final Consumer<Tally.Sample> onWait;
    private long marked;
    private long settledAt;
    private long departedBefore;
    private long sampledUpTo;

    /**
     * @param found the backlog at the queue's start, which is never marked, since it has waited for longer
     * @param onWait gets each sample of the waiting time, weighted by the elements that have left since the last
     */
    QueueHistory(long found, Consumer<Tally.Sample> onWait) {
        this.marked = found;
        this.departedBefore = found;
        this.sampledUpTo = found;
        this.onWait = onWait;
    }

    /** Adds a reading to the window of the rates. It expects one a second, and skips any that comes much sooner. */
    synchronized void count(long now, QueueStats stats) {
        if (totals.isEmpty() || now - totals.getLast().time >= MIN_INTERVAL) {
            totals.add(new Totals(now, stats.pushed(), stats.popped()));
        }
        if (totals.size() > RATE_INTERVALS + 1) {
            totals.remove();
        }
    }

    /** Marks what was pushed since the last mark. Returns whether it added a mark that is now the only pending one. */
    synchronized boolean mark(long now, QueueStats stats) {
        if (!marks.isEmpty() && departed(stats) > departedBefore && departed(stats) < marks.getFirst().pushed) {
            sample(now, marks.getFirst(), stats);
        }
        settle(now, stats);
        boolean first = marks.isEmpty();
        if (stats.pushed() == marked
                || (!first && now - marks.getLast().time < (now - marks.getFirst().time) / MARKS_PER_AGE)) {
            return false;
        }
        marked = stats.pushed();
        marks.add(new Mark(now, marked));
        return settle(now, stats) && first;
    }

    /** Takes a sample from each mark whose elements have left. Returns whether a mark is still pending. */
    synchronized boolean settle(long now, QueueStats stats) {
        while (!marks.isEmpty() && marks.getFirst().pushed <= departed(stats)) {
            sample(now, marks.remove(), stats);
        }
        while (!waits.isEmpty() && now - waits.getFirst().time > WAIT_WINDOW) {
            waits.remove();
        }
        settledAt = now;
        departedBefore = Math.max(departedBefore, departed(stats));
        return !marks.isEmpty();
    }

    /** Notes the wait of a mark's elements, which left at some time between the last look and this one. */
    private void sample(long now, Mark mark, QueueStats stats) {
        long nanos = now - mark.time - (now - settledAt) / 2;
        waits.add(new Wait(now, nanos));
        long upTo = Math.min(mark.pushed, departed(stats));
        if (upTo > sampledUpTo) {
            onWait.accept(new Tally.Sample(nanos, upTo - sampledUpTo));
            sampledUpTo = upTo;
        }
    }

    /** Returns how many elements have left. Pops would not do, since a durable queue may pop what others have pushed. */
    private static long departed(QueueStats stats) {
        return stats.pushed() - stats.size();
    }

    /** Returns whether the queue was in use lately, so that it is worth reading even while it is empty. */
    synchronized boolean isActive(long now) {
        return !marks.isEmpty() || (!waits.isEmpty() && now - waits.getLast().time < 2 * MIN_INTERVAL);
    }

    synchronized int pendingMarks() {
        return marks.size();
    }

    synchronized QueueSnapshot snapshot(long now, QueueStats stats) {
        double pushRate = 0;
        double popRate = 0;
        if (totals.size() > 1) {
            Totals first = totals.getFirst();
            Totals last = totals.getLast();
            double seconds = (double) (last.time - first.time) / 1e9;
            pushRate = (double) (last.pushed - first.pushed) / seconds;
            popRate = (double) (last.popped - first.popped) / seconds;
        }
        long age = marks.stream()
                .filter(mark -> mark.pushed > departed(stats))
                .mapToLong(mark -> Math.max(0, now - mark.time))
                .findFirst()
                .orElse(0);
        return new QueueSnapshot(
                stats,
                pushRate,
                popRate,
                Duration.ofNanos(Math.max(age, stats.heldAge().toNanos())),
                Percentiles.ofNanos(waits.stream().mapToLong(Wait::nanos)));
    }
}
