package io.fastqueue.spring.internal.properties;

import io.fastqueue.IQueue;

/**
 * Builds the declared queues of one {@link QueueKind}. A backend's package has one, and {@code FastqueueAutoConfiguration}
 * registers it. A durable queue gets its codecs from {@code Codecs.elements} and {@code Codecs.contexts}.
 */
public interface QueueFactory {

    /** Returns the queue, with no rate or byte limit yet. A durable one is also a {@code DurableSource}. */
    IQueue<Object> create(QueueDeclaration queue);

    /**
     * Checks a declaration before any bean exists, so that a mistake is not first reported as a failed injection.
     *
     * @return the interface as which the queue can be injected, if it has a {@code type}
     */
    default Class<?> check(QueueDeclaration queue) {
        return IQueue.class;
    }

    /** Returns whether a queue has a size function of its own, which applies unless there is a {@code sizer}. */
    default boolean measuresElements(QueueDeclaration queue) {
        return false;
    }
}
