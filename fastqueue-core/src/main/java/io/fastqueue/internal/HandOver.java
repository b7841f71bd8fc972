package io.fastqueue.internal;

import java.util.List;

/** Takes the items of a transaction that a queue has not. Each is an element, or an {@code Envelope} round one. */
public interface HandOver {
    /**
     * Takes the items that one queue was left with.
     *
     * @param inDoubt whether nobody knows if they were committed. Otherwise they were, as after a close.
     * @param kept whether the queue has them as dead letters, now or from its next start
     */
    void accept(List<Object> items, boolean inDoubt, boolean kept);
}
