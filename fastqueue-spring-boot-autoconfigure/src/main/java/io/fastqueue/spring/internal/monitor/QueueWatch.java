package io.fastqueue.spring.internal.monitor;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.fastqueue.IQueue;
import io.fastqueue.Overflow;
import io.fastqueue.QueueStats;
import io.fastqueue.spring.internal.monitor.ConsumerSnapshot.StageStatus;
import io.fastqueue.spring.internal.monitor.FailureDetector.FailingStage;
import io.fastqueue.worker.QueueConsumer.State;
import io.fastqueue.worker.internal.durable.DurableSource;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What the monitor remembers of one queue: its history, the failures of its consumer, and a {@link Debouncer} for each
 * trouble rule. Only the monitor's thread adds readings. Any thread may take a {@linkplain #snapshot snapshot}.
 */
final class QueueWatch {

    /** Stands in for the statistics of a queue that fails to give them. */
    static final QueueStats NO_STATS =
            new QueueStats("unknown", Overflow.REJECT, false, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, Map.of(), Duration.ZERO, 0);

    /** A queue at rest has its consumer and storage read only once in so many readings, which keeps idling cheap. */
    private static final int READINGS_AT_REST = 10;

    /** The first look at a call finds it of age zero, so it takes a second one to know that none is in progress. */
    private static final int CALM_READINGS = 2;

    final String name;
    final IQueue<?> queue;

    private final QueueHistory history;
    private final String keyPrefix;
    private final Supplier<ConsumerSnapshot> consumer;
    private final List<Debouncer> debouncers;
    private final Map<String, FailureDetector> detectorsByStage = new HashMap<>();
    private volatile @Nullable FailingStage failing;
    private volatile @Nullable State haltedAs;
    private long haltedAt;
    private @Nullable QueueStats lastStats;
    private boolean hasNewMark;
    private int calmReadings;
    private int skippedReadings;

    QueueWatch(
            String name, String keyPrefix, IQueue<?> queue, Supplier<ConsumerSnapshot> consumer, QueueHistory history) {
        this.name = name;
        this.keyPrefix = keyPrefix;
        this.queue = queue;
        this.consumer = consumer;
        this.history = history;
        this.debouncers =
                TroubleRules.ALL.stream().map(rule -> new Debouncer(name, rule)).toList();
    }

    /** Returns the queue as it is now, with its troubles. */
    QueueSnapshot snapshot(long now) {
        QueueSnapshot snapshot = snapshotWithoutTroubles(now, statsOrNone(), consumer.get());
        return snapshot.withTroubles(debouncers.stream()
                .map(debouncer -> debouncer.trouble(snapshot))
                .filter(Objects::nonNull)
                .toList());
    }

    private QueueStats statsOrNone() {
        try {
            return Objects.requireNonNull(queue.stats());
        } catch (RuntimeException | Error e) {
            return NO_STATS; // the monitor's thread meets the same exception, and logs it
        }
    }

    private QueueSnapshot snapshotWithoutTroubles(long now, QueueStats stats, ConsumerSnapshot consumed) {
        DurableSource.Report report = queue instanceof DurableSource durable ? durable.report() : null;
        QueueSnapshot.Traffic traffic =
                history.traffic(now, stats).noYoungerThan(report == null ? Duration.ZERO : report.oldestAge());
        return new QueueSnapshot(name, keyPrefix, stats, traffic, consumed, failing, haltedAs, report, List.of());
    }

    /** Marks the queue if it is in use, and takes a reading if one is due. It is called ten times a second. */
    void poll(boolean readingIsDue) {
        hasNewMark = false;
        if (readingIsDue || !queue.isEmpty() || history.isActive(System.nanoTime())) {
            QueueStats stats = queue.stats();
            long now = System.nanoTime();
            Duration wait = queue instanceof DurableSource durable ? durable.lastWait() : null;
            if (wait == null) {
                hasNewMark = history.mark(now, stats);
            } else {
                history.sampleReported(now, wait, stats);
            }
            if (readingIsDue) {
                read(now, stats);
            }
        }
    }

    /** Returns whether the latest poll made a mark whose elements may leave before the next poll, and have not yet. */
    boolean hasNewMark() {
        return hasNewMark;
    }

    void recheckNewMark() {
        if (hasNewMark) {
            QueueStats stats = queue.stats();
            hasNewMark = history.settle(System.nanoTime(), stats);
        }
    }

    /** Takes the reading of each second, for the rates and the troubles. */
    void read(long now, QueueStats stats) {
        history.count(now, stats);
        boolean unused = stats.size() == 0 && stats.equals(lastStats);
        lastStats = stats;
        if (unused && calmReadings == CALM_READINGS && ++skippedReadings < READINGS_AT_REST) {
            return;
        }
        skippedReadings = 0;
        ConsumerSnapshot consumed = consumer.get();
        failing = detectFailures(now, consumed, consumed.deadLetters() > 0 || stats.size() > 0);
        followHalt(now, stats, consumed.state());
        QueueSnapshot snapshot = snapshotWithoutTroubles(now, stats, consumed);
        debouncers.forEach(debouncer -> debouncer.update(now, snapshot));
        calmReadings = unused && consumed.isIdle() && isCalm() ? Math.min(calmReadings + 1, CALM_READINGS) : 0;
    }

    /** A halt stays the cause of its backlog until the rates are free of it, and then for as long as the backlog shrinks. */
    private void followHalt(long now, QueueStats stats, State state) {
        if (state != State.RUNNING && stats.size() > 0) {
            haltedAs = state;
            haltedAt = now;
        } else if (now - haltedAt > SECONDS.toNanos(QueueHistory.RATE_INTERVALS + 1)
                && (stats.size() == 0 || !history.isShrinking())) {
            haltedAs = null;
        }
    }

    /** Returns the stage that fails most, if any is failing. */
    private @Nullable FailingStage detectFailures(long now, ConsumerSnapshot consumed, boolean unresolved) {
        boolean active = debouncers.stream().anyMatch(debouncer -> debouncer.isActive(Trouble.Kind.FAILING));
        FailingStage worst = null;
        for (StageStatus stage : consumed.stages()) {
            FailureDetector detector = detectorsByStage.computeIfAbsent(stage.noun(), unused -> new FailureDetector());
            FailingStage found = detector.update(now, stage, active, unresolved);
            if (found != null && (worst == null || found.percent() > worst.percent())) {
                worst = found;
            }
        }
        return worst;
    }

    /** Returns whether no trouble can begin or end by the passing of time alone. */
    private boolean isCalm() {
        return debouncers.stream().allMatch(Debouncer::isCalm)
                && detectorsByStage.values().stream().allMatch(detector -> detector.recentFailures() == 0);
    }

    /** Logs the totals of refused and evicted elements that have not been logged yet. */
    void logFinalLosses(long now) {
        debouncers.forEach(debouncer -> debouncer.logFinalLosses(now));
    }
}
