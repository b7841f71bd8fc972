package io.fastqueue.spring.internal.monitor;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;

import io.fastqueue.QueueStats;
import io.fastqueue.spring.internal.monitor.QueueSnapshot.Traffic;
import io.fastqueue.worker.Percentiles;
import io.fastqueue.worker.internal.stats.Tally;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.Consumer;
import java.util.function.ToLongFunction;

/**
 * Derives rates and waiting times from readings of a queue's counters, so that no element carries a timestamp.
 *
 * <p>A mark records how many elements had been pushed at some time. A queue is FIFO, so once that many have left it, the
 * mark's age is a sample of the waiting time. A backlog that came at once has a single mark, so the oldest mark also gives
 * a sample at each tick in which some of its elements leave. That mark's age is a lower bound on the age of the oldest
 * element. Times are nanoseconds of any one clock. Only the monitor writes, so the figures do not depend on who reads them.
 *
 * <p>Marks cannot follow an element that others overtake while it waits behind its key or for a retry, or a backlog from an
 * earlier run. The queue reports the age of those itself.
 */
final class QueueHistory {

    static final int RATE_INTERVALS = 5;
    private static final long WAIT_WINDOW = MINUTES.toNanos(1);
    private static final long MIN_INTERVAL = MILLISECONDS.toNanos(500);

    /** Marks lie at least this fraction of the oldest one's age apart, so a backlog of any age needs few of them. */
    private static final int MARKS_PER_AGE = 128;

    private record PushMark(long time, long pushed) {}

    private record Totals(long time, long pushed, long popped) {}

    private record WaitSample(long time, long nanos) {}

    private final Deque<PushMark> marks = new ArrayDeque<>();
    private final Deque<Totals> totals = new ArrayDeque<>();
    private final Deque<WaitSample> waits = new ArrayDeque<>();
    private final Consumer<Tally.Sample> onWait;

    /** How many elements had been pushed at the latest mark. A delayed one counts only once it is due. */
    private long marked;

    /** When {@link #settle} last ran, and how many elements had left by then. */
    private long settledAt;

    private long departedBefore;

    /** How many elements the samples so far stand for, counting from the queue's first. */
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

    /** Adds a reading to the window from which the rates are computed. It expects one a second, and skips any that comes much sooner. */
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
        long joined = stats.pushed() - stats.delayed();
        if (joined <= marked
                || (!first && now - marks.getLast().time < (now - marks.getFirst().time) / MARKS_PER_AGE)) {
            return false;
        }
        marked = joined;
        marks.add(new PushMark(now, marked));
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
    private void sample(long now, PushMark mark, QueueStats stats) {
        long nanos = now - mark.time - (now - settledAt) / 2;
        addSample(now, nanos, Math.min(mark.pushed, departed(stats)));
    }

    /** Takes the place of {@link #mark} for a queue that measures waits itself. The wait stands for all pops since the last. */
    synchronized void sampleReported(long now, Duration wait, QueueStats stats) {
        if (stats.popped() > sampledUpTo) {
            addSample(now, wait.toNanos(), stats.popped());
        }
        settle(now, stats);
    }

    private void addSample(long now, long nanos, long upTo) {
        waits.add(new WaitSample(now, nanos));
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

    synchronized boolean isShrinking() {
        return perSecond(Totals::popped) > perSecond(Totals::pushed);
    }

    synchronized int pendingMarks() {
        return marks.size();
    }

    synchronized Traffic traffic(long now, QueueStats stats) {
        long markedAge = marks.stream()
                .filter(mark -> mark.pushed > departed(stats))
                .mapToLong(mark -> now - mark.time)
                .findFirst()
                .orElse(0);
        Duration oldestAge =
                Duration.ofNanos(Math.max(markedAge, stats.heldAge().toNanos()));
        Percentiles waitTime = Percentiles.ofNanos(waits.stream().mapToLong(WaitSample::nanos));
        return new Traffic(perSecond(Totals::pushed), perSecond(Totals::popped), oldestAge, waitTime);
    }

    private double perSecond(ToLongFunction<Totals> counter) {
        if (totals.size() < 2) {
            return 0;
        }
        double seconds = (double) (totals.getLast().time - totals.getFirst().time) / 1e9;
        return (double) (counter.applyAsLong(totals.getLast()) - counter.applyAsLong(totals.getFirst())) / seconds;
    }
}
