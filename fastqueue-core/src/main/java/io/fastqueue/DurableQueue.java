package io.fastqueue;

import java.util.concurrent.CompletableFuture;

/**
 * A queue that keeps its elements outside the process. Listeners and pipelines get each at least once, and a popped element
 * counts as consumed.
 *
 * @param <T> the type of the elements
 */
public interface DurableQueue<T> extends IQueue<T> {
    /**
     * Adds an element as {@link #push} does, but at once even inside a transaction, since the caller may wait there. One
     * thread completes all results, so do not block in a callback.
     *
     * @param element what to add
     * @return a result that completes once the element would survive a power cut, or fails with a {@link
     *     NotDurableException}
     * @throws NullPointerException if {@code element} is null
     */
    CompletableFuture<Void> pushDurably(T element);
}
