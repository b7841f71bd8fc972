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
import java.util.Comparator;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Function;
import org.junit.jupiter.api.Test;

/** What a durable queue hears of its records, which here are the strings "r0", "r1" and so on. */
class AcknowledgmentTest extends PipelineFixture {

    private final Queue<String> outcomes = new ConcurrentLinkedQueue<>();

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
    void whenOneResultOfAShortenedBatchFailsSoDoItsRecordAndThoseThatMayBeMergedIntoIt() throws Exception {
        runBatch(batch -> batch.subList(1, 3), "r1");

        assertThat(outcomes).containsExactlyInAnyOrder("r0 failed", "r1 failed", "r2 done");
    }

    @Test
    void whenANewResultFailsSoDoesEveryRecordThatItCanBeFrom() throws Exception {
        runBatch(batch -> List.of(String.join("+", batch), "count"), "r0+r1+r2");

        assertThat(outcomes).containsExactlyInAnyOrder("r0 failed", "r1 failed", "r2 failed");
    }

    @Test
    void aBatchWithoutResultsIsDone() throws Exception {
        runBatch(batch -> List.of(), "r0");

        assertThat(outcomes).containsExactlyInAnyOrder("r0 done", "r1 done", "r2 done");
    }

    private void runBatch(Transform<List<String>, List<String>> function, String bad) throws InterruptedException {
        awaitIdle(start(records(3).mapBatch("batch", function).sink("store", failingFor(bad))));
    }

    private static Handler<String> failingFor(String bad) {
        return text -> {
            if (text.equals(bad)) {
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
            public boolean isStale() {
                return false;
            }
        });
    }
}
