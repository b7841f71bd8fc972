package io.fastqueue.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.internal.Envelope;
import io.fastqueue.worker.Leftover;
import io.fastqueue.worker.Retry;
import io.fastqueue.worker.internal.Batch;
import io.fastqueue.worker.internal.Crew;
import io.fastqueue.worker.internal.Crews;
import io.fastqueue.worker.internal.DeadLetterStore;
import io.fastqueue.worker.internal.Intake;
import io.fastqueue.worker.internal.Job;
import io.fastqueue.worker.internal.QueueIntake;
import io.fastqueue.worker.internal.Step;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Memory runs out in an intake that has already moved elements to the batch. The stages are joined by hand for that. */
class OutOfMemoryTest extends PipelineFixture {

    private static final int FAILING_FILL = 5;

    private List<Crew> stages;

    @AfterEach
    void haltTheStages() {
        Crews.suspend(stages, Duration.ZERO);
    }

    @Test
    void theBatchKeepsItsPlaceInAnOrderedLink() throws Exception {
        push(0, 100);

        start(batch -> {});

        assertThat(Crews.awaitIdle(stages, PATIENCE)).as("idle").isTrue();
        assertThat(sunk).isEqualTo(range(0, 100));
    }

    @Test
    void anEnvelopeThatWasNotYetOpenedReachesNoFunction() throws Exception {
        push(0, FAILING_FILL);

        start(batch -> batch.add(new Envelope(FAILING_FILL, null, null), 0, 0, null));

        assertThat(Crews.awaitIdle(stages, PATIENCE)).as("idle").isTrue();
        assertThat(sunk).isEqualTo(range(0, FAILING_FILL + 1));
    }

    @Test
    void anEnvelopeThatWasNotYetOpenedIsNoLeftover() throws Exception {
        push(0, FAILING_FILL);

        start(batch -> {
            batch.add(new Envelope(FAILING_FILL, null, null), 0, 0, null);
            stages.get(0).pause(true);
            gate.countDown();
        });
        gate.await();
        Crews.suspend(stages, PATIENCE);

        List<Object> left =
                Crews.collect(stages).stream().<Object>map(Leftover::element).toList();
        assertThat(left).endsWith(FAILING_FILL - 1, FAILING_FILL);
    }

    private void start(Consumer<Batch> beforeTheError) {
        Intake failing = new QueueIntake(queue, Duration.ZERO) {
            private int fills;

            @Override
            protected void fill(Batch batch, int max) {
                super.fill(batch, max);
                if (++fills == FAILING_FILL) {
                    beforeTheError.accept(batch);
                    throw new OutOfMemoryError();
                }
            }
        };
        Link link = new Link(1000, true);
        stages = List.of(
                crew(failing, Step.map(Objects::requireNonNull), link, 2),
                crew(link, Step.sink(n -> sunk.add((Integer) n)), null, 1));
        Crews.start(stages);
    }

    private Crew crew(Intake intake, Step step, Link exit, int workers) {
        DeadLetterStore<Object> deadLetters = new DeadLetterStore<>("test", queue, 10);
        return new Crew(new Job(
                "stage",
                queue,
                intake,
                step,
                true,
                exit,
                workers,
                1,
                Retry.NONE,
                Job.threadsNamed("test"),
                deadLetters));
    }
}
