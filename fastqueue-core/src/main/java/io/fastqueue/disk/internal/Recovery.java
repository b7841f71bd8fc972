package io.fastqueue.disk.internal;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * Seals the segments that a queue finds when it opens. There is no checkpoint to lose: each record has its own state. Only a
 * segment that was being written or consumed is read, and the summary of any other is believed.
 */
final class Recovery {
    /** Hears of each unfinished record, and may change its state. */
    interface Visitor {
        void visit(SegmentFile segment, int at);
    }

    private Recovery() {}

    /** Recovers a backlog. An element that was in a consumer's hands counts one more crash. */
    static void ofBacklog(SegmentLog log, Damage damage) throws IOException {
        for (SegmentFile segment : log.segments.values()) {
            SegmentFile.Summary stored = storedSummary(segment);
            if (stored != null && stored.count() > 0 && stored.end() <= segment.length && !segment.isTouched()) {
                segment.summary = stored;
            } else {
                read(segment, damage, Recovery::countCrash);
            }
        }
        log.trim(0);
    }

    private static void countCrash(SegmentFile segment, int at) {
        int state = segment.state(at);
        int crashes = (state & SegmentFile.CRASHES) + ((state & SegmentFile.TAKEN) == 0 ? 0 : 1);
        if (state != 0) {
            segment.setState(at, Math.min(crashes, SegmentFile.CRASHES));
        }
    }

    /** Recovers a log whose every unfinished record is wanted now. */
    static void ofAll(SegmentLog log, Damage damage, Visitor visitor) throws IOException {
        for (SegmentFile segment : log.segments.values()) {
            read(segment, damage, visitor);
        }
        log.trim(0);
    }

    private static SegmentFile.@Nullable Summary storedSummary(SegmentFile segment) {
        return segment.length < SegmentFile.HEADER_BYTES ? null : segment.storedSummary();
    }

    /** Without a summary, what follows the last record is a torn tail or was never written, and is no damage. */
    private static void read(SegmentFile segment, Damage damage, Visitor visitor) throws IOException {
        SegmentFile.Summary stored = storedSummary(segment);
        int limit = stored == null ? segment.length : Math.min(stored.end(), segment.length);
        int end = SegmentFile.HEADER_BYTES;
        int count = 0;
        long bytes = 0;
        for (int at = segment.find(end, limit); at != SegmentFile.NO_RECORD; at = segment.find(end, limit)) {
            if (at > end) {
                damage.report(segment, end, at);
            }
            end = segment.after(at);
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
        if (stored != null && end < stored.end()) {
            damage.report(segment, end, stored.end());
        }
        if (count == 0) {
            segment.log.retire(segment);
            return;
        }
        end = Math.min(end, segment.length);
        segment.seal(new SegmentFile.Summary(end, count, bytes));
        segment.setTouched(false);
        if (stored == null) {
            segment.log.truncate(segment, end);
            segment.log.device.force(segment, 0, end); // the process that wrote it may have died before its sync
        }
    }
}
