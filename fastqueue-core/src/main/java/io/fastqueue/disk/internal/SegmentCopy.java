package io.fastqueue.disk.internal;

import io.fastqueue.worker.internal.FailureLog;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;

/**
 * The unfinished records of some neighbouring segments, copied in their order to a draft that is to replace them. Records may
 * finish while it is made, but the segments must not be retired.
 */
final class SegmentCopy {
    final SegmentFile draft;

    /** The index of the copies' {@link Handles}. It lies after them in the file, and means nothing to a later process. */
    final ByteBuffer index;

    private final List<SegmentFile> run;
    private final Damage damage;
    private int end = SegmentFile.HEADER_BYTES;
    private long neededBytes = SegmentFile.HEADER_BYTES;
    private int count;
    private long bytes;

    /** Creates the draft, still empty. */
    SegmentCopy(List<SegmentFile> run, Damage damage, boolean indexed) throws IOException {
        this.run = run;
        this.damage = damage;
        forEachUnfinished((segment, at) -> {
            neededBytes += SegmentFile.footprint(segment.bodyLength(at));
            count++;
        });
        long indexBytes = indexed ? (long) count * Handles.INDEX_ENTRY_BYTES : 0;
        this.draft = run.get(0).log.draft(run, neededBytes + indexBytes);
        this.index = draft.buffer.slice((int) neededBytes, (int) indexBytes);
    }

    /**
     * Rewrites each segment of format 1, so that its records have {@link Notes}. Without the space for that, the rest is read
     * where it is. The log has been recovered, and is not yet in use.
     */
    static void upgrade(SegmentLog log, Damage damage, FailureLog failures) throws IOException {
        for (SegmentFile old : log.segments.values()) {
            int first = old.find(SegmentFile.HEADER_BYTES, old.length);
            if (first == SegmentFile.NO_RECORD || old.hasNotes(first)) {
                continue;
            }
            old.scrub();
            SegmentCopy copy;
            try {
                copy = new SegmentCopy(List.of(old), damage, false);
            } catch (IOException e) {
                failures.always(
                        System.Logger.Level.WARNING,
                        " cannot upgrade " + old.path + " (" + e.getMessage()
                                + "), and tries again at its next start. Until then, older elements wait in memory.");
                return;
            }
            copy.write();
            log.replace(List.of(old), copy.draft);
            log.deleteReplaced();
        }
    }

    /** Fills the draft, seals it and syncs it. */
    void write() throws IOException {
        count = 0;
        forEachUnfinished((segment, at) -> {
            if (index.hasRemaining()) {
                index.putLong(Handles.of(segment, at)).putInt(end);
            }
            end = draft.writeCopy(end, segment, at);
            bytes += segment.size(at);
            count++;
        });
        index.flip();
        SegmentFile.Summary summary = new SegmentFile.Summary(end, count, bytes);
        draft.storeSummary(summary);
        draft.summary = summary;
        draft.setTouched(run.get(0).isTouched());
        draft.force(0, draft.length);
        draft.syncedEnd = end;
    }

    /** Damage between the records is set aside now, since the files are about to go. */
    private void forEachUnfinished(Recovery.Visitor visitor) {
        for (SegmentFile segment : run) {
            int limit = Objects.requireNonNull(segment.summary).end();
            for (int from = SegmentFile.HEADER_BYTES; from < limit; ) {
                int at = segment.find(from, limit);
                if (at != from) {
                    damage.report(segment, from, at == SegmentFile.NO_RECORD ? limit : at);
                }
                if (at == SegmentFile.NO_RECORD) {
                    break;
                }
                if (segment.state(at) != SegmentFile.DONE) {
                    visitor.visit(segment, at);
                }
                from = segment.after(at);
            }
        }
    }
}
