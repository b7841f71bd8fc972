package io.fastqueue.worker.internal.stats;

/** A listener or pipeline. Extending this class gives monitoring its {@link Timings}, and adds nothing to its public API. */
public abstract class Timed {

    /** Returns the timings, which are always the same. */
    protected abstract Timings timings();

    /** See {@link #timings()}. */
    public static Timings timingsOf(Timed consumer) {
        return consumer.timings();
    }
}
