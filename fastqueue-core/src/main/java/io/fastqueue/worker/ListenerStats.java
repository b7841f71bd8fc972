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
 * @param retried further attempts
 * @param deadLetters failed elements that are kept now
 * @param deadLettersLost failed elements that were dropped for lack of room, or by a topic's retention
 * @param handlerTime the duration of a call
 * @param longestCall the age of the oldest call in progress, up to a second low, or zero if there is none
 * @param stuck whether a call has run for a minute, and past its timeout if it has one
 * @param errors calls that threw, other than to ask for a later retry
 * @param lastError the class of what the last of them threw, or null if none has
 * @param throttled whether elements wait for the limit of their key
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
