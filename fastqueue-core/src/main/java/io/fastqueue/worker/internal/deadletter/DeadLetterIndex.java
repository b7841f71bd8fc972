package io.fastqueue.worker.internal.deadletter;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The entries of a {@link DeadLetterService} by id, and how many there are of each error's class. */
final class DeadLetterIndex<H> {
    private final TreeMap<Long, DeadLetterEntry<H>> byId = new TreeMap<>();
    private final Map<String, Integer> countsByError = new HashMap<>();

    synchronized void add(DeadLetterEntry<H> entry) {
        byId.put(entry.id(), entry);
        countsByError.merge(entry.errorClass(), 1, Integer::sum);
    }

    synchronized @Nullable DeadLetterEntry<H> remove(long id) {
        DeadLetterEntry<H> entry = byId.remove(id);
        if (entry != null) {
            countsByError.computeIfPresent(entry.errorClass(), (error, count) -> count == 1 ? null : count - 1);
        }
        return entry;
    }

    /** Returns the selected entries, oldest first. */
    synchronized List<DeadLetterEntry<H>> select(DeadLetterSelection selection) {
        Set<Long> ids = selection.ids();
        String errorClass = selection.errorClass();
        return (ids == null
                        ? byId.values().stream()
                        : ids.stream().map(byId::get).filter(Objects::nonNull))
                .filter(entry -> errorClass == null || errorClass.equals(entry.errorClass()))
                .sorted(DeadLetterEntry.OLDEST_FIRST)
                .toList();
    }

    /** Returns up to {@code limit} entries with ids above a given one, in the order of their ids. */
    synchronized List<DeadLetterEntry<H>> after(long id, int limit) {
        List<DeadLetterEntry<H>> entries = new ArrayList<>();
        // A stream would count all that follow first.
        Iterator<DeadLetterEntry<H>> following =
                byId.tailMap(id, false).values().iterator();
        while (entries.size() < limit && following.hasNext()) {
            entries.add(following.next());
        }
        return entries;
    }

    synchronized Map<String, Integer> countsByError() {
        return Map.copyOf(countsByError);
    }

    synchronized int size() {
        return byId.size();
    }
}
