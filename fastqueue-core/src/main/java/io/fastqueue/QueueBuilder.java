package io.fastqueue;

import io.fastqueue.internal.Store;
import io.fastqueue.internal.backend.BackedQueue;
import io.fastqueue.internal.backend.QueueSettings;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.LongConsumer;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Builds a queue. The defaults are a {@link CQueue} of {@value #DEFAULT_CAPACITY} slots, with no rate or byte limit,
 * that refuses what does not fit.
 *
 * <pre>{@code
 * IQueue<Event> events = QueueBuilder.<Event>named("events").rate(1000).maxBytes(32 << 20, Event::size).build();
 * }</pre>
 *
 * @param <T> the type of the elements
 */
public final class QueueBuilder<T> extends QueueSettings {
    private static final ToLongFunction<Object> BUILT_IN_SIZE = Sizes::of;
    private static final LongSupplier SYSTEM_CLOCK = System::nanoTime;

    /** The capacity of a queue that is given none. */
    public static final int DEFAULT_CAPACITY = 131_072;

    final String name;
    Implementation implementation = Implementation.CQUEUE;
    int capacity = DEFAULT_CAPACITY;
    double rate;
    long burst;
    long maxBytes;
    Overflow overflow = Overflow.REJECT;
    int maxPerKey;
    LongSupplier clock = SYSTEM_CLOCK;

    /** Gives the user's element of what is pushed, which in a durable queue is an item of its store. */
    UnaryOperator<Object> elementOf = UnaryOperator.identity();

    @Nullable
    Function<Object, ? extends @Nullable Object> key;

    @Nullable
    ToLongFunction<? super T> sizeOf;

    @Nullable
    Supplier<? extends PushContext> capture;

    private QueueBuilder(String name) {
        this.name = name;
    }

    /**
     * Starts to describe a queue.
     *
     * @param name the queue's name, which its threads and log lines carry
     * @param <T> the type of the elements
     * @return a builder with the default settings
     * @throws IllegalArgumentException if {@code name} is blank
     */
    public static <T> QueueBuilder<T> named(String name) {
        if (name.isBlank()) {
            throw new IllegalArgumentException("A queue's name must not be blank");
        }
        return new QueueBuilder<>(name);
    }

    /**
     * Chooses the kind of queue.
     *
     * @param implementation {@link Implementation#CQUEUE} by default
     * @return this builder
     */
    public QueueBuilder<T> implementation(Implementation implementation) {
        this.implementation = Objects.requireNonNull(implementation, "implementation");
        return this;
    }

    /**
     * Sets the exact capacity.
     *
     * @param capacity the number of slots, from {@value IQueue#MIN_CAPACITY} to {@value IQueue#MAX_CAPACITY}
     * @return this builder
     * @throws IllegalArgumentException if {@code capacity} is out of range
     */
    public QueueBuilder<T> capacity(int capacity) {
        if (capacity < IQueue.MIN_CAPACITY || capacity > IQueue.MAX_CAPACITY) {
            throw new IllegalArgumentException("capacity must be from " + IQueue.MIN_CAPACITY + " to "
                    + IQueue.MAX_CAPACITY + ", but is " + capacity);
        }
        this.capacity = capacity;
        return this;
    }

    /**
     * Limits pops per second, as {@link IQueue#setRateLimit} does.
     *
     * @param perSecond the sustained rate, or 0 for no limit
     * @return this builder
     */
    public QueueBuilder<T> rate(double perSecond) {
        this.rate = perSecond;
        return this;
    }

    /**
     * Sets how many elements may leave at once. It has no effect without a rate.
     *
     * @param burst the size of the token bucket, or 0 for the rate rounded up
     * @return this builder
     */
    public QueueBuilder<T> burst(long burst) {
        this.burst = burst;
        return this;
    }

    /**
     * Sets a byte budget for elements that {@link Sizes} can measure.
     *
     * @param maxBytes the budget in bytes, or 0 for none
     * @return this builder
     */
    public QueueBuilder<T> maxBytes(long maxBytes) {
        this.maxBytes = maxBytes;
        this.sizeOf = maxBytes == 0 ? null : BUILT_IN_SIZE;
        return this;
    }

    /**
     * Sets a byte budget, as {@link IQueue#setByteLimit} does.
     *
     * @param maxBytes the budget in bytes, or 0 for none
     * @param sizeOf gives an element's size in bytes
     * @return this builder
     */
    public QueueBuilder<T> maxBytes(long maxBytes, ToLongFunction<? super T> sizeOf) {
        this.maxBytes = maxBytes;
        this.sizeOf = Objects.requireNonNull(sizeOf, "sizeOf");
        return this;
    }

    /**
     * Chooses what {@link IQueue#push} does with an element that does not fit.
     *
     * @param overflow {@link Overflow#REJECT} by default
     * @return this builder
     */
    public QueueBuilder<T> overflow(Overflow overflow) {
        this.overflow = Objects.requireNonNull(overflow, "overflow");
        return this;
    }

    /**
     * Gives the queue a key, by which a listener or first stage without one of its own keeps elements in order.
     *
     * @param key is called at each push, which throws what it throws. A disk queue's consumer calls it on its own copy.
     * @return this builder
     */
    @SuppressWarnings("unchecked")
    public QueueBuilder<T> key(Function<? super T, ? extends @Nullable Object> key) {
        this.key = (Function<Object, ? extends @Nullable Object>) Objects.requireNonNull(key, "key");
        return this;
    }

    /**
     * Limits how many elements may wait under one {@linkplain #key key}, delayed ones included. A push beyond that waits
     * under {@link Overflow#BLOCK}, and is otherwise refused as {@link Refusal#KEY}. A queue without a key takes that of the
     * first consumer that is built with one, and limits nothing until then.
     *
     * @param maxPerKey the limit, or 0, the default, for none
     * @return this builder
     * @throws IllegalArgumentException if {@code maxPerKey} is negative
     */
    public QueueBuilder<T> maxPerKey(int maxPerKey) {
        if (maxPerKey < 0) {
            throw new IllegalArgumentException("maxPerKey must be 0 or more, but is " + maxPerKey);
        }
        this.maxPerKey = maxPerKey;
        return this;
    }

    /**
     * Has listeners and pipelines handle each element in the context of its push. A handler call that belongs to no
     * single push, such as one for a mixed batch, runs in a context captured on the worker, so that what it sets is
     * undone too.
     *
     * @param capture captures the current thread's context; it is called at each push
     * @return this builder
     */
    public QueueBuilder<T> context(Supplier<? extends PushContext> capture) {
        this.capture = Objects.requireNonNull(capture, "capture");
        return this;
    }

    /**
     * Replaces the clock that refills the token buckets and times delayed pushes and coalescing, for tests. Timeouts stay in real time.
     *
     * @param nanos gives the time in nanoseconds. Any thread may call it at any point, so it must neither block nor
     *     throw.
     * @return this builder
     */
    public QueueBuilder<T> clock(LongSupplier nanos) {
        this.clock = Objects.requireNonNull(nanos, "nanos");
        return this;
    }

    /**
     * Builds a queue with these settings.
     *
     * @return a new, empty queue
     * @throws IllegalArgumentException if the rate, burst or byte budget is invalid
     */
    public IQueue<T> build() {
        return switch (implementation) {
            case CQUEUE -> new CQueue<>(this);
            case STDQUEUE -> new StdQueue<>(this);
        };
    }

    /** Returns a clock of the nanoseconds since 1970. If a test has replaced the clock, it runs on from now by that. */
    LongSupplier timeOfDay() {
        LongSupplier nanos = clock;
        if (nanos.equals(SYSTEM_CLOCK)) {
            return () -> Instant.EPOCH.until(Instant.now(), ChronoUnit.NANOS);
        }
        long offset = TimeUnit.MILLISECONDS.toNanos(System.currentTimeMillis()) - nanos.getAsLong();
        return () -> nanos.getAsLong() + offset;
    }

    @Override
    protected String queueName() {
        return name;
    }

    @Override
    @SuppressWarnings("unchecked")
    protected BackedQueue frontOf(
            BiFunction<Integer, LongConsumer, Store> newStore,
            UnaryOperator<Object> elementOf,
            ToLongFunction<Object> itemSize) {
        if (capture != null) {
            throw new IllegalArgumentException(
                    "Queue '" + name + "' is durable, so it needs a ContextCodec in place of QueueBuilder.context");
        }
        ToLongFunction<? super T> given = sizeOf;
        QueueBuilder<Object> ofItems = named(name)
                .capacity(capacity)
                .rate(rate)
                .burst(burst)
                .overflow(overflow)
                .clock(clock)
                .maxPerKey(maxPerKey)
                .maxBytes(
                        maxBytes,
                        given == null || given == BUILT_IN_SIZE
                                ? itemSize
                                : item -> given.applyAsLong((T) elementOf.apply(item)));
        ofItems.key = key;
        ofItems.elementOf = elementOf;
        return new QueueFront<>(ofItems, implementation, release -> newStore.apply(ofItems.capacity, release)) {};
    }
}
