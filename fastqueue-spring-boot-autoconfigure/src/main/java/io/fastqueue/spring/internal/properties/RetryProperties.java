package io.fastqueue.spring.internal.properties;

import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The keys that say how a failing call is tried again.
 *
 * @param maxAttempts Number of calls in all, so 1 means no retry.
 * @param backoff Wait after the first failure, which doubles after each further one.
 * @param maxBackoff Wait at which the doubling ends.
 * @param notOn Full names of the exception classes that no retry can mend. They also match as a cause.
 */
public record RetryProperties(
        @DefaultValue("1") @Allowed(value = Allowed.POSITIVE, min = 1)
        int maxAttempts,

        @DefaultValue("100ms") @Allowed(Allowed.DURATION) Duration backoff,
        @DefaultValue("10s") @Allowed(Allowed.DURATION) Duration maxBackoff,
        @Nullable List<String> notOn) {}
