package io.fastqueue.spring.kafka.internal.deadletter;

import io.fastqueue.PushContext;
import io.fastqueue.spring.kafka.internal.client.Route;
import io.fastqueue.spring.kafka.internal.format.RecordFormat;
import io.fastqueue.worker.DeadLetter;
import io.fastqueue.worker.DeadLetters;
import io.fastqueue.worker.internal.DeadLetterCatalog;
import io.fastqueue.worker.internal.DeadLetterStore;
import io.fastqueue.worker.internal.DurableSource.UnavailableException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.Headers;
import org.jspecify.annotations.Nullable;

/**
 * The dead letters of a Kafka queue: those on its dead-letter topic, and this instance's unsendable elements. A replay or
 * discard deals with the unsendable ones first, so that those do not depend on the broker.
 */
public final class KafkaDeadLetters implements DeadLetters<Object>, DeadLetterCatalog {

    /** The size of the records in a list. Their elements take room too. */
    private static final long MAX_LISTED_BYTES = DeadLetterStore.MAX_RETAINED / 2;

    private static final long NO_SEQUENCE = -1;

    private final LetterKeeper keeper;
    private final LetterIndex index;
    private final RecordFormat format;
    private final LetterFormat letterFormat;
    private final DeadLetters<Object> unsendable;

    @SuppressWarnings("unchecked") // its elements are only read
    public KafkaDeadLetters(Route route, LetterKeeper keeper, RecordFormat format, DeadLetters<?> unsendable) {
        this.keeper = keeper;
        this.index = keeper.index;
        this.format = format;
        this.letterFormat = new LetterFormat(route);
        this.unsendable = (DeadLetters<Object>) unsendable;
    }

    @Override
    public List<DeadLetter<Object>> list() {
        return oldestFirst(listTopic(), unsendable.list());
    }

    @Override
    public List<DeadLetter<Object>> drain() {
        List<DeadLetter<Object>> letters = listTopic();
        mark(Mark.Kind.SETTLED, letters.stream().map(DeadLetter::id).toList(), 0);
        return oldestFirst(letters, unsendable.drain());
    }

    private List<DeadLetter<Object>> listTopic() {
        Map<Letter, ConsumerRecord<byte[], byte[]>> records =
                keeper.call((admin, log) -> log.fetch(index.listed(), MAX_LISTED_BYTES));
        List<DeadLetter<Object>> letters = new ArrayList<>();
        records.forEach((letter, record) -> {
            Summary summary = summaryOf(letter, record.headers());
            letters.add(new DeadLetter<>(
                    summary.id(),
                    format.readOrBytes(record.value()),
                    summary.error(),
                    summary.attempts(),
                    summary.failedAt(),
                    summary.stage(),
                    NO_SEQUENCE,
                    summary.context()));
        });
        return letters;
    }

    /** The unsendable elements have the lowest ids. A page of large records is cut short, as a list is. */
    @Override
    public Page page(long after, int limit) {
        Page local = DeadLetterCatalog.of(unsendable).page(after, limit);
        return keeper.call((admin, log) -> {
            List<Summary> letters = new ArrayList<>(local.letters());
            if (letters.size() < limit) {
                log.fetch(index.listedAfter(after, limit - letters.size()), MAX_LISTED_BYTES)
                        .forEach((letter, record) -> letters.add(summaryOf(letter, record.headers())));
            }
            long last =
                    letters.isEmpty() ? after : letters.get(letters.size() - 1).id();
            boolean more = local.next() != null || !index.listedAfter(last, 1).isEmpty();
            Map<String, Integer> errors = new HashMap<>(index.countsByError());
            local.errors().forEach((error, count) -> errors.merge(error, count, Integer::sum));
            return new Page(letters, more ? last : null, errors);
        });
    }

    private Summary summaryOf(Letter letter, Headers headers) {
        return new Summary(
                letter.id(),
                Instant.ofEpochMilli(letter.timestamp()),
                letterFormat.stage(headers),
                letterFormat.attempts(headers),
                letterFormat.error(headers),
                contextOf(headers));
    }

    private @Nullable PushContext contextOf(Headers headers) {
        try {
            return format.contextOf(headers);
        } catch (RuntimeException unreadable) {
            return null;
        }
    }

    private static List<DeadLetter<Object>> oldestFirst(List<DeadLetter<Object>> some, List<DeadLetter<Object>> more) {
        List<DeadLetter<Object>> all = new ArrayList<>(some);
        all.addAll(more);
        all.sort(Comparator.comparing(DeadLetter::failedAt));
        return all;
    }

    @Override
    public int replay() {
        return onTopic(
                unsendable.replay(),
                (admin, log) -> log.mark(admin, Mark.Kind.REPLAY, index.listed()) + log.replayUnread(admin));
    }

    @Override
    public int replay(Collection<Long> ids) {
        return mark(Mark.Kind.REPLAY, ids, unsendable.replay(ids));
    }

    @Override
    public int replayGroup(String errorClass) {
        return onTopic(
                DeadLetterCatalog.of(unsendable).replayGroup(errorClass),
                (admin, log) -> log.mark(admin, Mark.Kind.REPLAY, listed(failedWith(errorClass))));
    }

    @Override
    public int discardGroup(String errorClass) {
        return settle(DeadLetterCatalog.of(unsendable).discardGroup(errorClass), failedWith(errorClass));
    }

    private static Predicate<Letter> failedWith(String errorClass) {
        return letter -> letter.error().equals(errorClass);
    }

    private List<Letter> listed(Predicate<Letter> chosen) {
        return index.listed().stream().filter(chosen).toList();
    }

    @Override
    public int discard() {
        return settle(unsendable.discard(), letter -> true);
    }

    /** Goes on with the letters that the index had no room for, as long as it makes room. */
    private int settle(int unsendables, Predicate<Letter> chosen) {
        return onTopic(unsendables, (admin, log) -> {
            int total = log.mark(admin, Mark.Kind.SETTLED, listed(chosen));
            for (int last = total; last > 0 && log.hasUnread(); total += last) {
                log.catchUp(admin);
                last = log.mark(admin, Mark.Kind.SETTLED, listed(chosen));
            }
            return total;
        });
    }

    @Override
    public int discard(Collection<Long> ids) {
        return mark(Mark.Kind.SETTLED, ids, unsendable.discard(ids));
    }

    private int mark(Mark.Kind kind, Collection<Long> ids, int unsendables) {
        Set<Long> chosen = Set.copyOf(ids);
        if (chosen.stream().allMatch(id -> id < Letter.FIRST_ID)) {
            return unsendables;
        }
        return onTopic(
                unsendables, (admin, log) -> log.mark(admin, kind, listed(letter -> chosen.contains(letter.id()))));
    }

    /** Returns how many letters some work has dealt with, plus the unsendable elements that were before it. */
    private int onTopic(int unsendables, LetterKeeper.Work<Integer> work) {
        try {
            return unsendables + keeper.call(work);
        } catch (UnavailableException e) {
            throw unsendables == 0
                    ? e
                    : new UnavailableException(
                            e.getMessage() + " It has dealt with its " + unsendables + " unsendable element(s).", e);
        }
    }

    @Override
    public int size() {
        return index.size() + unsendable.size();
    }

    @Override
    public long lost() {
        return keeper.lost() + unsendable.lost();
    }
}
