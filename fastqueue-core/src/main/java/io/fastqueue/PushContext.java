package io.fastqueue;

import org.jspecify.annotations.Nullable;

/**
 * The thread-bound state of a push, such as a trace id, which travels with the element to its handler.
 *
 * @see QueueBuilder#context
 */
@FunctionalInterface
public interface PushContext {

    /**
     * Puts the state on the current thread.
     *
     * @return a scope whose {@code close} restores what was there before
     */
    AutoCloseable enter();

    /**
     * Returns the id of the trace that the push was part of. It is shown with a dead letter.
     *
     * @return the id, or null if there is none
     */
    default @Nullable String traceId() {
        return null;
    }
}
