package io.fastqueue.contract;

import static io.fastqueue.testing.Call.FOREVER;
import static io.fastqueue.testing.Call.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;
import static org.assertj.core.api.Assertions.within;

import io.fastqueue.IQueue;
import io.fastqueue.Overflow;
import io.fastqueue.Refusal;
import io.fastqueue.internal.backend.KeyBacklog.Figures;
import io.fastqueue.pipeline.Pipeline;
import io.fastqueue.testing.Call;
import io.fastqueue.worker.Listener;
import io.fastqueue.worker.QueueConsumer;
import io.fastqueue.worker.Retry;
import io.fastqueue.worker.RetryLaterException;
import io.fastqueue.worker.internal.stats.Timed;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** An element's key is its tens: 10 to 19 have the key 1. */
class KeyTest extends QueueContract {
    private static final Duration HOUR = Duration.ofHours(1);
    private static final Retry TOMORROW = new Retry(2, FOREVER, FOREVER);

    private final List<Integer> seen = new CopyOnWriteArrayList<>();

    private IQueue<Integer> keyed(int maxPerKey, Overflow overflow, Integer... queued) {
        IQueue<Integer> queue =
                queue(b -> b.key(number -> number / 10).maxPerKey(maxPerKey).overflow(overflow));
        assertThat(queue.tryPushBulk(List.of(queued))).isEqualTo(queued.length);
        return queue;
    }

    private IQueue<Integer> keyed(Integer... queued) {
        return keyed(0, Overflow.REJECT, queued);
    }

    /** A handler for which the key 1 is dead. */
    private void handle(Integer number) throws IOException {
        if (number / 10 == 1) {
            throw new IOException();
        }
        seen.add(number);
    }

    private void awaitSeen(Integer... numbers) {
        eventually().untilAsserted(() -> assertThat(seen).containsExactlyInAnyOrder(numbers));
    }

    private static List<Figures> keysOf(QueueConsumer<?> consumer) {
        return Timed.keysOf(consumer).largest(10);
    }

    @Test
    void theQueuesKeyServesItsListenerAndIsEvaluatedOnceAtThePush() throws Exception {
        onlyInMemory("A disk queue's consumer evaluates it on the copy");
        List<Thread> callers = new CopyOnWriteArrayList<>();
        IQueue<Integer> queue = queue(b -> b.key(number -> callers.add(Thread.currentThread()) ? number / 10 : null));
        queue.tryPushBulk(List.of(10, 11, 20));

        listener(Listener.on(queue).retry(TOMORROW), this::handle).start();

        awaitSeen(20);
        assertThat(callers).hasSize(3).containsOnly(Thread.currentThread());
    }

    @Test
    void aKeyFunctionThatThrowsFailsThePush() {
        IQueue<Integer> queue = queue(b -> b.key(number -> 1 / number).maxPerKey(1));

        assertThatThrownBy(() -> queue.tryPushBulk(List.of(1, 0))).isInstanceOf(ArithmeticException.class);

        assertThat(queue.push(1)).isTrue();
    }

    @ParameterizedTest
    @EnumSource(names = {"REJECT", "DROP_OLDEST"})
    void aKeysExcessIsRefusedAndNoOtherKeyPays(Overflow overflow) throws Exception {
        IQueue<Integer> queue = keyed(2, overflow, 20, 10);
        queue.pushAfter(11, HOUR);

        assertThat(List.of(queue.push(12), queue.tryPush(12), queue.waitPush(12, BRIEFLY), queue.pushAfter(12, HOUR)))
                .containsOnly(false);
        assertThat(queue.tryPushBulk(List.of(21, 12, 30))).isEqualTo(1);

        assertRefused(queue, Refusal.KEY, 6);
        assertThat(drain(queue)).containsExactly(20, 10, 21);
        assertThat(List.of(queue.push(12), queue.push(13))).containsExactly(true, false);
    }

    @Test
    void underBlockOnlyThePushesOfThatKeyWait() throws Exception {
        IQueue<Integer> queue = keyed(1, Overflow.BLOCK, 10, 20);
        Call<Boolean> ofTwo = calls.parked(() -> queue.push(21));
        Call<Boolean> ofOne = calls.parked(() -> queue.push(11));
        assertThat(queue.push(30)).isTrue();

        queue.tryPop();
        assertThat(ofOne.result()).isTrue();
        queue.close();

        assertThat(ofTwo.result()).isFalse();
        assertRefused(queue, Refusal.CLOSED, 1);
    }

    @Test
    void anEvictionGivesItsKeyRoom() {
        IQueue<Integer> queue = keyed(1, Overflow.DROP_OLDEST);
        range(0, CAPACITY + 1).forEach(key -> queue.push(10 * key));

        assertThat(queue.push(1)).isTrue();
    }

    @Test
    void whatWaitsForARetryCountsAlsoWhereTheListenerHasAnotherKey() {
        IQueue<Integer> queue = keyed(3, Overflow.REJECT, 10, 11, 12, 24);
        listener(Listener.on(queue).key(number -> number % 10 == 4).retry(TOMORROW), this::handle)
                .start();
        awaitSeen(24);

        assertThat(queue.push(13)).isFalse();
    }

    @Test
    void aQueueWithALimitTakesItsListenersKeyAndADeadLetterFreesItsRoom() throws Exception {
        IQueue<Integer> queue = queue(b -> b.maxPerKey(1));
        Listener<Integer> listener = listener(Listener.on(queue).key(number -> number / 10), this::handle);
        assertThat(List.of(queue.push(10), queue.push(11), queue.push(20))).containsExactly(true, false, true);

        listener.start();
        assertThat(listener.awaitIdle(FOREVER)).isTrue();
        listener.deadLetters().replay();
        assertThat(listener.awaitIdle(FOREVER)).isTrue();
        listener.pause();

        assertThat(List.of(queue.pushAfter(11, HOUR), queue.pushAfter(12, HOUR)))
                .containsExactly(true, false);
    }

    @Test
    void aPipelinesFirstStageTakesTheKeyAndItsTracedElementsCount() {
        IQueue<Integer> queue = keyed(2, Overflow.REJECT, 10, 11, 20);
        Pipeline pipeline =
                Pipeline.from("p", queue).traceEvery(1).sink("sink", this::handle, stage -> stage.retry(TOMORROW));
        pipeline.start();
        try {
            awaitSeen(20);
            assertThat(queue.push(12)).isFalse();
            assertThat(pipeline.discardKey(1)).isEqualTo(2);
            assertThat(queue.push(12)).isTrue();
        } finally {
            pipeline.stop(Duration.ZERO);
        }
    }

    @Test
    void aRunOfOneKeyIsHandledOnceAsItsNewest() throws Exception {
        IQueue<Integer> queue = keyed(20, 21, 30, 22);
        Listener<Integer> listener = listener(Listener.on(queue).concurrency(2).coalesce(BRIEFLY), this::handle);
        listener.start();
        eventually().until(() -> listener.stats().coalesced() == 2);
        assertThat(listener.awaitIdle(BRIEFLY.multipliedBy(5))).isFalse();
        queue.push(23);
        eventually().until(() -> listener.stats().coalesced() == 3);
        assertThat(seen).isEmpty();
        assertThat(queue.size()).isEqualTo(2);

        clock.advance(BRIEFLY);

        awaitSeen(23, 30);
    }

    @Test
    void moreKeysThanStayInMemoryAreCoalescedToo() {
        IQueue<Integer> queue = keyed(20, 30, 40, 50, 21, 31, 41, 51);
        Listener<Integer> listener = listener(Listener.on(queue).coalesce(BRIEFLY), this::handle);
        listener.start();
        eventually().until(() -> listener.stats().coalesced() == 4);

        clock.advance(BRIEFLY);

        awaitSeen(21, 31, 41, 51);
    }

    @Test
    void aChangeDuringACallGetsACallOfItsOwn() throws Exception {
        IQueue<Integer> queue = keyed(20);
        CountDownLatch gate = new CountDownLatch(1);
        Listener<Integer> listener = listener(Listener.on(queue).concurrency(2).coalesce(BRIEFLY), number -> {
            seen.add(number);
            gate.await();
        });
        listener.start();
        eventually().until(() -> passTimeAndCount() == 1);
        queue.tryPushBulk(List.of(21, 22));
        eventually().until(() -> listener.stats().coalesced() == 1);

        gate.countDown();

        eventually().until(() -> passTimeAndCount() == 2);
        assertThat(seen).containsExactly(20, 22);
    }

    private int passTimeAndCount() {
        clock.advance(BRIEFLY);
        return seen.size();
    }

    @Test
    void aReplayNeverReplacesANewerElement() {
        IQueue<Integer> queue = keyed(10);
        Listener<Integer> listener = listener(Listener.on(queue).coalesce(BRIEFLY), number -> {
            seen.add(number);
            if (seen.size() == 1) {
                throw new IOException();
            }
        });
        listener.start();
        eventually()
                .until(() -> passTimeAndCount() == 1 && listener.deadLetters().size() == 1);
        queue.push(11);
        eventually().until(() -> !queue.stats().heldAge().isZero());

        listener.deadLetters().replay();

        eventually().until(() -> passTimeAndCount() == 3);
        assertThat(seen).containsExactly(10, 11, 10);
    }

    @Test
    void aStopDoesNotWaitOutTheCoalescing() {
        IQueue<Integer> queue = keyed(20, 21);
        Listener<Integer> listener = listener(Listener.on(queue).coalesce(HOUR), this::handle);
        listener.start();
        eventually().until(() -> listener.stats().coalesced() == 1);

        assertThat(listener.stop(FOREVER)).isEmpty();

        assertThat(isDurable() ? drain(queue) : seen).containsExactly(21);
    }

    @Test
    void theKeysWithTheMostWaitingAreListedWithTheirFigures() {
        IQueue<Integer> queue = keyed(10, 11, 12, 20);
        Listener<Integer> listener = listener(Listener.on(queue).retry(TOMORROW), this::handle);
        listener.start();
        awaitSeen(20);
        queue.pushAfter(13, HOUR);
        queue.pushAfter(30, HOUR);
        clock.advance(BRIEFLY);

        eventually()
                .untilAsserted(() -> assertThat(keysOf(listener))
                        .extracting(Figures::key, Figures::count, Figures::attempts, Figures::lastError)
                        .containsExactly(tuple("1", 4, 1, "java.io.IOException"), tuple("3", 1, 0, null)));

        List<Figures> keys = keysOf(listener);
        assertThat(keys.get(0).oldestAge()).isPositive();
        assertThat(keys.get(0).nextDueAt()).isAfter(Instant.now().plus(HOUR.multipliedBy(2)));
        assertThat(keys.get(1).oldestAge()).isZero();
        assertThat(keys.get(1).nextDueAt()).isCloseTo(Instant.now().plus(HOUR), within(1, ChronoUnit.MINUTES));
    }

    @Test
    void aListenerThatHasNotStartedListsAndDiscardsItsBacklog() {
        IQueue<Integer> queue = keyed(20, 30, 21, 31, 22, 40);
        Listener<Integer> listener = listener(Listener.on(queue), this::handle);

        assertThat(keysOf(listener))
                .extracting(Figures::key, Figures::count)
                .containsExactly(tuple("2", 3), tuple("3", 2), tuple("4", 1));
        assertThat(listener.discardKey("3")).isEqualTo(2);
        assertThat(queue.size()).isEqualTo(4);
        queue.push(23);
        listener.start();

        awaitSeen(20, 21, 22, 23, 40);
        assertThat(seen).containsSubsequence(20, 21, 22, 23);
    }

    @Test
    void discardKeyRemovesWhatWaitsInEveryPlaceAndTheKeyGoesOnAtOnce() throws Exception {
        IQueue<Integer> queue =
                queue(b -> b.key(number -> number / 10).maxPerKey(4).maxBytes(1000, Integer::longValue));
        queue.tryPushBulk(List.of(10, 11, 20));
        Listener<Integer> listener = listener(Listener.on(queue).retry(TOMORROW), number -> {
            if (number == 10) {
                throw new IOException();
            }
            seen.add(number);
        });
        listener.start();
        awaitSeen(20);
        listener.pause();
        queue.pushAfter(12, HOUR);
        queue.pushAfter(21, HOUR);
        queue.push(13);

        assertThat(listener.discardKey(1)).isEqualTo(4);

        assertThat(listener.discardKey(1)).isZero();
        assertThat(queue.stats()).extracting("size", "delayed", "bytesUsed").containsExactly(1, 1, 21L);
        assertThat(queue.tryPushBulk(range(14, 20))).isEqualTo(4);
        listener.resume();
        clock.advance(HOUR);
        awaitSeen(20, 14, 15, 16, 17, 21);
    }

    @Test
    void aBatchThatWaitsForARetryLosesOnlyThatKey() throws Exception {
        IQueue<Integer> queue = keyed(10, 20, 11, 21);
        Listener<Integer> listener = Listener.on(queue).handleBatches(batch -> {
            if (batch.contains(10)) {
                throw new RetryLaterException(BRIEFLY);
            }
            seen.addAll(batch);
        });
        listener.start();
        try {
            eventually().until(() -> listener.stats().retried() > 0 && listener.discardKey(1) == 2);

            awaitSeen(20, 21);
        } finally {
            listener.stop(Duration.ZERO);
        }
    }

    @Test
    void manyDelayedElementsKeepTheirOrderWhileKeysAreDiscarded() {
        IQueue<Integer> queue = keyed();
        List<Integer> numbers = new ArrayList<>(range(0, 2000));
        Collections.shuffle(numbers, new Random(1));
        numbers.forEach(number -> queue.pushAfter(number, Duration.ofSeconds(1 + number % 10 * 2000L + number)));
        Listener<Integer> listener = listener(Listener.on(queue), this::handle);

        range(0, 100).forEach(half -> assertThat(listener.discardKey(2 * half)).isEqualTo(10));

        advance(queue, FOREVER);
        assertThat(drain(queue))
                .isEqualTo(range(0, 2000).stream()
                        .filter(number -> number / 10 % 2 == 1)
                        .sorted(Comparator.comparing(number -> number % 10))
                        .toList());
    }

    @Test
    void whatNeedsAKeySaysSo() {
        IQueue<Integer> queue = queue();

        assertThatThrownBy(() -> Listener.on(queue).coalesce(HOUR).handle(seen::add))
                .hasMessageContaining("coalesce needs a key");
        assertThatThrownBy(() -> listener(Listener.on(queue), seen::add).discardKey(1))
                .hasMessageContaining("have no key");
    }
}
