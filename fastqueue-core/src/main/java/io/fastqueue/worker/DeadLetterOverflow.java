package io.fastqueue.worker;

/** What a listener or stage does when there is no room for more dead letters. */
public enum DeadLetterOverflow {
    /** Takes no more elements until dead letters are replayed, discarded or drained. Nothing is lost. */
    BLOCK,
    /** Drops its oldest dead letters, which is counted and logged. A run of failures then never slows it either. */
    DROP_OLDEST
}
