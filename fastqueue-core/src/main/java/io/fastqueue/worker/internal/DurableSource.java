package io.fastqueue.worker.internal;

/**
 * A queue whose elements are kept outside the process, and fetched only while someone consumes them. Each item of its
 * {@code ConsumerView} is an {@code Envelope} with an {@code Acknowledgment}. A consumer is any object, compared by identity.
 * Calls may be repeated, and may name a consumer that is not attached.
 */
public interface DurableSource {

    /** Says that a consumer has started, or still runs. */
    void attach(Object consumer);

    /** Says that a consumer is about to stop. If it is the last, the view is emptied and gets no more. */
    void beginDrain(Object consumer);

    /** Says that a consumer has stopped. What is finished is made final; all else, whoever holds it, comes again. */
    void detach(Object consumer);

    /** Waits, for a bounded time, until the last {@link #detach} has taken effect. No other method waits. */
    void awaitDetached();

    /** Returns whether a look taken after a {@link System#nanoTime()} found all that was pushed to be finished. */
    boolean isExhaustedSince(long nanos);

    /** Returns how many elements are in the view. */
    int fetched();

    /** Returns whether the view gets no more until some are taken or finished. When that begins, its waiters are woken. */
    boolean isSaturated();
}
