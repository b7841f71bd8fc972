package io.fastqueue.spring.internal.properties;

import io.fastqueue.worker.DeadLetterOverflow;
import io.fastqueue.worker.DeadLetters;
import io.fastqueue.worker.Listener;
import io.fastqueue.worker.Retry;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.NestedConfigurationProperty;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The keys of a queue's listener. Those that a stage has too are applied as {@link StageProperties}, so their defaults here
 * only inform IDEs and {@code configprops}.
 *
 * @param autoStartup Whether the queue's listener or pipeline starts with the application.
 * @param concurrency Number of workers. One keeps the queue's order.
 * @param batchSize Most elements in a call of a method that takes a List.
 * @param linger Time for which a batch may wait to fill.
 * @param timeout Time after which a call is interrupted and counts as failed.
 * @param ratePerKey Limit on elements per second for each key, or 0 for none.
 * @param burstPerKey Elements of one key that may be handled at once after a pause, or 0 for its rate rounded up.
 * @param coalesce Time for which a key's first element waits, after which only its newest is handled, or 0 to handle all.
 * @param retry How a failing call is tried again.
 * @param maxDeadLetters Most failed elements that are kept.
 * @param deadLetterOverflow What happens when there is no room for more dead letters: block takes no more elements, drop-oldest loses the oldest dead letter.
 * @param recoverer Name of a Handler bean that gets each DeadLetter, which is then not stored.
 * @param threadFactory Name of a ThreadFactory bean that makes the workers' threads.
 */
public record ListenerProperties(
        @DefaultValue("true") @Allowed(Allowed.BOOLEAN) boolean autoStartup,

        @DefaultValue("1") @Allowed(value = Allowed.POSITIVE + " to 100000", min = 1, max = 100_000)
        int concurrency,

        @DefaultValue("" + Listener.DEFAULT_BATCH_SIZE)
        @Allowed(value = Allowed.POSITIVE + " to 1000000", min = 1, max = 1_000_000)
        int batchSize,

        @DefaultValue("0ms") @Allowed(Allowed.DURATION) Duration linger,
        @Allowed(Allowed.DURATION) @Nullable Duration timeout,
        @DefaultValue("0") @Allowed(Allowed.RATE) double ratePerKey,
        @DefaultValue("0") @Allowed(Allowed.BURST) long burstPerKey,
        @DefaultValue("0ms") @Allowed(Allowed.DURATION) Duration coalesce,
        @DefaultValue @NestedConfigurationProperty RetryProperties retry,

        @DefaultValue("" + DeadLetters.DEFAULT_CAPACITY) @Allowed(value = Allowed.POSITIVE, min = 1)
        int maxDeadLetters,

        @DefaultValue("block") DeadLetterOverflow deadLetterOverflow,
        @Nullable String recoverer,
        @Nullable String threadFactory) {

    /** Fills in the defaults of the retry keys, so that {@code configprops} shows them like the others. */
    public ListenerProperties {
        Retry filled = retry.override(Retry.NONE);
        retry = new RetryProperties(filled.maxAttempts(), filled.backoff(), filled.maxBackoff(), retry.notOn());
    }
}
