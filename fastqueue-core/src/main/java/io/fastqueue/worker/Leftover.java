package io.fastqueue.worker;

import io.fastqueue.PushContext;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * An element that had not been handled at a stop, or that the end of its transaction has kept out of its queue.
 *
 * @param element the element; in a pipeline, the input of {@code stage}
 * @param kind how far it had come
 * @param stage the pipeline stage that it was to pass next, or the queue's name
 * @param error what its last attempt threw, if one did
 * @param context the context of its push, if the queue captures one
 * @param dueAt when it was to join the queue, if it was {@linkplain io.fastqueue.IQueue#pushAfter pushed for later} and is not due yet
 * @param <T> the type of the element
 */
public record Leftover<T>(
        T element,
        Kind kind,
        String stage,
        @Nullable Throwable error,
        @Nullable PushContext context,
        @Nullable Instant dueAt) {

    /**
     * Creates the leftover of an element that is due.
     *
     * @param element the element
     * @param kind how far it had come
     * @param stage the stage that it was to pass next
     * @param error what its last attempt threw, if one did
     * @param context the context of its push, if any
     */
    public Leftover(T element, Kind kind, String stage, @Nullable Throwable error, @Nullable PushContext context) {
        this(element, kind, stage, error, context, null);
    }

    /** How far a leftover had come. */
    public enum Kind {
        /** No handler had seen it since it was pushed or replayed. */
        BACKLOG,
        /** Its handler was running, or it awaited a retry. It may have taken effect, in part or in whole. */
        INTERRUPTED,
        /** It was a dead letter. */
        DEAD_LETTER,
        /**
         * Its transaction ended with an unknown outcome, as when the connection breaks during the commit. No handler has
         * seen it. Find out whether the transaction took effect before you push it again.
         */
        IN_DOUBT
    }

    /**
     * Leaves out the element and the error, so that logging a leftover shows no payload.
     *
     * @return the kind and the stage
     */
    @Override
    public String toString() {
        return "Leftover[kind=" + kind + ", stage=" + stage + "]";
    }
}
