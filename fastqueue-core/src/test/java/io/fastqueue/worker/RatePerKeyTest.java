package io.fastqueue.worker;

import static io.fastqueue.testing.Call.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.IQueue;
import java.io.IOException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Each key has a bucket of its own, which here gains a token per millisecond of the fake clock. */
class RatePerKeyTest extends ListenerFixture {

    private Listener.Builder<Integer> limited(IQueue<Integer> queue, int burst) {
        return on(queue).concurrency(2).ratePerKey(1000, burst);
    }

    /** Returns a queue of equal elements, which so have one key. */
    private IQueue<Integer> zeros(int count) {
        return fill(queue(b -> b), Collections.nCopies(count, 0));
    }

    private void assertSeenStopsAt(int count, Listener<?> listener) throws InterruptedException {
        awaitSeen(count);
        assertBusy(listener);
        assertThat(seen).hasSize(count);
    }

    @ParameterizedTest
    @EnumSource(names = {"KEYED", "KEYED_BATCH"})
    void eachKeyGetsItsBurstAndThenItsRate(Mode mode) throws Exception {
        Listener<Integer> listener = start(mode.listener(limited(queueOf(200), 3), seen::addAll));
        assertSeenStopsAt(30, listener);

        clock.advance(Duration.ofMillis(2));
        assertSeenStopsAt(50, listener);

        clock.advance(Duration.ofHours(1));
        assertSeenStopsAt(80, listener);
        assertThat(seen).containsExactlyInAnyOrderElementsOf(range(0, 80));
        assertThat(listener.queue().size()).isEqualTo(120);
    }

    @Test
    void aKeyWithoutTokensHoldsNeitherAWorkerNorAnotherKey() throws Exception {
        IQueue<Integer> queue = fill(zeros(5000), List.of(1));

        assertSeenStopsAt(2, start(limited(queue, 1).concurrency(1).key(n -> n).handle(seen::add)));

        assertThat(seen).containsExactly(0, 1);
    }

    @Test
    void anIdleKeyKeepsItsBucketUntilThatIsFull() throws Exception {
        IQueue<Integer> queue = zeros(3);
        Listener<Integer> listener = run(limited(queue, 3).key(n -> n).handle(seen::add));
        clock.advance(Duration.ofMillis(1));

        fill(queue, List.of(0, 0, 0));

        assertSeenStopsAt(4, listener);
    }

    /** With so many tokens, the key spends some without a reading of the clock. */
    @Test
    void aLargeBurstIsExactAndNeverExceededAfterAnIdleTime() throws Exception {
        IQueue<Integer> queue = zeros(1010);
        Listener<Integer> listener =
                start(limited(queue, 1000).concurrency(1).key(n -> n).handle(seen::add));
        assertSeenStopsAt(1000, listener);
        clock.advance(Duration.ofHours(1));
        awaitIdle(listener);
        fill(queue, Collections.nCopies(10, 0));
        awaitIdle(listener);

        clock.advance(Duration.ofHours(1));
        fill(queue, Collections.nCopies(2000, 0));

        eventually().until(() -> seen.size() >= 1020 + 985);
        assertBusy(listener);
        assertThat(seen).hasSizeLessThanOrEqualTo(1020 + 1000);
    }

    @Test
    void theQueuesRateHoldsAsWell() throws Exception {
        IQueue<Integer> queue = fill(queue(b -> b.rate(1000).burst(4)), range(0, 100));

        assertSeenStopsAt(4, start(Mode.KEYED.listener(limited(queue, 3), seen::addAll)));
    }

    @Test
    void aRetryCostsAToken() throws Exception {
        Listener<Integer> listener =
                start(limited(zeros(1), 3).key(n -> n).retry(atOnce(5)).handle(this::fail));
        assertSeenStopsAt(3, listener);

        clock.advance(Duration.ofMillis(1));
        assertSeenStopsAt(4, listener);

        clock.advance(Duration.ofMillis(1));
        awaitIdle(listener);
        assertThat(seen).hasSize(5);
    }

    @Test
    void aRetriedBatchAndItsHalvesWaitForATokenPerElement() throws Exception {
        Listener<Integer> listener =
                start(limited(zeros(4), 4).key(n -> n).retry(atOnce(2)).handleBatches(batch -> {
                    seen.addAll(batch);
                    if (batch.size() > 2) {
                        throw new IOException();
                    }
                }));
        assertSeenStopsAt(4, listener);

        clock.advance(Duration.ofMillis(3));
        assertSeenStopsAt(4, listener);
        clock.advance(Duration.ofMillis(1));
        assertSeenStopsAt(8, listener);
        clock.advance(Duration.ofMillis(2));
        assertSeenStopsAt(10, listener);
        clock.advance(Duration.ofMillis(2));

        awaitIdle(listener);
        assertThat(listener.stats().handled()).isEqualTo(4);
    }
}
