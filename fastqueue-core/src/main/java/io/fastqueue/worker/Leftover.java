package io.fastqueue.worker;

import io.fastqueue.PushContext;
import org.jspecify.annotations.Nullable;

/**
 * An element that had not been handled at a stop, or that the end of its transaction has kept out of its queue.
 *
 * @param element the element; in a pipeline, the input of {@code stage}
 * @param kind how far it had come
 * @param stage the pipeline stage that it was to pass next, or the queue's name
 * @param error what its last attempt threw, if one did
 * @param context the context of its push, if the queue captures one
 * @param <T> the type of the element
 */
public record Leftover<T>(
        T element,
        Kind kind,
        String stage,
        @Nullable Throwable error,
        @Nullable PushContext context) {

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
