package io.fastqueue.spring.internal.monitor;

import io.fastqueue.QueueStats;
import io.fastqueue.pipeline.PipelineStats;
import io.fastqueue.spring.internal.monitor.FailureDetector.FailingStage;
import io.fastqueue.worker.ListenerStats;
import io.fastqueue.worker.Percentiles;
import io.fastqueue.worker.QueueConsumer;
import io.fastqueue.worker.internal.durable.DurableSource;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * All that is known of a queue at one time: its counters, what the monitor has derived from their history, and its consumer.
 *
 * @param keyPrefix what its property keys begin with, or "the bean's " for a queue that code has built
 * @param stats its settings and counters, which are all zero unless it {@linkplain #hasStats has them}
 * @param failing the stage of its consumer that failed most at the monitor's latest reading, if any is failing
 * @param haltedAs the state in which its consumer let the present backlog build up, or null if it has been running
 * @param durable what it reports, if it keeps its elements outside the process
 * @param troubles what is wrong with any of these, gravest first
 */
public record QueueSnapshot(
        String name,
        String keyPrefix,
        QueueStats stats,
        Traffic traffic,
        ConsumerSnapshot consumer,
        @Nullable FailingStage failing,
        QueueConsumer.@Nullable State haltedAs,
        DurableSource.@Nullable Report durable,
        List<Trouble> troubles) {

    /**
     * The rates and waiting times of a queue.
     *
     * @param pushedPerSecond elements accepted, over the last five seconds
     * @param poppedPerSecond elements delivered, over the last five seconds
     * @param oldestAge how long the oldest element has waited at least, or zero if there is none
     * @param waitTime the time spent in the queue, from the samples of the last minute
     */
    public record Traffic(double pushedPerSecond, double poppedPerSecond, Duration oldestAge, Percentiles waitTime) {

        /** Adds what a storage knows of the oldest element, whose push the monitor may not have seen. */
        Traffic noYoungerThan(Duration age) {
            return age.compareTo(oldestAge) > 0 ? new Traffic(pushedPerSecond, poppedPerSecond, age, waitTime) : this;
        }
    }

    /** Returns false for a queue of the user's own class whose {@code stats()} has thrown. Its consumer is still known. */
    public boolean hasStats() {
        return !stats.equals(QueueWatch.NO_STATS);
    }

    /** Returns the statistics of its listener, if it has one. */
    public @Nullable ListenerStats listener() {
        return consumer.stats() instanceof ListenerStats listener ? listener : null;
    }

    /** Returns the statistics of its pipeline, if it has one. */
    public @Nullable PipelineStats pipeline() {
        return consumer.stats() instanceof PipelineStats pipeline ? pipeline : null;
    }

    /** Returns whether its consumer has a key, so that its keys can be listed. */
    public boolean isKeyed() {
        return consumer.source() != null && consumer.source().key() != null;
    }

    /** Returns the figures of its disk or broker, if it is durable. */
    public @Nullable Record storageDetails() {
        return durable == null ? null : durable.details();
    }

    /** Returns why its elements have waited for some seconds, until the trouble {@code behind} says so. No alert sees this. */
    public @Nullable Trouble backlog() {
        return TroubleRules.behind(this, TroubleRules.BACKLOG_AGE)
                .filter(found -> !has(Trouble.Kind.BEHIND))
                .map(found -> new Trouble(Trouble.Kind.BEHIND, QueueLog.subject(name) + found.cause(), found.remedy()))
                .orElse(null);
    }

    /** Returns whether one of its troubles is of that kind. */
    public boolean has(Trouble.Kind kind) {
        return troubles.stream().anyMatch(trouble -> trouble.kind() == kind);
    }

    /** Returns whether one of its troubles makes the health DOWN. */
    public boolean isDown() {
        return troubles.stream().anyMatch(trouble -> trouble.kind().isDown());
    }

    /** Returns the size as a percentage of the capacity. */
    public double slotsUsedPercent() {
        return percent(stats.size(), stats.capacity());
    }

    /** Returns the used percentage of the byte budget: 0 without one, and above 100 after it was lowered. */
    public double bytesUsedPercent() {
        return percent(stats.bytesUsed(), stats.maxBytes());
    }

    QueueSnapshot withTroubles(List<Trouble> found) {
        return new QueueSnapshot(name, keyPrefix, stats, traffic, consumer, failing, haltedAs, durable, found);
    }

    static double percent(long used, long limit) {
        return limit == 0 ? 0 : 100.0 * (double) used / (double) limit;
    }
}
