package io.fastqueue.spring.kafka.internal;

import io.fastqueue.PushContext;
import io.fastqueue.worker.DeadLetter;
import io.fastqueue.worker.DeadLetters;
import io.fastqueue.worker.internal.DeadLetterStore;
import io.fastqueue.worker.internal.DurableSource.UnavailableException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.Headers;
import org.jspecify.annotations.Nullable;

/**
 * The dead letters of a Kafka queue: those on its dead-letter topic, and this instance's unsendable elements. A replay or
 * discard deals with the unsendable ones first, so that those do not depend on the broker.
 */
final class KafkaDeadLetters implements DeadLetters<Object> {

    /** The size of the records in a list. Their elements take room too. */
    private static final long MAX_LISTED_BYTES = DeadLetterStore.MAX_RETAINED / 2;

    private static final long NO_SEQUENCE = -1;

    private final LetterKeeper keeper;
    private final LetterIndex index;
    private final RecordFormat format;
    private final LetterFormat letterFormat;
    private final DeadLetters<Object> unsendable;

    @SuppressWarnings("unchecked") // its elements are only read
    KafkaDeadLetters(Route route, LetterKeeper keeper, RecordFormat format, DeadLetters<?> unsendable) {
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
            Headers headers = record.headers();
            letters.add(new DeadLetter<>(
                    letter.id(),
                    format.readOrBytes(record.value()),
                    letterFormat.error(headers),
                    letterFormat.attempts(headers),
                    Instant.ofEpochMilli(letter.timestamp()),
                    letterFormat.stage(headers),
                    NO_SEQUENCE,
                    contextOf(headers)));
        });
        return letters;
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
    public int discard() {
        return onTopic(unsendable.discard(), (admin, log) -> {
            int total = log.mark(admin, Mark.Kind.SETTLED, index.listed());
            for (int last = total; last > 0 && log.hasUnread(); total += last) {
                log.catchUp(admin);
                last = log.mark(admin, Mark.Kind.SETTLED, index.listed());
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
                unsendables,
                (admin, log) -> log.mark(
                        admin,
                        kind,
                        index.listed().stream()
                                .filter(letter -> chosen.contains(letter.id()))
                                .toList()));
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
        return keeper.store.lost() + unsendable.lost();
    }
}
