package io.fastqueue;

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
}
