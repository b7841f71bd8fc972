package io.fastqueue.spring.kafka.internal.deadletter;

import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.ArgumentMatchers.any;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.when;

import io.fastqueue.worker.internal.deadletter.DeadLetterBounds;
import io.fastqueue.worker.internal.deadletter.DeadLetterEntry;
import io.fastqueue.worker.internal.deadletter.DeadLetterIds;
import io.fastqueue.worker.internal.deadletter.DeadLetterService;
import io.fastqueue.worker.internal.deadletter.DeadLetterStore;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class OpenDeadLettersTest {

    private final DeadLetterBounds bounds = new DeadLetterBounds("Queue 'orders'", () -> 0, 10_000, () -> {});

    /** An instance of the application, with a store that tells which dead letters its service lists. */
    private record Instance(
            OpenDeadLetters open, DeadLetterService<TopicDeadLetter> service, List<TopicDeadLetter> read) {
        @SuppressWarnings("unchecked")
        static Instance withRoom(int room, DeadLetterBounds bounds) {
            List<TopicDeadLetter> read = new ArrayList<>();
            DeadLetterStore<TopicDeadLetter> store = mock(DeadLetterStore.class);
            when(store.exclusively(any()))
                    .then(call -> call.<Supplier<?>>getArgument(0).get());
            when(store.read(any())).then(call -> {
                call.<List<DeadLetterEntry<TopicDeadLetter>>>getArgument(0).forEach(entry -> read.add(entry.handle()));
                return List.of();
            });
            DeadLetterService<TopicDeadLetter> service = new DeadLetterService<>(store, bounds);
            return new Instance(new OpenDeadLetters(service, bounds, room), service, read);
        }

        List<TopicDeadLetter> listed() {
            read.clear();
            service.list();
            return read;
        }
    }

    private static TopicDeadLetter letter(int partition, long offset) {
        return new TopicDeadLetter(partition, offset, offset, 1, 0, Set.of(), "java.io.IOException");
    }

    @Test
    void anIndexWithoutRoomRefusesLettersAndFillsTheStore() {
        OpenDeadLetters index = Instance.withRoom(8, bounds).open;
        assertThat(LongStream.range(0, 20).filter(offset -> index.add(letter(0, offset))))
                .hasSize(8);
        index.updateBounds();
        assertThat(bounds.isFull()).isTrue();

        index.apply(new Mark(Mark.Kind.SETTLED, 0, 0, 5));
        index.updateBounds();

        assertThat(bounds.isFull()).isFalse();
        assertThat(index.add(letter(0, 8))).isTrue();
    }

    @Test
    void aMarkDoesNotReachOverRecordsThatHaveNotBeenRead() {
        OpenDeadLetters open = Instance.withRoom(8, bounds).open;
        open.setReadTo(0, 3);
        open.addWritten(letter(0, 7), false);

        assertThat(open.marksFor(Mark.Kind.SETTLED, List.of(letter(0, 7))))
                .containsExactly(new Mark(Mark.Kind.SETTLED, 0, 7, 7));
    }

    @Test
    void idsAreAboveThoseOfUnsendableElementsAndExactInABrowser() {
        assertThat(letter(0, 0).id()).isGreaterThan(DeadLetterIds.SHARED.next());
        assertThat(letter(99_999, 40_000_000_000L).id()).isLessThan(1L << 53);
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3, 4, 5})
    void anotherInstanceComesToTheSameLettersFromCompactedMarksInAnyOrder(long seed) {
        Random random = new Random(seed);
        List<TopicDeadLetter> all = LongStream.range(0, 600)
                .filter(offset -> random.nextBoolean()) // the rest are of other groups
                .mapToObj(offset -> letter(random.nextInt(2), offset))
                .toList();
        Instance first =
                instanceThatRead(all.stream().<Object>map(letter -> letter).toList());
        List<TopicDeadLetter> listed = new ArrayList<>(all);
        List<TopicDeadLetter> replaying = new ArrayList<>();
        Map<List<Object>, Mark> compacted = new LinkedHashMap<>();
        for (int step = 0; step < 30; step++) {
            Mark.Kind kind = random.nextBoolean() ? Mark.Kind.REPLAY : Mark.Kind.SETTLED;
            List<TopicDeadLetter> from = kind == Mark.Kind.SETTLED && random.nextBoolean() ? replaying : listed;
            List<TopicDeadLetter> chosen =
                    from.stream().filter(letter -> random.nextInt(12) == 0).toList();
            from.removeAll(chosen);
            if (kind == Mark.Kind.REPLAY) {
                replaying.addAll(chosen);
            }
            for (Mark mark : first.open.marksFor(kind, chosen)) {
                first.open.apply(mark);
                compacted.put(List.of(kind, mark.partition(), mark.first()), mark);
            }
        }
        List<Object> records = new ArrayList<>(all);
        records.addAll(compacted.values());
        Collections.shuffle(records, random);

        for (Instance instance : List.of(first, instanceThatRead(records))) {
            assertThat(instance.listed()).isNotEmpty().isEqualTo(listed).hasSize(instance.service.size());
            assertThat(instance.open.replaying()).isNotEmpty().containsExactlyInAnyOrderElementsOf(replaying);
        }
    }

    private Instance instanceThatRead(List<Object> records) {
        Instance instance = Instance.withRoom(1000, new DeadLetterBounds("test", () -> 0, 10_000, () -> {}));
        OpenDeadLetters index = instance.open;
        for (Object record : records) {
            if (record instanceof Mark mark) {
                index.apply(mark);
            } else {
                index.add((TopicDeadLetter) record);
            }
        }
        index.setReadTo(0, 600);
        index.setReadTo(1, 600);
        return instance;
    }
}
