package io.fastqueue.worker.internal.deadletter;

import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.worker.DeadLetter;
import io.fastqueue.worker.DeadLetters;
import io.fastqueue.worker.RecordedException;
import io.fastqueue.worker.internal.deadletter.DeadLetterCatalog.Page;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class DeadLetterCatalogTest {

    private static final List<Throwable> ERRORS =
            List.of(new IOException(), new RecordedException("java.io.IOException", null), new IllegalStateException());

    @Test
    void pagesAndCountsAgreeWithTheListWhileLettersComeAreDroppedAndGo() {
        Random random = new Random(19);
        LocalDeadLetters local = new LocalDeadLetters(new DeadLetterBounds("test", () -> 0, 12, () -> {}));
        DeadLetterCatalog store = local.service();

        for (int step = 0; step < 1000; step++) {
            Throwable error = ERRORS.get(random.nextInt(ERRORS.size()));
            String group = RecordedException.classNameOf(error);
            switch (random.nextInt(20)) {
                case 0 -> {
                    store.discard(new DeadLetterSelection(null, group));
                    assertThat(countsIn(store)).doesNotContainKey(group);
                }
                case 1 -> store.replay(new DeadLetterSelection(null, group));
                default -> {
                    DeadLetter<Object> letter = new DeadLetter<>(
                            DeadLetterIds.SHARED.next(), "element", error, 1, Instant.EPOCH, "store", -1, null);
                    boolean replayable = random.nextBoolean();
                    local.add(List.of(new MemoryDeadLetter(letter, 0, () -> replayable)), random.nextBoolean());
                }
            }

            List<Long> ids = new ArrayList<>();
            int limit = 1 + random.nextInt(5);
            for (Long after = 0L; after != null; ) {
                Page page = store.page(after, limit);
                assertThat(page.errors()).isEqualTo(countsIn(store));
                assertThat(page.letters()).hasSize(Math.min(limit, store.size() - ids.size()));
                page.letters().forEach(letter -> ids.add(letter.id()));
                after = page.next();
                assertThat(after == null).isEqualTo(ids.size() == store.size());
            }
            assertThat(ids).isEqualTo(store.list().stream().map(DeadLetter::id).toList());
        }
        assertThat(store.lost()).isPositive();
    }

    private static Map<String, Integer> countsIn(DeadLetters<Object> letters) {
        return letters.list().stream()
                .collect(Collectors.toMap(
                        letter -> RecordedException.classNameOf(letter.error()), letter -> 1, Integer::sum));
    }
}
