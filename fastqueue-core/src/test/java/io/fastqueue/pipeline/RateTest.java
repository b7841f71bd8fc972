package io.fastqueue.pipeline;

import static io.fastqueue.testing.Call.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.fastqueue.IQueue;
import io.fastqueue.QueueBuilder;
import io.fastqueue.testing.FakeClock;
import io.fastqueue.worker.Handler;
import io.fastqueue.worker.Retry;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Every bucket here gains a token per millisecond of the fake clock, unless a test says otherwise. */
class RateTest extends PipelineFixture {

    private static final int RATE = 1000;

    private final FakeClock clock = new FakeClock();
    private final IQueue<Integer> input =
            QueueBuilder.<Integer>named("input").clock(clock).build();
    private Pipeline pipeline;

    /** Where the limited stage is, and how it gets its elements. */
    enum Place {
        FIRST,
        LATER,
        SIDE_LINE,
        KEYED,
        BATCHES
    }

    @ParameterizedTest
    @EnumSource
    void theFunctionGetsItsBurstAndThenItsRate(Place place) throws Exception {
        input.tryPushBulk(range(0, 100));
        start(place, stage -> stage.workers(2).rate(RATE, 5), sunk::add);
        assertCallsStopAt(5);

        clock.advance(Duration.ofMillis(2));
        assertCallsStopAt(7);

        clock.advance(Duration.ofHours(1));
        assertCallsStopAt(12);
    }

    @ParameterizedTest
    @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "BATCHES")
    void aStallOfTheStageAddsNothingToItsBurst(Place place) throws Exception {
        start(place, stage -> stage.rate(RATE, 50), this::stallAtAThousand);

        assertOneBurstFollowsAStall();
    }

    @Test
    void aStallOfTheFirstStageAddsNothingToTheQueuesBurst() throws Exception {
        input.setRateLimit(RATE, 50);
        pipeline = start(Pipeline.from("test", input)
                .filter("first", n -> {
                    stallAtAThousand(n);
                    return true;
                })
                .sink("store", n -> {}));

        assertOneBurstFollowsAStall();
    }

    @ParameterizedTest
    @EnumSource
    void aRetryCostsAToken(Place place) throws Exception {
        input.push(0);
        start(place, stage -> stage.rate(RATE, 2).retry(new Retry(4, Duration.ZERO, Duration.ZERO)), this::fail);
        assertCallsStopAt(2);

        clock.advance(Duration.ofMillis(1));
        assertCallsStopAt(3);

        clock.advance(Duration.ofMillis(1));
        awaitIdle(pipeline);
        assertThat(sunk).hasSize(4);
    }

    @ParameterizedTest
    @EnumSource
    void aReplayCostsAToken(Place place) throws Exception {
        input.tryPushBulk(range(0, 3));
        start(place, stage -> stage.batchSize(1).rate(RATE, 4), this::fail);
        awaitIdle(pipeline);

        pipeline.deadLetters().replay();

        assertCallsStopAt(4);
    }

    @ParameterizedTest
    @EnumSource
    void theQueuesRateHoldsAsWellAndCostsTheStageNoTokens(Place place) throws Exception {
        input.setRateLimit(RATE, 2);
        input.tryPushBulk(range(0, 100));
        start(place, stage -> stage.rate(0.001, 5), sunk::add);
        assertCallsStopAt(2);

        clock.advance(Duration.ofMillis(2));
        assertCallsStopAt(4);

        clock.advance(Duration.ofMillis(2));
        assertCallsStopAt(5);
    }

    @ParameterizedTest
    @EnumSource
    void aStageThatItsOwnRateHoldsBackIsTheBottleneck(Place place) {
        input.tryPushBulk(range(0, 100));
        start(place, stage -> stage.rate(RATE, 5), sunk::add);

        eventually().untilAsserted(() -> {
            assertThat(sunk).hasSize(5);
            assertThat(pipeline.stats().bottleneck()).isEqualTo("limited");
            assertThat(stage(pipeline, "limited").throttled()).isTrue();
        });
        assertThat(stage(pipeline, "limited").rate()).isEqualTo(RATE);
    }

    @Test
    void aStageThatHasSpentItsTokensOnAllThereWasIsNotThrottled() throws Exception {
        input.tryPushBulk(range(0, 5));
        start(Place.LATER, stage -> stage.rate(RATE, 5), sunk::add);

        awaitIdle(pipeline);

        assertThat(stage(pipeline, "limited").throttled()).isFalse();
    }

    @ParameterizedTest
    @EnumSource
    void eachKeyGetsItsOwnBurstAndRate(Place place) throws Exception {
        input.tryPushBulk(range(0, 100));
        start(place, stage -> stage.workers(2).key(n -> n % 4).ratePerKey(RATE, 2), sunk::add);
        assertCallsStopAt(8);

        clock.advance(Duration.ofMillis(1));

        assertCallsStopAt(12);
        assertThat(sunk).containsExactlyInAnyOrderElementsOf(range(0, 12));
    }

    @Test
    void aRateThatMakesNoSenseIsRefused() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> from().sink("store", sunk::add, stage -> stage.rate(Double.NaN, 1)))
                .withMessageContaining("rate takes a finite rate");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> start(from().sink("store", sunk::add, stage -> stage.ratePerKey(1, 1))))
                .withMessage("ratePerKey needs a key, but stage 'store' has none");
    }

    private void start(Place place, Consumer<StageOptions<Integer>> options, Handler<Integer> handler) {
        PipelineBuilder<Integer> first = Pipeline.from("test", input);
        PipelineBuilder<Integer> later = first.map("parse", n -> n);
        Consumer<StageOptions<Integer>> keyed = stage -> stage.key(n -> 0);
        Handler<List<Integer>> batches = batch -> {
            for (int element : batch) {
                handler.handle(element);
            }
        };
        pipeline = start(
                switch (place) {
                    case FIRST -> first.sink("limited", handler, options);
                    case LATER -> later.sink("limited", handler, options);
                    case SIDE_LINE ->
                        later.branch(side -> side.sink("limited", handler, options))
                                .sink("store", n -> {});
                    case KEYED -> later.sink("limited", handler, keyed.andThen(options));
                    case BATCHES -> later.sinkBatch("limited", batches, options);
                });
    }

    /** Instant calls come first, so that the worker has paid for many elements when it stalls. */
    private void assertOneBurstFollowsAStall() throws InterruptedException {
        for (int first = 0; first < 1000; first += 50) {
            input.tryPushBulk(range(first, first + 50));
            eventually().until(() -> {
                clock.advance(Duration.ofMillis(5));
                return pipeline.awaitIdle(Duration.ZERO);
            });
        }
        clock.advance(Duration.ofHours(1));
        input.tryPushBulk(range(1000, 2000));
        stalled.await();

        clock.advance(Duration.ofHours(1));
        gate.countDown();

        assertCallsStopAt(1 + 50);
        assertThat(sunk).isEqualTo(range(1000, 1051));
    }

    private void stallAtAThousand(int element) throws InterruptedException {
        if (element >= 1000) {
            sinkAfterGate(element);
        }
    }

    private void fail(int element) throws IOException {
        sunk.add(element);
        throw new IOException("broken");
    }

    private void assertCallsStopAt(int count) throws InterruptedException {
        eventually().untilAsserted(() -> assertThat(sunk).hasSizeGreaterThanOrEqualTo(count));
        assertThat(pipeline.awaitIdle(BRIEFLY)).as("idle").isFalse();
        assertThat(sunk).hasSize(count);
    }
}
