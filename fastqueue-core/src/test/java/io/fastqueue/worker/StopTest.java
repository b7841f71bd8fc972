package io.fastqueue.worker;

import static io.fastqueue.testing.Call.FOREVER;
import static io.fastqueue.testing.Call.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.IQueue;
import io.fastqueue.testing.Call;
import io.fastqueue.worker.Leftover.Kind;
import io.fastqueue.worker.QueueConsumer.State;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class StopTest extends ListenerFixture {

    private static List<String> describe(List<Leftover<Integer>> left) {
        return left.stream().map(one -> one.element() + " " + one.kind()).toList();
    }

    /** Disruptor 517. */
    @ParameterizedTest
    @EnumSource(Mode.class)
    void anElementPushedBetweenStartAndStopIsAlwaysHandled(Mode mode) {
        IQueue<Integer> queue = queueOf(0);
        Listener<Integer> listener = start(mode.listener(on(queue).concurrency(2), seen::addAll));

        for (int n = 0; n < 50; n++) {
            listener.start();
            queue.push(n);
            assertThat(listener.stop(PATIENCE)).isEmpty();
        }

        assertThat(List.copyOf(seen)).isEqualTo(range(0, 50));
        assertThat(listener.stats().handled()).isEqualTo(50);
    }

    @Test
    void suspendDrainsAChainWhateverTheOrderOfItsListeners() {
        IQueue<Integer> first = queueOf(0);
        IQueue<Integer> second = queueOf(0);
        IQueue<Integer> third = queueOf(0);
        List<Listener<Integer>> chain = List.of(
                start(on(third).linger(FOREVER).handleBatches(seen::addAll)),
                start(on(first).handle(second::push)),
                start(on(second).handle(third::push)));
        fill(first, range(0, 3000));

        QueueConsumer.suspend(chain, PATIENCE);

        assertThat(List.copyOf(seen)).isEqualTo(range(0, 3000));
        assertThat(chain).extracting(Listener::state).containsOnly(State.STOPPED);
        assertThat(threads).noneMatch(Thread::isAlive);
    }

    @Test
    void suspendFollowsOneElementRoundACycle() {
        IQueue<Integer> ping = queueOf(0);
        IQueue<Integer> pong = queueOf(0);
        List<Listener<Integer>> cycle = List.of(start(on(ping).handle(pong::push)), start(on(pong).handle(n -> {
            if (n > 0) {
                ping.push(n - 1);
            } else {
                seen.add(n);
            }
        })));
        ping.push(500);

        QueueConsumer.suspend(cycle, PATIENCE);

        assertThat(seen).containsExactly(0);
    }

    @ParameterizedTest
    @EnumSource(Mode.class)
    void theRateLimitHoldsWhileDraining(Mode mode) {
        IQueue<Integer> queue = fill(queue(b -> b.rate(1000).burst(10)), range(0, 30));
        Listener<Integer> listener = start(mode.listener(on(queue).concurrency(2), seen::addAll));
        eventually().until(() -> listener.stats().handled() == 10);

        List<Leftover<Integer>> left = listener.stop(BRIEFLY);

        assertThat(seen).hasSize(10);
        assertThat(left).extracting(Leftover::kind).containsOnly(Kind.BACKLOG);
        left.forEach(one -> seen.add(one.element()));
        assertThat(seen).containsExactlyInAnyOrderElementsOf(range(0, 30));
    }

    @Test
    void leftoversAreInterruptedWorkThenTheBacklogThenDeadLetters() {
        IQueue<Integer> queue = fill(queue(b -> b.maxBytes(100, n -> 1)), range(0, 4));
        Listener<Integer> listener = start(on(queue).handle(n -> {
            if (n == 0) {
                fail(n);
            }
            stall(n);
        }));
        awaitSeen(2);

        List<Leftover<Integer>> left = listener.stop(BRIEFLY);

        assertThat(describe(left)).containsExactly("1 INTERRUPTED", "2 BACKLOG", "3 BACKLOG", "0 DEAD_LETTER");
        assertThat(left).extracting(Leftover::stage).containsOnly("orders");
        assertThat(left.get(3).error()).isInstanceOf(IOException.class);
        assertThat(queue.bytesUsed()).isZero();
        assertThat(listener.stop(PATIENCE)).isEmpty();
    }

    @Test
    void anInterruptedBatchIsLeftWhole() {
        Listener<Integer> listener = start(on(queueOf(3)).batchSize(2).handleBatches(batch -> stall(0)));
        awaitSeen(1);

        assertThat(describe(listener.stop(Duration.ZERO)))
                .containsExactly("0 INTERRUPTED", "1 INTERRUPTED", "2 BACKLOG");
    }

    @Test
    void whatWaitsBehindItsKeyIsLeftInOrder() {
        IQueue<Integer> queue = queueOf(2000);
        Listener<Integer> listener =
                start(on(queue).concurrency(2).key(n -> "same").handle(this::stall));
        awaitSeen(1);
        eventually().until(() -> !queue.stats().heldAge().isZero());
        awaitParked();
        assertThat(queue.size()).isEqualTo(1999);

        assertThat(listener.stop(Duration.ZERO).stream().map(Leftover::element).toList())
                .isEqualTo(range(0, 2000));
    }

    @Test
    void aStopEndsABackOffAndReportsTheError() {
        Listener<Integer> listener =
                start(on(queueOf(1)).retry(new Retry(2, FOREVER, FOREVER)).handle(this::fail));
        awaitSeen(1);
        awaitParked();

        List<Leftover<Integer>> left = listener.stop(BRIEFLY);

        assertThat(describe(left)).containsExactly("0 INTERRUPTED");
        assertThat(left.get(0).error()).isInstanceOf(IOException.class);
        assertThat(listener.stats().retried()).isZero();
    }

    @Test
    void aListenerThatNeverStartedHandsOverItsBacklog() {
        assertThat(describe(on(queueOf(2)).handle(seen::add).stop(FOREVER))).containsExactly("0 BACKLOG", "1 BACKLOG");
    }

    @Test
    void aHandlerThatIgnoresInterruptsIsLeftRunningAndThenTouchesNothing() throws Exception {
        Semaphore release = new Semaphore(0);
        IQueue<Integer> queue = queueOf(2);
        Listener<Integer> listener = start(on(queue).handle(n -> {
            seen.add(n);
            if (n == 0) {
                release.acquireUninterruptibly();
                throw new IOException();
            }
        }));
        awaitSeen(1);

        assertThat(describe(listener.stop(BRIEFLY))).containsExactly("0 INTERRUPTED", "1 BACKLOG");

        listener.start();
        queue.push(2);
        awaitIdle(listener);
        release.release();
        eventually().until(() -> !threads.get(0).isAlive());
        assertThat(seen).containsExactly(0, 2);
        assertThat(listener.state()).isEqualTo(State.RUNNING);
        assertThat(listener.stop(PATIENCE)).isEmpty();
    }

    @Test
    void aCallThatOutlastsASuspendIsNeitherRepeatedNorOvertaken() throws Exception {
        Semaphore release = new Semaphore(0);
        Listener<Integer> listener = start(on(queueOf(2)).handle(n -> {
            seen.add(n);
            release.acquireUninterruptibly();
        }));
        awaitSeen(1);
        QueueConsumer.suspend(List.of(listener), Duration.ZERO);

        listener.start();
        assertBusy(listener);
        assertThat(seen).containsExactly(0);

        release.release(2);
        awaitIdle(listener);
        assertThat(seen).containsExactly(0, 1);
    }

    @Test
    void anElementWhoseFailureIsBeingLoggedIsLeftOnce() throws Exception {
        Semaphore release = new Semaphore(0);
        logs.afterEachLine(release::acquireUninterruptibly);
        Listener<Integer> listener = start(on(queueOf(1)).handle(this::fail));
        eventually().until(release::hasQueuedThreads);

        Call<List<Leftover<Integer>>> stop = calls.start(() -> listener.stop(Duration.ZERO));
        assertThat(listener.awaitIdle(Duration.ofMillis(150))).isFalse();
        release.release();

        assertThat(describe(stop.result())).containsExactly("0 DEAD_LETTER");
    }

    @Test
    void aRestartTakesUpInterruptedWorkWithAllItsAttempts() throws Exception {
        Listener<Integer> listener = start(on(queueOf(2)).retry(atOnce(2)).handle(n -> {
            stall(n);
            throw new IOException();
        }));
        awaitSeen(1);
        QueueConsumer.suspend(List.of(listener), Duration.ZERO);
        eventually().until(() -> !threads.get(0).isAlive());
        assertBusy(listener);
        gate.countDown();

        listener.start();

        awaitIdle(listener);
        assertThat(seen).containsExactly(0, 0, 0, 1, 1);
    }

    @Test
    void aStartThatOvertakesASuspendLetsItReturn() throws Exception {
        Semaphore release = new Semaphore(0);
        Listener<Integer> listener = start(on(queueOf(1)).concurrency(2).handle(n -> release.acquireUninterruptibly()));
        eventually().until(release::hasQueuedThreads);
        Call<Boolean> suspend = calls.start(() -> {
            QueueConsumer.suspend(List.of(listener), Duration.ZERO);
            return true;
        });
        eventually().until(() -> listener.state() == State.STOPPED);

        listener.start();
        release.release();

        assertThat(suspend.result()).isTrue();
        awaitIdle(listener);
        assertThat(listener.state()).isEqualTo(State.RUNNING);
    }

    @Test
    void anInterruptHurriesAStopAndLosesNothing() {
        Listener<Integer> listener = start(on(queueOf(2)).handle(this::stall));
        awaitSeen(1);
        Thread.currentThread().interrupt();

        List<Leftover<Integer>> left = listener.stop(FOREVER);

        assertThat(Thread.interrupted()).isTrue();
        assertThat(describe(left)).containsExactly("0 INTERRUPTED", "1 BACKLOG");
    }
}
