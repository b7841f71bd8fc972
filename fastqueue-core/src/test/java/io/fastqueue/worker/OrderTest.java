package io.fastqueue.worker;

import static io.fastqueue.testing.Call.FOREVER;
import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.IQueue;
import java.io.IOException;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CyclicBarrier;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class OrderTest extends ListenerFixture {

    @ParameterizedTest
    @EnumSource(Mode.class)
    void oneWorkerKeepsQueueOrder(Mode mode) throws Exception {
        run(mode.listener(on(queueOf(2000)), seen::addAll));

        assertThat(List.copyOf(seen)).isEqualTo(range(0, 2000));
    }

    @ParameterizedTest
    @EnumSource(names = {"KEYED", "KEYED_BATCH"})
    void eachKeyKeepsItsOrderThroughRetries(Mode mode) throws Exception {
        Set<Integer> failedOnce = ConcurrentHashMap.newKeySet();

        Listener<Integer> listener =
                run(mode.listener(on(queueOf(5000)).concurrency(4).batchSize(8).retry(atOnce(2)), batch -> {
                    if (batch.get(0) % 3 == 0 && failedOnce.add(batch.get(0))) {
                        throw new IOException();
                    }
                    seen.addAll(batch);
                }));

        assertThat(listener.stats().retried()).isPositive();
        assertThat(byKey(seen)).isEqualTo(byKey(range(0, 5000)));
    }

    private static Map<Integer, List<Integer>> byKey(Collection<Integer> elements) {
        return elements.stream().collect(Collectors.groupingBy(n -> n % 10));
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 4})
    void eachKeyKeepsItsOrderThroughHalvingAndRetryLater(int workers) throws Exception {
        Set<Integer> putOff = ConcurrentHashMap.newKeySet();

        Listener<Integer> listener = run(on(queueOf(2000))
                .concurrency(workers)
                .key(n -> n % 10)
                .batchSize(16)
                .retry(atOnce(2))
                .handleBatches(batch -> {
                    if (batch.stream().anyMatch(n -> n % 101 == 0)) {
                        throw new IOException();
                    }
                    if (putOff.add(batch.get(0))) {
                        throw new RetryLaterException(Duration.ZERO);
                    }
                    seen.addAll(batch);
                }));

        assertThat(deadElements(listener)).hasSize(20).allMatch(n -> n % 101 == 0);
        assertThat(byKey(seen))
                .isEqualTo(
                        byKey(range(0, 2000).stream().filter(n -> n % 101 != 0).toList()));
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void otherKeysPassOneThatAwaitsARetry(int workers) throws Exception {
        IQueue<Integer> queue = fill(queue(b -> b), List.of(0, 10, 20, 1, 11, 2));
        Listener<Integer> listener = start(on(queue)
                .concurrency(workers)
                .key(n -> n % 10)
                .retry(new Retry(2, FOREVER, FOREVER))
                .handle(n -> {
                    if (n == 0) {
                        fail(n);
                    }
                    seen.add(n);
                }));

        awaitSeen(4);

        assertBusy(listener);
        assertThat(seen).containsExactlyInAnyOrder(0, 1, 11, 2);
    }

    @Test
    void nullIsAKeyAndArraysAreEqualByContent() throws Exception {
        Listener<Integer> listener = start(on(queueOf(6))
                .concurrency(4)
                .key(n -> n % 2 == 0 ? null : new byte[] {1})
                .handle(this::stall));

        awaitSeen(2);
        assertBusy(listener);
        assertThat(seen).containsExactlyInAnyOrder(0, 1);

        gate.countDown();
        awaitIdle(listener);
        assertThat(seen).containsSubsequence(0, 2, 4).containsSubsequence(1, 3, 5);
    }

    @Test
    void anElementWithoutAKeyBecomesADeadLetter() throws Exception {
        Listener<Integer> listener =
                run(on(queueOf(3)).concurrency(2).key(n -> 1 / (n - 1)).handle(seen::add));

        assertThat(seen).containsExactlyInAnyOrder(0, 2);
        assertThat(deadElements(listener)).containsExactly(1);
        assertThat(listener.stats().failed()).isEqualTo(1);
    }

    @ParameterizedTest
    @EnumSource(Mode.class)
    void eightParkedWorkersRunEightJobsAtOnce(Mode mode) throws Exception {
        IQueue<Integer> queue = queueOf(0);
        Listener<Integer> listener = start(eightInStep(mode, queue));

        for (int round = 0; round < 5; round++) {
            awaitParked();
            fill(queue, range(0, 8));
            awaitIdle(listener);
        }

        assertThat(listener.stats().handled()).isEqualTo(40);
    }

    @ParameterizedTest
    @EnumSource(Mode.class)
    void eightNewWorkersShareABacklogOfEight(Mode mode) throws Exception {
        assertThat(run(eightInStep(mode, queueOf(8))).stats().handled()).isEqualTo(8);
    }

    @Test
    void workersThatAStopInterruptedDoNotCountAsBusyAfterARestart() throws Exception {
        IQueue<Integer> queue = queueOf(2);
        Listener<Integer> listener = start(on(queue).concurrency(2).handleBatches(batch -> stall(batch.size())));
        awaitSeen(2);
        assertThat(listener.stop(Duration.ZERO)).hasSize(2);
        fill(queue, range(0, 2));

        listener.start();

        awaitSeen(4);
        assertThat(seen).as("batch sizes").containsExactly(1, 1, 1, 1);
    }

    /** No call returns until eight are in progress. */
    private Listener<Integer> eightInStep(Mode mode, IQueue<Integer> queue) {
        CyclicBarrier all = new CyclicBarrier(8);
        return mode.listener(on(queue).concurrency(8), batch -> all.await());
    }
}
