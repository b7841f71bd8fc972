package io.fastqueue.worker;

import static io.fastqueue.testing.Call.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.pipeline.Pipeline;
import io.fastqueue.worker.QueueConsumer.State;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** A key that always fails is slowed alone. Here the negative elements have that key, and each other one has its own. */
class FailingKeyTest extends ConsumerFixture {

    private final AtomicBoolean down = new AtomicBoolean(true);
    private final AtomicInteger failedCalls = new AtomicInteger();

    private static void keyed(WorkerOptions<?, Object> options) {
        options.workers(4).key(n -> Math.max(-1, (Integer) n));
    }

    private void call(int element) throws IOException {
        if (element < 0 && down.get()) {
            failedCalls.incrementAndGet();
            throw new IOException("down");
        }
    }

    @Test
    void itBacksOffAloneAndOtherKeysRunAtOnce() {
        push(-3000, 0);
        start(FailingKeyTest::keyed, this::call);
        eventually().until(() -> !linesWith("for one key").isEmpty());

        push(0, 1000);

        eventually().until(() -> handled.size() == 1000);
        assertThat(failedCalls).as("ten at once, and then at most one a second").hasValueLessThan(100);
        assertThat(linesWith("fails on every call, so")).as("an outage").isEmpty();
    }

    @Test
    void itsFirstSuccessRestoresFullSpeedAndItsOrderHolds() throws Exception {
        push(-3000, 0);
        start(FailingKeyTest::keyed, this::call);
        eventually().until(() -> failedCalls.get() > 12);

        down.set(false);

        awaitIdle();
        int failed = deadElements().size();
        assertThat(deadElements()).isEqualTo(range(-3000, -3000 + failed));
        assertThat(List.copyOf(handled)).isEqualTo(range(-3000 + failed, 0));
    }

    /** An error that is not retried is never slowed, so this reaches the limit at once. */
    @Test
    void itFillsOnlyHalfOfTheStoreAndGoesOnWhenThereIsRoom() throws Exception {
        deadLetterCapacity = 100;
        push(-80, 0);
        start(options -> keyed(options.retry(Retry.NONE.notOn(IOException.class))), this::call);
        eventually().until(() -> failedCalls.get() > 50);
        push(0, 100);

        eventually().until(() -> handled.size() == 100);
        assertThat(letters()).hasSize(50);
        assertThat(consumer.state()).isEqualTo(State.RUNNING);

        consumer.deadLetters().discard();
        awaitIdle();
        assertThat(deadElements()).isEqualTo(range(-30, 0));
    }

    @Test
    void differentKeysThatFailAreAnOutage() {
        push(0, 2000);

        start(FailingKeyTest::keyed, n -> failIf(true));

        eventually().until(() -> !linesWith("fails on every call, so").isEmpty());
        assertThat(linesWith("for one key")).isEmpty();
    }

    @Test
    void aKeyWhoseBatchesEachHaveABadElementIsNotFailing() throws Exception {
        push(0, 1000);

        runBatches(
                options -> options.key(n -> "same").batchSize(10).retry(ListenerFixture.atOnce(2)),
                batch -> failIf(batch.stream().anyMatch(n -> n % 10 == 9)));

        assertThat(deadElements()).hasSize(100);
        assertThat(linesWith("for one key")).isEmpty();
    }

    @Test
    void replaysTakeTurnsWithLiveElements() throws Exception {
        assertReplaysTakeTurns(DEFAULTS);
    }

    @Test
    void replaysOfManyKeysTakeTurnsWithLiveElements() throws Exception {
        assertReplaysTakeTurns(options -> options.key(n -> n));
    }

    /** The first replay waits until the live elements are all there. */
    private void assertReplaysTakeTurns(ConsumerKind.Options more) throws Exception {
        AtomicBoolean replaying = new AtomicBoolean();
        List<Integer> called = new CopyOnWriteArrayList<>();
        push(-300, 0);
        run(options -> more.accept(options.batchSize(1)), n -> {
            if (replaying.get()) {
                stall();
                called.add(n);
            }
            failIf(n < 0);
        });
        replaying.set(true);
        assertThat(consumer.deadLetters().replay()).isEqualTo(300);
        stalled.await();
        push(0, 10);
        if (kind == ConsumerKind.LATER_STAGE) {
            eventually()
                    .until(() -> ((Pipeline) consumer).stats().stages().get(1).linkDepth() == 299 + 10);
        }

        gate.countDown();

        awaitIdle();
        assertThat(called).hasSize(310);
        assertThat(called.subList(0, 100)).containsAll(range(0, 10));
    }
}
