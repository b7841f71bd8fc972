package io.fastqueue.internal;

/**
 * A queue of this library. Extending this gives workers its {@link ConsumerView} and frameworks its {@link ProducerRules},
 * and adds nothing to its public API.
 */
public abstract class Consumable {
    /** Returns the view, which is always the same. */
    protected abstract ConsumerView consumerView();

    /** See {@link ProducerRules#applyTo}. */
    protected abstract void setProducerRules(ProducerRules rules);

    /** See {@link ProducerRules#pushAtOnce}. */
    protected abstract boolean pushAtOnce(Object element);
}
