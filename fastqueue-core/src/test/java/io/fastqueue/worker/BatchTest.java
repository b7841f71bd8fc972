package io.fastqueue.worker;

import static io.fastqueue.testing.Call.FOREVER;
import static io.fastqueue.testing.Call.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.IQueue;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class BatchTest extends ListenerFixture {

    private final List<List<Integer>> batches = new CopyOnWriteArrayList<>();

    @Test
    void aBacklogComesInFullBatchesThatTheHandlerMayKeep() throws Exception {
        run(on(queueOf(25)).batchSize(10).handleBatches(batches::add));

        assertThat(batches).containsExactly(range(0, 10), range(10, 20), range(20, 25));
    }

    @Test
    void aRetryGetsTheBatchAsItWasBeforeTheHandlerChangedIt() throws Exception {
        Listener<Integer> listener = run(on(queueOf(3)).retry(atOnce(2)).handleBatches(batch -> {
            seen.addAll(batch);
            batch.clear();
            throw new IOException();
        }));

        assertThat(seen)
                .as("two attempts, then [0] and [1, 2], then [1] and [2]")
                .containsExactly(0, 1, 2, 0, 1, 2, 0, 1, 2, 1, 2);
        assertThat(deadElements(listener)).containsExactly(0, 1, 2);
    }

    @ParameterizedTest
    @EnumSource(names = {"BATCH", "KEYED_BATCH"})
    void aLingeringBatchWaitsInTheQueueUntilItIsFull(Mode mode) throws Exception {
        IQueue<Integer> queue = queueOf(9);
        Listener<Integer> listener =
                start(mode.listener(on(queue).concurrency(3).batchSize(10).linger(FOREVER), batches::add));
        awaitParked();
        assertBusy(listener);
        assertThat(queue.size()).isEqualTo(9);

        queue.push(9);

        awaitIdle(listener);
        assertThat(batches).containsExactly(range(0, 10));
    }

    @ParameterizedTest
    @EnumSource(names = {"BATCH", "KEYED_BATCH"})
    void aShortBatchGoesWhenTheLingerEnds(Mode mode) throws Exception {
        long before = System.nanoTime();

        run(mode.listener(on(queueOf(3)).concurrency(2).linger(BRIEFLY), batches::add));

        assertThat(Duration.ofNanos(System.nanoTime() - before)).isGreaterThanOrEqualTo(BRIEFLY);
        assertThat(batches).containsExactly(range(0, 3));
    }

    @Test
    void lingeringEndsWhenTheQueueIsHalfFull() throws Exception {
        IQueue<Integer> queue = queue(b -> b.maxBytes(100, n -> 10));
        Listener<Integer> listener =
                start(on(fill(queue, range(0, 4))).linger(FOREVER).handleBatches(batches::add));
        assertBusy(listener);

        queue.push(4);

        awaitIdle(listener);
        assertThat(batches).containsExactly(range(0, 5));
    }

    @Test
    void aStopDoesNotWaitForTheLinger() {
        Listener<Integer> listener =
                start(on(queueOf(3)).concurrency(2).linger(FOREVER).handleBatches(batches::add));
        awaitParked();

        assertThat(listener.stop(PATIENCE)).isEmpty();
        assertThat(batches).containsExactly(range(0, 3));
    }

    /** Reactor 2236. */
    @Test
    void nothingIsLostWhenTheLingerEndsDuringASlowCall() throws Exception {
        IQueue<Integer> queue = queueOf(1);
        Listener<Integer> listener =
                start(on(queue).batchSize(10).linger(BRIEFLY).handleBatches(batch -> {
                    batches.add(batch);
                    gate.await();
                }));
        eventually().until(() -> !batches.isEmpty());
        fill(queue, range(1, 25));
        assertThat(listener.awaitIdle(BRIEFLY.multipliedBy(2))).isFalse();

        gate.countDown();

        awaitIdle(listener);
        assertThat(batches).containsExactly(range(0, 1), range(1, 11), range(11, 21), range(21, 25));
    }
}
