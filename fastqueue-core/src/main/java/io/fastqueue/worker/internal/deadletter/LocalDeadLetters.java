package io.fastqueue.worker.internal.deadletter;

import io.fastqueue.worker.DeadLetter;
import io.fastqueue.worker.RecordedException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Predicate;
import java.util.function.Supplier;

/**
 * The store of dead letters that only this process changes: those of a queue in memory or on disk. Each of them reads,
 * replays and discards itself, and the bounds are applied as soon as one is added.
 */
public final class LocalDeadLetters implements DeadLetterStore<LocalDeadLetter> {
    private final DeadLetterBounds bounds;
    private final DeadLetterService<LocalDeadLetter> service;
    private final RetainedSize estimator = new RetainedSize();
    private final ReentrantLock requests = new ReentrantLock();

    public LocalDeadLetters(DeadLetterBounds bounds) {
        this.bounds = bounds;
        this.service = new DeadLetterService<>(this, bounds);
    }

    public DeadLetterService<?> service() {
        return service;
    }

    public DeadLetterBounds bounds() {
        return bounds;
    }

    /**
     * Keeps the dead letters of one call, and returns the share of the store that they fill.
     *
     * @param mayDrop whether they are dropped, oldest first, when later ones need their room
     */
    public double add(List<? extends LocalDeadLetter> deadLetters, boolean mayDrop) {
        if (deadLetters.isEmpty()) {
            return 0;
        }
        DeadLetterBounds.Usage usage = DeadLetterBounds.Usage.NONE;
        int dropped;
        synchronized (service) { // so that nobody counts the surplus
            for (LocalDeadLetter each : deadLetters) {
                usage = usage.plus(restore(each, mayDrop));
            }
            dropped = service.dropSurplus(mayDrop ? deadLetters.size() : 0);
        }
        bounds.addLost(dropped);
        if (bounds.recompute()) {
            bounds.logBlocked();
        }
        return bounds.share(usage);
    }

    /** Keeps a dead letter without applying the bounds, which after a restart are not known until a consumer starts. */
    public DeadLetterEntry<LocalDeadLetter> restore(LocalDeadLetter deadLetter, boolean mayDrop) {
        DeadLetterSummary summary = deadLetter.summary();
        DeadLetterEntry<LocalDeadLetter> entry = new DeadLetterEntry<>(
                summary.id(),
                summary.id(),
                RecordedException.classNameOf(summary.error()),
                deadLetter.bytes(),
                deadLetter.heapBytes(estimator),
                () -> mayDrop,
                deadLetter);
        service.added(entry);
        return entry;
    }

    @Override
    public List<DeadLetterSummary> describe(List<DeadLetterEntry<LocalDeadLetter>> entries) {
        return entries.stream().map(entry -> entry.handle().summary()).toList();
    }

    @Override
    public List<DeadLetter<Object>> read(List<DeadLetterEntry<LocalDeadLetter>> entries) {
        List<DeadLetter<Object>> read = new ArrayList<>();
        for (DeadLetterEntry<LocalDeadLetter> entry : entries) {
            DeadLetter<Object> deadLetter = entry.handle().read();
            if (deadLetter == null) {
                remove(entry, LocalDeadLetter::discard);
            } else {
                read.add(deadLetter);
            }
        }
        return read;
    }

    @Override
    public List<DeadLetterEntry<LocalDeadLetter>> replay(List<DeadLetterEntry<LocalDeadLetter>> entries) {
        return entries.stream()
                .filter(entry -> remove(entry, LocalDeadLetter::replay))
                .toList();
    }

    @Override
    public List<DeadLetterEntry<LocalDeadLetter>> discard(List<DeadLetterEntry<LocalDeadLetter>> entries) {
        return entries.stream()
                .filter(entry -> remove(entry, LocalDeadLetter::discard))
                .toList();
    }

    /** The entry leaves first, or a replayed element could fail again and find its own room taken. */
    private boolean remove(DeadLetterEntry<LocalDeadLetter> entry, Predicate<LocalDeadLetter> action) {
        if (!service.removed(entry.id())) {
            return false;
        }
        boolean gone = false;
        try {
            gone = action.test(entry.handle());
            return gone;
        } finally {
            if (!gone) {
                service.added(entry);
            }
        }
    }

    @Override
    public <R> R exclusively(Supplier<R> request) {
        requests.lock();
        try {
            return request.get();
        } finally {
            requests.unlock();
            estimator.forget();
            if (bounds.isFull()) {
                bounds.update();
            }
        }
    }
}
