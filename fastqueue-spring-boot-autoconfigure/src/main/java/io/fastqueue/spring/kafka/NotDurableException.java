package io.fastqueue.spring.kafka;

import org.jspecify.annotations.Nullable;

/** Says why {@link KafkaQueue#pushDurably} has stopped waiting for the broker's acknowledgement. */
@SuppressWarnings("SameNameButDifferent")
public final class NotDurableException extends io.fastqueue.NotDurableException {

    private static final long serialVersionUID = 1L;

    /** What became of the element. */
    public enum Reason {
        /** The queue was full or closed, or the element is larger than the byte budget. */
        REFUSED,
        /** A later push evicted it under {@code drop-oldest}. */
        EVICTED,
        /** It is in {@link KafkaQueue#unsendable()}, with the cause. */
        UNSENDABLE,
        /** It was handed over at shutdown. If it was on its way, the broker may have it all the same. */
        LEFT_OVER
    }

    private final Reason reason;

    /**
     * Creates the exception of a queue. It has no stack trace, and names only the class of what went wrong.
     *
     * @param queue the name of the queue
     * @param reason what became of the element
     * @param error what kept it from being sent, or null
     */
    public NotDurableException(String queue, Reason reason, @Nullable Throwable error) {
        super(queue, reason + (error == null ? "" : " (" + error.getClass().getName() + ")"));
        this.reason = reason;
    }

    /**
     * Returns what became of the element.
     *
     * @return the reason, never null
     */
    public Reason reason() {
        return reason;
    }
}
