package io.fastqueue.worker;

import java.time.Duration;

/**
 * Thrown by a handler to have its call made again after a given time, such as a partner's {@code Retry-After}. This does
 * not use up an attempt, and does not count as a sign of an outage. It also works as the cause of another exception.
 */
public final class RetryLaterException extends RuntimeException {

    private static final long serialVersionUID = 1L;

    private final Duration delay;

    /**
     * Creates the exception.
     *
     * @param delay the least time before the next call; a negative one, as from a date that has passed, counts as none
     */
    public RetryLaterException(Duration delay) {
        super("Retry after " + delay, null, true, false);
        this.delay = delay.isNegative() ? Duration.ZERO : delay;
    }

    /**
     * Returns the least time before the next call.
     *
     * @return zero or more
     */
    public Duration delay() {
        return delay;
    }
}
