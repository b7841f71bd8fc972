package io.fastqueue.pipeline;

import static io.fastqueue.testing.Call.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.fastqueue.IQueue;
import io.fastqueue.QueueBuilder;
import io.fastqueue.testing.FakeClock;
import io.fastqueue.worker.Handler;
import io.fastqueue.worker.Leftover;
import io.fastqueue.worker.Leftover.Kind;
import io.fastqueue.worker.QueueConsumer;
import io.fastqueue.worker.QueueConsumer.State;
import io.fastqueue.worker.Transform;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StopTest extends PipelineFixture {

    @Test
    void stopDrainsEveryStageAndEndsTheThreads() throws Exception {
        push(0, 2000);
        Pipeline pipeline = start(from().map("first", dawdling(1), stage -> stage.workers(4))
                .map("second", dawdling(2), stage -> stage.linkCapacity(4))
                .sink("store", sunk::add));

        assertThat(pipeline.stop(PATIENCE)).isEmpty();

        assertThat(sunk).isEqualTo(range(0, 2000));
        assertThat(pipeline.state()).isEqualTo(State.STOPPED);
        assertThat(threads).noneMatch(Thread::isAlive);
    }

    @Test
    void anElementPushedJustBeforeAStopIsHandled() throws Exception {
        Pipeline pipeline =
                start(from().map("map", n -> n, stage -> stage.workers(2)).sink("store", sunk::add));

        for (int n = 0; n < 100; n++) {
            pipeline.start();
            push(n, n + 1);
            assertThat(pipeline.stop(PATIENCE)).isEmpty();
        }

        assertThat(sunk).isEqualTo(range(0, 100));
    }

    @Test
    void leftoversAreTheInputsOfTheStagesThatTheyName() throws Exception {
        CountDownLatch sinking = new CountDownLatch(1);
        push(0, 4);
        Pipeline pipeline = start(from().map("text", n -> "#" + n)
                .sink(
                        "store",
                        text -> {
                            sinking.countDown();
                            gate.await();
                        },
                        stage -> stage.linkCapacity(1)));
        sinking.await();
        eventually().until(() -> stage(pipeline, "text").out() == 3);

        assertThat(pipeline.stop(Duration.ofMillis(50)))
                .extracting(Leftover::element, Leftover::kind, Leftover::stage)
                .containsExactly(
                        tuple("#0", Kind.INTERRUPTED, "store"),
                        tuple("#1", Kind.BACKLOG, "store"),
                        tuple("#2", Kind.BACKLOG, "store"),
                        tuple(3, Kind.BACKLOG, "text"));
    }

    @ParameterizedTest(name = "links of {0}")
    @ValueSource(ints = {1, 5, 64})
    void aStopAtAnyMomentAccountsForEveryElement(int linkCapacity) throws Exception {
        Random random = new Random(linkCapacity);
        Queue<Integer> outcomes = new ConcurrentLinkedQueue<>();
        Consumer<StageOptions<?>> three = stage -> stage.workers(3).batchSize(8).linkCapacity(linkCapacity);
        Transform<Integer, Integer> slowly = dawdling(3);
        Pipeline pipeline = start(from().map("map", dawdling(1), three)
                .map("fail", n -> n % 13 == 0 ? null : slowly.apply(n), three)
                .filter("filter", n -> n % 5 != 0 || !outcomes.add(n), three.andThen(StageOptions::unordered))
                .mapBatch("batch", batch -> batch, three)
                .sink("store", n -> outcomes.add(slowly.apply(n)), three));

        for (int round = 0; round < 40; round++) {
            outcomes.clear();
            pipeline.start();
            push(0, 500);
            int moment = random.nextInt(300);
            spinUntil(() -> outcomes.size() >= moment);

            List<Leftover<Object>> left = pipeline.stop(Duration.ZERO);

            awaitThreadsEnded();
            List<Integer> interrupted = new ArrayList<>();
            left.forEach(
                    each -> (each.kind() == Kind.INTERRUPTED ? interrupted : outcomes).add((Integer) each.element()));
            // Only a call that outlasts the stop can both take effect and be reported.
            interrupted.removeAll(outcomes);
            outcomes.addAll(interrupted);
            assertThat(outcomes.stream().sorted().toList())
                    .as("round %d", round)
                    .isEqualTo(range(0, 500));
        }
    }

    @ParameterizedTest(name = "links of {0}")
    @ValueSource(ints = {1, 5, 64})
    void pausesAndSuspensionsLoseAndReorderNothingAndRepeatOnlyAnInterruptedCall(int linkCapacity) throws Exception {
        Random random = new Random(linkCapacity);
        Consumer<StageOptions<?>> four = stage -> stage.workers(4).linkCapacity(linkCapacity);
        AtomicInteger mayRepeat = new AtomicInteger(-1);
        Handler<Integer> store = n -> {
            if (mayRepeat.getAndSet(-1) != n) {
                sunk.add(n);
            }
        };
        push(0, 4000);
        Pipeline pipeline = start(from().map("first", dawdling(1), four)
                .mapBatch("batch", batch -> batch, four)
                .map("third", dawdling(2), four)
                .sink("store", store, stage -> stage.linkCapacity(linkCapacity)));

        for (int next = 0; next < 4000; next += random.nextInt(100)) {
            int moment = next;
            spinUntil(() -> sunk.size() >= moment);
            if (random.nextBoolean()) {
                pipeline.pause();
            }
            if (random.nextBoolean()) {
                QueueConsumer.suspend(List.of(pipeline), Duration.ZERO);
                awaitThreadsEnded();
                // A call that met the interrupt has stored its element, but is not counted and will be made again.
                if (stage(pipeline, "store").in() == sunk.size() - 1) {
                    mayRepeat.set(sunk.size() - 1);
                }
                pipeline.start();
            }
            pipeline.resume();
        }

        assertThat(pipeline.stop(PATIENCE)).isEmpty();
        assertThat(sunk).isEqualTo(range(0, 4000));
        assertThat(pipeline.stats().stages()).allMatch(stage -> stage.in() == 4000 && stage.out() == 4000);
    }

    @Test
    void aPausedPipelineFinishesWhatHasLeftItsFirstStageAndTakesNoMore() throws Exception {
        push(0, 10);
        Pipeline pipeline = start(from().map("map", n -> n).sink("store", this::sinkAfterGate));
        eventually()
                .until(() -> stage(pipeline, "store").linkDepth() == 9
                        && stage(pipeline, "store").busy() > 0);

        pipeline.pause();
        push(10, 13);
        gate.countDown();

        assertThat(pipeline.stop(PATIENCE)).extracting(Leftover::element).containsExactly(10, 11, 12);
        assertThat(sunk).isEqualTo(range(0, 10));
    }

    @Test
    void aPauseEndsAWaitForRoomAndTheResultsInHandAreNotTakenForIdleness() throws Exception {
        push(0, 3);
        Pipeline pipeline =
                start(from().map("map", n -> n).sink("store", this::sinkAfterGate, stage -> stage.linkCapacity(1)));
        eventually()
                .until(() -> stage(pipeline, "map").out() == 3
                        && stage(pipeline, "map").blocked() > 0.5);
        eventually().until(() -> threads.stream().noneMatch(thread -> thread.getState() == Thread.State.RUNNABLE));

        pipeline.pause();
        eventually().until(() -> stage(pipeline, "map").starved() > 0.5);
        gate.countDown();

        eventually().until(() -> sunk.size() == 2);
        assertThat(pipeline.awaitIdle(Duration.ofMillis(50))).as("idle").isFalse();
        pipeline.resume();
        awaitIdle(pipeline);
        assertThat(sunk).containsExactly(0, 1, 2);
    }

    /** Looks far more often than a sleeping wait could, so that the pipeline is caught in full flow. */
    private static void spinUntil(Callable<Boolean> condition) {
        eventually().pollInterval(Duration.ofNanos(1)).until(condition);
    }

    @Test
    void whatAPauseLeftOfAPortionPaysAgain() throws Exception {
        FakeClock clock = new FakeClock();
        IQueue<Integer> limited =
                QueueBuilder.<Integer>named("limited").rate(100).clock(clock).build();
        limited.tryPushBulk(range(0, 1000));
        Pipeline pipeline = start(Pipeline.from("test", limited).sink("store", element -> {
            sunk.add(element);
            if (element == 70) {
                gate.await();
            }
        }));
        eventually().until(() -> sunk.size() == 71);
        pipeline.pause();
        gate.countDown();
        eventually().until(() -> stage(pipeline, "store").out() == 71);
        QueueConsumer.suspend(List.of(pipeline), PATIENCE);
        clock.advance(Duration.ofHours(1));

        pipeline.resume();
        pipeline.start();

        eventually().until(() -> sunk.size() >= 171);
        assertThat(pipeline.awaitIdle(Duration.ofMillis(20))).isFalse();
        assertThat(sunk).hasSize(171);
    }
}
