package io.fastqueue.disk;

import static io.fastqueue.testing.Call.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.pipeline.Pipeline;
import io.fastqueue.worker.RetryLaterException;
import io.fastqueue.worker.internal.stats.StageSnapshot;
import io.fastqueue.worker.internal.stats.Timed;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The results of a pipeline cannot wait on disk, so they can fill the bound on decoded elements. */
@Tag("long")
class SaturationTest extends DiskFixture {
    private static final int ELEMENT_BYTES = 1 << 20;
    private static final int WITHIN_THE_BOUND = (int) (Runtime.getRuntime().maxMemory() / 16 / ELEMENT_BYTES);

    /** With little room in the queue, the link's share of that is the lower bound. */
    @ParameterizedTest
    @ValueSource(ints = {2, 100})
    void aLaterStageThatHoldsTheWholeBoundIsSaturatedUntilItsElementsGo(long timesTheBacklog) throws Exception {
        codec = new Numbers() {
            @Override
            public byte[] encode(Integer number) {
                return ByteBuffer.allocate(ELEMENT_BYTES).putInt(number).array();
            }
        };
        int count = WITHIN_THE_BOUND + 5;
        restart(builder -> builder.maxBytes(timesTheBacklog * count * ELEMENT_BYTES));
        for (int number = 0; number < count; number++) {
            push(number, number + 1);
        }
        AtomicBoolean away = new AtomicBoolean(true);
        start(Pipeline.from("orders", queue)
                .map("same", number -> number)
                .sink(
                        "send",
                        number -> {
                            if (away.get()) {
                                throw new RetryLaterException(Duration.ofMillis(50));
                            }
                            handled.add(number);
                        },
                        stage -> stage.workers(2).key(number -> "one tenant")));

        eventually().untilAsserted(() -> assertThat(saturatedStages()).containsExactly(false, true));
        assertThat(queue.size()).isPositive();

        away.set(false);
        awaitIdle();
        assertThat(List.copyOf(handled)).isEqualTo(range(0, count));
        assertThat(saturatedStages()).containsOnly(false);
    }

    private List<Boolean> saturatedStages() {
        return Timed.snapshotsOf(consumer).stream()
                .map(StageSnapshot::saturated)
                .toList();
    }
}
