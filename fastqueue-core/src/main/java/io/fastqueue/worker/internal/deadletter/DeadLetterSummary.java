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

    /**
     * Returns the start of the error's message, which may quote the element. It never ends in half a character, and is null
     * if the error has no message or throws when asked for it.
     */
    public @Nullable String message(int maxLength) {
        try {
            String message = error.getMessage();
            if (message == null || message.length() <= maxLength) {
                return message;
            }
            return message.substring(
                    0, Character.isHighSurrogate(message.charAt(maxLength - 1)) ? maxLength - 1 : maxLength);
        } catch (RuntimeException | Error broken) {
            return null;
        }
    }
}
