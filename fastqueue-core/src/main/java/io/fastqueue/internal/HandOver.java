package io.fastqueue.internal;

import java.util.List;

/** Takes the items of a transaction that a queue has not. Each is an element, or an {@code Envelope} round one. */
public interface HandOver {
    /** If {@code inDoubt}, nobody knows whether they were committed. Otherwise they were, as after a close. */
    void accept(List<Object> items, boolean inDoubt);
}
