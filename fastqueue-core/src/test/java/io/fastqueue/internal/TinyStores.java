package io.fastqueue.internal;

import io.fastqueue.Implementation;
import java.util.function.LongConsumer;

/** Opens the stores' test constructors to other packages. */
public final class TinyStores {

    private TinyStores() {}

    /** Returns a store with the shortest useful segments, whose indexes start at {@code firstIndex}. */
    public static Store of(Implementation implementation, int capacity, long firstIndex, LongConsumer releaseBytes) {
        return implementation == Implementation.CQUEUE
                ? new SegmentStore(capacity, 2, firstIndex, releaseBytes)
                : new LockedStore(capacity, 2, firstIndex, releaseBytes);
    }
}
