package io.fastqueue.disk.internal;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The records of a disk queue's dead letters: it moves, discards and replays them, and keeps the line of replays, which take
 * turns with the backlog. The take lock of {@link Deliveries} guards all of it.
 */
final class DeadLetterRecords {
    static final int REPLAYING = SegmentFile.DEAD | SegmentFile.REPLAYED;

    private final DiskStore store;
    private final Deliveries deliveries;
    private final Reader reader;
    private final Damage damage;
    private final Deque<DeadLetterRecord> replays = new ArrayDeque<>();

    /** The replays that a consumer has taken, by their handles. */
    private final Map<Long, DeadLetterRecord> replaysTaken = new LinkedHashMap<>();

    DeadLetterRecords(DiskStore store, Deliveries deliveries, Reader reader, Damage damage) {
        this.store = store;
        this.deliveries = deliveries;
        this.reader = reader;
        this.damage = damage;
    }

    /** Puts a dead letter in the line of replays. Returns false after the release. */
    boolean replay(DeadLetterRecord record) {
        return deliveries.locked(() -> {
            if (isReadable(record)) {
                if (record.segment.state(record.at) != REPLAYING) { // else an earlier process has begun this replay
                    record.segment.setNotes(record.at, Notes.NONE);
                }
                replays.add(record);
                countAsQueued(record);
            } else if (!deliveries.isReleased()) {
                finish(record);
            }
            return !deliveries.isReleased();
        });
    }

    private void countAsQueued(DeadLetterRecord record) {
        record.segment.setState(record.at, REPLAYING);
        store.remove(-1, -record.segment.size(record.at));
    }

    /** Returns false after the release. */
    boolean discard(DeadLetterRecord record) {
        deliveries.change(() -> finish(record));
        return record.gone;
    }

    /** Points a dead letter at its copy, which is open and synced. If it has gone meanwhile, the copy is finished. */
    void move(DeadLetterRecord record, SegmentFile segment, int at) {
        deliveries.change(() -> {
            if (record.gone) {
                reader.finish(segment, at);
            } else {
                if ((record.segment.state(record.at) & SegmentFile.REPLAYED) != 0) {
                    segment.copyStateAndNotes(at, record.segment, record.at);
                }
                stopAwaitingCopy(record);
                reader.finish(record.segment, record.at);
                record.segment = segment;
                record.at = at;
            }
        });
    }

    /** Returns the payload of a dead letter, or null if it has gone, is damaged, or the files are released. */
    byte @Nullable [] payloadOf(DeadLetterRecord record) {
        return deliveries.locked(() -> isReadable(record) ? record.segment.payload(record.at) : null);
    }

    /**
     * Lends out a view of a dead letter's payload, unless it has gone, is damaged, or the files are released. The borrower runs
     * without the lock, and is the only thread that {@linkplain #move moves} dead letters.
     */
    void withPayload(DeadLetterRecord record, Borrower borrower) throws IOException {
        ByteBuffer payload = deliveries.locked(() -> {
            if (!isReadable(record)) {
                return null;
            }
            ByteBuffer view = record.segment.payloadView(record.at);
            reader.pin(record.segment);
            return view;
        });
        if (payload != null) {
            try {
                borrower.accept(payload);
            } finally {
                deliveries.change(() -> reader.unpin(record.segment));
            }
        }
    }

    interface Borrower {
        void accept(ByteBuffer payload) throws IOException;
    }

    /** Checks the record anew, since it may have waited for months. Damage is reported. */
    private boolean isReadable(DeadLetterRecord record) {
        if (record.gone || deliveries.isReleased()) {
            return false;
        }
        SegmentFile segment = record.segment;
        boolean hasHeader = segment.isRecord(record.at, segment.length);
        if (hasHeader && segment.isIntact(record.at)) {
            return true;
        }
        damage.report(
                segment, record.at, hasHeader ? segment.after(record.at) : record.at + SegmentFile.RECORD_HEADER_BYTES);
        return false;
    }

    private void finish(DeadLetterRecord record) {
        if (!record.gone) {
            record.gone = true;
            stopAwaitingCopy(record);
            reader.finish(record.segment, record.at);
        }
    }

    private static void stopAwaitingCopy(DeadLetterRecord record) {
        if (record.uncopied) {
            record.uncopied = false;
            record.segment.progress.deadLetters--;
        }
    }

    /** Counts a record of the log of dead letters as read and open. */
    void adopt(SegmentFile segment) {
        deliveries.change(() -> {
            segment.progress.passed++;
            segment.progress.open++;
        });
    }

    // The deliveries call the rest, and hold the lock.

    /** Makes a dead letter of an open record, which keeps its count of crashes in case the process dies before it is copied. */
    DeadLetterRecord create(Set<String> stages, SegmentFile segment, int at, int crashes) {
        DeadLetterRecord record = new DeadLetterRecord(stages, segment, at);
        segment.setState(at, SegmentFile.DEAD | crashes);
        record.uncopied = true;
        segment.progress.deadLetters++;
        return record;
    }

    @Nullable
    DeadLetterRecord nextReplay() {
        return replays.peek();
    }

    int waitingReplays() {
        return replays.size();
    }

    /** Notes that a consumer has taken the {@link #nextReplay()}. */
    void beginReplay(long handle) {
        replaysTaken.put(handle, replays.element());
        replays.remove();
    }

    /** Returns the dead letter that is being replayed under a handle, if any is. */
    @Nullable
    DeadLetterRecord replayOf(long handle) {
        return replaysTaken.isEmpty() ? null : replaysTaken.get(handle);
    }

    /** Notes that a replay has had its outcome. The caller finishes the record, or makes a new dead letter of it. */
    void endReplay(long handle) {
        DeadLetterRecord record = Objects.requireNonNull(replaysTaken.remove(handle));
        record.gone = true;
        stopAwaitingCopy(record);
    }

    /** Puts the replays that were taken back at the front of the line, in their order. */
    void rewind() {
        List<DeadLetterRecord> inHand = new ArrayList<>(replaysTaken.values());
        replaysTaken.clear();
        Collections.reverse(inHand);
        for (DeadLetterRecord record : inHand) {
            replays.addFirst(record);
            countAsQueued(record);
        }
    }
}
