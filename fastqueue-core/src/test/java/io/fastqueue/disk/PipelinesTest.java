package io.fastqueue.disk;

import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.pipeline.Pipeline;
import io.fastqueue.worker.Handler;
import io.fastqueue.worker.QueueConsumer;
import io.fastqueue.worker.RetryLaterException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a disk queue makes of a pipeline's failures and stops. */
class PipelinesTest extends DiskFixture {

    private record Row(int number) {}

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void onlyTheBadElementsOfBatchesBecomeDeadLetters(boolean reversed) throws Exception {
        push(0, 50_000);
        Pipeline pipeline = Pipeline.from("orders", queue)
                .mapBatch("rows", batch -> {
                    if (reversed) {
                        Collections.reverse(batch);
                    }
                    return batch.stream().map(Row::new).toList();
                })
                .sink("store", row -> {
                    failIf(row.number % 1000 == 7);
                    handled.add(row.number);
                });
        start(pipeline);
        awaitIdle();

        assertThat(deadElements()).hasSize(50).allMatch(number -> (int) number % 1000 == 7);
        assertThat(handled.stream().sorted().toList())
                .isEqualTo(range(0, 50_000).stream().filter(n -> n % 1000 != 7).toList());
        assertThat(pipeline.stats().stages().get(1).failed()).isEqualTo(50);
    }

    @ParameterizedTest
    @ValueSource(strings = {"stop", "suspend"})
    void cleanStopsWhileOneBranchIsSlowRepeatNothingInTheOther(String how) throws Exception {
        CountDownLatch never = new CountDownLatch(1);
        for (int round = 1; round <= 2; round++) {
            push(1000 * (round - 1), 1000 * round);
            startBranches(number -> never.await());
            awaitHandled(1000 * round);
            Duration timeout = Duration.ofMillis(200);
            if (how.equals("stop")) {
                assertThat(consumer.stop(timeout)).isEmpty();
                restart();
            } else {
                QueueConsumer.suspend(List.of(consumer), timeout);
            }
        }
        Queue<Integer> archived = new ConcurrentLinkedQueue<>();
        startBranches(archived::add);
        awaitIdle();

        assertThat(List.copyOf(handled)).isEqualTo(range(0, 2000));
        assertThat(List.copyOf(archived)).isEqualTo(range(0, 2000));
    }

    @Test
    void aResultThatIsAwayHoldsUpNoOtherOfItsBatchAfterARestart() {
        push(0, 10);
        Queue<Integer> postponed = new ConcurrentLinkedQueue<>();
        for (int run = 1; run <= 2; run++) {
            start(Pipeline.from("orders", queue)
                    .mapBatch(
                            "rows",
                            batch -> batch.stream().map(Row::new).toList(),
                            stage -> stage.batchSize(10).linger(PATIENCE))
                    .sink(
                            "send",
                            row -> {
                                if (row.number == 0) {
                                    postponed.add(row.number);
                                    throw new RetryLaterException(Duration.ofHours(1));
                                }
                                handled.add(row.number);
                            },
                            stage -> stage.key(Row::number)));
            awaitHandled(9 * run);
            consumer.stop(Duration.ZERO);
            restart();
        }

        assertThat(postponed).containsExactly(0);
    }

    private void startBranches(Handler<Integer> archive) {
        start(Pipeline.from("orders", queue)
                .mapBatch("rows", batch -> batch.stream().map(Row::new).toList())
                .map("numbers", Row::number)
                .branch(side -> side.sink("archive", archive))
                .sink("store", handled::add));
    }
}
