package io.fastqueue.internal;

/**
 * An element that this library queues for itself, and that must be told if {@code drop-oldest} evicts it, for example
 * to fail a future.
 */
public abstract class Evictable {

    /** Called under the queue's lock, so it must neither block nor throw. */
    public abstract void evicted();
}
