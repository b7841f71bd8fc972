package io.fastqueue.spring.internal.properties;

import java.time.Duration;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The keys that say how a failing call is tried again.
 *
 * @param maxAttempts Number of calls in all, so 1 means no retry.
 * @param backoff Wait after the first failure, which doubles after each further one.
 * @param maxBackoff Longest wait between two attempts.
 */
public record RetryProperties(
        @DefaultValue("1") @Allowed(value = Allowed.POSITIVE, min = 1)
        int maxAttempts,

        @DefaultValue("100ms") @Allowed(Allowed.DURATION) Duration backoff,
        @DefaultValue("10s") @Allowed(Allowed.DURATION) Duration maxBackoff) {}
