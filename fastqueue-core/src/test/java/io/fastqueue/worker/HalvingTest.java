package io.fastqueue.worker;

import static io.fastqueue.testing.Call.FOREVER;
import static io.fastqueue.worker.ListenerFixture.atOnce;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A bad element does not sink its batch. */
class HalvingTest extends ConsumerFixture {

    private final List<List<Integer>> batches = new CopyOnWriteArrayList<>();

    private void failOnOne(List<Integer> batch) throws IOException {
        batches.add(batch);
        failIf(batch.contains(1));
    }

    @ParameterizedTest(name = "{0} workers")
    @ValueSource(ints = {1, 3})
    void onlyTheBadElementsOfFailingBatchesBecomeDeadLetters(int workers) throws Exception {
        push(0, 20_000);

        runBatches(
                options -> options.workers(workers).retry(atOnce(3)),
                batch -> failIf(batch.stream().anyMatch(n -> n % 200 == 7)));

        assertThat(deadElements()).hasSize(100).allMatch(n -> n % 200 == 7);
        assertThat((workers == 1 ? handled.stream() : handled.stream().sorted()).toList())
                .isEqualTo(range(0, 20_000).stream().filter(n -> n % 200 != 7).toList());
    }

    @Test
    void aBatchGetsItsAttemptsAndThenEachHalfOneCall() throws Exception {
        push(0, 4);

        runBatches(options -> options.retry(atOnce(2)), this::failOnOne);

        assertThat(batches).hasToString("[[0, 1, 2, 3], [0, 1, 2, 3], [0, 1], [0], [1], [2, 3]]");
    }

    @Test
    void anErrorThatIsNotRetriedHalvesTheBatchAtOnce() throws Exception {
        push(0, 4);

        runBatches(options -> options.retry(new Retry(3, FOREVER, FOREVER).notOn(IOException.class)), this::failOnOne);

        assertThat(batches).hasToString("[[0, 1, 2, 3], [0, 1], [0], [1], [2, 3]]");
    }

    @Test
    void withOneAttemptNothingIsCalledTwiceUntilAReplay() throws Exception {
        push(0, 3);
        runBatches(DEFAULTS, this::failOnOne);
        assertThat(batches).hasToString("[[0, 1, 2]]");
        assertThat(linesWith("failed on 3 element(s)"))
                .singleElement()
                .asString()
                .contains("retry.max-attempts");
        QueueConsumer.suspend(List.of(consumer), PATIENCE); // so that the letters come back as one batch

        consumer.deadLetters().replay();

        consumer.start();
        awaitIdle();
        assertThat(batches.get(1)).containsExactly(0, 1, 2);
        assertThat(handled).containsExactly(0, 2);
        assertThat(deadElements()).containsExactly(1);
    }

    @Test
    void aStopAmongTheHalvesLeavesThoseThatAreNotDone() throws Exception {
        push(0, 4);
        startBatches(options -> options.retry(atOnce(2)), batch -> {
            if (batch.equals(List.of(1))) {
                stall();
            }
            failOnOne(batch);
        });
        stalled.await();

        assertThat(describe(consumer.stop(Duration.ZERO)))
                .containsExactly("1 INTERRUPTED", "2 INTERRUPTED", "3 INTERRUPTED");
        assertThat(handled).containsExactly(0);
    }
}
