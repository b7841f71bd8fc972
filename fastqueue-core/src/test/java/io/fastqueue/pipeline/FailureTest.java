package io.fastqueue.pipeline;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.fastqueue.worker.DeadLetter;
import io.fastqueue.worker.QueueConsumer;
import io.fastqueue.worker.Retry;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class FailureTest extends PipelineFixture {

    private final IOException broken = new IOException("broken");
    private final AtomicBoolean mended = new AtomicBoolean();

    @Test
    void aFailingElementIsKeptWithItsStageSequenceAndErrorWhileItsNeighboursGoOn() throws Exception {
        Pipeline pipeline = run(
                10,
                from().filter("odd", n -> n % 2 == 1)
                        .map("tenfold", n -> 10 * n)
                        .map("fragile", n -> failIf(n == 50, n), stage -> stage.workers(4))
                        .sink("store", sunk::add));

        assertThat(sunk).containsExactly(10, 30, 70, 90);
        assertThat(pipeline.deadLetters().list())
                .extracting(DeadLetter::element, DeadLetter::stage, DeadLetter::sequence, DeadLetter::error)
                .containsExactly(tuple(50, "fragile", 5L, broken));
        assertThat(pipeline.stats().stages())
                .extracting(StageStats::in, StageStats::filtered, StageStats::failed)
                .containsExactly(tuple(10L, 5L, 0L), tuple(5L, 0L, 0L), tuple(5L, 0L, 1L), tuple(4L, 0L, 0L));
    }

    @Test
    void aMapThatReturnsNullHasFailed() throws Exception {
        Pipeline pipeline = run(3, from().map("map", n -> n == 1 ? null : n).sink("store", sunk::add));

        assertThat(sunk).containsExactly(0, 2);
        assertThat(stage(pipeline, "map").filtered()).isZero();
        assertThat(pipeline.deadLetters().list())
                .singleElement()
                .satisfies(letter -> assertThat(letter.error()).hasMessageContaining("returned null; use filter"));
    }

    @Test
    void aFlatMapThatFailsHalfwayPassesNothingOn() throws Exception {
        Pipeline pipeline = run(
                3,
                from().<Integer>flatMap(
                                "copy",
                                n -> () -> IntStream.range(0, 3)
                                        .mapToObj(copy -> n == 1 && copy == 2 ? null : n)
                                        .iterator())
                        .sink("store", sunk::add));

        assertThat(sunk).containsExactly(0, 0, 0, 2, 2, 2);
        assertThat(stage(pipeline, "copy").out()).isEqualTo(6);
    }

    @Test
    void aFailingBatchFailsAllItsElementsAndNoOthers() throws Exception {
        Pipeline pipeline = run(
                9,
                from().mapBatch("batch", batch -> failIf(batch.contains(4), batch), stage -> stage.batchSize(3))
                        .sink("store", sunk::add));

        assertThat(sunk).containsExactly(0, 1, 2, 6, 7, 8);
        assertThat(pipeline.deadLetters().list())
                .extracting(DeadLetter::sequence)
                .containsExactly(3L, 4L, 5L);
    }

    @Test
    void aRetryKeepsItsPlaceInTheOrder() throws Exception {
        AtomicIntegerArray calls = new AtomicIntegerArray(100);
        Retry thrice = new Retry(3, Duration.ZERO, Duration.ZERO);

        Pipeline pipeline = run(
                100,
                from().map(
                                "flaky",
                                n -> failIf(calls.incrementAndGet(n) <= n % 4, n),
                                stage -> stage.workers(4).retry(thrice))
                        .sink("store", sunk::add));

        assertThat(sunk).isEqualTo(range(0, 100).stream().filter(n -> n % 4 < 3).toList());
        assertThat(stage(pipeline, "flaky").retried()).isEqualTo(25 * (1 + 2 + 2));
        assertThat(pipeline.deadLetters().list()).hasSize(25).allMatch(letter -> letter.attempts() == 3);
    }

    @Test
    void replayGoesToTheStageThatFailedAndKeepsTheSequence() throws Exception {
        Pipeline pipeline = run(
                4,
                from().map("tenfold", n -> failIf(n == 1, 10 * n), stage -> stage.workers(2))
                        .sink("store", n -> sunk.add(failIf(n == 20, n))));
        assertThat(pipeline.deadLetters().replay()).isEqualTo(2);
        awaitIdle(pipeline);
        assertThat(pipeline.deadLetters().list())
                .extracting(DeadLetter::element, DeadLetter::stage, DeadLetter::sequence)
                .containsExactlyInAnyOrder(tuple(1, "tenfold", 1L), tuple(20, "store", 2L));

        mended.set(true);
        assertThat(pipeline.deadLetters().replay()).isEqualTo(2);

        awaitIdle(pipeline);
        assertThat(sunk).containsExactlyInAnyOrder(0, 10, 20, 30);
        assertThat(pipeline.deadLetters().size()).isZero();
    }

    @Test
    void replayTakesBackMoreThanFitsTheLink() throws Exception {
        Pipeline pipeline = run(
                5,
                from().map("map", n -> n)
                        .sink("store", n -> sunk.add(failIf(true, n)), stage -> stage.linkCapacity(3)));
        QueueConsumer.suspend(List.of(pipeline), PATIENCE);
        mended.set(true);

        assertThat(pipeline.deadLetters().replay()).isEqualTo(5);

        pipeline.start();
        awaitIdle(pipeline);
        assertThat(sunk).containsExactly(0, 1, 2, 3, 4);
        assertThat(pipeline.deadLetters().list()).isEmpty();
    }

    private <T> T failIf(boolean fails, T result) throws IOException {
        if (fails && !mended.get()) {
            throw broken;
        }
        return result;
    }
}
