package io.fastqueue.spring.kafka.internal.deadletter;

import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.QueueBuilder;
import io.fastqueue.worker.internal.DeadLetterStore;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LetterIndexTest {

    private final DeadLetterStore<Object> store =
            new DeadLetterStore<>("Queue 'orders'", QueueBuilder.named("orders").build(), 10_000, () -> {});

    private static Letter letter(int partition, long offset) {
        return new Letter(partition, offset, offset, 1, 0, Set.of(), "java.io.IOException");
    }

    @Test
    void anIndexWithoutRoomRefusesLettersAndFillsTheStore() {
        LetterIndex index = new LetterIndex(store, 8);
        assertThat(LongStream.range(0, 20).filter(offset -> index.add(letter(0, offset))))
                .hasSize(8);
        index.updateStore();
        assertThat(store.isFull()).isTrue();

        index.apply(new Mark(Mark.Kind.SETTLED, 0, 0, 5));
        index.updateStore();

        assertThat(store.isFull()).isFalse();
        assertThat(index.add(letter(0, 8))).isTrue();
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3, 4, 5})
    void anotherInstanceComesToTheSameLettersFromCompactedMarksInAnyOrder(long seed) {
        Random random = new Random(seed);
        List<Letter> all = LongStream.range(0, 600)
                .filter(offset -> random.nextBoolean()) // the rest are of other groups
                .mapToObj(offset -> letter(random.nextInt(2), offset))
                .toList();
        LetterIndex first = indexOf(all.stream().<Object>map(letter -> letter).toList());
        List<Letter> listed = new ArrayList<>(all);
        List<Letter> replaying = new ArrayList<>();
        Map<List<Object>, Mark> compacted = new LinkedHashMap<>();
        for (int step = 0; step < 30; step++) {
            Mark.Kind kind = random.nextBoolean() ? Mark.Kind.REPLAY : Mark.Kind.SETTLED;
            List<Letter> from = kind == Mark.Kind.SETTLED && random.nextBoolean() ? replaying : listed;
            List<Letter> chosen =
                    from.stream().filter(letter -> random.nextInt(12) == 0).toList();
            from.removeAll(chosen);
            if (kind == Mark.Kind.REPLAY) {
                replaying.addAll(chosen);
            }
            for (Mark mark : first.marksFor(kind, chosen)) {
                first.apply(mark);
                compacted.put(List.of(kind, mark.partition(), mark.first()), mark);
            }
        }
        List<Object> records = new ArrayList<>(all);
        records.addAll(compacted.values());
        Collections.shuffle(records, random);

        for (LetterIndex index : List.of(first, indexOf(records))) {
            assertThat(index.listed()).isNotEmpty().isEqualTo(listed).hasSize(index.size());
            assertThat(index.replaying()).isNotEmpty().containsExactlyInAnyOrderElementsOf(replaying);
        }
    }

    private LetterIndex indexOf(List<Object> records) {
        LetterIndex index = new LetterIndex(store, 1000);
        for (Object record : records) {
            if (record instanceof Mark mark) {
                index.apply(mark);
            } else {
                index.add((Letter) record);
            }
        }
        index.setReadTo(0, 600);
        index.setReadTo(1, 600);
        return index;
    }
}
