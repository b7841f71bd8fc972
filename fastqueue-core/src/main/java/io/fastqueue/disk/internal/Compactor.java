package io.fastqueue.disk.internal;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;

/**
 * Moves scattered waiting records together, so that the files follow what is queued. It works on the segments that the reader
 * has left, and runs on the syncer's thread.
 *
 * <p>It picks a <em>run</em> of neighbours that are more than half empty, and without the take lock makes a synced {@link
 * SegmentCopy} of their open records. Under the lock it then catches up with what has become of those meanwhile, and renames
 * the copy into the run's place in the log. A start finds either the run or the copy, so a crash loses nothing and keeps the
 * order. A move frees more than it writes, so all moves together write less than the pushes did.
 */
final class Compactor {
    /** The waste that is left alone, in segments. Records that are about to finish are thus seldom moved. */
    private static final int SLACK_SEGMENTS = 2;

    /** These two keep the next periodic sync from being late. */
    private static final int MAX_RUN_SEGMENTS = 32;

    private static final long TIME_SLICE_NANOS = TimeUnit.MILLISECONDS.toNanos(Syncer.INTERVAL_MILLIS / 2);

    private final SegmentLog log;
    private final Deliveries deliveries;
    private final Handles handles;
    private final Damage damage;

    Compactor(SegmentLog log, Deliveries deliveries, Damage damage) {
        this.log = log;
        this.deliveries = deliveries;
        this.handles = deliveries.handles;
        this.damage = damage;
    }

    /** Moves runs until little is wasted or its time is up. */
    void run() throws IOException {
        long start = System.nanoTime();
        boolean moved;
        do {
            long guard = deliveries.locked(handles::next);
            List<SegmentFile> run = deliveries.locked(this::pinMostWastefulRun);
            moved = !run.isEmpty() && move(run, guard);
            log.deleteReplaced();
        } while (moved && System.nanoTime() - start < TIME_SLICE_NANOS);
    }

    /** Cuts the segments into runs whose open records fit one segment. Returns none if all together waste little. */
    private List<SegmentFile> pinMostWastefulRun() {
        List<SegmentFile> best = List.of();
        long bestWaste = 0;
        long totalWaste = 0;
        List<SegmentFile> run = new ArrayList<>();
        long needed = 0;
        long waste = 0;
        for (SegmentFile segment : deliveries.reader.segmentsRead()) {
            long own = segment.progress.openFootprint + segment.progress.open * Handles.INDEX_ENTRY_BYTES;
            boolean movable = segment.progress.deadLetters == 0;
            if (!movable || needed + own > log.pool.usualLength() || run.size() == MAX_RUN_SEGMENTS) {
                run = new ArrayList<>();
                needed = 0;
                waste = 0;
            }
            if (movable) {
                long beyondTwice = segment.length - 2 * (own + SegmentFile.HEADER_BYTES);
                run.add(segment);
                needed += own;
                waste += beyondTwice;
                totalWaste += beyondTwice;
                if (waste > bestWaste) {
                    best = List.copyOf(run);
                    bestWaste = waste;
                }
            }
        }
        List<SegmentFile> chosen = totalWaste > (long) SLACK_SEGMENTS * log.pool.usualLength() ? best : List.of();
        chosen.forEach(deliveries.reader::pin);
        return chosen;
    }

    /**
     * Returns whether a pinned run has been replaced.
     *
     * @param guard a handle that goes stale with all others if a consumer stops, which calls the move off
     */
    private boolean move(List<SegmentFile> run, long guard) throws IOException {
        SegmentCopy copy = null;
        try {
            copy = new SegmentCopy(run, damage, true);
            copy.write();
            switchTo(copy, run, guard);
        } catch (IOException e) {
            if (copy != null) { // else there is no space, which the writer reports if it gets in the way of a push
                throw e;
            }
        } finally {
            if (!run.get(0).replaced) {
                deliveries.change(() -> run.forEach(deliveries.reader::unpin));
                if (copy != null) {
                    log.delete(copy.draft);
                }
            }
        }
        return run.get(0).replaced;
    }

    private void switchTo(SegmentCopy copy, List<SegmentFile> run, long guard) throws IOException {
        deliveries.lock.lock();
        try {
            if (!handles.isStale(guard) && run.stream().allMatch(segment -> segment.progress.deadLetters == 0)) {
                catchUp(copy.draft, copy.index);
                log.replace(run, copy.draft);
                run.forEach(segment -> segment.replaced = true);
                handles.redirect(run, copy.draft, copy.index);
                deliveries.reader.retireIfFinished(copy.draft);
            }
        } finally {
            deliveries.lock.unlock();
        }
    }

    /** Gives the copies their originals' latest states, notes and marks, and counts them as read. */
    private void catchUp(SegmentFile draft, ByteBuffer index) {
        SegmentFile.Summary summary = Objects.requireNonNull(draft.summary);
        SegmentFile.Progress progress = draft.progress;
        progress.passed = summary.count();
        progress.passedBytes = summary.bytes();
        progress.readTo = summary.end();
        Map<Long, Integer> marks = deliveries.runningCalls.marks();
        for (int i = 0; i < summary.count(); i++) {
            Handles.Place original = Objects.requireNonNull(handles.find(Handles.handleAt(index, i)));
            int at = Handles.offsetAt(index, i);
            draft.copyStateAndNotes(at, original.segment(), original.at());
            long identity = original.segment().identity(original.at());
            Integer slot = marks.get(identity);
            if (slot != null) {
                deliveries.runningCalls.follow(slot, identity, draft.identity(at));
            }
            if (draft.state(at) != SegmentFile.DONE) {
                progress.open++;
                progress.openFootprint += draft.after(at) - at;
            }
        }
    }
}
