package io.fastqueue.disk.internal;

import io.fastqueue.internal.Padded;
import java.util.Collection;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The consumers' place in a backlog. It steps over finished records and damage, and retires a segment once that is sealed and
 * has neither unread nor open records. The store's take lock guards it.
 */
@SuppressWarnings("unused")
final class Reader extends Padded {
    /** Hears that a segment has had fewer records than its summary says. */
    interface Loss {
        void accept(long count, long bytes);
    }

    private long offset;
    private long q0, q1, q2, q3, q4, q5, q6, q7, q8, q9, q10, q11, q12, q13, q14, q15;

    private final SegmentLog log;
    private final Writer writer;
    private final Damage damage;
    private final Loss loss;
    private final Handles handles;
    private @Nullable SegmentFile segment;

    /** All segments up to this place in the log have been read. */
    private long leftAt = -1;

    Reader(SegmentLog log, Writer writer, Damage damage, Handles handles, Loss loss) {
        this.handles = handles;
        this.log = log;
        this.writer = writer;
        this.damage = damage;
        this.loss = loss;
    }

    /** The segment of the record that {@link #peek} has found. */
    SegmentFile segment() {
        return Objects.requireNonNull(segment);
    }

    /**
     * Returns the offset of the next record to deliver, or {@link SegmentFile#NO_RECORD} after a step that has not found
     * it. The caller knows that one was appended, and asks again while it still does.
     *
     * @throws java.io.UncheckedIOException if the disk fails
     */
    int peek() {
        SegmentFile current = segment;
        if (current == null || isRead(current)) {
            advance();
            return SegmentFile.NO_RECORD;
        }
        int at = (int) offset;
        if (!current.isRecord(at, current.length)) {
            skipDamage(current, at);
        } else if (isDeliverable(current.state(at)) || isLetterOfEarlierProcess(current, at)) {
            return at;
        } else {
            offset = current.after(at);
        }
        return SegmentFile.NO_RECORD;
    }

    private static boolean isDeliverable(int state) {
        return state != SegmentFile.DONE && (state & SegmentFile.DEAD) == 0;
    }

    /** Such a letter was never copied. Recovery clears its state, unless a power cut has left the segment looking untouched. */
    private static boolean isLetterOfEarlierProcess(SegmentFile segment, int at) {
        return at >= segment.progress.readTo && segment.state(at) != SegmentFile.DONE;
    }

    private static boolean isRead(SegmentFile segment) {
        SegmentFile.Summary summary = segment.summary;
        return summary != null && segment.progress.passed >= summary.count();
    }

    private void advance() {
        leaveIfRead();
        SegmentFile next = log.segments.higherEntry(leftAt).getValue();
        if (next.summary != null) {
            next.scrub();
        }
        segment = next;
        offset = SegmentFile.HEADER_BYTES;
        segment.setTouched(true);
        handles.assignTo(segment);
    }

    /** Leaves a segment that has nothing more to read, so that it can be retired before the next record comes. */
    private void leaveIfRead() {
        SegmentFile current = segment;
        if (current != null && isRead(current)) {
            leftAt = current.name.first();
            segment = null;
            retireIfFinished(current);
        }
    }

    private void skipDamage(SegmentFile current, int at) {
        if (current.summary == null) {
            writer.seal(); // so that its end is known
        }
        SegmentFile.Summary summary = Objects.requireNonNull(current.summary);
        int next = current.find(at, summary.end());
        if (at < summary.end()) {
            damage.report(current, at, next == SegmentFile.NO_RECORD ? summary.end() : next);
        }
        if (next != SegmentFile.NO_RECORD) {
            offset = next;
            return;
        }
        SegmentFile.Progress progress = current.progress;
        loss.accept(summary.count() - progress.passed, Math.max(0, summary.bytes() - progress.passedBytes));
        progress.passed = summary.count();
        progress.passedBytes = summary.bytes();
        leaveIfRead();
    }

    /** Moves past the record that {@link #peek} has found, which is open from now on. */
    void pass(int at) {
        SegmentFile current = segment();
        pass(at, current.after(at) - at, current.size(at));
    }

    /** The same for a caller that has read the record's header already. */
    void pass(int at, int footprint, long size) {
        SegmentFile current = segment();
        int state = current.state(at);
        if ((state & ~SegmentFile.CRASHES) != 0) { // a power cut has kept recovery from clearing it
            current.setState(at, state & SegmentFile.CRASHES);
        }
        offset += footprint;
        SegmentFile.Progress progress = current.progress;
        progress.openFootprint += footprint;
        progress.passed++;
        progress.passedBytes += size;
        progress.open++;
    }

    /** Says that an open record of any log is finished. */
    void finish(SegmentFile owner, int at) {
        owner.setState(at, SegmentFile.DONE);
        owner.progress.openFootprint -= owner.after(at) - at;
        unpin(owner);
    }

    /** Keeps a segment from being retired, so that it can be read without the lock. A pin counts as an open record. */
    void pin(SegmentFile owner) {
        owner.progress.open++;
    }

    void unpin(SegmentFile owner) {
        if (--owner.progress.open == 0 && owner.summary != null) {
            retireIfFinished(owner);
        }
    }

    /** Returns the segments that have been read to their end, in order. Each has open records. */
    Collection<SegmentFile> segmentsRead() {
        return log.segments.headMap(leftAt, true).values();
    }

    /** Retires the segments of the backlog that were finished before they were sealed. */
    void retireFinished() {
        log.segments.values().forEach(this::retireIfFinished);
    }

    void retireIfFinished(SegmentFile candidate) {
        if (candidate.progress.open == 0 && isRead(candidate)) {
            if (candidate == segment) {
                leftAt = candidate.name.first();
                segment = null;
            }
            handles.forget(candidate);
            candidate.log.retire(candidate);
        }
    }

    /** Goes back to the first record that was taken and is not finished. Returns how many there are, and their sizes. */
    SegmentFile.Summary rewind() {
        int count = 0;
        long bytes = 0;
        long last = segment == null ? leftAt : segment.name.first();
        for (SegmentFile each : log.segments.headMap(last, true).values()) {
            SegmentFile.Progress progress = each.progress;
            int limit = each == segment
                    ? (int) offset
                    : Objects.requireNonNull(each.summary).end();
            progress.readTo = Math.max(progress.readTo, limit);
            int at = progress.open == 0 ? SegmentFile.NO_RECORD : each.find(SegmentFile.HEADER_BYTES, limit);
            for (; at != SegmentFile.NO_RECORD; at = each.find(each.after(at), limit)) {
                int state = each.state(at);
                if (isDeliverable(state) && progress.open > 0) {
                    if ((state & SegmentFile.RUNNING) != 0) {
                        each.setState(at, state & SegmentFile.CRASHES);
                    }
                    progress.openFootprint -= each.after(at) - at;
                    progress.open--;
                    progress.passed--;
                    progress.passedBytes -= each.size(at);
                    bytes += each.size(at);
                    count++;
                }
            }
        }
        segment = null;
        leftAt = -1;
        return new SegmentFile.Summary(0, count, bytes);
    }
}
