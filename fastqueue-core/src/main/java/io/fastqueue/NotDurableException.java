package io.fastqueue;

/** Says why the result of {@link DurableQueue#pushDurably} has failed. */
public class NotDurableException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    /**
     * Creates the exception of a queue. It has no stack trace.
     *
     * @param queue the name of the queue
     * @param why what became of the element
     */
    public NotDurableException(String queue, String why) {
        super("An element of queue '" + queue + "' is not durable: " + why, null, true, false);
    }
}
