package io.fastqueue.pipeline;

import io.fastqueue.worker.Percentiles;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A snapshot of one stage. The three shares are of its workers' time over the last few seconds, and add up to 1.
 *
 * @param name the stage's name
 * @param after the name of the stage whose results it takes, or null for the first
 * @param workers the number of its threads
 * @param rate its own limit on elements per second, or 0 for none
 * @param throttled whether elements wait for that limit
 * @param in elements that it has finished with, whatever the outcome
 * @param out results that it has made; for a sink, elements that it has consumed
 * @param filtered elements that gave no result
 * @param failed elements whose every attempt failed
 * @param retried attempts after the first
 * @param linkDepth elements waiting before it; for the first stage, in the queue
 * @param linkCapacity how many elements can wait there
 * @param busy the share spent in its function or waiting to retry
 * @param starved the share spent waiting for input or tokens
 * @param blocked the share spent waiting for room in a link that follows
 * @param processingTime the duration of a call
 * @param longestCall how long the oldest call in progress has run, or zero if there is none; it can be a second too low
 * @param stuck whether a call has run for a minute, and past its timeout if it has one
 * @param errors calls that threw, other than to ask for a later retry
 * @param lastError the class of what the last of them threw, or null if none has
 */
public record StageStats(
        String name,
        @Nullable String after,
        int workers,
        double rate,
        boolean throttled,
        long in,
        long out,
        long filtered,
        long failed,
        long retried,
        int linkDepth,
        int linkCapacity,
        double busy,
        double starved,
        double blocked,
        Percentiles processingTime,
        Duration longestCall,
        boolean stuck,
        long errors,
        @Nullable String lastError) {}
