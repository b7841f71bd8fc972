package io.fastqueue.worker;

import static io.fastqueue.testing.Call.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.IQueue;
import io.fastqueue.Overflow;
import io.fastqueue.Refusal;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class LimitsTest extends ListenerFixture {

    /** Returns a backlog that may leave at one element a millisecond of the fake clock, and ten at once. */
    private IQueue<Integer> limited(int count) {
        return fill(queue(b -> b.rate(1000).burst(10)), range(0, count));
    }

    private void assertSeenStopsAt(int count, Listener<?> listener) throws InterruptedException {
        awaitSeen(count);
        assertBusy(listener);
        assertThat(seen).hasSize(count);
    }

    @ParameterizedTest
    @EnumSource(Mode.class)
    void theHandlerGetsTheBurstAndThenTheRate(Mode mode) throws Exception {
        Listener<Integer> listener = start(mode.listener(on(limited(100)).concurrency(4), seen::addAll));
        assertSeenStopsAt(10, listener);

        clock.advance(Duration.ofMillis(3));

        assertSeenStopsAt(13, listener);
    }

    @ParameterizedTest
    @EnumSource(Mode.class)
    void aStallAddsNothingToTheBurst(Mode mode) throws Exception {
        Listener<Integer> listener =
                start(mode.listener(on(limited(100)).concurrency(4).batchSize(2), batch -> {
                    seen.addAll(batch);
                    gate.await();
                }));
        int stalled = mode == Mode.SINGLE || mode == Mode.KEYED ? 4 : 8;
        assertSeenStopsAt(stalled, listener);

        clock.advance(Duration.ofHours(1));
        gate.countDown();

        assertSeenStopsAt(stalled + 10, listener);
    }

    @Test
    void whatWaitedBehindAStalledKeyAddsNothingToTheBurst() throws Exception {
        IQueue<Integer> queue = limited(100);
        Listener<Integer> listener =
                start(on(queue).concurrency(4).key(n -> "same").handle(this::stall));
        eventually().until(() -> !queue.stats().heldAge().isZero());
        awaitSeen(1);
        awaitParked();

        clock.advance(Duration.ofHours(1));
        gate.countDown();

        assertSeenStopsAt(11, listener);
    }

    @Test
    void aCallThatIsTakenUpAfterASuspendCostsATokenAgain() throws Exception {
        IQueue<Integer> queue = fill(queue(b -> b.rate(1000).burst(1)), range(0, 1));
        Listener<Integer> listener = start(on(queue).handle(this::stall));
        awaitSeen(1);
        QueueConsumer.suspend(List.of(listener), Duration.ZERO);
        eventually().until(() -> !threads.get(0).isAlive());
        gate.countDown();

        listener.start();
        awaitParked();

        assertSeenStopsAt(1, listener);
        clock.advance(Duration.ofMillis(1));
        awaitIdle(listener);
        assertThat(seen).containsExactly(0, 0);
    }

    @Test
    void retriesCostTokens() throws Exception {
        Listener<Integer> listener = start(on(limited(1)).retry(atOnce(12)).handle(this::fail));
        assertSeenStopsAt(10, listener);

        clock.advance(Duration.ofMillis(2));

        awaitIdle(listener);
        assertThat(seen).hasSize(12);
    }

    @ParameterizedTest
    @EnumSource(Mode.class)
    void replayedLettersGetTheBurstAndThenTheRate(Mode mode) throws Exception {
        AtomicBoolean down = new AtomicBoolean(true);
        Listener<Integer> listener = run(mode.listener(on(queueOf(100)).concurrency(2), batch -> {
            if (down.get()) {
                throw new IOException();
            }
            seen.addAll(batch);
        }));
        down.set(false);
        listener.queue().setRateLimit(1000, 10);
        clock.advance(Duration.ofSeconds(1));

        listener.deadLetters().replay();

        assertSeenStopsAt(10, listener);
        clock.advance(Duration.ofMillis(3));
        assertSeenStopsAt(13, listener);
    }

    @ParameterizedTest
    @EnumSource(names = {"BATCH", "KEYED_BATCH"})
    void newElementsDoNotStarveTheRetryOfABatch(Mode mode) throws Exception {
        AtomicBoolean failed = new AtomicBoolean();
        Listener<Integer> listener =
                start(mode.listener(on(limited(100)).concurrency(2).retry(atOnce(2)), batch -> {
                    if (failed.compareAndSet(false, true)) {
                        throw new IOException();
                    }
                    seen.addAll(batch);
                }));
        eventually().untilTrue(failed);

        // Tokens come one at a time, and would all be gone to the backlog by the end.
        for (int token = 0; token < 90 && listener.stats().retried() == 0; token++) {
            awaitParked();
            clock.advance(Duration.ofMillis(1));
            assertThat(listener.awaitIdle(Duration.ofMillis(2))).isFalse();
        }

        eventually().until(() -> listener.stats().retried() == 10);
        listener.queue().setRateLimit(0, 0);
        awaitIdle(listener);
        assertThat(seen).containsExactlyInAnyOrderElementsOf(range(0, 100));
    }

    @Test
    void stalledWorkersHoldOnlyWhatTheyHandle() throws Exception {
        IQueue<Integer> queue = queueOf(100);

        assertSeenStopsAt(3, start(on(queue).concurrency(3).handle(this::stall)));

        assertThat(queue.size()).isEqualTo(97);
    }

    @Test
    void aStalledKeyHoldsNothingOutsideTheQueue() throws Exception {
        assertStalledKeyLeavesAllButOne(queueOf(2000));
    }

    @Test
    void aStalledKeyHoldsNothingOutsideALoweredByteBudget() throws Exception {
        IQueue<Integer> queue = queue(b -> b.maxBytes(1000, n -> 10));
        fill(queue, range(0, 100)).setByteLimit(200, n -> 10);

        assertStalledKeyLeavesAllButOne(queue);
    }

    private void assertStalledKeyLeavesAllButOne(IQueue<Integer> queue) throws InterruptedException {
        int all = queue.size();
        long bytesOfOne = queue.bytesUsed() / all;
        Listener<Integer> listener =
                start(on(queue).concurrency(3).key(n -> "same").handle(this::stall));
        assertSeenStopsAt(1, listener);
        eventually().until(() -> queue.size() == all - 1 && queue.bytesUsed() == (all - 1) * bytesOfOne);

        gate.countDown();
        awaitIdle(listener);
        assertThat(List.copyOf(seen)).isEqualTo(range(0, all));
        assertThat(queue.bytesUsed()).isZero();
    }

    /** Log4j 2893. */
    @Test
    void aHandlerThatPushesToItsOwnFullQueueIsRefused() throws Exception {
        IQueue<Integer> queue = fill(queue(b -> b.overflow(Overflow.BLOCK)), range(0, IQueue.MIN_CAPACITY));
        List<Boolean> accepted = new CopyOnWriteArrayList<>();

        run(on(queue).handle(n -> {
            if (n == 0) {
                accepted.add(queue.push(-1));
                accepted.add(queue.push(-2));
            }
        }));

        assertThat(accepted).containsExactly(true, false);
        assertThat(queue.stats().rejectedByReason()).containsEntry(Refusal.FULL, 1L);
    }

    @Test
    void aLaneThatLacksOnlyTokensIsNotForgottenWhileAnotherWorkerLingers() throws Exception {
        IQueue<Integer> queue = limited(20);
        Listener<Integer> listener = start(on(queue)
                .concurrency(2)
                .key(n -> "same")
                .linger(Duration.ofMillis(1))
                .handleBatches(batch -> {
                    seen.addAll(batch);
                    gate.await();
                }));
        awaitSeen(10);
        awaitParked();
        gate.countDown();
        eventually().until(() -> listener.stats().handled() == 10);
        assertSeenStopsAt(10, listener);

        clock.advance(Duration.ofSeconds(1));

        awaitIdle(listener);
        assertThat(seen).containsExactlyElementsOf(range(0, 20));
    }

    @Test
    void aReplayThatDoesNotFitTheBudgetIsNoRefusal() throws Exception {
        IQueue<Integer> queue = fill(queue(b -> b.maxBytes(10, n -> n)), List.of(6));
        Listener<Integer> listener = run(on(queue).handle(this::fail));
        QueueConsumer.suspend(List.of(listener), PATIENCE);
        fill(queue, List.of(5));

        assertThat(listener.deadLetters().replay()).isOne();

        assertThat(deadElements(listener)).isEmpty();
        assertThat(queue.bytesUsed()).isEqualTo(11);
        assertThat(queue.stats().rejected()).isZero();
    }
}
