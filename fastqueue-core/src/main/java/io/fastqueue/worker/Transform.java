package io.fastqueue.worker;

/**
 * A function that may throw. Whatever it throws counts as a failure, and so does a null result.
 *
 * @param <T> the input
 * @param <R> the result
 */
@FunctionalInterface
public interface Transform<T, R> {

    /**
     * Returns the result for one input.
     *
     * @param input an element, or a batch of them
     * @return the result, never null
     * @throws Exception to fail the call
     */
    R apply(T input) throws Exception;
}
