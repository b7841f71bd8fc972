package io.fastqueue.internal;

/** A queue of this library. Extending this gives workers its {@link ConsumerView}, and adds nothing to its public API. */
public abstract class Consumable {

    /** Returns the view, which is always the same. */
    protected abstract ConsumerView consumerView();
}
