package io.fastqueue.contract;

import static io.fastqueue.testing.Call.FOREVER;
import static io.fastqueue.testing.Call.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.fastqueue.IQueue;
import io.fastqueue.Overflow;
import io.fastqueue.Refusal;
import io.fastqueue.testing.Call;
import io.fastqueue.testing.Calls;
import io.fastqueue.worker.Leftover;
import io.fastqueue.worker.Listener;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

class DelayTest extends QueueContract {
    private static final Duration HOUR = Duration.ofHours(1);
    private static final Duration YEAR = Duration.ofDays(365);

    @Test
    void anElementJoinsWhenItIsDueAndNeverEarlier() {
        IQueue<Integer> queue = queue();
        assertThat(queue.pushAfter(1, YEAR)).isTrue();
        queue.push(2);

        advance(queue, YEAR.minusNanos(1));
        assertThat(drain(queue)).containsExactly(2);
        assertThat(queue.stats())
                .extracting("size", "delayed", "pushed", "popped")
                .containsExactly(1, 1, 2L, 1L);

        advance(queue, Duration.ofNanos(1));
        assertThat(queue.stats().delayed()).isZero();
        assertThat(drain(queue)).containsExactly(1);
    }

    @Test
    void zeroOrLessMeansNowAndForEverDoesNotOverflow() {
        IQueue<Integer> queue = queue(b -> b.key(number -> number));
        queue.pushAfter(0, ChronoUnit.FOREVER.getDuration());
        queue.pushAfter(1, Duration.ZERO);
        queue.pushAfter(2, HOUR.negated());
        advance(queue, YEAR);

        assertThat(drain(queue)).containsExactly(1, 2);
        assertThat(listener(Listener.on(queue), number -> {}).discardKey(0)).isEqualTo(1);
    }

    @Test
    void elementsComeByDueTimeAndThenInTheOrderOfTheirPushes() {
        IQueue<Integer> queue = queue();
        Random random = new Random(1);
        int[] minutes = random.ints(5000, 1, 50).toArray();
        range(0, minutes.length).forEach(i -> queue.pushAfter(i, Duration.ofMinutes(minutes[i])));
        List<Integer> popped = new ArrayList<>();

        for (int minute = 1; minute < 50; minute++) {
            advance(queue, Duration.ofMinutes(1));
            popped.addAll(drain(queue));
            int now = minute;
            assertThat(popped.size())
                    .isEqualTo(Arrays.stream(minutes).filter(due -> due <= now).count());
        }

        assertThat(popped)
                .isEqualTo(range(0, minutes.length).stream()
                        .sorted(Comparator.comparing(i -> minutes[i]))
                        .toList());
    }

    @Test
    void itComesAfterAllThatWasPushedBeforeItWasDue() {
        IQueue<Integer> queue = queue();
        queue.push(0);
        queue.pushAfter(3, HOUR);
        queue.push(1);
        queue.push(2);
        assertThat(queue.stats().delayed()).isEqualTo(1);

        advance(queue, HOUR);

        assertThat(drain(queue)).containsExactly(0, 1, 2, 3);
    }

    @Test
    void aWaitingPopGetsItWithoutAnyOtherCall() throws Exception {
        IQueue<Integer> queue = queue();
        queue.pushAfter(1, HOUR);
        Call<Integer> consumer = calls.parked(() -> queue.waitPop(FOREVER));

        clock.advance(HOUR);

        assertThat(consumer.result()).isEqualTo(1);
    }

    @Test
    void itTakesItsSlotAndBytesAtThePush() {
        IQueue<Integer> slots = fill(queue(), CAPACITY - 1);
        assertThat(List.of(slots.pushAfter(1, HOUR), slots.pushAfter(2, HOUR), slots.push(3)))
                .containsExactly(true, false, false);
        assertRefused(slots, Refusal.FULL, 2);

        IQueue<Integer> bytes = budgetQueue(10, Overflow.REJECT);
        assertThat(List.of(bytes.pushAfter(7, HOUR), bytes.pushAfter(4, HOUR), bytes.push(4)))
                .containsExactly(true, false, false);
        assertThat(bytes.tryPop()).isNull();
        assertThat(bytes.bytesUsed()).isEqualTo(7);
        assertRefused(bytes, Refusal.BYTES, 2);
    }

    @Test
    void underBlockItWaitsForRoom() throws Exception {
        IQueue<Integer> queue = fullQueue(Overflow.BLOCK);
        Call<Boolean> producer = calls.parked(() -> queue.pushAfter(-1, HOUR));

        queue.tryPop();

        assertThat(producer.result()).isTrue();
        assertThat(drain(queue)).isEqualTo(range(1, CAPACITY));
    }

    @Test
    void itIsNotEvictedAndNothingIsEvictedInVain() {
        IQueue<Integer> queue = budgetQueue(10, Overflow.DROP_OLDEST);
        queue.pushAfter(6, HOUR);
        queue.push(3);

        assertThat(queue.push(4)).isTrue();
        assertThat(queue.push(5)).isFalse();

        advance(queue, HOUR);
        assertThat(drain(queue)).containsExactly(4, 6);
    }

    @Test
    void aQueueThatIsFullOfDelayedElementsRefusesUnderDropOldest() {
        IQueue<Integer> queue = queue(b -> b.overflow(Overflow.DROP_OLDEST));
        range(0, CAPACITY).forEach(number -> queue.pushAfter(number, HOUR));

        assertThat(queue.push(-1)).isFalse();

        assertRefused(queue, Refusal.FULL, 1);
    }

    @Test
    void aClosedQueueRefusesItAndStillDeliversWhatItHas() {
        IQueue<Integer> queue = queue();
        queue.pushAfter(1, HOUR);
        queue.close();

        assertThat(queue.pushAfter(2, HOUR)).isFalse();
        advance(queue, HOUR);

        assertThat(drain(queue)).containsExactly(1);
        assertThat(queue.push(3)).isFalse();
        assertRefused(queue, Refusal.CLOSED, 2);
    }

    @Test
    void itHoldsUpNeitherItsKeyNorIdleness() throws Exception {
        IQueue<Integer> queue = queue(b -> b.key(number -> "same"));
        List<Integer> seen = new CopyOnWriteArrayList<>();
        Listener<Integer> listener = listener(Listener.on(queue), seen::add);
        listener.start();
        queue.pushAfter(1, HOUR);
        queue.push(2);

        assertThat(listener.awaitIdle(FOREVER)).isTrue();
        assertThat(seen).containsExactly(2);
        assertThat(queue.stats().heldAge()).isZero();

        clock.advance(HOUR);
        eventually().untilAsserted(() -> assertThat(seen).containsExactly(2, 1));
    }

    @Test
    void aStopDoesNotWaitForItAndLosesNothing() throws Exception {
        IQueue<Integer> queue = budgetQueue(100, Overflow.REJECT);
        Listener<Integer> listener = listener(Listener.on(queue), number -> {});
        listener.start();
        queue.pushAfter(7, HOUR);
        assertThat(listener.awaitIdle(FOREVER)).isTrue();

        List<Leftover<Integer>> left = listener.stop(FOREVER);

        if (isDurable()) {
            assertThat(left).isEmpty();
            assertThat(queue.stats()).extracting("size", "delayed", "bytesUsed").containsExactly(1, 1, 7L);
        } else {
            assertThat(left).extracting(Leftover::element).containsExactly(7);
            assertThat(left.get(0).dueAt()).isCloseTo(Instant.now().plus(HOUR), within(1, ChronoUnit.MINUTES));
        }
    }

    @Test
    void racingProducersAndConsumersLoseAndRepeatNothing() throws Exception {
        IQueue<Integer> queue =
                queue(b -> b.overflow(Overflow.BLOCK).clock(System::nanoTime).maxBytes(1 << 20, number -> 200));
        int each = rounds(10_000, 500);
        List<Integer> seen = Collections.synchronizedList(new ArrayList<>());
        listener(Listener.on(queue).concurrency(2), seen::add).start();

        Calls.results(range(0, 3).stream()
                .map(producer -> calls.start(() -> range(producer * each, (producer + 1) * each).stream()
                        .allMatch(number -> queue.pushAfter(number, Duration.ofMillis(number % 5)))))
                .toList());

        eventually().until(() -> seen.size() >= 3 * each);
        assertThat(seen.stream().sorted().toList()).isEqualTo(range(0, 3 * each));
    }
}
