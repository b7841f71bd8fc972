package io.fastqueue.worker.internal.deadletter;

import io.fastqueue.PushContext;
import io.fastqueue.worker.DeadLetter;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** A {@link DeadLetter} without its element. */
public record DeadLetterSummary(
        long id,
        Instant failedAt,
        String stage,
        int attempts,
        Throwable error,
        @Nullable PushContext context) {

    /** Returns the whole dead letter. A stored one has no sequence number, since that holds only for one run. */
    public DeadLetter<Object> withElement(Object element) {
        return new DeadLetter<>(id, element, error, attempts, failedAt, stage, -1, context);
    }
}
