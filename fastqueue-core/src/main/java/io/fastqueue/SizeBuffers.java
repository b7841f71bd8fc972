package io.fastqueue;

import org.jspecify.annotations.Nullable;

/**
 * Lends each thread an array for the sizes of a bulk push. A new one would be a quarter of all that a batch of small
 * elements allocates, and cost a sixth of its speed ({@code limits-batch}).
 */
final class SizeBuffers {

    private static final int MAX_KEPT_LENGTH = 1024;

    /**
     * Each thread's spare array, or null while it is lent. The holder is a plain Object[], so that a pooled thread does
     * not keep this library's class loader alive.
     */
    private static final ThreadLocal<@Nullable Object[]> SPARE = ThreadLocal.withInitial(() -> new Object[1]);

    private SizeBuffers() {}

    /** Returns an array of at least this length, with any content. */
    static long[] borrow(int length) {
        @Nullable Object[] slot = SPARE.get();
        Object spare = slot[0];
        slot[0] = null;
        return spare instanceof long[] array && array.length >= length ? array : new long[length];
    }

    static void giveBack(long[] array) {
        if (array.length <= MAX_KEPT_LENGTH) {
            SPARE.get()[0] = array;
        }
    }
}
