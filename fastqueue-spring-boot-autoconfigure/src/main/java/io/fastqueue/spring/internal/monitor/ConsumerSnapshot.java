package io.fastqueue.spring.internal.monitor;

import io.fastqueue.internal.backend.KeyBacklog;
import io.fastqueue.pipeline.Pipeline;
import io.fastqueue.pipeline.PipelineStats;
import io.fastqueue.pipeline.StageStats;
import io.fastqueue.worker.Listener;
import io.fastqueue.worker.ListenerStats;
import io.fastqueue.worker.QueueConsumer;
import io.fastqueue.worker.QueueConsumer.State;
import io.fastqueue.worker.internal.stats.StageSnapshot;
import io.fastqueue.worker.internal.stats.Timed;
import io.fastqueue.worker.internal.stats.UtilizationTracker;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A listener or a pipeline in the one form that the trouble rules read. A listener is a single stage, and a queue without
 * a consumer has no stages.
 *
 * @param stats the {@link ListenerStats} or {@link PipelineStats} that the rest is taken from
 * @param noun what messages call it: "listener", or "pipeline 'logs'"
 * @param bottleneck the stage that limits it, if one does
 * @param saturated the stage whose waiting elements fill a bound, if it is they that limit it and not a lack of workers
 * @param source the consumer itself, which is asked for its keys only if there is a trouble
 */
record ConsumerSnapshot(
        @Nullable Record stats,
        String noun,
        State state,
        int deadLetters,
        List<StageStatus> stages,
        @Nullable StageStatus bottleneck,
        @Nullable StageStatus saturated,
        @Nullable QueueConsumer<?> source) {

    static final ConsumerSnapshot NONE = new ConsumerSnapshot(null, "", State.RUNNING, 0, List.of(), null, null, null);

    /** A stage can do more if its workers' time outside calls adds up to this much of one worker. */
    private static final double SPARE_WORKER = 0.5;

    /**
     * A listener, or one stage of a pipeline.
     *
     * @param noun what messages call it: "listener", or "stage 'store'"
     * @param keyPrefix what its property keys begin with
     * @param workersKey the key for its number of threads
     * @param throttledBy the key of the rate limit that its elements wait for, or null if they wait for none
     * @param waiting the elements in the link before it
     */
    record StageStatus(
            String noun,
            String keyPrefix,
            String workersKey,
            @Nullable String throttledBy,
            long succeeded,
            long failed,
            long errors,
            @Nullable String lastError,
            int waiting,
            Duration longestCall,
            boolean stuck) {}

    /** Returns the key with the most waiting, if that is known. */
    Optional<KeyBacklog.Figures> largestKey() {
        try {
            return Optional.ofNullable(source).map(Timed::keysOf).flatMap(KeyBacklog::largestKnown);
        } catch (RuntimeException unknown) {
            return Optional.empty(); // a key's toString has thrown, or the storage fails, which is a trouble of its own
        }
    }

    /** Reads a consumer. If it is a listener, its property keys begin with {@code listenerPrefix}. */
    static ConsumerSnapshot of(@Nullable QueueConsumer<?> consumer, String listenerPrefix) {
        if (consumer instanceof Listener<?> listener) {
            return ofListener(listener, listenerPrefix);
        }
        return consumer instanceof Pipeline pipeline ? ofPipeline(pipeline) : NONE;
    }

    private static ConsumerSnapshot ofListener(Listener<?> consumer, String prefix) {
        ListenerStats listener = consumer.stats();
        StageStatus only = new StageStatus(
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
        List<StageStatus> stages = List.of(only);
        return new ConsumerSnapshot(
                listener,
                only.noun,
                listener.state(),
                listener.deadLetters(),
                stages,
                only,
                saturated(consumer, stages),
                consumer);
    }

    private static ConsumerSnapshot ofPipeline(Pipeline consumer) {
        String name = consumer.name();
        PipelineStats pipeline = consumer.stats();
        List<StageStatus> stages =
                pipeline.stages().stream().map(stage -> ofStage(name, stage)).toList();
        int index = pipeline.stages().stream().map(StageStats::name).toList().indexOf(pipeline.bottleneck());
        StageStatus bottleneck = index < 0 ? null : stages.get(index);
        String noun = "pipeline '" + name + "'";
        return new ConsumerSnapshot(
                pipeline,
                noun,
                pipeline.state(),
                pipeline.deadLetters(),
                stages,
                bottleneck,
                saturated(consumer, stages),
                consumer);
    }

    /**
     * Returns the last stage that is saturated, since it backs up those before it. A bound also fills behind a slow stage or a
     * rate limit, and then what waits is not to blame.
     */
    private static @Nullable StageStatus saturated(QueueConsumer<?> consumer, List<StageStatus> stages) {
        List<StageSnapshot> snapshots = Timed.snapshotsOf(consumer);
        StageStatus last = null;
        for (int i = 0; i < stages.size(); i++) {
            StageSnapshot snapshot = snapshots.get(i);
            StageStatus stage = stages.get(i);
            boolean busy = (1 - snapshot.share(UtilizationTracker.Phase.BUSY)) * snapshot.workers() < SPARE_WORKER;
            if (busy || snapshot.throttledByQueue() || (stage.keyPrefix + "rate").equals(stage.throttledBy)) {
                return null;
            }
            if (snapshot.saturated()) {
                last = stage;
            }
        }
        return last;
    }

    private static StageStatus ofStage(String pipeline, StageStats stage) {
        String prefix = "fastqueue.pipelines." + inKey(pipeline) + ".stages." + inKey(stage.name()) + ".";
        return new StageStatus(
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

    /** Spells a name as part of a property key, where only brackets keep a dot from splitting it. */
    private static String inKey(String name) {
        return name.contains(".") ? "[" + name + "]" : name;
    }

    /** Returns the stage whose call has been stuck for longest, if any is. */
    Optional<StageStatus> stuckStage() {
        return stages.stream().filter(StageStatus::stuck).max(Comparator.comparing(StageStatus::longestCall));
    }

    /** Returns whether no element waits before a stage, and no call has been seen in progress. */
    boolean isIdle() {
        return stages.stream().allMatch(stage -> stage.waiting == 0 && stage.longestCall.isZero());
    }
}
