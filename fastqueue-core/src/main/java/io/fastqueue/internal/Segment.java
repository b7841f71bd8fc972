package io.fastqueue.internal;

import java.lang.invoke.VarHandle;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicReferenceFieldUpdater;
import org.jspecify.annotations.Nullable;

/**
 * A run of slots in a store's chain, each written at most once and then cleared. The items' sizes in bytes lie in an
 * array beside the slots, which exists only once a measured item has come.
 */
final class Segment {

    static final int DEFAULT_LENGTH = 1024;

    private static final AtomicReferenceFieldUpdater<Segment, Segment> NEXT =
            AtomicReferenceFieldUpdater.newUpdater(Segment.class, Segment.class, "next");
    private static final AtomicReferenceFieldUpdater<Segment, long[]> SIZES =
            AtomicReferenceFieldUpdater.newUpdater(Segment.class, long[].class, "sizes");

    /** The index of the first slot. */
    final long start;

    final @Nullable Object[] slots;

    /**
     * Null until a producer needs more room. Once the head has left this segment, it is <em>retired</em> and points to
     * itself.
     */
    volatile @Nullable Segment next;

    private volatile long @Nullable [] sizes;

    Segment(long start, int length) {
        this.start = start;
        this.slots = new Object[length];
    }

    /** Returns the index after the last slot. */
    long end() {
        return start + slots.length;
    }

    /** Returns {@link #next}, linking a new segment if there is none. */
    Segment extend() {
        Segment successor;
        while ((successor = next) == null) {
            NEXT.compareAndSet(this, null, new Segment(end(), slots.length));
        }
        return successor;
    }

    /** Returns the array of sizes, making it if there is none. */
    long[] sizes() {
        long[] array;
        while ((array = sizes) == null) {
            SIZES.compareAndSet(this, null, new long[slots.length]);
        }
        return array;
    }

    long sizeAt(int offset) {
        long[] array = sizes;
        return array == null ? 0 : array[offset];
    }

    /** Returns the total size of a run of slots, and copies their sizes to {@code into} from {@code at} on. */
    long readSizes(int offset, int count, long @Nullable [] into, int at) {
        long[] array = sizes;
        if (array == null) {
            if (into != null) {
                Arrays.fill(into, at, at + count, 0);
            }
            return 0;
        }
        if (into != null) {
            System.arraycopy(array, offset, into, at, count);
        }
        long total = 0;
        for (int i = offset; i < offset + count; i++) {
            total += array[i];
        }
        return total;
    }

    /** Allocates all that the chain needs for writes up to an index. Returns false if it turns out to be retired. */
    boolean prepareUpTo(long end, boolean measured) {
        for (Segment segment = this; ; ) {
            if (measured) {
                segment.sizes();
            }
            if (end <= segment.end()) {
                return true;
            }
            Segment successor = segment.extend();
            if (successor == segment) {
                return false;
            }
            segment = successor;
        }
    }

    /**
     * Copies items, and their sizes if they are measured, into the prepared chain from an index in this segment on.
     * Returns the last segment that it wrote to.
     */
    Segment write(long index, Object[] items, long @Nullable [] itemSizes, int from, int count) {
        int offset = (int) (index - start);
        for (Segment segment = this; ; offset = 0) {
            int run = Math.min(count, slots.length - offset);
            // Read first: once its slots are written, the segment may be retired.
            Segment successor = run < count ? segment.extend() : segment;
            if (itemSizes != null) {
                System.arraycopy(itemSizes, from, segment.sizes(), offset, run);
            }
            VarHandle.releaseFence();
            System.arraycopy(items, from, segment.slots, offset, run);
            if (run == count) {
                return segment;
            }
            from += run;
            count -= run;
            segment = successor;
        }
    }
}
