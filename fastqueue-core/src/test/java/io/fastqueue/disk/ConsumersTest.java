package io.fastqueue.disk;

import static io.fastqueue.testing.Call.FOREVER;
import static io.fastqueue.testing.Call.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.Overflow;
import io.fastqueue.pipeline.Pipeline;
import io.fastqueue.testing.Call;
import io.fastqueue.worker.QueueConsumer;
import io.fastqueue.worker.Retry;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Listeners and pipelines on a disk queue, and how they stop. */
class ConsumersTest extends DiskFixture {

    @Test
    void theBacklogFromBeforeARestartGoesFirst() throws Exception {
        push(0, 10_000);
        restart();
        listen(DEFAULTS, number -> {});
        push(10_000, 20_000);
        awaitIdle();

        assertThat(List.copyOf(handled)).isEqualTo(range(0, 20_000));
        restart();
        assertThat(queue.size()).isZero();
    }

    @Test
    void eachKeyKeepsItsOrderThroughRetries() throws Exception {
        push(0, 10_000);
        restart();
        listen(
                options -> options.workers(4).key(n -> n % 7).retry(new Retry(2, Duration.ZERO, Duration.ZERO)),
                n -> failIf(n % 100 == 0 && Retry.currentAttempt() == 1));
        awaitIdle();

        assertEachOnceAndInTheOrderOfItsKey(10_000, 7);
    }

    private void assertEachOnceAndInTheOrderOfItsKey(int count, int keys) {
        assertThat(handled.stream().sorted().toList()).isEqualTo(range(0, count));
        for (int key : range(0, keys)) {
            assertThat(handled.stream().filter(n -> n % keys == key).toList()).isSorted();
        }
    }

    @Test
    void aBatchLingersUntilItIsFullAndAStopLeavesWhatLingers() throws Exception {
        Queue<Integer> sizes = new ConcurrentLinkedQueue<>();
        push(0, 3);
        restart();
        listenToBatches(options -> options.batchSize(5).linger(FOREVER), batch -> sizes.add(batch.size()));
        assertThat(consumer.awaitIdle(BRIEFLY)).isFalse();
        push(3, 12);
        awaitHandled(10);
        restart();

        assertThat(sizes).containsExactly(5, 5);
        assertThat(popAll()).containsExactly(10, 11);
    }

    @Test
    void theRateHoldsForAnOldBacklogAndAStopDoesNotWaitForIt() throws Exception {
        push(0, 100);
        restart(builder -> builder.rate(1000).burst(5));
        listen(DEFAULTS, number -> {});
        awaitHandled(5);
        clock.advance(Duration.ofMillis(3));
        awaitHandled(8);
        assertThat(consumer.awaitIdle(BRIEFLY)).isFalse();

        restart(builder -> builder);
        assertThat(popAll()).isEqualTo(range(8, 100));
    }

    @Test
    void aPausedListenerLeavesTheBacklogUntilItResumes() throws Exception {
        handleAll();
        consumer.pause();
        assertThat(consumer.awaitIdle(PATIENCE)).isTrue();
        push(0, 100);
        assertThat(consumer.awaitIdle(BRIEFLY)).isFalse();
        consumer.resume();
        awaitIdle();

        assertThat(List.copyOf(handled)).isEqualTo(range(0, 100));
    }

    @Test
    void aStopWaitsForTheCallInProgressAndForNoOther() throws Exception {
        push(0, 1000);
        listen(DEFAULTS, number -> stall());
        stalled.await();
        Call<?> stop = calls.parked(() -> consumer.stop(FOREVER));
        openTheGate();
        stop.result();
        restart();

        assertThat(handled).containsExactly(0);
        assertThat(popAll()).isEqualTo(range(1, 1000));
    }

    @ParameterizedTest(name = "same process: {0}")
    @ValueSource(booleans = {false, true})
    void onlyACallThatOutlastsTheStopIsRepeated(boolean sameProcess) throws Exception {
        push(0, 5000);
        AtomicBoolean first = new AtomicBoolean(true);
        listen(options -> options.workers(2), number -> {
            if (number == 7 && first.getAndSet(false)) {
                stall();
            }
        });
        awaitHandled(4999);
        assertThat(consumer.stop(Duration.ZERO)).isEmpty();
        assertThat(queue.size()).isOne();
        handled.clear();

        if (sameProcess) {
            consumer.start();
            awaitIdle();
        } else {
            queue.shutdown();
            open();
            handleAll();
        }
        assertThat(handled).containsExactly(7);
        openTheGate();
        awaitHandled(2);
        restart();
        assertThat(queue.size()).isZero();
    }

    @ParameterizedTest(name = "{0} workers")
    @ValueSource(ints = {1, 3})
    void aStopDoesNotWaitForARetry(int workers) throws Exception {
        AtomicInteger failures = new AtomicInteger();
        push(0, 100);
        listen(
                options -> options.workers(workers).retry(TOMORROW),
                number -> failIf(number == 50 && failures.getAndIncrement() == 0));
        eventually().until(() -> failures.get() == 1);

        assertThat(consumer.stop(FOREVER)).isEmpty();
        assertThat(queue.size()).isEqualTo(100 - handled.size());
        handled.addAll(popAll());
        assertThat(handled).containsExactlyInAnyOrderElementsOf(range(0, 100));
    }

    @ParameterizedTest(name = "pipeline: {0}")
    @ValueSource(booleans = {false, true})
    void aStopLeavesAStuckKeyInOrderAndRepeatsNoOtherKey(boolean pipeline) throws Exception {
        push(0, 6000);
        if (pipeline) {
            start(Pipeline.from("orders", queue)
                    .filter(
                            "check",
                            n -> {
                                failIf(n == 0);
                                return true;
                            },
                            options -> options.workers(2).key(n -> n % 3).retry(TOMORROW))
                    .sink("store", handled::add));
        } else {
            listen(options -> options.workers(2).key(n -> n % 3).retry(TOMORROW), n -> failIf(n == 0));
        }
        awaitHandled(4000);
        eventually().until(() -> queue.size() == 2000);
        restart();

        assertThat(popAll())
                .isEqualTo(range(0, 6000).stream().filter(n -> n % 3 == 0).toList());
    }

    @Test
    void whatAStoppedListenerHeldGoesToOneThatStillRuns() throws Exception {
        CountDownLatch failed = new CountDownLatch(1);
        push(0, 1);
        listen(options -> options.retry(new Retry(Integer.MAX_VALUE, BRIEFLY, BRIEFLY)), number -> {
            failed.countDown();
            failIf(true);
        });
        QueueConsumer<?> first = consumer;
        failed.await();
        listen(DEFAULTS, number -> {});
        first.stop(Duration.ZERO);
        awaitIdle();

        assertThat(handled).containsExactly(0);
    }

    @Test
    void aPipelineAcknowledgesWhatItFiltersSplitsAndMerges() throws Exception {
        push(0, 5000);
        start(Pipeline.from("orders", queue)
                .filter("even", n -> n % 2 == 0)
                .flatMap("pair", n -> List.of(n, n + 1), options -> options.workers(3))
                .mapBatch("batch", batch -> List.copyOf(batch))
                .sink("store", handled::add));
        awaitIdle();
        restart();

        assertThat(List.copyOf(handled)).isEqualTo(range(0, 5000));
        assertThat(queue.size()).isZero();
    }

    @ParameterizedTest
    @ValueSource(strings = {"listener", "batches", "pipeline", "keyed pipeline"})
    void cleanRestartsUnderLoadRepeatAndLoseNothing(String kind) throws Exception {
        Random random = new Random(1);
        int pushed = 0;
        for (int round = 0; round < 20; round++) {
            push(pushed, pushed + 2000);
            pushed += 2000;
            int target = Math.min(pushed, handled.size() + random.nextInt(2000));
            startKeyed(kind);
            while (handled.size() < target) {
                Call.giveWay();
            }
            if (round % 2 == 0) {
                QueueConsumer.suspend(List.of(consumer), FOREVER);
                consumer.start();
            }
            restart();
            assertThat(queue.size()).isEqualTo(pushed - handled.size());
        }
        startKeyed(kind);
        awaitIdle();

        assertEachOnceAndInTheOrderOfItsKey(pushed, 5);
    }

    private void startKeyed(String kind) {
        switch (kind) {
            case "listener" -> listen(options -> options.workers(3).key(n -> n % 5), number -> {});
            case "batches" -> listenToBatches(options -> options.workers(3).key(n -> n % 5), batch -> {});
            default ->
                start(Pipeline.from("orders", queue)
                        .map("copy", n -> n, options -> {
                            options.workers(3);
                            if (kind.startsWith("keyed")) {
                                options.key(n -> n % 5);
                            }
                        })
                        .sink("store", handled::add));
        }
    }

    @Test
    void anElementThatIsEvictedWhileItWaitsForARetryStaysGone() {
        restart(builder -> builder.maxBytes(12).overflow(Overflow.DROP_OLDEST));
        push(0, 2);
        listen(options -> options.workers(2).key(n -> n % 2).retry(TOMORROW), n -> failIf(n == 0));
        awaitHandled(1);
        eventually().until(() -> queue.stats().heldAge().toNanos() > 0 && queue.size() == 1);
        consumer.pause();
        range(2, 5).forEach(n -> queue.push(2 * n));
        assertThat(queue.stats().evicted()).isOne();
        restart();

        assertThat(popAll()).containsExactly(4, 6, 8);
    }
}
