package io.fastqueue.spring.internal.properties;

import static java.util.Objects.requireNonNullElse;

import io.fastqueue.worker.Retry;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The keys that say how a failing call is tried again. A key that is not set is null.
 *
 * @param maxAttempts Number of calls in all, so 1 means no retry.
 * @param backoff Wait after the first failure, which doubles after each further one.
 * @param maxBackoff Wait at which the doubling ends.
 * @param notOn Full names of the exception classes that are never retried. They also match as a cause.
 */
public record RetryProperties(
        @Allowed(value = Allowed.POSITIVE, min = 1) @Nullable
        Integer maxAttempts,

        @Allowed(Allowed.DURATION) @Nullable Duration backoff,
        @Allowed(Allowed.DURATION) @Nullable Duration maxBackoff,
        @Nullable List<String> notOn) {

    /** Returns a policy with the attempts and waits that are set here, and everything else from {@code base}. */
    Retry override(Retry base) {
        return new Retry(
                requireNonNullElse(maxAttempts, base.maxAttempts()),
                requireNonNullElse(backoff, base.backoff()),
                requireNonNullElse(maxBackoff, base.maxBackoff()),
                base.notOn());
    }
}
