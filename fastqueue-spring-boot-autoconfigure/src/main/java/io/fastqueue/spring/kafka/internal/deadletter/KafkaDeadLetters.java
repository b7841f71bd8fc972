package io.fastqueue.spring.kafka.internal.deadletter;

import io.fastqueue.worker.DeadLetter;
import io.fastqueue.worker.internal.deadletter.DeadLetterCatalog;
import io.fastqueue.worker.internal.deadletter.DeadLetterIds;
import io.fastqueue.worker.internal.deadletter.DeadLetterSelection;
import io.fastqueue.worker.internal.deadletter.DeadLetterSummary;
import io.fastqueue.worker.internal.durable.DurableSource.UnavailableException;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.ToIntFunction;
import java.util.stream.Stream;

/**
 * The dead letters of a Kafka queue: those on its dead-letter topic, and this instance's unsendable elements. A replay or
 * discard deals with the unsendable ones first, so that those do not depend on the broker.
 */
public final class KafkaDeadLetters implements DeadLetterCatalog {

    private final DeadLetterKeeper keeper;
    private final DeadLetterCatalog onTopic;
    private final DeadLetterCatalog unsendable;

    public KafkaDeadLetters(DeadLetterKeeper keeper, DeadLetterCatalog unsendable) {
        this.keeper = keeper;
        this.onTopic = keeper.service;
        this.unsendable = unsendable;
    }

    @Override
    public List<DeadLetter<Object>> list() {
        return oldestFirst(onTopic.list(), unsendable.list());
    }

    @Override
    public List<DeadLetter<Object>> drain() {
        return oldestFirst(onTopic.drain(), unsendable.drain());
    }

    private static List<DeadLetter<Object>> oldestFirst(List<DeadLetter<Object>> some, List<DeadLetter<Object>> more) {
        return Stream.concat(some.stream(), more.stream())
                .sorted(Comparator.comparing(DeadLetter::failedAt))
                .toList();
    }

    /** The unsendable elements have the lowest ids, so the topic fills what room they leave on the page. */
    @Override
    public Page page(long after, int limit) {
        Page first = unsendable.page(after, limit);
        long last =
                first.letters().stream().mapToLong(DeadLetterSummary::id).max().orElse(after);
        Page rest = onTopic.page(last, limit - first.letters().size());
        Map<String, Integer> errors = new HashMap<>(rest.errors());
        first.errors().forEach((error, count) -> errors.merge(error, count, Integer::sum));
        return new Page(
                Stream.concat(first.letters().stream(), rest.letters().stream()).toList(),
                first.next() != null ? first.next() : rest.next(),
                errors);
    }

    @Override
    public int replay(DeadLetterSelection selection) {
        return thenOnTopic(selection, unsendable.replay(selection), onTopic::replay);
    }

    @Override
    public int discard(DeadLetterSelection selection) {
        return thenOnTopic(selection, unsendable.discard(selection), onTopic::discard);
    }

    /** Does the topic's part of a request, unless that is only for unsendable elements. Returns the count of both parts. */
    private int thenOnTopic(DeadLetterSelection selection, int unsendables, ToIntFunction<DeadLetterSelection> work) {
        Set<Long> ids = selection.ids();
        if (ids != null && ids.stream().allMatch(id -> id < DeadLetterIds.LIMIT)) {
            return unsendables;
        }
        try {
            return unsendables + work.applyAsInt(selection);
        } catch (UnavailableException e) {
            throw unsendables == 0
                    ? e
                    : new UnavailableException(
                            e.getMessage() + " The request did succeed for the " + unsendables
                                    + " unsendable element(s) of this instance.",
                            e);
        }
    }

    @Override
    public int size() {
        return onTopic.size() + unsendable.size();
    }

    @Override
    public long lost() {
        return onTopic.lost() + keeper.log.expired() + unsendable.lost();
    }
}
