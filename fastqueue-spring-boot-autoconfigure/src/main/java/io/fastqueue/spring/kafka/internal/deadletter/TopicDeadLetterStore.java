package io.fastqueue.spring.kafka.internal.deadletter;

import io.fastqueue.PushContext;
import io.fastqueue.spring.kafka.internal.format.RecordFormat;
import io.fastqueue.worker.DeadLetter;
import io.fastqueue.worker.internal.deadletter.DeadLetterBounds;
import io.fastqueue.worker.internal.deadletter.DeadLetterEntry;
import io.fastqueue.worker.internal.deadletter.DeadLetterStore;
import io.fastqueue.worker.internal.deadletter.DeadLetterSummary;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import org.apache.kafka.common.header.Headers;
import org.jspecify.annotations.Nullable;

/** Reads dead letters from their topic, and replays or discards them by writing {@link Mark}s, on the keeper's thread. */
record TopicDeadLetterStore(DeadLetterKeeper keeper, DeadLetterHeaders headers, RecordFormat format)
        implements DeadLetterStore<TopicDeadLetter> {

    /** The size of the records in a list or page. Their elements take room too. */
    private static final long MAX_LISTED_BYTES = DeadLetterBounds.MAX_HEAP_BYTES / 2;

    @Override
    public List<DeadLetterSummary> describe(List<DeadLetterEntry<TopicDeadLetter>> entries) {
        return fetch(entries, (summary, value) -> summary);
    }

    @Override
    public List<DeadLetter<Object>> read(List<DeadLetterEntry<TopicDeadLetter>> entries) {
        return fetch(entries, (summary, value) -> summary.withElement(format.readOrBytes(value)));
    }

    private <R> List<R> fetch(
            List<DeadLetterEntry<TopicDeadLetter>> entries, BiFunction<DeadLetterSummary, byte[], R> mapper) {
        List<R> results = new ArrayList<>();
        keeper.log
                .fetch(handlesOf(entries), MAX_LISTED_BYTES)
                .forEach((deadLetter, record) ->
                        results.add(mapper.apply(summaryOf(deadLetter, record.headers()), record.value())));
        return results;
    }

    private DeadLetterSummary summaryOf(TopicDeadLetter deadLetter, Headers stored) {
        return new DeadLetterSummary(
                keeper.open.idOf(deadLetter),
                Instant.ofEpochMilli(deadLetter.timestamp()),
                headers.stage(stored),
                headers.attempts(stored),
                headers.error(stored),
                contextOf(stored));
    }

    private @Nullable PushContext contextOf(Headers stored) {
        try {
            return format.contextOf(stored);
        } catch (RuntimeException unreadable) {
            return null;
        }
    }

    @Override
    public List<DeadLetterEntry<TopicDeadLetter>> replay(List<DeadLetterEntry<TopicDeadLetter>> entries) {
        keeper.log.mark(Mark.Kind.REPLAY, handlesOf(entries));
        return entries;
    }

    @Override
    public List<DeadLetterEntry<TopicDeadLetter>> discard(List<DeadLetterEntry<TopicDeadLetter>> entries) {
        keeper.log.mark(Mark.Kind.SETTLED, handlesOf(entries));
        return entries;
    }

    private static List<TopicDeadLetter> handlesOf(List<DeadLetterEntry<TopicDeadLetter>> entries) {
        return entries.stream().map(DeadLetterEntry::handle).toList();
    }

    @Override
    public <R> R exclusively(Supplier<R> request) {
        return keeper.call(request);
    }
}
