package io.fastqueue.pipeline;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fastqueue.IQueue;
import io.fastqueue.QueueBuilder;
import org.junit.jupiter.api.Test;

class QueueRateTest extends PipelineFixture {

    /** Its clock stands still, so it never gets more tokens than its burst. */
    private final IQueue<Integer> limited =
            QueueBuilder.<Integer>named("limited").rate(10).clock(() -> 0).build();

    @Test
    void theRateOfItsQueueAndNoStageHoldsAnIdlePipelineBack() {
        limited.tryPushBulk(range(0, 100));
        Pipeline pipeline = start(Pipeline.from("p", limited).sink("store", this::sinkAfterGate));
        await().atMost(PATIENCE).until(() -> "store".equals(pipeline.stats().bottleneck()));
        assertThat(pipeline.stats().throttled())
                .as("while the stage is saturated")
                .isFalse();

        gate.countDown();

        await().atMost(PATIENCE).until(() -> pipeline.stats().throttled());
        PipelineStats stats = pipeline.stats();
        assertThat(stats.throttled()).isTrue();
        assertThat(stats.bottleneck()).isNull();

        limited.setRateLimit(0, 0);
        assertThat(pipeline.stats().throttled()).isFalse();
    }

    @Test
    void aPipelineThatHasSpentItsTokensOnAllThereWasIsNotThrottled() throws Exception {
        limited.tryPushBulk(range(0, 10));
        Pipeline pipeline = start(Pipeline.from("p", limited).sink("store", sunk::add));

        assertThat(pipeline.awaitIdle(PATIENCE)).isTrue();
        assertThat(pipeline.stats().throttled()).isFalse();
    }
}
