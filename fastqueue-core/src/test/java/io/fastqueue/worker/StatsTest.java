package io.fastqueue.worker;

import static io.fastqueue.testing.Call.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.IQueue;
import io.fastqueue.testing.CallTimes;
import io.fastqueue.worker.QueueConsumer.State;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class StatsTest extends ListenerFixture {

    @Test
    void aNewListenerHasCountedNothing() {
        Percentiles none = new Percentiles(Duration.ZERO, Duration.ZERO, Duration.ZERO);

        assertThat(on(queueOf(1)).concurrency(2).handle(seen::add).stats())
                .isEqualTo(new ListenerStats(
                        State.STOPPED, 2, 0, 0, 0, 0, 0, none, Duration.ZERO, false, 0, null, false, 0));
    }

    @Test
    void batchesAreCountedInElementsAndCountsOutlastAStop() throws Exception {
        Listener<Integer> listener =
                run(on(queueOf(12)).batchSize(5).retry(atOnce(3)).handleBatches(batch -> {
                    if (batch.contains(0) || (batch.contains(10) && seen.isEmpty() && seen.add(10))) {
                        throw new IOException();
                    }
                }));
        Percentiles times = listener.stats().handlerTime();
        String error = IOException.class.getName();
        // Retried: the first batch twice, its halves [0, 1], [0], [1] and [2, 3, 4], and the last batch once.
        assertThat(listener.stats())
                .isEqualTo(new ListenerStats(
                        State.RUNNING, 1, 11, 1, 19, 1, 0, times, Duration.ZERO, false, 6, error, false, 0));

        listener.stop(PATIENCE);

        assertThat(listener.stats())
                .isEqualTo(new ListenerStats(
                        State.STOPPED, 1, 11, 1, 19, 0, 0, times, Duration.ZERO, false, 6, error, false, 0));
    }

    @Test
    void slowCallsAreAllTimed() throws Exception {
        CallTimes times = new CallTimes();

        Listener<Integer> listener = run(on(queueOf(CallTimes.COUNT)).handle(times::call));

        times.assertDescribedBy(listener.stats().handlerTime());
    }

    @ParameterizedTest
    @EnumSource(Mode.class)
    void aListenerIsNotIdleWhileACallIsInProgress(Mode mode) throws Exception {
        Listener<Integer> listener = start(mode.listener(on(queueOf(1)).concurrency(2), batch -> stall(0)));
        awaitSeen(1);
        assertBusy(listener);

        gate.countDown();

        awaitIdle(listener);
        assertThat(listener.stats().handled()).isEqualTo(1);
    }

    @ParameterizedTest
    @EnumSource(Mode.class)
    void idlenessNeverComesBeforeTheEndOfAChain(Mode mode) throws Exception {
        IQueue<Integer> first = queueOf(0);
        IQueue<Integer> second = queueOf(0);
        List<Listener<Integer>> chain = List.of(
                start(mode.listener(on(second).concurrency(2), seen::addAll)),
                start(mode.listener(on(first).concurrency(2), second::tryPushBulk)));

        for (int n = 0; n < 200; n++) {
            first.push(n);
            assertThat(QueueConsumer.awaitIdle(chain, PATIENCE)).isTrue();
            assertThat(seen.poll()).isEqualTo(n);
        }
    }

    @Test
    void anIdleListenerKeepsNoElementAlive() throws Exception {
        List<WeakReference<Object>> references = new ArrayList<>();
        run(on(queueOfOne(references)).handle(element -> {}));
        run(on(queueOfOne(references)).handleBatches(batch -> {}));
        run(on(queueOfOne(references)).concurrency(2).key(element -> element).handle(element -> {}));

        eventually().until(() -> {
            System.gc();
            return references.stream().allMatch(reference -> reference.refersTo(null));
        });
    }

    private IQueue<Object> queueOfOne(List<WeakReference<Object>> references) {
        Object element = new Object();
        references.add(new WeakReference<>(element));
        return fill(queue(b -> b), List.of(element));
    }
}
