package io.fastqueue.spring.listener;

import io.fastqueue.worker.Listener;
import java.time.Duration;
import java.util.Map;

/**
 * The bean that gives code the listeners of {@link QueueListener} methods and the {@link Listener} beans, to pause and
 * resume them, to read and replay their dead letters, and to wait for them. Any bean may inject it, but it answers only
 * once all singletons exist.
 */
public interface QueueListeners {

    /**
     * Returns the listener of a queue.
     *
     * @param <T> the type of the queue's elements, which is not checked
     * @param queue the name of the queue bean, or an alias of it
     * @return the listener
     * @throws IllegalArgumentException if there is none
     * @throws IllegalStateException if not all singletons exist yet
     */
    <T> Listener<T> of(String queue);

    /**
     * Returns the listeners by the names of their queues.
     *
     * @return an unmodifiable map, in alphabetical order
     * @throws IllegalStateException if not all singletons exist yet
     */
    Map<String, Listener<?>> all();

    /**
     * Waits until a queue is empty and all that was taken is handled or a dead letter.
     *
     * @param queue the name of the queue bean, or an alias of it
     * @param timeout how long to wait at most
     * @return true if its listener became idle, and false on timeout
     * @throws InterruptedException if the thread is interrupted while it waits
     * @throws IllegalArgumentException if the queue has no listener
     * @throws IllegalStateException if not all singletons exist yet
     */
    default boolean awaitIdle(String queue, Duration timeout) throws InterruptedException {
        return of(queue).awaitIdle(timeout);
    }

    /**
     * Waits until all listeners and pipelines are idle at once, also where they feed each other.
     *
     * @param timeout how long to wait at most
     * @return true if they became idle, and false on timeout
     * @throws InterruptedException if the thread is interrupted while it waits
     * @throws IllegalStateException if not all singletons exist yet
     */
    boolean awaitIdle(Duration timeout) throws InterruptedException;
}
