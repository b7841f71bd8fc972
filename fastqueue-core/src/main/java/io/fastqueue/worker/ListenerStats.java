package io.fastqueue.worker;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A snapshot of a listener. Counts are of elements, also where the handler takes batches.
 *
 * @param state whether it is running
 * @param concurrency the number of workers
 * @param handled elements whose handler returned
 * @param failed elements whose every attempt failed
 * @param retried attempts after the first
 * @param deadLetters failed elements that are kept now
 * @param deadLettersLost failed elements that were dropped for lack of room, or by a topic's retention
 * @param handlerTime the duration of a call
 * @param longestCall how long the oldest call in progress has run, or zero if there is none; it can be a second too low
 * @param stuck whether a call has run for a minute, and past its timeout if it has one
 * @param errors calls that threw, other than to ask for a later retry
 * @param lastError the class of what the last of them threw, or null if none has
 * @param throttled whether elements wait for their key's rate limit
 * @param coalesced elements that a newer one of their key has replaced
 */
public record ListenerStats(
        QueueConsumer.State state,
        int concurrency,
        long handled,
        long failed,
        long retried,
        int deadLetters,
        long deadLettersLost,
        Percentiles handlerTime,
        Duration longestCall,
        boolean stuck,
        long errors,
        @Nullable String lastError,
        boolean throttled,
        long coalesced) {}
