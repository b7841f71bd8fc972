package io.fastqueue.spring.internal.monitor;

import io.fastqueue.pipeline.PipelineStats;
import io.fastqueue.pipeline.StageStats;
import io.fastqueue.worker.ListenerStats;
import io.fastqueue.worker.QueueConsumer.State;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The statistics of a listener or a pipeline in one form, in which a listener is a single stage.
 *
 * @param noun "listener", or "pipeline 'logs'"
 * @param bottleneck the stage that limits it, if one does
 * @param rateLimited whether it knows that the queue's rate limit holds it back
 */
record Consumption(
        String noun,
        State state,
        int deadLetters,
        List<Stage> stages,
        @Nullable Stage bottleneck,
        boolean rateLimited) {

    /**
     * A listener, or one stage of a pipeline.
     *
     * @param noun "listener", or "stage 'store'"
     * @param keys what its keys begin with
     * @param workersKey the key for its number of threads
     * @param limitKey the key of the limit that its elements wait for, or null if they wait for none
     * @param waiting the elements in the link before it
     */
    record Stage(
            String noun,
            String keys,
            String workersKey,
            @Nullable String limitKey,
            long succeeded,
            long failed,
            long errors,
            @Nullable String lastError,
            int waiting,
            Duration longestCall,
            boolean stuck) {}

    /** Returns that of the listener or pipeline, or null if there is neither. */
    static @Nullable Consumption of(QueueSnapshot snapshot, Keys keys) {
        if (snapshot.listener() != null) {
            return of(snapshot.listener(), keys);
        }
        return snapshot.pipeline() == null
                ? null
                : of(Objects.requireNonNull(snapshot.pipelineName()), snapshot.pipeline());
    }

    static Consumption of(ListenerStats listener, Keys keys) {
        String prefix = keys.listener().get();
        Stage only = new Stage(
                "listener",
                prefix,
                prefix + "concurrency",
                listener.throttled() ? prefix + "rate-per-key" : null,
                listener.handled(),
                listener.failed(),
                listener.errors(),
                listener.lastError(),
                0,
                listener.longestCall(),
                listener.stuck());
        return new Consumption(only.noun, listener.state(), listener.deadLetters(), List.of(only), only, false);
    }

    static Consumption of(String name, PipelineStats pipeline) {
        List<Stage> stages = new ArrayList<>();
        Stage bottleneck = null;
        for (StageStats stats : pipeline.stages()) {
            Stage stage = of(name, stats);
            stages.add(stage);
            bottleneck = stats.name().equals(pipeline.bottleneck()) ? stage : bottleneck;
        }
        return new Consumption(
                "pipeline '" + name + "'",
                pipeline.state(),
                pipeline.deadLetters(),
                stages,
                bottleneck,
                pipeline.throttled());
    }

    private static Stage of(String pipeline, StageStats stage) {
        String prefix = Keys.ofStage(pipeline, stage.name());
        return new Stage(
                "stage '" + stage.name() + "'",
                prefix,
                prefix + "workers",
                stage.throttled() ? prefix + (stage.rate() == 0 ? "rate-per-key" : "rate") : null,
                stage.in() - stage.failed(),
                stage.failed(),
                stage.errors(),
                stage.lastError(),
                stage.linkDepth(),
                stage.longestCall(),
                stage.stuck());
    }

    /** Returns whether no element waits before a stage, and no call has been seen in progress. */
    boolean isIdle() {
        return stages.stream().allMatch(stage -> stage.waiting == 0 && stage.longestCall.isZero());
    }
}
