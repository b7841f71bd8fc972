package io.fastqueue.disk.internal;

import java.io.IOException;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Seals the segments that a queue finds when it opens. There is no checkpoint to lose: each record has its own state. Only a
 * segment that was being written or consumed is read, and the summary of any other is believed. Nothing is read through a mapping
 * before the {@link Scrubber} has been over it.
 *
 * <p>A stored summary counts finished records too. A power cut or damage can bring one back, and a reader that expected fewer
 * would leave the segment before its end.
 */
final class Recovery {
    /** Hears of each unfinished record, and may change its state. */
    interface Visitor {
        void visit(SegmentFile segment, int at);
    }

    private Recovery() {}

    /** Recovers a backlog. An element for which a call was running counts one more crash. */
    static void ofBacklog(SegmentLog log, Damage damage, RunningCalls calls) throws IOException {
        Map.Entry<Long, SegmentFile> newest = log.segments.lastEntry();
        Set<Long> marked = calls.clear();
        for (SegmentFile segment : log.segments.values()) {
            SegmentFile.Summary stored = open(segment);
            if (stored != null && stored.count() > 0 && stored.end() <= segment.length && !segment.isTouched()) {
                segment.summary = stored;
            } else {
                read(segment, stored, segment == newest.getValue(), damage, (each, at) -> countCrash(each, at, marked));
            }
        }
        log.trim(0);
    }

    private static void countCrash(SegmentFile segment, int at, Set<Long> marked) {
        int state = segment.state(at);
        boolean running = (state & SegmentFile.RUNNING) != 0 || marked.contains(segment.identity(at));
        int crashes = (state & SegmentFile.CRASHES) + (running ? 1 : 0);
        if (state != crashes) {
            segment.setState(at, Math.min(crashes, SegmentFile.CRASHES));
        }
    }

    /** Recovers a log whose every unfinished record is wanted now. */
    static void ofAll(SegmentLog log, Damage damage, Visitor visitor) throws IOException {
        Map.Entry<Long, SegmentFile> newest = log.segments.lastEntry();
        for (SegmentFile segment : log.segments.values()) {
            read(segment, open(segment), segment == newest.getValue(), damage, visitor);
        }
        log.trim(0);
    }

    /** Returns the stored summary, if there is one. */
    private static SegmentFile.@Nullable Summary open(SegmentFile segment) throws IOException {
        segment.scrub(Math.min(segment.length, Scrubber.BLOCK_BYTES));
        SegmentFile.Summary stored = segment.length < SegmentFile.HEADER_BYTES ? null : segment.storedSummary();
        if (stored != null) {
            cutOff(segment, stored.end());
        }
        return stored;
    }

    /** Frees the unused blocks at the end of a file. In a restored one they may be a hole, which would need space. */
    private static void cutOff(SegmentFile segment, int end) {
        if (end >= SegmentFile.HEADER_BYTES && segment.length - end >= Scrubber.BLOCK_BYTES) {
            segment.file.shorten(end);
            segment.length = end;
        }
    }

    /**
     * Only the newest segment may lack a summary. What then follows its last record is a torn tail or was never written, and
     * is no damage, unless the manifest says that it was synced.
     */
    private static void read(
            SegmentFile segment, SegmentFile.@Nullable Summary stored, boolean newest, Damage damage, Visitor visitor)
            throws IOException {
        segment.scrub();
        if (stored == null && !newest && (segment.length > 0 || segment.syncedEnd == 0)) {
            damage.report(segment, 0, SegmentFile.HEADER_BYTES);
        }
        int limit = stored == null ? segment.length : Math.min(stored.end(), segment.length);
        int end = SegmentFile.HEADER_BYTES;
        int count = 0;
        long bytes = 0;
        int records = 0;
        long recordBytes = 0;
        for (int at = segment.find(end, limit); at != SegmentFile.NO_RECORD; at = segment.find(end, limit)) {
            if (at > end) {
                damage.report(segment, end, at);
            }
            end = segment.after(at);
            records++;
            recordBytes += segment.size(at);
            if (segment.state(at) == SegmentFile.DONE) {
                continue;
            }
            if (segment.isIntact(at)) {
                visitor.visit(segment, at);
                count++;
                bytes += segment.size(at);
            } else {
                damage.report(segment, at, end);
                segment.setState(at, SegmentFile.DONE);
            }
        }
        int expectedEnd = stored != null ? stored.end() : Math.max(segment.syncedEnd, newest ? end : segment.length);
        if (end < expectedEnd) {
            damage.report(segment, end, expectedEnd);
        }
        damage.log();
        if (count == 0) {
            segment.log.retire(segment);
            segment.file.rename(); // it may lack a summary, which is damage once it is no longer the newest
            return;
        }
        end = Math.min(end, segment.length);
        if (count < records) {
            segment.setTouched(true);
        }
        if (stored == null) {
            segment.storeSummary(new SegmentFile.Summary(end, records, recordBytes));
            cutOff(segment, end);
        }
        segment.summary = new SegmentFile.Summary(end, count, bytes);
    }
}
