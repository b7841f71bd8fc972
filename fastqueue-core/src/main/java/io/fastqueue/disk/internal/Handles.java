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
    /** An entry of an index has a handle and then an offset. Both ascend from entry to entry. */
    static final int INDEX_ENTRY_BYTES = Long.BYTES + Integer.BYTES;

    /** Where a record is. */
    record Place(SegmentFile segment, int at) {}

    private final TreeMap<Long, SegmentFile> ranges = new TreeMap<>();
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
        segment.progress.index = null;
        ranges.put(segment.progress.firstHandle, segment);
        next += SegmentFile.align(segment.length);
    }

    void forget(SegmentFile segment) {
        ranges.remove(segment.progress.firstHandle, segment);
    }

    /** Leads the handles of some neighbours to the segment that replaces them. */
    void redirect(List<SegmentFile> run, SegmentFile replacement, ByteBuffer index) {
        replacement.progress.firstHandle = run.get(0).progress.firstHandle;
        replacement.progress.index = index;
        ranges.put(replacement.progress.firstHandle, replacement);
        run.forEach(this::forget);
    }

    /** Returns the handle of an open record. Without the lock, that is right unless all handles become stale meanwhile. */
    static long of(SegmentFile segment, int at) {
        ByteBuffer index = segment.progress.index;
        return index == null
                ? segment.progress.firstHandle + at
                : search(index, Handles::offsetAt, at, Handles::handleAt);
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
        Map.Entry<Long, SegmentFile> range = ranges.floorEntry(handle);
        if (range == null) {
            return null;
        }
        SegmentFile segment = range.getValue();
        ByteBuffer index = segment.progress.index;
        long at = index == null ? handle - range.getKey() : search(index, Handles::handleAt, handle, Handles::offsetAt);
        return at >= SegmentFile.HEADER_BYTES && at < segment.length ? new Place(segment, (int) at) : null;
    }

    /** One of the two fields of an index's entries. */
    private interface Field {
        long of(ByteBuffer index, int entry);
    }

    /** Returns a field of the entry whose other field has a value, or else {@link SegmentFile#NO_RECORD}. */
    private static long search(ByteBuffer index, Field known, long value, Field wanted) {
        int low = 0;
        int high = index.limit() / INDEX_ENTRY_BYTES - 1;
        while (low <= high) {
            int middle = (low + high) >>> 1;
            long found = known.of(index, middle);
            if (found == value) {
                return wanted.of(index, middle);
            } else if (found < value) {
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
