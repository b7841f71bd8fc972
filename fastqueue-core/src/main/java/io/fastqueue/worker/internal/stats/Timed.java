package io.fastqueue.worker.internal.stats;

import io.fastqueue.internal.backend.KeyBacklog;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A listener or pipeline. Extending this class gives monitoring its internal figures, and adds nothing to its public API. */
public abstract class Timed {

    /** Returns the timings, which are always the same. */
    protected abstract Timings timings();

    /** Returns the figures of the stages, in the order of the public statistics. */
    protected abstract List<StageSnapshot> snapshots();

    /** Returns what waits in its queue under each key, or null if there is no key. */
    protected abstract @Nullable KeyBacklog keys();

    /** See {@link #keys()}. */
    public static @Nullable KeyBacklog keysOf(Timed consumer) {
        return consumer.keys();
    }

    /** See {@link #snapshots()}. */
    public static List<StageSnapshot> snapshotsOf(Timed consumer) {
        return consumer.snapshots();
    }

    /** See {@link #timings()}. */
    public static Timings timingsOf(Timed consumer) {
        return consumer.timings();
    }
}
