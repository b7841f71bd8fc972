package io.fastqueue.benchmark;

/** The calls that move single elements through a fastqueue. */
public enum Calls {
    /** {@code waitPush} and {@code waitPop}. */
    WAIT,
    /** {@code tryPush} and {@code tryPop}. */
    TRY
}
