package io.fastqueue.internal;

import java.lang.invoke.VarHandle;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** A store in memory, whose items lie in a chain of {@link Segment}s. */
abstract class ChainedStore extends IndexedStore {
    private static final int RECENT_ITEMS = 64;

    ChainedStore(int capacity, int segmentLength, long firstIndex, LongConsumer releaseBytes) {
        super(capacity, firstIndex, releaseBytes);
        Segment first = new Segment(firstIndex, segmentLength);
        head.moveSegment(null, first);
        tail.moveSegment(null, first);
    }

    /** Releases the bytes of the one item that was removed from a slot, and reports them to the caller of a poll. */
    final void releaseSlot(Segment segment, int offset, long @Nullable [] size) {
        long bytes = segment.sizeAt(offset);
        if (size != null) {
            size[0] = bytes;
        }
        release(bytes);
    }

    @Override
    public final int countWithin(int max, long bytes) {
        Segment segment = head.segment();
        long first = head.position();
        long end = first + available(first, max);
        long index = first;
        for (long left = bytes; index < end && segment != null; ) {
            if (index >= segment.end()) {
                Segment next = segment.next;
                segment = next == segment ? null : next;
                continue;
            }
            int offset = (int) (index - segment.start);
            boolean written = segment.slots[offset] != null;
            VarHandle.acquireFence();
            left -= segment.sizeAt(offset);
            if (!written || left < 0) {
                break;
            }
            index++;
        }
        return (int) Math.max(1, index - first);
    }

    @Override
    public final long recentSize() {
        Segment segment = head.segment();
        int end = (int) Math.min(segment.slots.length, head.position() - segment.start);
        int count = Math.min(end, RECENT_ITEMS);
        return count == 0 ? 0 : Math.max(0, segment.readSizes(end - count, count, null, 0) / count);
    }
}
