package io.fastqueue.worker.internal;

import io.fastqueue.worker.Retry;
import java.time.Duration;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/** Decides what becomes of the elements of a call that threw: another attempt after a back-off, or dead letters. */
final class FailurePolicy {

    private final String stage;
    private final Retry retry;
    private final Input input;
    private final DeadLetterStore<Object> deadLetters;
    private final LongAdder failed = new LongAdder();

    FailurePolicy(String stage, Retry retry, Input input, DeadLetterStore<Object> deadLetters) {
        this.stage = stage;
        this.retry = retry;
        this.input = input;
        this.deadLetters = deadLetters;
    }

    /**
     * Counts a failed attempt against a batch's next {@code count} elements. Returns the wait before their next attempt,
     * or null if they have become dead letters, which the batch has then moved past.
     */
    @Nullable
    Duration onFailure(Batch batch, int count, Throwable error) {
        int attempts = batch.attempts(batch.position).failed() + 1;
        if (attempts < retry.maxAttempts()) {
            batch.setAttempts(count, new Attempts(attempts, error));
            return retry.backoffAfter(attempts);
        }
        deadLetter(batch, count, error, attempts);
        return null;
    }

    /** Makes dead letters of a batch's next elements, and moves past them. */
    void deadLetter(Batch batch, int count, Throwable error, int attempts) {
        deadLetters.add(stage, input, batch, count, error, attempts);
        failed.add(count);
        batch.position += count;
    }

    /** Logs an error that no handler threw. */
    void onFault(Throwable fault) {
        deadLetters.logFault(fault);
    }

    /** Returns how many elements have become dead letters. */
    long failed() {
        return failed.sum();
    }
}
