package io.fastqueue.spring.internal.metrics;

import io.fastqueue.IQueue;
import io.fastqueue.QueueStats;
import io.fastqueue.Refusal;
import io.fastqueue.pipeline.Pipeline;
import io.fastqueue.pipeline.PipelineStats;
import io.fastqueue.pipeline.StageStats;
import io.fastqueue.spring.internal.Labels;
import io.fastqueue.spring.internal.MonitoredQueues;
import io.fastqueue.spring.internal.metrics.Meters.Target;
import io.fastqueue.spring.internal.monitor.QueueMonitor;
import io.fastqueue.spring.internal.monitor.QueueSnapshot;
import io.fastqueue.spring.internal.monitor.QueueSnapshot.Traffic;
import io.fastqueue.spring.internal.monitor.Trouble;
import io.fastqueue.worker.DeadLetters;
import io.fastqueue.worker.Listener;
import io.fastqueue.worker.ListenerStats;
import io.fastqueue.worker.QueueConsumer;
import io.fastqueue.worker.internal.durable.DurableSource;
import io.fastqueue.worker.internal.stats.Samples;
import io.fastqueue.worker.internal.stats.Timed;
import io.fastqueue.worker.internal.stats.Timings;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.convert.DurationStyle;

/**
 * Registers the {@code fastqueue.*} meters of every queue, listener and pipeline. Gauges and counters read one snapshot per
 * queue and {@linkplain Scrapes scrape}, and timers are {@linkplain TimerFeed fed} samples, so nothing runs per element.
 * While a queue has no statistics, its gauges are NaN and its counters 0.
 */
public final class QueueMetrics implements MeterBinder, AutoCloseable {

    private static final String FAILED = "Elements whose every attempt failed";
    private static final String RETRIED = "Further attempts at elements";
    private static final String CALL_TIME = "Duration of the latest sampled calls";
    private static final String LONGEST_CALL = "Age of the oldest call in progress";

    private static final List<Duration> WORK_BUCKETS =
            durations("10us 100us 1ms 3ms 10ms 30ms 100ms 300ms 1s 3s 10s 30s 1m");
    private static final List<Duration> WAIT_BUCKETS =
            durations("1ms 10ms 30ms 100ms 300ms 1s 3s 10s 30s 1m 5m 15m 1h");

    private final MonitoredQueues queues;
    private final QueueMonitor monitor;
    private final TimerFeed feed = TimerFeed.onItsOwnThread();

    /** Creates meters for {@code queues}. */
    public QueueMetrics(MonitoredQueues queues, QueueMonitor monitor) {
        this.queues = queues;
        this.monitor = monitor;
    }

    private static List<Duration> durations(String list) {
        return Stream.of(list.split(" ")).map(DurationStyle.SIMPLE::parse).toList();
    }

    @Override
    public void bindTo(MeterRegistry registry) {
        Target target = new Target(registry, new Scrapes(registry.config().clock(), monitor), feed);
        for (String name : queues.names()) {
            Meters<QueueSnapshot> meters =
                    target.meters(name, () -> queues.queue(name)).map(queue -> queue.hasStats() ? queue : null);
            counters(name, meters.map(QueueSnapshot::stats));
            traffic(name, meters.map(QueueSnapshot::traffic));
            pressure(meters);
            // A registry may be bound before the queues and their consumers exist.
            queues.afterRegistration(() -> queues.queue(name).ifPresent(queue -> storage(queue, meters)));
        }
        queues.afterRegistration(() -> {
            queues.listeners().forEach((name, listener) -> listener(listener, metersOf(target, name, listener)));
            queues.pipelines().forEach((name, pipeline) -> pipeline(pipeline, metersOf(target, name, pipeline)));
        });
    }

    /** Stops feeding the timers. */
    @Override
    public void close() {
        feed.close();
    }

    private static Meters<QueueSnapshot> metersOf(Target target, String name, QueueConsumer<?> consumer) {
        return target.meters(name, () -> Optional.of(consumer.queue()));
    }

    private void storage(IQueue<?> queue, Meters<QueueSnapshot> ofQueue) {
        if (!(queue instanceof DurableSource durable)) {
            return;
        }
        Meters<DurableSource.Report> reports =
                ofQueue.inGroup(queue.stats().implementation()).map(QueueSnapshot::durable);
        List<DurableSource.Metric> metrics = durable.report().metrics();
        for (DurableSource.Metric metric : metrics) {
            Meters<DurableSource.Metric> meters =
                    reports.map(report -> report.metrics().get(metrics.indexOf(metric)));
            if (metric.isCounter()) {
                meters.counter(metric.name(), metric.description(), DurableSource.Metric::value);
            } else {
                meters.gauge(metric.name(), metric.description(), DurableSource.Metric::value);
            }
        }
        // It has dead letters even without a consumer. They go by a listener's meters, which the alert rules watch.
        if (queues.consumerOf(queue).isEmpty()) {
            DeadLetters<?> letters = durable.deadLetters();
            deadLetters(ofQueue.inGroup("listener"), unused -> letters.size(), unused -> letters.lost());
        }
    }

    private static <S> void deadLetters(Meters<S> meters, ToDoubleFunction<S> kept, ToDoubleFunction<S> lost) {
        meters.gauge("dead.letters", "Failed elements that are kept", kept);
        meters.counter("lost", "Dead letters that were dropped", lost);
    }

    private static void state(Meters<QueueConsumer.State> meters) {
        for (QueueConsumer.State state : QueueConsumer.State.values()) {
            String description = "1 for the state that it is in, and 0 for the others";
            meters.tagged("state", Labels.of(state)).gauge("state", description, now -> now == state ? 1 : 0);
        }
    }

    private static void calls(Meters<?> meters, Samples samples) {
        meters.timer("duration", "Duration of calls, estimated from samples", WORK_BUCKETS, samples::tally);
    }

    private static void listener(Listener<?> listener, Meters<QueueSnapshot> ofQueue) {
        Meters<ListenerStats> meters = ofQueue.inGroup("listener").map(QueueSnapshot::listener);
        state(meters.map(ListenerStats::state));
        deadLetters(meters, ListenerStats::deadLetters, ListenerStats::deadLettersLost);
        meters.counter("handled", "Elements whose handler returned", ListenerStats::handled);
        meters.counter("coalesced", "Elements that a newer one of their key replaced", ListenerStats::coalesced);
        meters.counter("failed", FAILED, ListenerStats::failed);
        meters.counter("retried", RETRIED, ListenerStats::retried);
        meters.percentiles("time", CALL_TIME, ListenerStats::handlerTime);
        meters.time("longest.call", LONGEST_CALL, ListenerStats::longestCall);
        calls(meters, Timed.timingsOf(listener).calls().get(0));
    }

    private static void pipeline(Pipeline pipeline, Meters<QueueSnapshot> ofQueue) {
        Meters<PipelineStats> meters = ofQueue.inGroup("pipeline").map(QueueSnapshot::pipeline);
        state(meters.map(PipelineStats::state));
        deadLetters(meters, PipelineStats::deadLetters, PipelineStats::deadLettersLost);
        Timings timings = Timed.timingsOf(pipeline);
        String latency = "Time from leaving the queue until the last branch has finished";
        meters.percentiles("latency", latency, PipelineStats::latency);
        meters.timer("duration", latency + ", of traced elements", WORK_BUCKETS, timings.latency()::tally);
        for (StageStats stage : pipeline.stats().stages()) {
            int index = pipeline.stageNames().indexOf(stage.name());
            Meters<StageStats> own = meters.inGroup("stage")
                    .tagged("stage", stage.name())
                    .map(stats -> stats.stages().get(index));
            stage(own, stage.after());
            calls(own, timings.calls().get(index));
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

    private void traffic(String name, Meters<Traffic> meters) {
        meters.gauge("pushed.rate", "Elements accepted per second lately", Traffic::pushedPerSecond);
        meters.gauge("popped.rate", "Elements delivered per second lately", Traffic::poppedPerSecond);
        meters.time("oldest.age", "How long the oldest element has waited", Traffic::oldestAge);
        String wait = "Time spent in the queue";
        meters.percentiles("wait", wait + ", sampled over the last minute", Traffic::waitTime);
        meters.timer("wait.duration", wait + ", estimated from samples", WAIT_BUCKETS, () -> monitor.waitTimesOf(name));
    }

    private static void pressure(Meters<QueueSnapshot> meters) {
        meters.gauge("slots.percent", "Used percentage of the capacity", QueueSnapshot::slotsUsedPercent);
        meters.gauge("bytes.percent", "Used percentage of the byte budget", QueueSnapshot::bytesUsedPercent);
        for (Trouble.Kind kind : Trouble.Kind.values()) {
            meters.tagged("kind", Labels.of(kind))
                    .gauge("trouble", "1 while it has that trouble, or else 0", now -> now.has(kind) ? 1 : 0);
        }
    }

    private void counters(String name, Meters<QueueStats> meters) {
        meters.gauge("size", "Elements in the queue", QueueStats::size);
        meters.gauge("delayed", "Elements in the queue that are not due yet", QueueStats::delayed);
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
