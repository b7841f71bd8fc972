package io.fastqueue.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.ByteSized;
import io.fastqueue.IQueue;
import io.fastqueue.QueueBuilder;
import io.fastqueue.worker.RetryLaterException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A pipeline runs at full speed, so that its portions are large, and then its sink stalls. Each test counts what it then holds. */
class BytesTest extends PipelineFixture {

    private static final int SIZE = 1000;
    private static final long BUDGET = 400 * SIZE;

    private final IQueue<Blob> input =
            QueueBuilder.<Blob>named("input").maxBytes(BUDGET).build();
    private final PipelineBuilder<Blob> blobs = Pipeline.from("test", input);

    /** The bytes that were pushed or made, and are not yet consumed. */
    private final AtomicLong alive = new AtomicLong();

    private volatile boolean stalls;
    private int pushed;

    private record Blob(int number, long byteSize) implements ByteSized {}

    /** Has no built-in size. */
    private record Parcel(List<Blob> contents) {}

    enum Options implements Consumer<StageOptions<Blob>> {
        DEFAULTS,
        WORKERS,
        UNORDERED,
        KEYED,
        LINGERING;

        @Override
        public void accept(StageOptions<Blob> stage) {
            switch (this) {
                case DEFAULTS -> {}
                case WORKERS -> stage.workers(4);
                case UNORDERED -> stage.workers(4).unordered();
                case KEYED -> stage.workers(4).key(blob -> blob.number % 16);
                case LINGERING -> stage.linger(Duration.ofMillis(1));
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void stagesOfSingleElementsStayWithinOneMoreBudget(Options options) throws Exception {
        assertBounded(blobs.map("first", blob -> blob, options)
                .filter("second", blob -> true, options)
                .sink("store", this::consume, options));
    }

    @ParameterizedTest
    @EnumSource
    void stagesOfBatchesDoToo(Options options) throws Exception {
        assertBounded(blobs.mapBatch("first", batch -> batch, options)
                .mapBatch("second", batch -> batch, options)
                .sinkBatch("store", this::consumeAll, options));
    }

    @ParameterizedTest
    @EnumSource
    void resultsThatGrowCountAtTheirOwnSize(Options options) throws Exception {
        assertBounded(blobs.map("inflate", blob -> replace(blob, 1, 4 * SIZE).get(0), options)
                .flatMap("split", blob -> replace(blob, 3, 2 * SIZE), options)
                .sink("store", this::consume, options));
    }

    @ParameterizedTest
    @EnumSource
    void theLinesOfABranchShareTheBudget(Options options) throws Exception {
        PipelineBuilder<Blob> main = blobs;
        for (String line : List.of("a", "b", "c")) {
            main = main.branch(side -> side.map("copy-" + line, blob -> make(blob.number, SIZE), options)
                    .sink("store-" + line, this::consume, options));
        }
        assertBounded(main.sink("store", this::consume, options));
    }

    @Test
    void aResultWithoutASizeCountsAsItsInput() throws Exception {
        assertBounded(blobs.map("wrap", blob -> new Parcel(List.of(blob)))
                .sink("store", parcel -> consumeAll(parcel.contents)));
    }

    @Test
    void aResultWithoutASizeCountsAsAllTheInputsOfItsBatch() throws Exception {
        assertBounded(blobs.mapBatch("pack", batch -> List.of(new Parcel(batch)))
                .sink("store", parcel -> consumeAll(parcel.contents)));
    }

    @ParameterizedTest
    @EnumSource
    void whatWaitsForARetryCounts(Options options) throws Exception {
        assertBounded(blobs.map("first", blob -> blob).sink("store", this::consumeOrRetry, options));
    }

    @Test
    void aLoweredBudgetHolds() throws Exception {
        input.setMaxBytes(100 * BUDGET);
        Pipeline pipeline = warmUp(twoStages());

        input.setMaxBytes(BUDGET);

        assertThat(heldInAStall()).isBetween((long) SIZE, BUDGET);
        finish(pipeline);
    }

    @Test
    void aBudgetThatIsSwitchedOnHolds() throws Exception {
        input.setMaxBytes(0);
        Pipeline pipeline = warmUp(twoStages());

        input.setMaxBytes(BUDGET);

        assertThat(heldInAStall()).isBetween((long) SIZE, BUDGET);
        finish(pipeline);
    }

    @Test
    void aRaisedBudgetGivesLargerBatches() throws Exception {
        AtomicLong largest = new AtomicLong();
        Pipeline pipeline = warmUp(blobs.sinkBatch("store", batch -> {
            largest.accumulateAndGet((long) batch.size() * SIZE, Math::max);
            consumeAll(batch);
        }));
        assertThat(largest).hasValueLessThanOrEqualTo(BUDGET);
        stalls = true;
        pushBlob(PATIENCE);
        stalled.await();

        input.setMaxBytes(100 * BUDGET);
        for (int i = 0; i < 1000; i++) {
            pushBlob(PATIENCE);
        }

        finish(pipeline);
        assertThat(largest).hasValue(1000L * SIZE);
    }

    @ParameterizedTest
    @EnumSource
    void aResultLargerThanTheWholeBudgetPasses(Options options) throws Exception {
        warmUp(blobs.map("inflate", blob -> replace(blob, 1, 2 * BUDGET).get(0), options)
                .sinkBatch("store", this::consumeAll, options.andThen(stage -> stage.linger(Duration.ZERO))));

        assertThat(alive).hasValue(0);
    }

    private Pipeline twoStages() {
        return blobs.map("first", blob -> blob).sink("store", this::consume);
    }

    private void assertBounded(Pipeline pipeline) throws InterruptedException {
        warmUp(pipeline);
        assertThat(heldInAStall()).isLessThanOrEqualTo(BUDGET);
        finish(pipeline);
    }

    private Pipeline warmUp(Pipeline pipeline) throws InterruptedException {
        start(pipeline);
        for (int i = 0; i < 1000; i++) {
            assertThat(pushBlob(PATIENCE)).isTrue();
        }
        awaitIdle(pipeline);
        return pipeline;
    }

    /** Pushes until there is back-pressure, and returns the bytes that have left the queue. */
    private long heldInAStall() throws InterruptedException {
        stalls = true;
        int end = pushed + 10_000;
        while (pushBlob(BRIEFLY) || stalled.getCount() > 0) {
            assertThat(pushed).as("pushed without back-pressure").isLessThan(end);
        }
        return alive.get() - input.bytesUsed();
    }

    private void finish(Pipeline pipeline) throws InterruptedException {
        stalls = false;
        gate.countDown();
        awaitIdle(pipeline);
        assertThat(alive).hasValue(0);
    }

    private boolean pushBlob(Duration timeout) throws InterruptedException {
        boolean accepted = input.waitPush(new Blob(pushed++, SIZE), timeout);
        alive.addAndGet(accepted ? SIZE : 0);
        return accepted;
    }

    private Blob make(int number, long size) {
        alive.addAndGet(size);
        return new Blob(number, size);
    }

    private List<Blob> replace(Blob blob, int results, long size) {
        alive.addAndGet(-blob.byteSize);
        return Stream.generate(() -> make(blob.number, size)).limit(results).toList();
    }

    private void consume(Blob blob) throws InterruptedException {
        if (stalls) {
            stalled.countDown();
            gate.await();
        }
        alive.addAndGet(-blob.byteSize);
    }

    private void consumeAll(List<Blob> batch) throws InterruptedException {
        for (Blob blob : batch) {
            consume(blob);
        }
    }

    private void consumeOrRetry(Blob blob) {
        if (stalls) {
            stalled.countDown();
            throw new RetryLaterException(Duration.ofMillis(20));
        }
        alive.addAndGet(-blob.byteSize);
    }
}
