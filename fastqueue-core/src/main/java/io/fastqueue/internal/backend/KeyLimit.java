package io.fastqueue.internal.backend;

import io.fastqueue.internal.Waiters;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;

/** How many elements wait under each key of a queue with a limit per key. Only a holder of the admission lock adds new ones. */
public final class KeyLimit {
    /** The producers that wait for a key. Those that wait for the queue's room would take each other's signals. */
    public final Waiters producers = new Waiters(() -> true, () -> 0, () -> 0);

    public final int max;

    private final Map<String, Integer> counts = new ConcurrentHashMap<>();

    public KeyLimit(int max) {
        this.max = max;
    }

    public int countOf(String key) {
        return counts.getOrDefault(key, 0);
    }

    /** Counts an element of a key as waiting or, with -1, as gone. That may come first, as consumers take no lock. */
    public void add(String key, int change) {
        Integer count = counts.merge(key, change, (before, more) -> before + more == 0 ? null : before + more);
        if (change < 0 && Objects.requireNonNullElse(count, 0) == max - 1) {
            producers.wakeAll();
        }
    }
}
