package io.fastqueue.internal.backend;

import io.fastqueue.internal.Store;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** A store that writes down what is {@link Stamped} on an item, and so keeps its own delayed elements and counts its own keys. */
public interface DurableStore extends Store {
    /**
     * Counts the backlog that it was opened with, and returns its delayed elements. The queue's front calls this once.
     *
     * @param clock gives the nanoseconds since 1970
     */
    Delays begin(LongSupplier clock, @Nullable KeyLimit limit);
}
