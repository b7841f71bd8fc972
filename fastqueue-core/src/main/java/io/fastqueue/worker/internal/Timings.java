package io.fastqueue.worker.internal;

import io.fastqueue.worker.QueueConsumer;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The sampled times of a listener or pipeline. They exist before its first start, and outlast every stop.
 *
 * @param calls the durations of each stage's calls, in the plan's order
 * @param latency the time that traced elements took through a pipeline. A listener traces none.
 */
public record Timings(List<Samples> calls, Samples latency) {

    private static volatile @Nullable Function<QueueConsumer<?>, Timings> accessor;

    /** Creates them for a number of stages. */
    public Timings(int stages) {
        this(Stream.generate(Samples::new).limit(stages).toList(), new Samples());
    }

    /** Returns those of a consumer. */
    public static Timings of(QueueConsumer<?> consumer) {
        return Objects.requireNonNull(accessor).apply(consumer);
    }

    /** {@link QueueConsumer} calls this as it is initialized, which spares its API a method that is not for users. */
    public static void setAccessor(Function<QueueConsumer<?>, Timings> function) {
        accessor = function;
    }
}
