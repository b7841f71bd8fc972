package io.fastqueue.pipeline;

import io.fastqueue.worker.Percentiles;
import io.fastqueue.worker.QueueConsumer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A snapshot of a pipeline.
 *
 * @param state whether it is running
 * @param stages its stages, each somewhere after the one that feeds it
 * @param bottleneck the name of the stage that is busiest or most held back by its own rate, or null if all are nearly idle
 *     or the pipeline is throttled
 * @param throttled whether it is the rate limit of the queue that holds the pipeline back, and no stage
 * @param latency the time from leaving the queue to the end of the last branch, of the traced elements that reached a sink
 * @param traces the latest traces, oldest first
 * @param deadLetters failed elements that are kept now
 * @param deadLettersLost failed elements that were dropped for lack of room, or by a topic's retention
 */
public record PipelineStats(
        QueueConsumer.State state,
        List<StageStats> stages,
        @Nullable String bottleneck,
        boolean throttled,
        Percentiles latency,
        List<Trace> traces,
        int deadLetters,
        long deadLettersLost) {}
