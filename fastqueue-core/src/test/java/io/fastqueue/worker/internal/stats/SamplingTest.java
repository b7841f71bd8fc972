package io.fastqueue.worker.internal.stats;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.fastqueue.CQueue;
import io.fastqueue.IQueue;
import io.fastqueue.pipeline.Pipeline;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The sampling is random, so each tolerance here is more than six standard deviations. */
class SamplingTest {

    private static final long FAST = 100;
    private static final long SLOW = 5_000_000;

    private final Samples samples = new Samples();
    private final CallSampler sampler = new CallSampler(samples);
    private final Tally tally = samples.tally();
    private long now = System.nanoTime();
    private int untimedCallsLeft;
    private long fast;
    private long slow;

    /** Does what an invoker does, on a clock of its own. */
    private void call(int times, long nanos) {
        for (int i = 0; i < times; i++) {
            now += nanos;
            if (--untimedCallsLeft < 0) {
                untimedCallsLeft = sampler.record(now - nanos, now);
            }
        }
    }

    private void drain() {
        List<Tally.Sample> drained = tally.drain();
        fast += weightOf(drained, FAST);
        slow += weightOf(drained, SLOW);
    }

    private static long weightOf(List<Tally.Sample> samples, long nanos) {
        return samples.stream()
                .filter(sample -> sample.nanos() == nanos)
                .mapToLong(Tally.Sample::weight)
                .sum();
    }

    @Test
    void slowCallsAreAllTimedAndCountOnce() {
        call(500, SLOW);

        assertThat(tally.drain()).hasSize(500).containsOnly(new Tally.Sample(SLOW, 1));
        assertThat(tally.drain()).isEmpty();
    }

    @Test
    void aSlowSpellCountsForItsCallsThoughItHasMostOfTheSamples() {
        for (int spell = 0; spell < 1000; spell++) {
            call(18_000, FAST);
            call(2000, SLOW);
            drain();
        }

        assertThat(fast).isCloseTo(18_000_000, withinPercentage(10));
        assertThat(slow).isCloseTo(2_000_000, withinPercentage(15));
    }

    @Test
    void theFirstCallAfterAWaitStandsOnlyForItself() {
        for (int burst = 0; burst < 10_000; burst++) {
            untimedCallsLeft = 0;
            sampler.cutGapShort();
            call(1, SLOW);
            call(300, FAST);
            drain();
        }

        assertThat(slow).isEqualTo(10_000);
        assertThat(fast).isCloseTo(3_000_000, withinPercentage(10));
    }

    @Test
    void aTallyThatNobodyDrainsKeepsTheTotalAndTheProportions() {
        IntStream.range(0, 300_000).parallel().forEach(i -> tally.add(i % 3 == 0 ? FAST : SLOW, i % 3 == 0 ? 6 : 1));
        drain();

        assertThat(fast + slow).isEqualTo(800_000);
        assertThat(fast).isCloseTo(600_000, withinPercentage(15));
    }

    @Test
    void aPipelineIsTalliedFromBeforeItIsTunedAndStarted() throws InterruptedException {
        IQueue<String> queue = new CQueue<>(IQueue.MIN_CAPACITY);
        Pipeline pipeline = Pipeline.from("logs", queue)
                .traceEvery(1)
                .map("parse", line -> line)
                .sink("store", line -> {});
        Timings timings = Timed.timingsOf(pipeline);
        List<Tally> tallies = List.of(
                timings.calls().get(0).tally(),
                timings.calls().get(1).tally(),
                timings.latency().tally());
        pipeline.tune("store", stage -> stage.workers(2));

        pipeline.start();
        queue.push("line");
        assertThat(pipeline.awaitIdle(Duration.ofMinutes(1))).isTrue();
        pipeline.stop(Duration.ofMinutes(1));

        assertThat(tallies)
                .allSatisfy(each ->
                        assertThat(each.drain()).map(Tally.Sample::weight).containsExactly(1L));
    }
}
