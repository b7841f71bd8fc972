package io.fastqueue.worker.internal.deadletter;

import io.fastqueue.worker.DeadLetter;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The dead letters of one consumer or durable queue. It indexes a small entry for each, chooses those that a request is
 * for, and leaves the rest to the backend's {@link DeadLetterStore}.
 *
 * @param <H> the handle by which the store finds a dead letter
 */
public final class DeadLetterService<H> implements DeadLetterCatalog {
    private final DeadLetterStore<H> store;
    private final DeadLetterBounds bounds;
    private volatile UnaryOperator<Object> listedForm = UnaryOperator.identity();

    // The monitor guards these, and keeps the bounds in step with them.
    private final TreeMap<Long, DeadLetterEntry<H>> byId = new TreeMap<>();
    private final Map<String, Integer> countsByError = new HashMap<>();

    public DeadLetterService(DeadLetterStore<H> store, DeadLetterBounds bounds) {
        this.store = store;
        this.bounds = bounds;
    }

    /** Has lists show each element in another form, for a queue that holds a wrapper in place of the user's element. */
    public void listElementsAs(UnaryOperator<Object> form) {
        listedForm = form;
    }

    /** Hears from the store that it has another dead letter. The store must then update the bounds. */
    public synchronized void added(DeadLetterEntry<H> entry) {
        removed(entry.id()); // so that no id counts twice
        byId.put(entry.id(), entry);
        countsByError.merge(entry.errorClass(), 1, Integer::sum);
        bounds.add(entry);
    }

    /** Like {@link #added}, for a dead letter that has gone. Returns false if it had gone before. */
    public synchronized boolean removed(long id) {
        DeadLetterEntry<H> entry = byId.remove(id);
        if (entry != null) {
            countsByError.computeIfPresent(entry.errorClass(), (error, count) -> count == 1 ? null : count - 1);
            bounds.remove(entry);
        }
        return entry != null;
    }

    /**
     * Discards the oldest dead letters that may be dropped until the bounds hold, and returns how many went.
     *
     * @param spared how many of the newest stay in any case
     */
    public int dropSurplus(int spared) {
        return store.discard(select(DeadLetterSelection.of(bounds.surplus(spared))))
                .size();
    }

    /** Returns the selected entries, oldest first. */
    private synchronized List<DeadLetterEntry<H>> select(DeadLetterSelection selection) {
        Set<Long> ids = selection.ids();
        String errorClass = selection.errorClass();
        return (ids == null
                        ? byId.values().stream()
                        : ids.stream().map(byId::get).filter(Objects::nonNull))
                .filter(entry -> errorClass == null || errorClass.equals(entry.errorClass()))
                .sorted(DeadLetterEntry.OLDEST_FIRST)
                .toList();
    }

    /** Steps from id to id, since a stream over the map's tail would first count all of that. */
    private synchronized List<DeadLetterEntry<H>> entriesAfter(long id, int limit) {
        return Stream.iterate(byId.higherKey(id), Objects::nonNull, byId::higherKey)
                .limit(limit)
                .map(byId::get)
                .toList();
    }

    @Override
    public Page page(long after, int limit) {
        return store.exclusively(() -> {
            List<DeadLetterSummary> summaries = store.describe(entriesAfter(after, limit));
            long last = summaries.isEmpty()
                    ? after
                    : summaries.get(summaries.size() - 1).id();
            synchronized (this) {
                return new Page(summaries, byId.higherKey(last) == null ? null : last, Map.copyOf(countsByError));
            }
        });
    }

    @Override
    public List<DeadLetter<Object>> list() {
        return store.exclusively(this::readAll);
    }

    private List<DeadLetter<Object>> readAll() {
        return store.read(select(DeadLetterSelection.ALL)).stream()
                .map(each -> new DeadLetter<>(
                        each.id(),
                        listedForm.apply(each.element()),
                        each.error(),
                        each.attempts(),
                        each.failedAt(),
                        each.stage(),
                        each.sequence(),
                        each.context()))
                .toList();
    }

    @Override
    public List<DeadLetter<Object>> drain() {
        return store.exclusively(() -> {
            List<DeadLetter<Object>> read = readAll();
            List<Long> ids = read.stream().map(DeadLetter::id).toList();
            Set<Long> gone = store.discard(select(DeadLetterSelection.of(ids))).stream()
                    .map(DeadLetterEntry::id)
                    .collect(Collectors.toSet());
            return read.stream().filter(each -> gone.contains(each.id())).toList();
        });
    }

    @Override
    public int replay(DeadLetterSelection selection) {
        return store.exclusively(() -> store.replay(select(selection)).size());
    }

    @Override
    public int discard(DeadLetterSelection selection) {
        return store.exclusively(() -> store.discard(select(selection)).size());
    }

    @Override
    public synchronized int size() {
        return byId.size();
    }

    @Override
    public long lost() {
        return bounds.lost();
    }
}
