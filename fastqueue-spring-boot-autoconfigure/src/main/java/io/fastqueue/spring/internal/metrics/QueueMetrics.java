package io.fastqueue.spring.internal.metrics;

import io.fastqueue.QueueStats;
import io.fastqueue.Refusal;
import io.fastqueue.pipeline.Pipeline;
import io.fastqueue.pipeline.PipelineStats;
import io.fastqueue.pipeline.StageStats;
import io.fastqueue.spring.internal.Labels;
import io.fastqueue.spring.internal.MonitoredQueues;
import io.fastqueue.spring.internal.monitor.QueueMonitor;
import io.fastqueue.spring.internal.monitor.QueueSnapshot;
import io.fastqueue.worker.DeadLetters;
import io.fastqueue.worker.Listener;
import io.fastqueue.worker.ListenerStats;
import io.fastqueue.worker.QueueConsumer;
import io.fastqueue.worker.internal.DurableSource;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.Optional;
import java.util.function.DoubleSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Registers the {@code fastqueue.*} meters of every queue, listener and pipeline. They read counters when they are
 * published, so nothing runs per element. While a queue has no statistics, its gauges are NaN and its counters 0.
 */
public final class QueueMetrics implements MeterBinder {

    private static final String FAILED = "Elements whose every attempt failed";
    private static final String RETRIED = "Further attempts at elements";
    private static final String CALL_TIME = "Duration of the latest sampled calls";
    private static final String LONGEST_CALL = "Age of the oldest call in progress";

    private final MonitoredQueues queues;
    private final QueueMonitor monitor;

    /** Creates meters for {@code queues}. */
    public QueueMetrics(MonitoredQueues queues, QueueMonitor monitor) {
        this.queues = queues;
        this.monitor = monitor;
    }

    @Override
    public void bindTo(MeterRegistry registry) {
        for (String name : queues.names()) {
            queue(name, Meters.of(registry, "", name, () -> queues.stats(name)));
            activity(Meters.of(registry, "", name, () -> monitor.snapshot(name)));
        }
        // A registry may be bound before the queues and their consumers exist.
        queues.afterRegistration(() -> {
            queues.names().forEach(name -> queues.durable(name).ifPresent(queue -> durable(registry, name, queue)));
            queues.listeners().forEach((name, listener) -> listener(registry, name, listener));
            queues.pipelines().forEach((name, pipeline) -> pipeline(registry, name, pipeline));
        });
    }

    private void durable(MeterRegistry registry, String name, DurableSource queue) {
        String group = queues.stats(name).orElseThrow().implementation() + ".";
        for (DurableSource.Metric metric : queue.report().metrics()) {
            Meters<DoubleSupplier> meter = Meters.of(registry, group, name, () -> Optional.of(metric.value()));
            if (metric.isCounter()) {
                meter.counter(metric.name(), metric.description(), DoubleSupplier::getAsDouble);
            } else {
                meter.gauge(metric.name(), metric.description(), DoubleSupplier::getAsDouble);
            }
        }
        // It has dead letters even without a consumer. They go by a listener's meters, which the alert rules watch.
        if (queues.queue(name).flatMap(queues::consumerOf).isEmpty()) {
            deadLetters(Meters.of(registry, "listener.", name, () -> Optional.of(queue.deadLetters())));
        }
    }

    private static void deadLetters(Meters<DeadLetters<?>> meters) {
        meters.gauge("dead.letters", "Failed elements that are kept", DeadLetters::size);
        meters.counter("lost", "Dead letters dropped for lack of room", DeadLetters::lost);
    }

    /** Registers what listeners and pipelines have in common. */
    private static <C extends QueueConsumer<?>> Meters<C> consumer(
            MeterRegistry registry, String group, String name, C consumer) {
        Meters<C> meters = Meters.of(registry, group, name, () -> Optional.of(consumer));
        deadLetters(meters.map(each -> each.deadLetters()));
        for (QueueConsumer.State state : QueueConsumer.State.values()) {
            String description = "1 for the state that it is in, and 0 for the others";
            meters.tagged("state", Labels.of(state)).gauge("state", description, each -> each.state() == state ? 1 : 0);
        }
        return meters;
    }

    private static void listener(MeterRegistry registry, String name, Listener<?> listener) {
        Meters<ListenerStats> meters =
                consumer(registry, "listener.", name, listener).map(Listener::stats);
        meters.counter("handled", "Elements whose handler returned", ListenerStats::handled);
        meters.counter("failed", FAILED, ListenerStats::failed);
        meters.counter("retried", RETRIED, ListenerStats::retried);
        meters.percentiles("time", CALL_TIME, ListenerStats::handlerTime);
        meters.time("longest.call", LONGEST_CALL, ListenerStats::longestCall);
    }

    private static void pipeline(MeterRegistry registry, String name, Pipeline pipeline) {
        Meters<PipelineStats> meters =
                consumer(registry, "pipeline.", name, pipeline).map(Pipeline::stats);
        meters.percentiles(
                "latency", "Time from leaving the queue to the end of the last line", PipelineStats::latency);
        Meters<PipelineStats> stages = Meters.of(registry, "stage.", name, meters.snapshot());
        for (StageStats stage : pipeline.stats().stages()) {
            int index = pipeline.stageNames().indexOf(stage.name());
            stage(
                    stages.tagged("stage", stage.name())
                            .map(stats -> stats.stages().get(index)),
                    stage.after());
        }
    }

    private static void stage(Meters<StageStats> meters, @Nullable String after) {
        if (after != null) {
            meters.tagged("after", after).gauge("after", "1, tagged with the stage whose results it takes", stats -> 1);
        }
        meters.gauge("workers", "Threads of the stage", StageStats::workers);
        meters.gauge("rate.limit", "The stage's own limit on elements per second, or 0 for none", StageStats::rate);
        meters.gauge("throttled", "1 while elements wait for that limit", stats -> stats.throttled() ? 1 : 0);
        meters.counter("in", "Elements that the stage has finished with", StageStats::in);
        meters.counter("out", "Results made, or elements consumed by a sink", StageStats::out);
        meters.counter("filtered", "Elements that gave no result", StageStats::filtered);
        meters.counter("failed", FAILED, StageStats::failed);
        meters.counter("retried", RETRIED, StageStats::retried);
        meters.gauge("link.depth", "Elements that wait before the stage", StageStats::linkDepth);
        meters.gauge("link.capacity", "Elements that may wait before the stage", StageStats::linkCapacity);
        meters.gauge("busy", "Share of time in the function or waiting to retry", StageStats::busy);
        meters.gauge("starved", "Share of time waiting for input or tokens", StageStats::starved);
        meters.gauge("blocked", "Share of time waiting for room in a link that follows", StageStats::blocked);
        meters.percentiles("time", CALL_TIME, StageStats::processingTime);
        meters.time("longest.call", LONGEST_CALL, StageStats::longestCall);
    }

    private static void activity(Meters<QueueSnapshot> meters) {
        meters.gauge("slots.percent", "Used percentage of the capacity", QueueSnapshot::slotsUsedPercent);
        meters.gauge("bytes.percent", "Used percentage of the byte budget", QueueSnapshot::bytesUsedPercent);
        meters.gauge("pushed.rate", "Elements accepted per second lately", QueueSnapshot::pushedPerSecond);
        meters.gauge("popped.rate", "Elements delivered per second lately", QueueSnapshot::poppedPerSecond);
        meters.time("oldest.age", "How long the oldest element has waited", QueueSnapshot::oldestAge);
        meters.percentiles("wait", "Time spent in the queue, sampled over the last minute", QueueSnapshot::waitTime);
    }

    private void queue(String name, Meters<QueueStats> meters) {
        meters.gauge("size", "Elements in the queue", QueueStats::size);
        meters.gauge("capacity", "Elements that the queue can hold", QueueStats::capacity);
        meters.gauge("peak", "The most elements that the queue has ever held", QueueStats::peakSize);
        meters.bytes("max.bytes", "The byte budget, or 0 for none", QueueStats::maxBytes);
        meters.gauge("rate.limit", "The limit on pops per second, or 0 for none", QueueStats::rate);
        meters.bytes("bytes", "Used part of the byte budget", QueueStats::bytesUsed);
        meters.counter("pushed", "Elements accepted", stats -> stats.pushed() - monitor.foundAtStart(name));
        meters.counter("popped", "Elements delivered", QueueStats::popped);
        meters.counter("evicted", "Elements dropped to make room", QueueStats::evicted);
        for (Refusal reason : Refusal.values()) {
            meters.tagged("reason", Labels.of(reason))
                    .counter("rejected", "Elements refused", stats -> stats.rejected(reason));
        }
    }
}
