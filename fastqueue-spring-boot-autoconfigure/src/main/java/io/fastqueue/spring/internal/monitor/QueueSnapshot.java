package io.fastqueue.spring.internal.monitor;

import io.fastqueue.IQueue;
import io.fastqueue.QueueStats;
import io.fastqueue.pipeline.Pipeline;
import io.fastqueue.pipeline.PipelineStats;
import io.fastqueue.worker.Listener;
import io.fastqueue.worker.ListenerStats;
import io.fastqueue.worker.Percentiles;
import io.fastqueue.worker.QueueConsumer;
import io.fastqueue.worker.internal.DurableSource;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * All that is known of a queue at one time: its counters, what the monitor has derived from their history, and its consumer.
 *
 * @param stats the settings and counters now
 * @param pushedPerSecond elements accepted, over the last five seconds
 * @param poppedPerSecond elements delivered, over the last five seconds
 * @param oldestAge how long the oldest element has waited at least, or zero if there is none
 * @param waitTime the time spent in the queue, from the samples of the last minute
 * @param listener its listener, if it has one
 * @param pipelineName the name of its pipeline, if it has one
 * @param pipeline that pipeline
 * @param durable what it reports, if it keeps its elements outside the process
 * @param troubles what is wrong with any of these, gravest first
 */
public record QueueSnapshot(
        QueueStats stats,
        double pushedPerSecond,
        double poppedPerSecond,
        Duration oldestAge,
        Percentiles waitTime,
        @Nullable ListenerStats listener,
        @Nullable String pipelineName,
        @Nullable PipelineStats pipeline,
        DurableSource.@Nullable Report durable,
        List<Trouble> troubles) {

    /** Creates the snapshot of a queue alone. */
    QueueSnapshot(
            QueueStats stats,
            double pushedPerSecond,
            double poppedPerSecond,
            Duration oldestAge,
            Percentiles waitTime) {
        this(stats, pushedPerSecond, poppedPerSecond, oldestAge, waitTime, null, null, null, null, List.of());
    }

    /** Adds the present state of a consumer and, if {@code queue} is durable, its report. */
    QueueSnapshot with(IQueue<?> queue, @Nullable QueueConsumer<?> consumer) {
        return new QueueSnapshot(
                stats,
                pushedPerSecond,
                poppedPerSecond,
                oldestAge,
                waitTime,
                consumer instanceof Listener<?> it ? it.stats() : null,
                consumer instanceof Pipeline it ? it.name() : null,
                consumer instanceof Pipeline it ? it.stats() : null,
                queue instanceof DurableSource it ? it.report() : null,
                troubles);
    }

    QueueSnapshot with(List<Trouble> found) {
        return new QueueSnapshot(
                stats,
                pushedPerSecond,
                poppedPerSecond,
                oldestAge,
                waitTime,
                listener,
                pipelineName,
                pipeline,
                durable,
                found);
    }

    /** Returns whether one of its troubles is of that kind. */
    public boolean has(Trouble.Kind kind) {
        return troubles.stream().anyMatch(trouble -> trouble.kind() == kind);
    }

    /** Returns the size as a percentage of the capacity. */
    public double slotsUsedPercent() {
        return percent(stats.size(), stats.capacity());
    }

    /** Returns the used percentage of the byte budget: 0 without one, and above 100 after it was lowered. */
    public double bytesUsedPercent() {
        return percent(stats.bytesUsed(), stats.maxBytes());
    }

    static double percent(long used, long limit) {
        return limit == 0 ? 0 : 100.0 * (double) used / (double) limit;
    }
}
