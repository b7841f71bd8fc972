package io.fastqueue.internal;

import io.fastqueue.IQueue;

/** A queue of this library that puts what is pushed in a {@link Store} of its own, and not in another queue. */
public abstract class StoreQueue extends Consumable {
    /** Pushes to such a queue by its overflow policy, whatever transaction is open. */
    public static <T> boolean pushAtOnce(IQueue<T> queue, T element) {
        return ((StoreQueue) queue).pushAtOnce(element);
    }

    protected abstract boolean pushAtOnce(Object element);
}
