package io.fastqueue.spring.internal.metrics;

import io.fastqueue.worker.Percentiles;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.TimeGauge;
import io.micrometer.core.instrument.binder.BaseUnits;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;

/**
 * Registers meters that each read one value of a snapshot when they are published. While there is no snapshot, gauges
 * are NaN and counters 0.
 */
record Meters<S>(MeterRegistry registry, String prefix, Tags tags, Supplier<Optional<S>> snapshot) {

    /** Returns the meters of a queue or consumer, whose own names follow {@code fastqueue.<group>}. */
    static <S> Meters<S> of(MeterRegistry registry, String group, String name, Supplier<Optional<S>> snapshot) {
        return new Meters<>(registry, "fastqueue." + group, Tags.of("name", name), snapshot);
    }

    /** Returns the same meters for a part of the snapshot. */
    <P> Meters<P> map(Function<S, P> part) {
        return new Meters<>(registry, prefix, tags, () -> snapshot.get().map(part));
    }

    Meters<S> tagged(String key, String value) {
        return new Meters<>(registry, prefix, tags.and(key, value), snapshot);
    }

    void counter(String name, String description, ToDoubleFunction<S> value) {
        FunctionCounter.builder(prefix + name, this, reader(value, 0))
                .description(description)
                .tags(tags)
                .register(registry);
    }

    void gauge(String name, String description, ToDoubleFunction<S> value) {
        gaugeOf(name, description, value).register(registry);
    }

    void bytes(String name, String description, ToDoubleFunction<S> value) {
        gaugeOf(name, description, value).baseUnit(BaseUnits.BYTES).register(registry);
    }

    void time(String name, String description, Function<S, Duration> value) {
        ToDoubleFunction<S> nanos = stats -> (double) value.apply(stats).toNanos();
        TimeGauge.builder(prefix + name, this, TimeUnit.NANOSECONDS, reader(nanos, Double.NaN))
                .description(description)
                .tags(tags)
                .register(registry);
    }

    void percentiles(String name, String description, Function<S, Percentiles> value) {
        tagged("percentile", "p50").time(name, description, value.andThen(Percentiles::p50));
        tagged("percentile", "p90").time(name, description, value.andThen(Percentiles::p90));
        tagged("percentile", "p99").time(name, description, value.andThen(Percentiles::p99));
    }

    private Gauge.Builder<?> gaugeOf(String name, String description, ToDoubleFunction<S> value) {
        return Gauge.builder(prefix + name, this, reader(value, Double.NaN))
                .description(description)
                .tags(tags);
    }

    /** A meter holds its object weakly but its function strongly. This function holds the object, so it stays. */
    private ToDoubleFunction<Meters<S>> reader(ToDoubleFunction<S> value, double absent) {
        return unused -> snapshot.get().map(value::applyAsDouble).orElse(absent);
    }
}
