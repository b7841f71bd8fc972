package io.fastqueue.disk.internal;

import io.fastqueue.internal.Padded;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Appends records to a log, and keeps track of what is not yet synced. Its callers take turns. */
@SuppressWarnings("unused")
final class Appender extends Padded {
    /** A range of a segment that is yet to be synced. */
    record Range(SegmentFile segment, int from, int to) {}

    /**
     * What one sync has to do.
     *
     * @param renamed whether the directory has new names
     * @param waiting the results that it completes
     */
    record Unsynced(SegmentLog log, List<Range> ranges, boolean renamed, List<CompletableFuture<Void>> waiting) {
        void force() throws IOException {
            for (Range range : ranges) {
                if (!range.segment.retired) {
                    log.device.force(range.segment, range.from, range.to);
                }
            }
            if (renamed) {
                log.device.force(log.directory);
            }
        }
    }

    // Longs, so that the JVM keeps them between the pads.
    private long offset;
    private long count;
    private long bytes;
    private long syncedTo;
    private long q0, q1, q2, q3, q4, q5, q6, q7, q8, q9, q10, q11, q12, q13, q14, q15;

    private final SegmentLog log;
    private @Nullable SegmentFile segment;
    private final List<Range> sealedRanges = new ArrayList<>();
    private List<CompletableFuture<Void>> waiting = new ArrayList<>();
    private boolean renamed;

    Appender(SegmentLog log) {
        this.log = log;
    }

    /** Returns whether a record fits in the present segment. */
    boolean fits(int footprint) {
        return segment != null && footprint <= segment.length - offset;
    }

    /** Goes on to a new segment with room for a record. */
    void roll(int footprint) throws IOException {
        seal();
        segment = log.add(footprint);
        renamed = true;
        offset = SegmentFile.HEADER_BYTES;
        syncedTo = offset;
        count = 0;
        bytes = 0;
    }

    /** Returns the segment that has the latest record. */
    SegmentFile segment() {
        return Objects.requireNonNull(segment);
    }

    /** Writes a record that {@link #fits}, and returns its offset. */
    int append(Body body, long size, long epochMillis) {
        if (body.durable != null) {
            waiting.add(body.durable);
        }
        int at = (int) offset;
        offset = segment().write(at, body, size, epochMillis);
        count++;
        bytes += size;
        return at;
    }

    /** Ends the present segment, if there is one. */
    void seal() {
        SegmentFile full = segment;
        if (full != null) {
            SegmentFile.Summary summary = new SegmentFile.Summary((int) offset, (int) count, bytes);
            sealedRanges.add(new Range(full, 0, (int) offset));
            full.seal(summary);
            segment = null;
        }
    }

    boolean hasWaiting() {
        return !waiting.isEmpty();
    }

    /** Returns all that was appended since the last call. */
    Unsynced takeUnsynced() {
        List<Range> ranges = new ArrayList<>(sealedRanges);
        if (segment != null && offset > syncedTo) {
            ranges.add(new Range(segment, (int) syncedTo, (int) offset));
        }
        Unsynced unsynced = new Unsynced(log, ranges, renamed, waiting);
        waiting = new ArrayList<>();
        sealedRanges.clear();
        syncedTo = offset;
        renamed = false;
        return unsynced;
    }
}
