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
final class LetterRecords {
    private final DiskStore store;
    private final Reader reader;
    private final Damage damage;
    private final Deque<Letter> replays = new ArrayDeque<>();
    private final Set<Letter> replaysInHand = new LinkedHashSet<>();

    LetterRecords(DiskStore store, Reader reader, Damage damage) {
        this.store = store;
        this.reader = reader;
        this.damage = damage;
    }

    /** Puts a letter ahead of the backlog. Returns false after the release. */
    boolean replay(Letter letter) {
        return store.locked(() -> {
            if (store.isReleased()) {
                return false;
            }
            if (letter.segment.isRecord(letter.at, letter.segment.length)) {
                replays.add(letter);
                countAsQueued(letter);
            } else { // it may have waited for months
                damage.report(letter.segment, letter.at, letter.at + SegmentFile.RECORD_HEADER_BYTES);
                reader.finish(letter.segment, letter.at);
                letter.gone = true;
            }
            return true;
        });
    }

    private void countAsQueued(Letter letter) {
        letter.segment.setState(letter.at, SegmentFile.DEAD | SegmentFile.REPLAYED);
        store.remove(-1, -letter.segment.size(letter.at));
    }

    /** Returns false after the release. */
    boolean discard(Letter letter) {
        store.change(() -> {
            letter.gone = true;
            reader.finish(letter.segment, letter.at);
        });
        return letter.gone;
    }

    /** Points a letter at its copy, which is open and synced. If the letter has gone meanwhile, the copy is finished. */
    void move(Letter letter, SegmentFile segment, int at) {
        store.change(() -> {
            if (letter.gone) {
                reader.finish(segment, at);
            } else {
                int state = letter.segment.state(letter.at);
                if ((state & SegmentFile.REPLAYED) != 0) {
                    segment.setState(at, state);
                }
                reader.finish(letter.segment, letter.at);
                letter.segment = segment;
                letter.at = at;
            }
        });
    }

    /** Returns the payload of a letter, or null if that has gone. */
    byte @Nullable [] payloadOf(Letter letter) {
        return store.locked(() -> letter.gone || store.isReleased() ? null : letter.segment.payload(letter.at));
    }

    /** Counts a record of the letters' log as read and open. */
    void adopt(SegmentFile segment) {
        store.change(() -> {
            segment.progress.passed++;
            segment.progress.open++;
        });
    }

    // The store calls the rest, and holds the lock.

    @Nullable
    Letter nextReplay() {
        return replays.peek();
    }

    int waitingReplays() {
        return replays.size();
    }

    /** Notes that a consumer has taken the {@link #nextReplay()}. */
    void beginReplay(Letter letter) {
        replaysInHand.add(letter);
        replays.remove();
    }

    void endReplay(@Nullable Letter letter) {
        if (letter != null) {
            replaysInHand.remove(letter);
            letter.gone = true;
        }
    }

    /** Puts the replays that are in hand back at the front of the line, in their order. */
    void rewind() {
        List<Letter> inHand = new ArrayList<>(replaysInHand);
        replaysInHand.clear();
        Collections.reverse(inHand);
        for (Letter letter : inHand) {
            replays.addFirst(letter);
            countAsQueued(letter);
        }
    }
}
