package io.fastqueue.worker.internal.deadletter;

import io.fastqueue.worker.DeadLetter;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;

/**
 * The dead letters of one consumer or durable queue. It keeps a small entry for each, chooses those that a request is for,
 * and leaves the rest to the backend's {@link DeadLetterStore}. Its monitor keeps the index and the bounds in step.
 *
 * @param <H> the handle by which the store finds a dead letter
 */
public final class DeadLetterService<H> implements DeadLetterCatalog {
    private final DeadLetterIndex<H> index = new DeadLetterIndex<>();
    private final DeadLetterStore<H> store;
    private final DeadLetterBounds bounds;
    private volatile UnaryOperator<Object> listedForm = UnaryOperator.identity();

    public DeadLetterService(DeadLetterStore<H> store, DeadLetterBounds bounds) {
        this.store = store;
        this.bounds = bounds;
    }

    /** Has lists show each element in another form, for a queue that holds a wrapper in place of the user's element. */
    public void listElementsAs(UnaryOperator<Object> form) {
        listedForm = form;
    }

    /** Hears from the store that it has another dead letter. The store then {@linkplain DeadLetterBounds#update updates}. */
    public synchronized void added(DeadLetterEntry<H> entry) {
        removed(entry.id()); // so that no id counts twice
        index.add(entry);
        bounds.add(entry);
    }

    /** Like {@link #added}, for a dead letter that has gone. Returns false if it had gone before. */
    public synchronized boolean removed(long id) {
        DeadLetterEntry<H> entry = index.remove(id);
        if (entry != null) {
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
        return store.discard(index.select(DeadLetterSelection.of(bounds.surplus(spared))))
                .size();
    }

    @Override
    public Page page(long after, int limit) {
        return store.exclusively(() -> {
            List<DeadLetterSummary> summaries = store.describe(index.after(after, limit));
            long last = summaries.isEmpty()
                    ? after
                    : summaries.get(summaries.size() - 1).id();
            return new Page(summaries, index.after(last, 1).isEmpty() ? null : last, index.countsByError());
        });
    }

    @Override
    public List<DeadLetter<Object>> list() {
        return store.exclusively(this::readAll);
    }

    private List<DeadLetter<Object>> readAll() {
        return store.read(index.select(DeadLetterSelection.ALL)).stream()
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
            Set<Long> gone = store.discard(index.select(DeadLetterSelection.of(ids))).stream()
                    .map(DeadLetterEntry::id)
                    .collect(Collectors.toSet());
            return read.stream().filter(each -> gone.contains(each.id())).toList();
        });
    }

    @Override
    public int replay(DeadLetterSelection selection) {
        return store.exclusively(() -> store.replay(index.select(selection)).size());
    }

    @Override
    public int discard(DeadLetterSelection selection) {
        return store.exclusively(() -> store.discard(index.select(selection)).size());
    }

    @Override
    public synchronized int size() {
        return index.size();
    }

    @Override
    public long lost() {
        return bounds.lost();
    }
}
