package io.fastqueue.internal;

import org.jspecify.annotations.Nullable;

/** The elements of a queue, as workers take them. An <em>item</em> is an element, or an {@link Envelope} round one. */
public interface ElementSource {

    /** Returns {@code min(max, size)}. It may first spin for a few microseconds: see {@link Slip}. */
    int available(int max);

    /**
     * Moves up to {@code max} items to the start of {@code into}, and returns their number.
     *
     * @param sizes receives their sizes in bytes, unless it is null
     * @param metered whether to pay their tokens now; if not, the caller pays the {@link TokenSource} later
     */
    int take(@Nullable Object[] into, long @Nullable [] sizes, int max, boolean metered);

    /** Returns how many of the next items, from 1 to {@code max}, have no more than some bytes together. */
    default int countWithin(int max, long bytes) {
        return max;
    }

    /** Moves items to an array, whatever the rate limit. Returns their number, which is 0 only if there are none. */
    default int drain(@Nullable Object[] into) {
        return take(into, null, into.length, false);
    }

    /** Returns whether the queue has ever had a byte budget. Until then all sizes are 0. */
    boolean isMeasured();

    /**
     * Returns the nanoseconds until {@code count} elements and their tokens are there, or {@link Waiters#FOREVER} if
     * that takes another push. If the queue is closed or half full, it counts only the elements that are there, since a
     * lingering batch should then wait for no more.
     */
    long delay(int count);
}
