package io.fastqueue.worker.internal.durable;

import io.fastqueue.worker.DeadLetters;
import io.fastqueue.worker.Leftover;
import io.fastqueue.worker.internal.deadletter.DeadLetterBounds;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * What an {@code IQueue} also implements if it keeps its elements outside the process: its life cycle, its dead letters and
 * its state for monitoring. Workers take its elements through its {@link DurableBackend}. Calls may be repeated, and only
 * {@link #suspend} and {@link #shutdown} wait.
 */
public interface DurableSource {

    /**
     * What monitoring shows of a durable queue beside its {@code QueueStats}, under the name of its implementation.
     *
     * @param details a public record, whose components become fields of the endpoint and of the health details
     * @param trouble what keeps the queue from working now, which makes the health DOWN, or null
     * @param logsRecovery whether the queue itself logs the end of such trouble, as it does the beginning
     * @param whenFull why the queue fills up, or null if that is for its consumer to explain
     * @param oldestAge how long the oldest element of the queue's own size is known to have waited, also before a restart
     * @param lag what waits for this instance's consumer beyond the queue's own size, or null if nothing is known to
     * @param metrics the same ones in every report, in the same order
     */
    record Report(
            Record details,
            @Nullable Diagnosis trouble,
            boolean logsRecovery,
            @Nullable Diagnosis whenFull,
            Duration oldestAge,
            @Nullable Lag lag,
            List<Metric> metrics) {}

    /**
     * Elements that are stored and not yet consumed.
     *
     * @param oldestAge how long the oldest of them has waited at least
     */
    record Lag(long size, Duration oldestAge) {}

    /**
     * What is wrong, and what to do about it. Neither text has a full stop, or quotes an exception's message.
     *
     * @param cause goes on from the queue's name, as in "cannot reach its broker"
     * @param remedy begins a sentence
     */
    record Diagnosis(String cause, String remedy) {}

    /**
     * A figure that becomes the meter {@code fastqueue.<implementation>.<name>}.
     *
     * @param isCounter whether it only ever grows
     * @param value that at the time of the report, or NaN if it was unknown
     */
    record Metric(String name, boolean isCounter, String description, double value) {}

    /** Says why the {@link #deadLetters} cannot be read or changed now. Its message quotes no element. */
    final class UnavailableException extends IllegalStateException {
        private static final long serialVersionUID = 1L;

        public UnavailableException(String message, @Nullable Throwable cause) {
            super(message, cause);
        }
    }

    /** Starts the queue's threads, unless they run. */
    void start();

    /**
     * Lets go of what the queue holds elsewhere, such as connections, until the next {@link #start}. It first stores what
     * it has accepted, for up to a timeout, and keeps the rest.
     */
    default void suspend(Duration timeout) {}

    /**
     * Closes the queue, stores what it has accepted for up to a timeout, and ends its threads. Returns the elements that
     * may not be stored, and the dead letters that are only in memory. A later call does nothing, and returns none.
     */
    List<Leftover<?>> shutdown(Duration timeout);

    /** Returns the dead letters that an operator can replay. They are also those of its consumer. */
    DeadLetters<?> deadLetters();

    /** Returns the bounds on the dead letters that its consumer makes. */
    DeadLetterBounds deadLetterBounds();

    /**
     * Asks the queue to keep elements with equal keys in order. It is called only for a consumer whose key is not the queue's
     * {@linkplain io.fastqueue.internal.backend.Backend#key own}, so a queue that has one learns here that the two differ.
     * Returns false if it has already stored some elements without a key.
     */
    boolean keyBy(Function<Object, ? extends @Nullable Object> key);

    /** Says which method of which bean is the queue's listener, before that is called. */
    default void prepareListener(Object bean, Method method) {}

    /**
     * Returns how long the element that was taken last had waited, or null if the queue's counters tell that. They do not if
     * its size includes what other instances push and take.
     */
    default @Nullable Duration lastWait() {
        return null;
    }

    /** Returns the queue's state, for monitoring. */
    Report report();
}
