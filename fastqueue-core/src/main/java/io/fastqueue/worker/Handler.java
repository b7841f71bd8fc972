package io.fastqueue.worker;

/**
 * Code that consumes an element or a batch. Whatever it throws counts as a failure, and never ends a worker.
 *
 * @param <T> what it consumes
 */
@FunctionalInterface
public interface Handler<T> {

    /**
     * Consumes one input.
     *
     * @param input an element, or a batch of them
     * @throws Exception to fail the call
     */
    void handle(T input) throws Exception;
}
