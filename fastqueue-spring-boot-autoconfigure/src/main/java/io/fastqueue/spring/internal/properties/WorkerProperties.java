package io.fastqueue.spring.internal.properties;

import io.fastqueue.pipeline.StageOptions;
import io.fastqueue.worker.DeadLetterOverflow;
import io.fastqueue.worker.DeadLetters;
import io.fastqueue.worker.Listener;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.NestedConfigurationProperty;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The keys of a queue's listener and of a pipeline's stage. Both get a component that is added here, and {@link
 * WorkerTuning#apply} passes it on. Only keys that are set are applied, so the defaults here serve the IDE metadata, and
 * are a listener's.
 *
 * @param autoStartup Whether the queue's listener or pipeline starts with the application. Not for stages.
 * @param concurrency Number of a listener's workers. One keeps the queue's order. Not for stages.
 * @param workers Number of threads that call a stage's function. Not for listeners.
 * @param batchSize Most elements that a worker takes at once: 256 for a listener that takes a List, 1024 for a stage.
 * @param linger Time for which a batch may wait to fill.
 * @param linkCapacity Elements that may wait before a stage. Not for listeners or a first stage, which have the queue.
 * @param ordered Whether the results of a stage's workers keep the order of the input. Not for listeners.
 * @param timeout Time after which a call is interrupted and counts as failed.
 * @param rate Limit on the elements per second that a stage's function gets, or 0 for none. Not for listeners.
 * @param burst Elements that a stage may get at once after a pause, or 0 for its rate rounded up. Not for listeners.
 * @param ratePerKey Limit on elements per second for each key, or 0 for none.
 * @param burstPerKey Elements of one key that may be handled at once after a pause, or 0 for its rate rounded up.
 * @param retry How a failing call is tried again.
 * @param maxDeadLetters Most failed elements that a listener keeps. Not for stages.
 * @param deadLetterOverflow What happens when there is no room for more dead letters: block takes no more elements, drop-oldest loses letters.
 * @param recoverer Name of a Handler bean that takes each DeadLetter in the store's place.
 * @param threadFactory Name of a ThreadFactory bean that makes the workers' threads.
 */
public record WorkerProperties(
        @OnlyUnder("listener") @DefaultValue("true") @Allowed("true or false")
        boolean autoStartup,

        @OnlyUnder("listener")
        @DefaultValue("1")
        @Allowed(value = Allowed.POSITIVE + " to 100000", min = 1, max = 100_000)
        int concurrency,

        @OnlyUnder("stages")
        @DefaultValue("1")
        @Allowed(value = Allowed.POSITIVE + " to 100000", min = 1, max = 100_000)
        int workers,

        @DefaultValue("" + Listener.DEFAULT_BATCH_SIZE)
        @Allowed(value = Allowed.POSITIVE + " to 1000000", min = 1, max = 1_000_000)
        int batchSize,

        @DefaultValue("0ms") @Allowed(Allowed.DURATION) Duration linger,

        @OnlyUnder("stages")
        @DefaultValue("" + StageOptions.DEFAULT_LINK_CAPACITY)
        @Allowed(value = Allowed.POSITIVE, min = 1)
        int linkCapacity,

        @OnlyUnder("stages") @DefaultValue("true") @Allowed("true or false")
        boolean ordered,

        @Allowed(Allowed.DURATION) @Nullable Duration timeout,

        @OnlyUnder("stages") @DefaultValue("0") @Allowed(Allowed.RATE)
        double rate,

        @OnlyUnder("stages") @DefaultValue("0") @Allowed(Allowed.BURST)
        long burst,

        @DefaultValue("0") @Allowed(Allowed.RATE) double ratePerKey,

        @DefaultValue("0") @Allowed(Allowed.BURST) long burstPerKey,

        @DefaultValue @NestedConfigurationProperty RetryProperties retry,

        @OnlyUnder("listener")
        @DefaultValue("" + DeadLetters.DEFAULT_CAPACITY)
        @Allowed(value = Allowed.POSITIVE, min = 1)
        int maxDeadLetters,

        @DefaultValue("block") DeadLetterOverflow deadLetterOverflow,
        @Nullable String recoverer,
        @Nullable String threadFactory) {}
