package io.fastqueue.spring.internal.properties;

import io.fastqueue.worker.DeadLetterOverflow;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.NestedConfigurationProperty;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The keys of a pipeline's stage. They have no defaults: a key that is not set is null, and leaves the option as the
 * pipeline's code has it.
 *
 * @param workers Number of threads that call the stage's function.
 * @param batchSize Most elements that a worker takes at once.
 * @param linger Time for which a batch may wait to fill.
 * @param linkCapacity Elements that may wait before the stage. Not for the first stage, whose elements wait in the queue.
 * @param ordered Whether the results of several workers keep the order of the input.
 * @param timeout Time after which a call is interrupted and counts as failed.
 * @param rate Limit on the elements per second that the stage's function gets, or 0 for none.
 * @param burst Elements that the stage may get at once after a pause, or 0 for its rate rounded up.
 * @param ratePerKey Limit on elements per second for each key, or 0 for none.
 * @param burstPerKey Elements of one key that may be handled at once after a pause, or 0 for its rate rounded up.
 * @param retry How a failing call is tried again.
 * @param deadLetterOverflow What happens when there is no room for more dead letters: block takes no more elements, drop-oldest loses the oldest dead letter.
 * @param recoverer Name of a Handler bean that gets each DeadLetter, which is then not stored.
 * @param threadFactory Name of a ThreadFactory bean that makes the workers' threads.
 */
public record StageProperties(
        @Allowed(value = Allowed.POSITIVE + " to 100000", min = 1, max = 100_000) @Nullable
        Integer workers,

        @Allowed(value = Allowed.POSITIVE + " to 1000000", min = 1, max = 1_000_000) @Nullable
        Integer batchSize,

        @Allowed(Allowed.DURATION) @Nullable Duration linger,

        @Allowed(value = Allowed.POSITIVE, min = 1) @Nullable
        Integer linkCapacity,

        @Allowed(Allowed.BOOLEAN) @Nullable Boolean ordered,
        @Allowed(Allowed.DURATION) @Nullable Duration timeout,
        @Allowed(Allowed.RATE) @Nullable Double rate,
        @Allowed(Allowed.BURST) @Nullable Long burst,
        @Allowed(Allowed.RATE) @Nullable Double ratePerKey,
        @Allowed(Allowed.BURST) @Nullable Long burstPerKey,
        @DefaultValue @NestedConfigurationProperty RetryProperties retry,
        @Nullable DeadLetterOverflow deadLetterOverflow,
        @Nullable String recoverer,
        @Nullable String threadFactory) {}
