package io.fastqueue.disk.internal;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Finds open records by their handles, with no heap for each. A segment gets a range of numbers as the reader comes to it, and
 * a record's handle is the start of that range plus its offset. A segment that {@linkplain Compactor replaces} others takes
 * over their ranges, and has an index of its records' handles in the spare end of its file. No number is used twice, so all
 * handles are made stale by remembering the next one. The take lock guards it.
 */
final class Handles {
    /** An entry of an index has a handle and then an offset. The entries ascend. */
    static final int INDEX_ENTRY_BYTES = Long.BYTES + Integer.BYTES;

    /** Where a record is. */
    record Place(SegmentFile segment, int at) {}

    private record Range(SegmentFile segment, @Nullable ByteBuffer index) {}

    private final TreeMap<Long, Range> ranges = new TreeMap<>();
    private long next;
    private volatile long firstValid;

    /** Returns a new handle that belongs to no segment. */
    long next() {
        long handle = next;
        next += SegmentFile.ALIGNMENT;
        return handle;
    }

    void assignTo(SegmentFile segment) {
        segment.progress.firstHandle = next();
        ranges.put(segment.progress.firstHandle, new Range(segment, null));
        next += SegmentFile.align(segment.length);
    }

    void forget(SegmentFile segment) {
        Range range = ranges.get(segment.progress.firstHandle);
        if (range != null && range.segment == segment) {
            ranges.remove(segment.progress.firstHandle);
        }
    }

    /** Leads the handles of some neighbours to the segment that replaces them. */
    void redirect(List<SegmentFile> run, SegmentFile replacement, ByteBuffer index) {
        replacement.progress.firstHandle = run.get(0).progress.firstHandle;
        ranges.put(replacement.progress.firstHandle, new Range(replacement, index));
        run.forEach(this::forget);
    }

    /** Returns the index of a segment, or null if its handles go by its offsets. */
    @Nullable
    ByteBuffer indexOf(SegmentFile segment) {
        Range range = ranges.get(segment.progress.firstHandle);
        return range == null ? null : range.index;
    }

    void invalidateAll() {
        ranges.clear();
        firstValid = next;
    }

    /** This needs no lock. */
    boolean isStale(long handle) {
        return handle < firstValid;
    }

    /** Returns where a handle leads, or null if it is stale or damage has cost its record. */
    @Nullable
    Place find(long handle) {
        Map.Entry<Long, Range> entry = ranges.floorEntry(handle);
        if (entry == null) {
            return null;
        }
        Range range = entry.getValue();
        long at = range.index == null ? handle - entry.getKey() : search(range.index, handle);
        return at >= SegmentFile.HEADER_BYTES && at < range.segment.length ? new Place(range.segment, (int) at) : null;
    }

    private static int search(ByteBuffer index, long handle) {
        int low = 0;
        int high = index.limit() / INDEX_ENTRY_BYTES - 1;
        while (low <= high) {
            int middle = (low + high) >>> 1;
            long found = handleAt(index, middle);
            if (found == handle) {
                return offsetAt(index, middle);
            } else if (found < handle) {
                low = middle + 1;
            } else {
                high = middle - 1;
            }
        }
        return SegmentFile.NO_RECORD;
    }

    static long handleAt(ByteBuffer index, int entry) {
        return index.getLong(entry * INDEX_ENTRY_BYTES);
    }

    static int offsetAt(ByteBuffer index, int entry) {
        return index.getInt(entry * INDEX_ENTRY_BYTES + Long.BYTES);
    }
}
