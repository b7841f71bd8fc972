package io.fastqueue.internal;

/**
 * Tells a durable queue what became of an element. Any thread may report one of the two outcomes, once, and no method
 * blocks or throws. An element that is left over at a stop gets no call, or a late one, and is delivered again.
 */
public interface Acknowledgment {

    /** Says that the handler, or the whole pipeline, has finished with the element. */
    void done();

    /** Says that every attempt failed. The durable queue keeps the dead letter. */
    void failed(String stage, int attempts, Throwable error);

    /** Returns whether the queue has given the element to another instance, so that it must not be handled here. */
    boolean isStale();
}
