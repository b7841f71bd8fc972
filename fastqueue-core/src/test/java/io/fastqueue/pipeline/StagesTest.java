package io.fastqueue.pipeline;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.tuple;

import io.fastqueue.worker.DeadLetters;
import io.fastqueue.worker.QueueConsumer.State;
import io.fastqueue.worker.Transform;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CyclicBarrier;
import org.junit.jupiter.api.Test;

/** What each kind of stage does, and how stages are set up. */
class StagesTest extends PipelineFixture {

    @Test
    void everyKindOfStageTransformsAndCounts() throws Exception {
        List<String> out = new ArrayList<>();

        Pipeline pipeline = run(
                10,
                from().map("triple", n -> 3 * n)
                        .filter("even", n -> n % 2 == 0)
                        .flatMap("pair", n -> n == 0 ? List.<Integer>of() : List.of(n, n + 1))
                        .mapBatch(
                                "text",
                                batch -> batch.stream().map(n -> "#" + n).toList())
                        .sinkBatch("store", out::addAll));

        assertThat(out).containsExactly("#6", "#7", "#12", "#13", "#18", "#19", "#24", "#25");
        assertThat(pipeline.stats().stages())
                .extracting(StageStats::name, StageStats::in, StageStats::out, StageStats::filtered, StageStats::failed)
                .containsExactly(
                        tuple("triple", 10L, 10L, 0L, 0L),
                        tuple("even", 10L, 5L, 5L, 0L),
                        tuple("pair", 5L, 8L, 1L, 0L),
                        tuple("text", 8L, 8L, 0L, 0L),
                        tuple("store", 8L, 8L, 0L, 0L));
        assertThat(pipeline.deadLetters().size()).isZero();
    }

    @Test
    void batchesFillUpToTheirSizeAndAreTheSinksToKeep() throws Exception {
        List<List<Integer>> batches = new ArrayList<>();

        run(25, from().sinkBatch("store", batches::add, stage -> stage.batchSize(10)));

        assertThat(batches).containsExactly(range(0, 10), range(10, 20), range(20, 25));
    }

    @Test
    void aLoneElementIsNotHeldBackToFillABatch() throws Exception {
        Pipeline pipeline = run(
                5000,
                from().map("map", n -> n, stage -> stage.workers(4))
                        .mapBatch(
                                "batch",
                                batch -> batch,
                                stage -> stage.workers(2).batchSize(1000))
                        .sinkBatch("store", sunk::addAll, stage -> stage.batchSize(1000)));

        for (int n = 5000; n < 5200; n++) {
            push(n, n + 1);
            awaitIdle(pipeline);
            assertThat(sunk).hasSize(n + 1).endsWith(n);
        }
    }

    @Test
    void aBlockingStageSpreadsOverAllItsWorkersEvenAfterAFastSpell() throws Exception {
        CyclicBarrier allAtOnce = new CyclicBarrier(32);
        Transform<Integer, Integer> call = n -> {
            if (n >= 5000) {
                allAtOnce.await();
            }
            return n;
        };
        Pipeline pipeline =
                run(5000, from().map("call", call, stage -> stage.workers(32)).sink("store", sunk::add));

        push(5000, 5032);

        awaitIdle(pipeline);
        assertThat(sunk).isEqualTo(range(0, 5032));
    }

    @Test
    void aBlockingStageSharesOutABatchThatCrossedTheLinkWhole() throws Exception {
        CyclicBarrier allAtOnce = new CyclicBarrier(32);

        Pipeline pipeline = run(
                1,
                from().flatMap("split", n -> range(0, 32))
                        .sink("call", n -> allAtOnce.await(), stage -> stage.workers(32)));

        assertThat(stage(pipeline, "call").out()).isEqualTo(32);
    }

    @Test
    void aStagesOwnThreadFactoryWinsOverTheDefault() throws Exception {
        List<String> names = new ArrayList<>();

        run(
                1,
                from().map(
                                "first",
                                n -> Thread.currentThread().getName(),
                                stage -> stage.threadFactory(task -> new Thread(task, "own")))
                        .sink(
                                "second",
                                name -> names.addAll(
                                        List.of(name, Thread.currentThread().getName()))));

        assertThat(names).containsExactly("own", "test-second");
    }

    @Test
    void tuningChangesOnlyTheOptionsThatItNames() throws Exception {
        Pipeline pipeline = from().map("map", n -> n).sink("store", sunk::add, stage -> stage.linkCapacity(7));

        pipeline.tune("store", stage -> stage.workers(3));

        run(100, pipeline);
        assertThat(pipeline.stats().stages())
                .extracting(StageStats::workers, StageStats::linkCapacity)
                .containsExactly(tuple(1, queue.capacity()), tuple(3, 7));
        assertThat(threads).hasSize(4);
    }

    @Test
    void tuningKeepsAPause() throws Exception {
        Pipeline pipeline = from().sink("store", sunk::add);
        pipeline.pause();

        pipeline.tune("store", stage -> stage.batchSize(2));
        start(pipeline);
        push(0, 3);

        assertThat(pipeline.state()).isEqualTo(State.PAUSED);
        pipeline.resume();
        awaitIdle(pipeline);
        assertThat(sunk).containsExactly(0, 1, 2);
    }

    @Test
    void deadLettersThatWereAskedForBeforeTuningHoldAWholeTunedBatch() throws Exception {
        Pipeline pipeline = from().deadLetterCapacity(1).sinkBatch("store", batch -> {
            throw new IOException("down");
        });
        DeadLetters<Object> deadLetters = pipeline.deadLetters();

        pipeline.tune("store", stage -> stage.batchSize(500));

        run(500, pipeline);
        assertThat(deadLetters.size()).isEqualTo(500);
    }

    @Test
    void aPipelineThatHasRunCannotBeTuned() throws Exception {
        Pipeline pipeline = run(1, from().sink("store", sunk::add));
        pipeline.stop(PATIENCE);

        assertThatIllegalStateException()
                .isThrownBy(() -> pipeline.tune("store", stage -> stage.workers(2)))
                .withMessageContaining("'test' was started");
    }

    @Test
    void mistakesAreNamed() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> from().map("twice", n -> n).sink("twice", sunk::add))
                .withMessageContaining("'twice'");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> from().sink("store", sunk::add, stage -> stage.workers(0)))
                .withMessage("workers must be 1 or more, but is 0");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> from().sink("store", sunk::add).tune("stor", stage -> {}))
                .withMessage("Pipeline 'test' has no stage 'stor'. Its stages are [store]");
    }
}
