package io.fastqueue.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.internal.backend.Batch;
import io.fastqueue.internal.backend.Envelope;
import io.fastqueue.worker.Leftover;
import io.fastqueue.worker.internal.plan.Plan;
import io.fastqueue.worker.internal.plan.StageConfig;
import io.fastqueue.worker.internal.plan.Step;
import io.fastqueue.worker.internal.run.Dataflow;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Memory runs out in an input that has already moved elements to the batch. The stages are joined by hand for that. */
class OutOfMemoryTest extends PipelineFixture {

    private static final int FAILING_FILL = 5;

    private Dataflow stages;

    @AfterEach
    void haltTheStages() {
        Dataflow.suspend(List.of(stages), Duration.ZERO);
    }

    @Test
    void theBatchKeepsItsPlaceInAnOrderedLink() throws Exception {
        push(0, 100);

        start(batch -> {});

        assertThat(Dataflow.awaitIdle(List.of(stages), PATIENCE)).as("idle").isTrue();
        assertThat(sunk).isEqualTo(range(0, 100));
    }

    @Test
    void anEnvelopeThatWasNotYetOpenedReachesNoFunction() throws Exception {
        push(0, FAILING_FILL);

        start(batch -> batch.add(new Envelope(FAILING_FILL, null, null), 0, 0, null));

        assertThat(Dataflow.awaitIdle(List.of(stages), PATIENCE)).as("idle").isTrue();
        assertThat(sunk).isEqualTo(range(0, FAILING_FILL + 1));
    }

    @Test
    void anEnvelopeThatWasNotYetOpenedIsNoLeftover() throws Exception {
        push(0, FAILING_FILL);

        start(batch -> {
            batch.add(new Envelope(FAILING_FILL, null, null), 0, 0, null);
            stages.setPaused(true);
            gate.countDown();
        });
        gate.await();

        List<Object> left = stages.stop(PATIENCE, true).stream()
                .<Object>map(Leftover::element)
                .toList();
        assertThat(left).endsWith(FAILING_FILL - 1, FAILING_FILL);
    }

    private void start(Consumer<Batch> beforeTheError) {
        AtomicInteger fills = new AtomicInteger();
        StageConfig twoWorkers = new StageConfig(1);
        twoWorkers.workers = 2;
        List<Plan.Stage> plan = List.of(
                new Plan.Stage("map", null, Step.map(Objects::requireNonNull), twoWorkers),
                new Plan.Stage("sink", "map", Step.sink(n -> sunk.add((Integer) n)), new StageConfig(1)));
        Consumer<Batch> failing = batch -> {
            if (fills.incrementAndGet() == FAILING_FILL) {
                beforeTheError.accept(batch);
                throw new OutOfMemoryError();
            }
        };
        stages = new Dataflow("test", new Plan(queue, plan, Plan::threadsNamed, failing), 10);
        stages.start();
    }
}
