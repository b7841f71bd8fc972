package io.fastqueue;

import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.function.ToLongFunction;

/** What a {@link QueueBuilder} has been given, for a queue that is configured by properties instead. */
public record BuilderSettings<T>(
        String name,
        int capacity,
        Overflow overflow,
        LongSupplier clock,
        double rate,
        long burst,
        long maxBytes,
        ToLongFunction<? super T> sizeOf,
        Function<Object, ?> key,
        int maxPerKey) {

    public static <T> BuilderSettings<T> of(QueueBuilder<T> b) {
        return new BuilderSettings<>(
                b.name, b.capacity, b.overflow, b.clock, b.rate, b.burst, b.maxBytes, b.sizeOf, b.key, b.maxPerKey);
    }
}
