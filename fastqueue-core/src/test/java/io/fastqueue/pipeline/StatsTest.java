package io.fastqueue.pipeline;

import static io.fastqueue.testing.Call.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.fastqueue.testing.CallTimes;
import io.fastqueue.worker.QueueConsumer.State;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StatsTest extends PipelineFixture {

    private static final Duration DELAY = Duration.ofMillis(2);
    private static final List<String> STAGES = List.of("read", "parse", "filter", "output");

    private final AtomicReference<String> slow = new AtomicReference<>("none");

    @ParameterizedTest
    @ValueSource(strings = {"read", "parse", "filter", "output"})
    void theSlowStageIsTheBottleneckWithThoseBeforeBlockedAndThoseAfterStarved(String name) throws Exception {
        slow.set(name);
        push(0, 8000);
        Pipeline pipeline = start(fourStages());
        int index = STAGES.indexOf(name);

        eventually().untilAsserted(() -> {
            PipelineStats stats = pipeline.stats();
            List<StageStats> stages = stats.stages();
            assertThat(stages.get(index).in()).isGreaterThan(30);
            assertThat(stats.bottleneck()).isEqualTo(name);
            assertThat(stages.subList(0, index)).allMatch(stage -> stage.blocked() > 0.6);
            assertThat(stages.get(index).busy()).isGreaterThan(0.6);
            assertThat(stages.subList(index + 1, 4)).allMatch(stage -> stage.starved() > 0.6);
            assertThat(stages)
                    .allSatisfy(stage -> assertThat(stage.busy() + stage.starved() + stage.blocked())
                            .isCloseTo(1, within(0.01)));
        });

        assertThat(stage(pipeline, name).processingTime().p50()).isGreaterThanOrEqualTo(DELAY);
    }

    @Test
    void slowCallsAreAllTimed() throws Exception {
        CallTimes times = new CallTimes();

        Pipeline pipeline = run(CallTimes.COUNT, from().sink("store", times::call));

        times.assertDescribedBy(stage(pipeline, "store").processingTime());
    }

    @Test
    void theBottleneckFollowsASlownessThatMoves() throws Exception {
        push(0, 8000);
        slow.set("output");
        Pipeline pipeline = start(fourStages());
        eventually().until(() -> "output".equals(pipeline.stats().bottleneck()));

        slow.set("parse");

        eventually().until(() -> "parse".equals(pipeline.stats().bottleneck()));
    }

    @Test
    void anIdlePipelineHasNoBottleneck() {
        PipelineStats stats = start(fourStages()).stats();

        assertThat(stats.bottleneck()).isNull();
        assertThat(stats.state()).isEqualTo(State.RUNNING);
        assertThat(stats.stages()).allMatch(stage -> stage.busy() == 0 && stage.blocked() == 0);
    }

    @Test
    void oneElementInAThousandIsTracedByDefault() throws Exception {
        Pipeline pipeline =
                run(3500, from().map("map", n -> n, stage -> stage.workers(4)).sink("store", sunk::add));

        assertThat(pipeline.stats().traces()).extracting(Trace::sequence).containsExactly(0L, 1000L, 2000L, 3000L);
    }

    @Test
    void onlyTheLatestTracesAreKept() throws Exception {
        Pipeline pipeline = run(100, from().traceEvery(1).sink("store", sunk::add));

        assertThat(pipeline.stats().traces())
                .extracting(trace -> (int) trace.sequence())
                .isEqualTo(range(84, 100));
    }

    @Test
    void aTraceHasTheTimeInEachStageAndFeedsTheLatency() throws Exception {
        slow.set("parse");

        PipelineStats stats = run(1, fourStages()).stats();

        Trace trace = stats.traces().get(0);
        assertThat(trace.stages().keySet()).containsExactlyElementsOf(STAGES);
        assertThat(trace.stages().get("parse")).isGreaterThanOrEqualTo(DELAY);
        assertThat(trace.total())
                .isGreaterThanOrEqualTo(trace.stages().values().stream().reduce(Duration.ZERO, Duration::plus));
        assertThat(stats.latency().p50()).isEqualTo(trace.total());
    }

    @Test
    void theTraceOfAFilteredElementEndsThereAndIsNoLatency() throws Exception {
        PipelineStats stats = run(
                        1, from().map("map", n -> n).filter("none", n -> false).sink("store", sunk::add))
                .stats();

        assertThat(stats.traces().get(0).stages().keySet()).containsExactly("map", "none");
        assertThat(stats.latency().p99()).isZero();
    }

    private Pipeline fourStages() {
        Consumer<StageOptions<?>> small = stage -> stage.linkCapacity(16);
        return from().map("read", n -> work("read", n))
                .map("parse", n -> work("parse", n), small.andThen(stage -> stage.workers(2)))
                .filter("filter", n -> work("filter", n) >= 0, small)
                .sink("output", n -> work("output", n), small);
    }

    private int work(String stage, int element) throws InterruptedException {
        if (stage.equals(slow.get())) {
            Thread.sleep(DELAY.toMillis());
        }
        return element;
    }
}
