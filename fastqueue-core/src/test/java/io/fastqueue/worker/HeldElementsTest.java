package io.fastqueue.worker;

import static io.fastqueue.testing.Call.FOREVER;
import static io.fastqueue.testing.Call.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.IQueue;
import io.fastqueue.Overflow;
import io.fastqueue.QueueStats;
import io.fastqueue.Refusal;
import io.fastqueue.testing.Call;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What waits behind its key or for a retry has not left the queue: it shows in the gauges, and takes room. */
class HeldElementsTest extends ListenerFixture {

    private static final int BYTES = 10;
    private static final Retry NEXT_DAY = new Retry(2, FOREVER, FOREVER);

    private IQueue<Integer> queue;
    private volatile int lastRouted;

    private IQueue<Integer> measured(int count) {
        return fill(queue(b -> b.maxBytes(1_000_000, n -> BYTES)), range(0, count));
    }

    @Test
    void whatWaitsBehindAKeyShowsInSizeBytesAndAge() throws Exception {
        queue = measured(1000);

        Listener<Integer> listener =
                start(on(queue).concurrency(8).key(n -> "same").handle(this::stall));

        awaitHeld(999);
        gate.countDown();
        awaitIdle(listener);
        assertNothingHeld();
        assertThat(queue.stats().popped()).isEqualTo(1000);
    }

    @ParameterizedTest
    @CsvSource({"SINGLE, 1", "SINGLE, 2", "BATCH, 1", "BATCH, 2", "KEYED, 1", "KEYED, 2", "KEYED_BATCH, 2"})
    void whatWaitsForARetryShowsInSizeBytesAndAge(Mode mode, int workers) {
        queue = measured(3);

        Listener<Integer> listener =
                start(mode.listener(on(queue).concurrency(workers).retry(NEXT_DAY), batch -> fail(batch.get(0))));

        awaitHeld(3);
        assertThat(listener.stop(Duration.ZERO)).extracting(Leftover::element).containsExactlyInAnyOrder(0, 1, 2);
        assertNothingHeld();
    }

    private void awaitHeld(int size) {
        eventually().untilAsserted(() -> {
            QueueStats stats = queue.stats();
            assertThat(stats.size()).isEqualTo(size);
            assertThat(stats.bytesUsed()).isEqualTo((long) size * BYTES);
            assertThat(stats.heldAge()).isPositive();
        });
        Duration age = queue.stats().heldAge();
        eventually().until(() -> queue.stats().heldAge().compareTo(age) > 0);
    }

    private void assertNothingHeld() {
        assertThat(queue.size()).isZero();
        assertThat(queue.bytesUsed()).isZero();
        assertThat(queue.stats().heldAge()).isZero();
    }

    @Test
    void thePoppedCountDoesNotFallWhenAnElementComesBackForARetry() throws Exception {
        queue = measured(1);
        start(on(queue).concurrency(2).retry(NEXT_DAY).handle(n -> {
            stall(n);
            throw new IOException();
        }));
        awaitSeen(1);
        assertThat(queue.stats().popped()).isOne();

        gate.countDown();

        awaitHeld(1);
        assertThat(queue.stats().popped()).isOne();
        assertThat(queue.stats().pushed()).isOne();
    }

    /** The bound of the queue that a stuck key fills, and how many elements reach it. */
    enum Bound {
        SLOTS(IQueue.MIN_CAPACITY, 0, Refusal.FULL),
        BYTE_BUDGET(100, 100 * BYTES, Refusal.BYTES);

        final int elements;
        final long maxBytes;
        final Refusal refusal;

        Bound(int elements, long maxBytes, Refusal refusal) {
            this.elements = elements;
            this.maxBytes = maxBytes;
            this.refusal = refusal;
        }
    }

    /** Returns a listener that is stuck on 0, and whose queue is full of the elements from 1 on, all behind that key. */
    private Listener<Integer> filledByAStuckKey(Bound bound, Overflow overflow) {
        queue = queue(b -> b.overflow(overflow).maxBytes(bound.maxBytes, n -> BYTES));
        queue.push(0);
        Listener<Integer> listener = start(on(queue)
                .concurrency(2)
                .key(n -> {
                    lastRouted = n;
                    return "same";
                })
                .handle(this::stall));
        awaitSeen(1);
        fill(queue, range(1, bound.elements + 1));
        eventually().until(() -> lastRouted == bound.elements && queue.size() == bound.elements);
        return listener;
    }

    @ParameterizedTest
    @EnumSource(Bound.class)
    void aQueueThatAStuckKeyHasFilledRejects(Bound bound) throws Exception {
        Listener<Integer> listener = filledByAStuckKey(bound, Overflow.REJECT);
        awaitParked();

        assertThat(queue.push(-1)).isFalse();
        assertThat(queue.tryPushBulk(List.of(-1, -2))).isZero();

        assertThat(queue.stats().rejected(bound.refusal)).isEqualTo(3);
        assertDrainsAs(range(0, bound.elements + 1), listener);
    }

    @ParameterizedTest
    @EnumSource(Bound.class)
    void aQueueThatAStuckKeyHasFilledBlocksUntilTheKeyMoves(Bound bound) throws Exception {
        Listener<Integer> listener = filledByAStuckKey(bound, Overflow.BLOCK);
        awaitParked();

        Call<Boolean> push = calls.start(() -> queue.push(bound.elements + 1)).awaitParked();

        gate.countDown();
        assertThat(push.result()).isTrue();
        assertDrainsAs(range(0, bound.elements + 2), listener);
    }

    @ParameterizedTest
    @EnumSource(Bound.class)
    void aQueueThatAStuckKeyHasFilledDropsTheOldestHeldElement(Bound bound) throws Exception {
        Listener<Integer> listener = filledByAStuckKey(bound, Overflow.DROP_OLDEST);
        awaitParked();

        assertThat(queue.push(bound.elements + 1)).isTrue();

        assertThat(queue.stats().evicted()).isOne();
        assertDrainsAs(range(0, bound.elements + 2).stream().filter(n -> n != 1).toList(), listener);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void evictingARetryFreesItsKey(int workers) throws Exception {
        queue = queue(b -> b.overflow(Overflow.DROP_OLDEST).maxBytes(3 * BYTES, n -> BYTES));
        fill(queue, range(0, 3));
        Listener<Integer> listener = start(
                on(queue).concurrency(workers).key(n -> "same").retry(NEXT_DAY).handle(n -> {
                    if (n == 0) {
                        fail(n);
                    }
                    seen.add(n);
                }));
        awaitSeen(1);
        awaitParked();
        awaitHeld(3);

        queue.push(3);

        assertDrainsAs(range(0, 4), listener);
        assertThat(queue.stats().evicted()).isOne();
    }

    private void assertDrainsAs(List<Integer> expected, Listener<Integer> listener) throws InterruptedException {
        gate.countDown();
        awaitIdle(listener);
        assertThat(List.copyOf(seen)).isEqualTo(expected);
        assertNothingHeld();
    }
}
