package io.fastqueue.worker;

import io.fastqueue.worker.internal.call.CurrentAttempt;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/**
 * How often a failing call is tried. With more than one attempt, a batch that still fails is halved until its bad elements
 * stand alone.
 *
 * @param maxAttempts the number of calls in all, so 1 means no retry
 * @param backoff the wait after the first failure, which doubles after each further one
 * @param maxBackoff the wait at which the doubling ends
 * @param notOn the errors that no retry can mend, such as a partner's 400. An exception matches if it, or one of its
 *     causes, is an instance of one of them.
 */
public record Retry(int maxAttempts, Duration backoff, Duration maxBackoff, List<Class<? extends Throwable>> notOn) {

    /** One attempt. */
    public static final Retry NONE = attempts(1);

    /**
     * Checks the settings.
     *
     * @throws IllegalArgumentException if there is no attempt, or a wait is negative
     */
    public Retry {
        if (maxAttempts < 1) {
            throw new IllegalArgumentException("maxAttempts must be 1 or more, but is " + maxAttempts);
        }
        if (backoff.isNegative() || maxBackoff.isNegative()) {
            throw new IllegalArgumentException(
                    "backoff and maxBackoff must be 0 or more, but are " + backoff + " and " + maxBackoff);
        }
        notOn = List.copyOf(notOn);
    }

    /**
     * Creates a policy that retries every error.
     *
     * @param maxAttempts the number of calls in all
     * @param backoff the wait after the first failure
     * @param maxBackoff the wait at which the doubling ends
     * @throws IllegalArgumentException if there is no attempt, or a wait is negative
     */
    public Retry(int maxAttempts, Duration backoff, Duration maxBackoff) {
        this(maxAttempts, backoff, maxBackoff, List.of());
    }

    /**
     * Returns a policy that waits 100 ms at first and 10 s at most.
     *
     * @param maxAttempts the number of calls in all
     * @return the policy
     * @throws IllegalArgumentException if {@code maxAttempts} is less than 1
     */
    public static Retry attempts(int maxAttempts) {
        return new Retry(maxAttempts, Duration.ofMillis(100), Duration.ofSeconds(10));
    }

    /**
     * Returns this policy with one more error that is not retried.
     *
     * @param error a class to add to {@link #notOn()}
     * @return the new policy
     */
    public Retry notOn(Class<? extends Throwable> error) {
        List<Class<? extends Throwable>> more = new ArrayList<>(notOn);
        more.add(error);
        return new Retry(maxAttempts, backoff, maxBackoff, more);
    }

    /**
     * Returns the wait after some failed attempts, before jitter changes it by up to a quarter.
     *
     * @param failures 1 or more
     * @return never less than {@link #backoff()}
     */
    public Duration backoffAfter(int failures) {
        long first = TimeUnit.NANOSECONDS.convert(backoff);
        long doubled = (long) Math.scalb((double) first, failures - 1);
        return Duration.ofNanos(Math.max(first, Math.min(doubled, TimeUnit.NANOSECONDS.convert(maxBackoff))));
    }

    /**
     * Tells a handler which attempt it is making. The calls for the halves of a failing batch count on, so the number may
     * exceed {@link #maxAttempts()}. A replay starts again at 1.
     *
     * @return 1 for the first, and outside a handler
     */
    public static int currentAttempt() {
        return CurrentAttempt.get();
    }
}
