package io.fastqueue.spring.internal.metrics;

import io.fastqueue.IQueue;
import io.fastqueue.spring.internal.monitor.QueueSnapshot;
import io.fastqueue.worker.Percentiles;
import io.fastqueue.worker.internal.stats.Tally;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.TimeGauge;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.binder.BaseUnits;
import io.micrometer.core.instrument.noop.NoopTimer;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/**
 * Registers meters that each read one value of their scrape's snapshot when they are published. While there is no
 * snapshot, gauges are NaN and counters 0.
 *
 * @param snapshot gives the snapshot, or the part of it that these meters read, for the identity of a meter
 */
record Meters<S>(Target target, String prefix, Tags tags, Function<Object, Optional<S>> snapshot) {

    /** A registry, and what all our meters in it share. */
    record Target(MeterRegistry registry, Scrapes scrapes, TimerFeed feed) {

        /** Returns the meters that read a queue while it exists, and have the tag {@code name}. */
        Meters<QueueSnapshot> meters(String name, Supplier<Optional<IQueue<?>>> queue) {
            Function<Object, Optional<QueueSnapshot>> snapshot =
                    meter -> queue.get().map(found -> scrapes.snapshot(meter, found));
            return new Meters<>(this, "fastqueue.", Tags.of("name", name), snapshot);
        }
    }

    /** Returns the same meters for a part of the snapshot, which may be absent. */
    <P> Meters<P> map(Function<S, @Nullable P> part) {
        return new Meters<>(target, prefix, tags, snapshot.andThen(whole -> whole.<P>map(part)));
    }

    /** Returns the same meters, with names that begin with {@code fastqueue.<group>}. */
    Meters<S> inGroup(String group) {
        return new Meters<>(target, "fastqueue." + group + ".", tags, snapshot);
    }

    Meters<S> tagged(String key, String value) {
        return new Meters<>(target, prefix, tags.and(key, value), snapshot);
    }

    void counter(String name, String description, ToDoubleFunction<S> value) {
        FunctionCounter.builder(prefix + name, this, reader(value, 0))
                .description(description)
                .tags(tags)
                .register(target.registry);
    }

    void gauge(String name, String description, ToDoubleFunction<S> value) {
        gaugeOf(name, description, value).register(target.registry);
    }

    void bytes(String name, String description, ToDoubleFunction<S> value) {
        gaugeOf(name, description, value).baseUnit(BaseUnits.BYTES).register(target.registry);
    }

    void time(String name, String description, Function<S, Duration> value) {
        ToDoubleFunction<S> nanos = stats -> (double) value.apply(stats).toNanos();
        TimeGauge.builder(prefix + name, this, TimeUnit.NANOSECONDS, reader(nanos, Double.NaN))
                .description(description)
                .tags(tags)
                .register(target.registry);
    }

    void percentiles(String name, String description, Function<S, Percentiles> value) {
        tagged("percentile", "p50").time(name, description, value.andThen(Percentiles::p50));
        tagged("percentile", "p90").time(name, description, value.andThen(Percentiles::p90));
        tagged("percentile", "p99").time(name, description, value.andThen(Percentiles::p99));
    }

    /** Registers a histogram of what a tally gets. If a filter denies the meter, the tally is never asked for. */
    void timer(String name, String description, List<Duration> buckets, Supplier<Tally> tally) {
        Timer timer = Timer.builder(prefix + name)
                .description(description)
                .tags(tags)
                .serviceLevelObjectives(buckets.toArray(Duration[]::new))
                .register(target.registry);
        if (!(timer instanceof NoopTimer)) {
            target.feed.connect(tally.get(), timer);
        }
    }

    private Gauge.Builder<?> gaugeOf(String name, String description, ToDoubleFunction<S> value) {
        return Gauge.builder(prefix + name, this, reader(value, Double.NaN))
                .description(description)
                .tags(tags);
    }

    /** Micrometer holds a meter's object weakly and its function strongly. The function captures this, so it is never collected. */
    private ToDoubleFunction<Meters<S>> reader(ToDoubleFunction<S> value, double absent) {
        Object meter = new Object();
        return unused -> snapshot.apply(meter).map(value::applyAsDouble).orElse(absent);
    }
}
