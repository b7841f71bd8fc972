package io.fastqueue.pipeline;

import static io.fastqueue.testing.Call.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.IQueue;
import io.fastqueue.internal.Acknowledgment;
import io.fastqueue.internal.Envelope;
import io.fastqueue.worker.DeadLetters;
import io.fastqueue.worker.Handler;
import io.fastqueue.worker.Transform;
import io.fastqueue.worker.internal.DurableSource;
import io.fastqueue.worker.internal.deadletter.DeadLetterBounds;
import io.fastqueue.worker.internal.deadletter.LocalDeadLetters;
import java.io.IOException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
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

    @SuppressWarnings("unchecked")
    private PipelineBuilder<String> records(int count) {
        queue.tryPushBulk(range(0, count));
        return Pipeline.from("test", (IQueue<String>) Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {IQueue.class, DurableSource.class},
                (proxy, method, arguments) -> answerAsADurableQueue(method, arguments)));
    }

    private final LocalDeadLetters deadLetters =
            new LocalDeadLetters(new DeadLetterBounds("test", () -> 0, DeadLetters.DEFAULT_CAPACITY, () -> {}));

    private Object answerAsADurableQueue(Method method, Object[] arguments) throws ReflectiveOperationException {
        return switch (method.getName()) {
            case "deadLetters" -> deadLetters.service();
            case "deadLetterBounds" -> deadLetters.bounds();
            case "attach", "beginDrain", "detach", "awaitDetached" -> null;
            case "isExhaustedSince" -> true;
            case "isSaturated", "remembersEachElement" -> false;
            case "fetched" -> queue.size();
            case "tryPop" -> queue.isEmpty() ? null : deliver(queue.tryPop());
            case "tryPopBulk" ->
                queue.tryPopBulk((Integer) arguments[0]).stream()
                        .map(this::deliver)
                        .toList();
            default -> method.invoke(queue, arguments);
        };
    }

    private Envelope deliver(int number) {
        String text = "r" + number;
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
