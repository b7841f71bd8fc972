package io.fastqueue.disk.internal;

import io.fastqueue.internal.Padded;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Appends records to a log, and keeps track of what is not yet synced. Its callers take turns. */
@SuppressWarnings("unused")
final class Appender extends Padded {
    private record Range(int from, int to) {
        Range with(Range other) {
            return new Range(Math.min(from, other.from), Math.max(to, other.to));
        }
    }

    /** What one sync has to do. */
    static final class Unsynced {
        final SegmentLog log;

        /** The results that it completes. */
        final List<CompletableFuture<Void>> waiting = new ArrayList<>();

        /** Whether those have got their outcome. If a lack of memory prevents that, the next sync gives it. */
        boolean answered;

        private final Map<SegmentFile, Range> ranges = new LinkedHashMap<>();

        /** Whether the directory has new names. */
        private boolean renamed;

        private Unsynced(SegmentLog log) {
            this.log = log;
        }

        private void add(SegmentFile segment, Range range) {
            if (!segment.retired) {
                ranges.merge(segment, range, Range::with);
            }
        }

        /** If this throws, the next sync has all of it to do again. */
        void force() throws IOException {
            for (Map.Entry<SegmentFile, Range> range : ranges.entrySet()) {
                if (!range.getKey().retired) {
                    range.getKey().force(range.getValue().from, range.getValue().to);
                }
            }
            if (renamed) {
                log.forceNames();
            }
            ranges.forEach((segment, range) -> {
                SegmentFile.Summary summary = segment.summary;
                segment.syncedEnd = summary == null ? range.to : Math.min(range.to, summary.end());
            });
            ranges.clear();
            renamed = false;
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
    private Unsynced next;
    private Unsynced previous;

    /** The first sync includes the segments that are there, since the process that wrote them may have died before its own. */
    Appender(SegmentLog log) {
        this.log = log;
        this.next = new Unsynced(log);
        this.previous = new Unsynced(log);
        log.segments.values().forEach(found -> next.add(found, new Range(0, found.length)));
        next.renamed = !log.segments.isEmpty();
    }

    /** Returns whether a record fits in the present segment. */
    boolean fits(int footprint) {
        return segment != null && footprint <= segment.length - offset;
    }

    /** Goes on to a new segment with room for a record. */
    void roll(int footprint) throws IOException {
        boolean filledBetweenSyncs = segment != null && syncedTo == SegmentFile.HEADER_BYTES;
        seal();
        segment = log.add(footprint, filledBetweenSyncs);
        next.renamed = true;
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
            next.waiting.add(body.durable);
        }
        return advance(segment().write((int) offset, body, size, epochMillis), size);
    }

    /** The same for a payload that is in another file. */
    int append(byte[] attributes, ByteBuffer payload, long size, long epochMillis) {
        return advance(segment().write((int) offset, attributes, payload, size, epochMillis), size);
    }

    private int advance(int after, long size) {
        int at = (int) offset;
        offset = after;
        count++;
        bytes += size;
        return at;
    }

    /** Ends the present segment, if there is one. */
    void seal() {
        SegmentFile full = segment;
        if (full != null) {
            SegmentFile.Summary summary = new SegmentFile.Summary((int) offset, (int) count, bytes);
            next.add(full, new Range(0, (int) offset));
            full.storeSummary(summary);
            full.summary = summary;
            segment = null;
        }
    }

    boolean hasWaiting() {
        return !next.waiting.isEmpty();
    }

    /** Returns all that is not synced. The sync of what the last call returned must be over. */
    Unsynced takeUnsynced() {
        Unsynced unsynced = next;
        if (segment != null && offset > syncedTo) {
            unsynced.add(segment, new Range((int) syncedTo, (int) offset));
        }
        previous.ranges.forEach(unsynced::add);
        unsynced.renamed |= previous.renamed;
        if (!previous.answered) {
            unsynced.waiting.addAll(previous.waiting);
        }
        next = new Unsynced(log);
        previous = unsynced;
        syncedTo = offset;
        return unsynced;
    }
}
