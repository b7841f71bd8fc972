package io.fastqueue;

/** What {@link IQueue#push} does with an element that does not fit. No other call follows this policy. */
public enum Overflow {
    /** Returns false at once. */
    REJECT,
    /**
     * Waits for room. Returns false on close, or on an interrupt, whose flag stays set. A handler that pushes to the
     * queue that it consumes is refused at once instead, and so is a Reactor event loop on a declared queue.
     */
    BLOCK,
    /** Evicts as many of the oldest elements as the new one needs. */
    DROP_OLDEST
}
