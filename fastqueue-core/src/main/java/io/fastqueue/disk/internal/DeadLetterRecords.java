package io.fastqueue.disk.internal;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The records of a {@link DiskStore}'s dead letters: it moves, discards and replays them, and keeps the line of replays
 * that the store delivers ahead of its backlog. The store's take lock guards all of it.
 */
final class DeadLetterRecords {
    private final DiskStore store;
    private final Reader reader;
    private final Damage damage;
    private final Deque<DeadLetterRecord> replays = new ArrayDeque<>();
    private final Set<DeadLetterRecord> replaysInHand = new LinkedHashSet<>();

    DeadLetterRecords(DiskStore store, Reader reader, Damage damage) {
        this.store = store;
        this.reader = reader;
        this.damage = damage;
    }

    /** Puts a dead letter ahead of the backlog. Returns false after the release. */
    boolean replay(DeadLetterRecord record) {
        return store.locked(() -> {
            if (isReadable(record)) {
                replays.add(record);
                countAsQueued(record);
            } else if (!store.isReleased()) {
                finish(record);
            }
            return !store.isReleased();
        });
    }

    private void countAsQueued(DeadLetterRecord record) {
        record.segment.setState(record.at, SegmentFile.DEAD | SegmentFile.REPLAYED);
        store.remove(-1, -record.segment.size(record.at));
    }

    /** Returns false after the release. */
    boolean discard(DeadLetterRecord record) {
        store.change(() -> finish(record));
        return record.gone;
    }

    /** Points a dead letter at its copy, which is open and synced. If it has gone meanwhile, the copy is finished. */
    void move(DeadLetterRecord record, SegmentFile segment, int at) {
        store.change(() -> {
            if (record.gone) {
                reader.finish(segment, at);
            } else {
                int state = record.segment.state(record.at);
                if ((state & SegmentFile.REPLAYED) != 0) {
                    segment.setState(at, state);
                }
                reader.finish(record.segment, record.at);
                record.segment = segment;
                record.at = at;
            }
        });
    }

    /** Returns the payload of a dead letter, or null if it has gone, is damaged, or the files are released. */
    byte @Nullable [] payloadOf(DeadLetterRecord record) {
        return store.locked(() -> isReadable(record) ? record.segment.payload(record.at) : null);
    }

    /** Checks the record anew, since it may have waited for months. Damage is reported. */
    private boolean isReadable(DeadLetterRecord record) {
        if (record.gone || store.isReleased()) {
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
            reader.finish(record.segment, record.at);
        }
    }

    /** Counts a record of the log of dead letters as read and open. */
    void adopt(SegmentFile segment) {
        store.change(() -> {
            segment.progress.passed++;
            segment.progress.open++;
        });
    }

    // The store calls the rest, and holds the lock.

    @Nullable
    DeadLetterRecord nextReplay() {
        return replays.peek();
    }

    int waitingReplays() {
        return replays.size();
    }

    /** Notes that a consumer has taken the {@link #nextReplay()}. */
    void beginReplay(DeadLetterRecord record) {
        replaysInHand.add(record);
        replays.remove();
    }

    void endReplay(@Nullable DeadLetterRecord record) {
        if (record != null) {
            replaysInHand.remove(record);
            record.gone = true;
        }
    }

    /** Puts the replays that are in hand back at the front of the line, in their order. */
    void rewind() {
        List<DeadLetterRecord> inHand = new ArrayList<>(replaysInHand);
        replaysInHand.clear();
        Collections.reverse(inHand);
        for (DeadLetterRecord record : inHand) {
            replays.addFirst(record);
            countAsQueued(record);
        }
    }
}
