package io.fastqueue.internal.backend;

import io.fastqueue.internal.ProducerRules;

/**
 * A queue of this library. Extending this class gives workers the queue's {@link Backend} and lets a framework set its
 * {@link ProducerRules}, and adds nothing to its public API.
 */
public abstract class BackedQueue {

    /** Returns the backend, which is always the same. */
    protected abstract Backend backend();

    /** Puts the queue under a framework's rules, before other threads can see it. */
    protected abstract void setProducerRules(ProducerRules rules);

    /** Pushes by the queue's overflow policy, whatever transaction is open. */
    protected abstract boolean pushAtOnce(Object element);

    /** See {@link #backend()}. */
    public static Backend backendOf(BackedQueue queue) {
        return queue.backend();
    }

    /** See {@link #setProducerRules(ProducerRules)}. */
    public static void applyRules(BackedQueue queue, ProducerRules rules) {
        queue.setProducerRules(rules);
    }

    /** See {@link #pushAtOnce(Object)}. */
    public static boolean pushAtOnceTo(BackedQueue queue, Object element) {
        return queue.pushAtOnce(element);
    }
}
