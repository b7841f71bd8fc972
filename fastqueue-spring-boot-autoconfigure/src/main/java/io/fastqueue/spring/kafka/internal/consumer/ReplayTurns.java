package io.fastqueue.spring.kafka.internal.consumer;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;

/**
 * Lets replayed dead letters and live records take turns, so that neither kind waits for all of the other. Live records keep
 * their order. A replay is older than any live record of its key, so it goes out of turn if one of those comes up first.
 */
final class ReplayTurns {

    private ReplayTurns() {}

    static List<FetchedRecord> arrange(List<FetchedRecord> records, boolean replayFirst, boolean keepsKeyOrder) {
        Queue<FetchedRecord> live = new ArrayDeque<>();
        Queue<FetchedRecord> replays = new ArrayDeque<>();
        Map<ByteBuffer, List<FetchedRecord>> replaysByKey = new HashMap<>();
        for (FetchedRecord record : records) {
            (record.isReplay() ? replays : live).add(record);
            ByteBuffer key = keepsKeyOrder && record.isReplay() ? record.key() : null;
            if (key != null) {
                replaysByKey.computeIfAbsent(key, unused -> new ArrayList<>()).add(record);
            }
        }
        Set<FetchedRecord> arranged = new LinkedHashSet<>(); // a replay keeps the first place that it gets
        for (boolean replaysTurn = replayFirst; !live.isEmpty(); replaysTurn = !replaysTurn) {
            if (replaysTurn && !replays.isEmpty()) {
                arranged.add(replays.remove());
            } else {
                FetchedRecord next = live.remove();
                List<FetchedRecord> older = replaysByKey.remove(next.key());
                if (older != null) {
                    arranged.addAll(older);
                }
                arranged.add(next);
            }
        }
        arranged.addAll(replays);
        return new ArrayList<>(arranged);
    }
}
