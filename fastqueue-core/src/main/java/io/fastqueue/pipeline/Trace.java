package io.fastqueue.pipeline;

import java.time.Duration;
import java.util.Map;

/**
 * The path of one sampled element, along each branch to the sink or to the stage that filtered it out.
 *
 * @param sequence the position, from 0, at which it entered the pipeline
 * @param stages the duration of the call for it in each stage that it reached, in order
 * @param total the time from leaving the queue to the end of the last call, waits in the links included
 */
public record Trace(long sequence, Map<String, Duration> stages, Duration total) {}
