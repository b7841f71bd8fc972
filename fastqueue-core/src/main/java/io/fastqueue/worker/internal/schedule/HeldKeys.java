package io.fastqueue.worker.internal.schedule;

import io.fastqueue.internal.backend.Attempts;
import io.fastqueue.internal.backend.Backend;
import io.fastqueue.internal.backend.Delays;
import io.fastqueue.internal.backend.KeyBacklog;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * What waits under each key of a queue that does not know that itself. Its elements are in three places: the {@link Delays},
 * the line, and the scheduler's lanes. A line cannot be searched, so it is read ahead: on disk by the {@link Delays}, and in
 * memory into the lanes. Elements move through those places in that order, so a search in the same order misses none.
 */
public final class HeldKeys implements KeyBacklog {
    private static final Comparator<Figures> LARGEST_FIRST =
            Comparator.comparingInt(Figures::count).reversed();

    private final KeyedScheduler scheduler;
    private final Backend backend;

    public HeldKeys(KeyedScheduler scheduler) {
        this.scheduler = scheduler;
        this.backend = scheduler.input.backend;
    }

    @Override
    public List<Figures> largest(int limit) {
        Delays delays = backend.delays();
        if (delays == null) {
            return inLanes(limit);
        }
        readAhead();
        Map<String, Figures> byKey = new HashMap<>();
        inLanes(limit).forEach(figures -> byKey.merge(figures.key(), figures, HeldKeys::sum));
        delays.figures(limit, byKey.keySet(), scheduler::keyTextOf)
                .forEach(figures -> byKey.merge(figures.key(), figures, HeldKeys::sum));
        return byKey.values().stream().sorted(LARGEST_FIRST).limit(limit).toList();
    }

    @Override
    public Optional<Figures> largestKnown() {
        return scheduler.locked(
                () -> waiting().max(Comparator.comparingInt(HeldKeys::countOf)).map(HeldKeys::figuresOf));
    }

    private void readAhead() {
        if (!backend.isDurable()) {
            scheduler.readAhead(backend.depth());
        }
    }

    private Stream<Lane> waiting() {
        return scheduler.lanes().stream().filter(lane -> countOf(lane) > 0);
    }

    private List<Figures> inLanes(int limit) {
        return scheduler.locked(() -> waiting()
                .sorted(Comparator.comparingInt(HeldKeys::countOf).reversed())
                .limit(limit)
                .map(HeldKeys::figuresOf)
                .toList());
    }

    private static int countOf(Lane lane) {
        return lane.size() + (lane.retry == null ? 0 : Math.min(lane.taken, lane.retry.size()));
    }

    private static Figures figuresOf(Lane lane) {
        long now = System.nanoTime();
        Waiting oldest = lane.retry != null && lane.retry.size() > 0 ? lane.retry : lane;
        Attempts attempts = oldest instanceof DeferredBatch || lane.upToStoredRetry > 0 ? lane.attempts : Attempts.NONE;
        long wait = Math.max(lane.pauseLeft(), attempts.isRetry() ? attempts.dueAt() - now : 0);
        return new Figures(
                lane.key.text(),
                countOf(lane),
                Duration.ofNanos(Math.max(0, now - oldest.since())),
                attempts.failed(),
                wait > 0 ? Instant.now().plusNanos(wait) : null,
                attempts.isRetry() || lane.failures == null ? attempts.lastErrorClass() : lane.failures.lastError());
    }

    /** Adds up the figures of a key's first elements, and of those behind them. */
    private static Figures sum(Figures first, Figures rest) {
        Duration age = Collections.max(List.of(first.oldestAge(), rest.oldestAge()));
        return new Figures(
                first.key(), first.count() + rest.count(), age, first.attempts(), first.nextDueAt(), first.lastError());
    }

    @Override
    public int discard(String key) {
        Delays delays = backend.delays();
        if (delays == null) {
            throw new UnsupportedOperationException("The queue cannot discard a key, because "
                    + (backend.isDurable()
                            ? "single records cannot be removed from a Kafka topic"
                            : "it is an IQueue of your own class, whose elements cannot be searched"));
        }
        int delayed = delays.discard(key, scheduler::keyTextOf);
        readAhead();
        return delayed
                + scheduler.locked(
                        () -> waiting().filter(lane -> lane.key.text().equals(key)).toList().stream()
                                .mapToInt(scheduler::discard)
                                .sum());
    }
}
