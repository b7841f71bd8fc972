package io.fastqueue.pipeline;

import static io.fastqueue.testing.Call.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.CQueue;
import io.fastqueue.IQueue;
import io.fastqueue.QueueStats;
import io.fastqueue.internal.backend.Acknowledgment;
import io.fastqueue.internal.backend.Backend;
import io.fastqueue.internal.backend.Envelope;
import io.fastqueue.worker.DeadLetters;
import io.fastqueue.worker.Handler;
import io.fastqueue.worker.Leftover;
import io.fastqueue.worker.Transform;
import io.fastqueue.worker.internal.deadletter.DeadLetterBounds;
import io.fastqueue.worker.internal.deadletter.LocalDeadLetters;
import io.fastqueue.worker.internal.durable.DurableBackend;
import io.fastqueue.worker.internal.durable.WrappingQueue;
import java.io.IOException;
import java.time.Duration;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.junit.jupiter.api.Test;

/** What a durable queue hears of its records, which here are the strings "r0", "r1" and so on. */
class AcknowledgmentTest extends PipelineFixture {

    private final Queue<String> outcomes = new ConcurrentLinkedQueue<>();
    private final Queue<List<String>> batches = new ConcurrentLinkedQueue<>();
    private final Queue<String> stored = new ConcurrentLinkedQueue<>();

    /** The stages that a stop has left each record to. */
    private final Queue<String> left = new ConcurrentLinkedQueue<>();

    /** The stages that an earlier run has left records to. */
    private final Map<String, Set<String>> remaining = new HashMap<>();

    @Test
    void aRecordIsAcknowledgedOnceEveryLineIsDoneWithIt() throws Exception {
        Pipeline pipeline = start(records(3)
                .branch(side -> side.filter("none", text -> false).sink("never", text -> {}))
                .branch(side ->
                        side.flatMap("twice", text -> List.of(text, text)).sink("slow", text -> gate.await()))
                .sink("store", text -> {}));
        eventually()
                .until(() ->
                        stage(pipeline, "store").in() + stage(pipeline, "none").in() == 6);
        assertThat(outcomes).isEmpty();

        gate.countDown();

        awaitIdle(pipeline);
        assertThat(outcomes).containsExactlyInAnyOrder("r0 done", "r1 done", "r2 done");
    }

    @Test
    void aRecordThatFailsInSomeLinesIsOneDeadLetterAndTheOtherLinesGetIt() throws Exception {
        Pipeline pipeline = start(records(3)
                .branch(side -> side.sink("archive", failingFor("r1")))
                .branch(side -> side.sink("audit", failingFor("r1")))
                .sink("store", text -> {}));

        awaitIdle(pipeline);
        assertThat(outcomes).containsExactlyInAnyOrder("r0 done", "r1 failed", "r2 done");
        assertThat(stage(pipeline, "store").out()).isEqualTo(3);
    }

    @Test
    void aRecordThatOneLineHasYetToFinishAtAStopIsNotAcknowledged() {
        Pipeline pipeline = start(records(3)
                .branch(side -> side.sink("slow", text -> gate.await()))
                .sink("store", text -> {}));
        eventually().until(() -> stage(pipeline, "store").in() == 3);

        pipeline.stop(Duration.ZERO);

        assertThat(outcomes).isEmpty();
    }

    @Test
    void whenOneResultOfASortedBatchFailsOnlyItsRecordDoes() throws Exception {
        runBatch(batch -> batch.stream().sorted(Comparator.reverseOrder()).toList(), "r0");

        assertThat(outcomes).containsExactlyInAnyOrder("r0 failed", "r1 done", "r2 done");
    }

    @Test
    void whenOneResultOfAShortenedBatchFailsThoseThatMayBeMergedIntoItAreTriedAlone() throws Exception {
        runBatch(batch -> batch.subList(batch.size() / 2, batch.size()), "r1");

        assertThat(outcomes).containsExactlyInAnyOrder("r0 done", "r1 failed", "r2 done");
        assertThat(stored).containsExactly("r2", "r0");
    }

    @Test
    void whenAMergedResultFailsEveryRecordIsTriedAlone() throws Exception {
        runBatch(batch -> List.of(String.join("+", batch)), "r1");

        assertThat(outcomes).containsExactlyInAnyOrder("r0 done", "r1 failed", "r2 done");
        assertThat(stored).containsExactly("r0", "r2");
    }

    @Test
    void aNewResultThatFailsInItsPlaceCostsOneMoreCall() throws Exception {
        Pipeline pipeline = runBatch(AcknowledgmentTest::upperCase, "R1");

        assertThat(outcomes).containsExactlyInAnyOrder("r0 done", "r1 failed", "r2 done");
        assertThat(batches).containsExactly(List.of("r0", "r1", "r2"), List.of("r1"));
        assertThat(stored).containsExactly("R0", "R2");
        assertThat(stage(pipeline, "store").failed()).isOne();
    }

    @Test
    void aNewResultThatFailsInAnotherPlaceIsTracedToItsRecordAndNoGoodOneIsRepeated() throws Exception {
        Pipeline pipeline = runBatch(AcknowledgmentTest::reversedUpperCase, "R0");

        assertThat(outcomes).containsExactlyInAnyOrder("r0 failed", "r1 done", "r2 done");
        assertThat(stored).containsExactly("R2", "R1");
        assertThat(stage(pipeline, "store").failed()).isOne();
    }

    @Test
    void anOutageDoesNotPutTheBlameOnTheRecordAtTheFailedPosition() throws Exception {
        AtomicInteger calls = new AtomicInteger();
        awaitIdle(start(records(3)
                .mapBatch(
                        "batch",
                        batch -> reversedUpperCase(batch).stream()
                                .map(StringBuilder::new)
                                .toList())
                .sink("store", text -> {
                    if (calls.incrementAndGet() > 2) {
                        throw new IOException("down");
                    }
                })));

        assertThat(outcomes).hasSize(3).contains("r0 failed");
    }

    @Test
    void aFunctionThatDropsWhatItHasSeenLosesNoFailedRecord() throws Exception {
        Set<String> seen = new HashSet<>();
        runBatch(batch -> upperCase(batch.stream().filter(seen::add).toList()), "R1");

        assertThat(outcomes).hasSize(3).contains("r1 failed");
    }

    @Test
    void aRecordIsTracedThroughTwoBatchStagesAndTriedOnlyInTheBranchThatFailed() throws Exception {
        Pipeline pipeline = start(records(3)
                .mapBatch("first", AcknowledgmentTest::reversedUpperCase)
                .flatMap("twice", text -> List.of(text + "a", text + "b"))
                .mapBatch("second", AcknowledgmentTest::reversedUpperCase)
                .branch(side -> side.sink("archive", failingFor("R0B")))
                .sink("store", stored::add));

        awaitIdle(pipeline);
        assertThat(outcomes).containsExactlyInAnyOrder("r0 failed", "r1 done", "r2 done");
        assertThat(stored).containsExactlyInAnyOrder("R0A", "R0B", "R1A", "R1B", "R2A", "R2B");
        assertThat(stage(pipeline, "archive").failed()).isOne();
    }

    @Test
    void aResultThatTheRecovererTakesIsNotTriedAgain() throws Exception {
        Queue<Object> recovered = new ConcurrentLinkedQueue<>();
        Pipeline pipeline = start(records(3)
                .mapBatch("batch", AcknowledgmentTest::upperCase)
                .sink("store", failingFor("R1"), stage -> stage.recoverer(letter -> recovered.add(letter.element()))));

        awaitIdle(pipeline);
        assertThat(outcomes).containsExactlyInAnyOrder("r0 done", "r1 done", "r2 done");
        assertThat(recovered).containsExactly("R1");
        assertThat(stage(pipeline, "store").failed()).isOne();
        assertThat(stage(pipeline, "store").errors()).isOne();
    }

    @Test
    void aStopLeavesARecordToTheBranchesThatHaveItOrHaveFailedWithIt() {
        Pipeline pipeline = start(records(3)
                .flatMap("twice", text -> List.of(text, text))
                .branch(side -> side.map(
                                "slow",
                                this::afterGate,
                                stage -> stage.linkCapacity(8).batchSize(1))
                        .sink("archive", text -> {}))
                .branch(side -> side.sink("audit", failingFor("r1")))
                .sink("store", text -> {}));
        eventually()
                .until(() ->
                        stage(pipeline, "store").in() + stage(pipeline, "audit").in() == 12);

        pipeline.stop(Duration.ZERO);

        assertThat(left).containsExactlyInAnyOrder("r0 [archive]", "r1 [archive, audit]", "r2 [archive]");
    }

    @Test
    void aStopWhileARecordIsTriedAloneLeavesItsBatchToTheBranchThatFailed() throws Exception {
        Pipeline pipeline = start(records(3)
                .mapBatch("batch", batch -> batch.size() == 1 ? afterGate(batch) : upperCase(batch))
                .branch(side -> side.sink("archive", failingFor("R1")))
                .sink("store", text -> {}));
        stalled.await();

        pipeline.stop(Duration.ZERO);

        assertThat(outcomes).isEmpty();
        assertThat(left).containsExactlyInAnyOrder("r0 [archive]", "r1 [archive]", "r2 [archive]");
    }

    @Test
    void aSecondStopBeforeTheForkDoesNotGiveARecordBackToAFinishedBranch() throws Exception {
        remaining.put("r0", Set.of("archive"));
        Pipeline pipeline = start(records(1)
                .map("parse", this::afterGate)
                .branch(side -> side.sink("archive", text -> {}))
                .sink("store", text -> {}));
        stalled.await();

        pipeline.stop(Duration.ZERO);

        assertThat(left).containsExactly("r0 [archive]");
    }

    @Test
    void aRecordSkipsTheBranchesThatHadFinishedUnlessARemainingStageIsGone() throws Exception {
        remaining.put("r0", Set.of("archive"));
        remaining.put("r2", Set.of("archive", "renamed"));
        Pipeline pipeline = start(records(3)
                .mapBatch("batch", AcknowledgmentTest::upperCase)
                .branch(side -> side.sink("archive", text -> {}))
                .sink("store", stored::add));

        awaitIdle(pipeline);
        assertThat(outcomes).containsExactlyInAnyOrder("r0 done", "r1 done", "r2 done");
        assertThat(stored).containsExactly("R1", "R2");
        assertThat(stage(pipeline, "archive").in()).isEqualTo(3);
    }

    @Test
    void aBatchWithoutResultsIsDone() throws Exception {
        runBatch(batch -> List.of(), "r0");

        assertThat(outcomes).containsExactlyInAnyOrder("r0 done", "r1 done", "r2 done");
    }

    private Pipeline runBatch(Transform<List<String>, List<String>> function, String bad) throws InterruptedException {
        Pipeline pipeline = start(records(3)
                .mapBatch("batch", batch -> {
                    batches.add(List.copyOf(batch));
                    return function.apply(batch);
                })
                .sink("store", text -> {
                    failingFor(bad).handle(text);
                    stored.add(text);
                }));
        awaitIdle(pipeline);
        return pipeline;
    }

    private static List<String> upperCase(List<String> batch) {
        return batch.stream().map(text -> text.toUpperCase(Locale.ROOT)).toList();
    }

    private static List<String> reversedUpperCase(List<String> batch) {
        Collections.reverse(batch);
        return upperCase(batch);
    }

    private <T> T afterGate(T input) throws InterruptedException {
        stalled.countDown();
        gate.await();
        return input;
    }

    private static Handler<String> failingFor(String bad) {
        return text -> {
            if (text.contains(bad)) {
                throw new IOException("broken");
            }
        };
    }

    private PipelineBuilder<String> records(int count) {
        RecordQueue records = new RecordQueue();
        range(0, count).forEach(number -> records.push("r" + number));
        return Pipeline.from("test", records);
    }

    /** A durable queue that stores nothing, and notes the outcome of each record. */
    private final class RecordQueue extends WrappingQueue<String> {

        private final IQueue<Object> envelopes = new CQueue<>(IQueue.MIN_CAPACITY);
        private final Backend backend = new DurableBackend(envelopes, null) {};
        private final DeadLetterBounds bounds =
                new DeadLetterBounds("test", () -> 0, DeadLetters.DEFAULT_CAPACITY, () -> {});

        @Override
        protected Backend backend() {
            return backend;
        }

        @Override
        protected IQueue<Object> inbound() {
            return envelopes;
        }

        @Override
        protected IQueue<Object> outbound() {
            return envelopes;
        }

        @Override
        protected Object wrap(String element) {
            return deliver(element);
        }

        @Override
        protected String unwrap(Object item) {
            return (String) Envelope.elementOf(item);
        }

        @Override
        protected void budgetChanged() {}

        @Override
        public DeadLetters<?> deadLetters() {
            return new LocalDeadLetters(bounds).service();
        }

        @Override
        public DeadLetterBounds deadLetterBounds() {
            return bounds;
        }

        @Override
        public QueueStats stats() {
            return envelopes.stats();
        }

        @Override
        public void start() {}

        @Override
        public void close() {
            envelopes.close();
        }

        @Override
        public CompletableFuture<Void> pushDurably(String element) {
            throw new UnsupportedOperationException();
        }

        @Override
        public List<Leftover<?>> shutdown(Duration timeout) {
            throw new UnsupportedOperationException();
        }

        @Override
        public boolean keyBy(Function<Object, ?> key) {
            throw new UnsupportedOperationException();
        }

        @Override
        public Report report() {
            throw new UnsupportedOperationException();
        }
    }

    private Envelope deliver(String text) {
        return new Envelope(text, null, new Acknowledgment() {
            @Override
            public void done() {
                outcomes.add(text + " done");
            }

            @Override
            public void failed(Failure failure) {
                outcomes.add(text + " failed");
            }

            @Override
            public void leaveTo(Set<String> stages) {
                left.add(text + " " + new TreeSet<>(stages));
            }

            @Override
            public Set<String> remainingStages() {
                return remaining.getOrDefault(text, Set.of());
            }

            @Override
            public boolean isStale() {
                return false;
            }
        });
    }
}
