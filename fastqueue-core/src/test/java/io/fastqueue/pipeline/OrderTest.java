package io.fastqueue.pipeline;

import static io.fastqueue.testing.Call.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.worker.Transform;
import java.time.Duration;
import java.util.Collections;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OrderTest extends PipelineFixture {

    @ParameterizedTest(name = "links of {0}, batches of {1}")
    @CsvSource({"1, 1", "1, 256", "2, 1", "3, 2", "16, 256", "8192, 256"})
    void fourWorkersWithRandomDelaysKeepOrder(int linkCapacity, int batchSize) throws Exception {
        Consumer<StageOptions<?>> four =
                stage -> stage.workers(4).linkCapacity(linkCapacity).batchSize(batchSize);
        Transform<Integer, Integer> slowly = dawdling(2);

        run(
                2000,
                from().map("map", dawdling(1), four)
                        .filter("filter", n -> slowly.apply(n) % 7 > 2, four)
                        .flatMap("copy", n -> Collections.nCopies(slowly.apply(n) % 5, n), four)
                        .mapBatch("batch", batch -> batch, four)
                        .sink("store", sunk::add, stage -> stage.linkCapacity(linkCapacity)));

        assertThat(sunk)
                .isEqualTo(range(0, 2000).stream()
                        .filter(n -> n % 7 > 2)
                        .flatMap(n -> Collections.nCopies(n % 5, n).stream())
                        .toList());
    }

    @Test
    void resultsWaitBehindASlowElementInBoundedMemory() throws Exception {
        push(0, 1000);
        Pipeline pipeline = start(
                from().map("map", this::holdingZero, stage -> stage.workers(4).batchSize(1))
                        .sink("store", sunk::add, stage -> stage.linkCapacity(10)));

        // Ten in the link, and one with each of the three workers that are not held.
        eventually()
                .until(() -> stage(pipeline, "map").in() == 13
                        && stage(pipeline, "map").blocked() > 0.5);

        assertThat(queue.size()).isEqualTo(1000 - 14);
        assertThat(stage(pipeline, "store").linkDepth()).isEqualTo(10);
        assertThat(sunk).isEmpty();
        gate.countDown();
        awaitIdle(pipeline);
        assertThat(sunk).isEqualTo(range(0, 1000));
    }

    @Test
    void filteredElementsBehindASlowOneAreBoundedTooButAreNoDepth() throws Exception {
        push(0, 1000);
        Pipeline pipeline = start(from().filter(
                        "filter",
                        n -> holdingZero(n) == 0,
                        stage -> stage.workers(2).batchSize(1))
                .sink("store", sunk::add, stage -> stage.linkCapacity(10)));

        eventually().until(() -> stage(pipeline, "filter").filtered() == 11);

        assertThat(stage(pipeline, "store").linkDepth()).isZero();
        gate.countDown();
        awaitIdle(pipeline);
        assertThat(sunk).containsExactly(0);
    }

    @Test
    void unorderedResultsOvertakeASlowElement() throws Exception {
        push(0, 100);
        Pipeline pipeline = start(
                from().map("map", this::holdingZero, stage -> stage.workers(2).unordered())
                        .sink("store", sunk::add, stage -> stage.linkCapacity(10)));

        eventually().until(() -> sunk.size() == 99);
        gate.countDown();

        awaitIdle(pipeline);
        assertThat(sunk).containsExactlyInAnyOrderElementsOf(range(0, 100)).endsWith(0);
    }

    @Test
    void resultsThatAStopHandedOverNoLongerTakeRoomInTheLink() throws Exception {
        Pipeline pipeline = start(
                from().map("map", this::holdingZero, stage -> stage.workers(2).batchSize(1))
                        .sink("store", sunk::add, stage -> stage.linkCapacity(10)));

        for (int round = 0; round < 2; round++) {
            pipeline.start();
            push(0, 11);
            eventually().until(() -> stage(pipeline, "store").linkDepth() == 10);
            assertThat(pipeline.stop(Duration.ZERO)).hasSize(11);
        }
    }

    @Test
    void aReplayGoesAheadOfALinkThatWaitingResultsFill() throws Exception {
        Pipeline pipeline = start(
                from().map("map", this::holdingZero, stage -> stage.workers(2).batchSize(1))
                        .sink("store", n -> sunk.add(Math.negateExact(n)), stage -> stage.linkCapacity(10)));
        queue.push(Integer.MIN_VALUE);
        awaitIdle(pipeline);
        push(0, 11);
        eventually().until(() -> stage(pipeline, "store").linkDepth() == 10);

        assertThat(pipeline.deadLetters().replay()).isOne();

        eventually().until(() -> stage(pipeline, "store").failed() == 2);
        assertThat(sunk).isEmpty();
        gate.countDown();
        awaitIdle(pipeline);
        assertThat(sunk).isEqualTo(range(0, 11).stream().map(n -> -n).toList());
        assertThat(pipeline.deadLetters().size()).isOne();
    }

    private int holdingZero(int element) throws InterruptedException {
        if (element == 0) {
            gate.await();
        }
        return element;
    }
}
