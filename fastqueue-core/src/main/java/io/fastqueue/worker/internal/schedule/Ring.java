package io.fastqueue.worker.internal.schedule;

import org.jspecify.annotations.Nullable;

/**
 * A node of a circular, doubly linked list. A list is a node without a value, which stands before the first and after the
 * last. Unlike in a {@code LinkedList}, a node leaves its list in constant time, and nothing is allocated to join one.
 */
final class Ring<T> {

    private final @Nullable T value;

    private Ring<T> previous = this;
    private Ring<T> next = this;

    /** Creates a node, or an empty list if the value is null. */
    Ring(@Nullable T value) {
        this.value = value;
    }

    /** Returns the first value of this list, or null if it is empty. */
    @Nullable
    T first() {
        return next.value;
    }

    /** Moves a node to the end of this list. */
    void add(Ring<T> node) {
        node.leave();
        node.previous = previous;
        node.next = this;
        previous.next = node;
        previous = node;
    }

    /** Returns whether this node is in a list. */
    boolean isLinked() {
        return next != this;
    }

    /** Returns whether this node is the only one in its list. */
    boolean isAlone() {
        return next != this && next == previous;
    }

    /** Removes this node from its list, if it is in one. */
    void leave() {
        previous.next = next;
        next.previous = previous;
        previous = this;
        next = this;
    }
}
