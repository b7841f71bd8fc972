package io.fastqueue.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.IQueue;
import io.fastqueue.PushContext;
import io.fastqueue.QueueBuilder;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** The context of a push is on the thread in every stage that works on its element. */
class ContextTest extends PipelineFixture {

    private static final ThreadLocal<String> USER = ThreadLocal.withInitial(() -> "nobody");

    private final IQueue<String> input =
            QueueBuilder.<String>named("input").context(ContextTest::capture).build();
    private final List<String> seen = new ArrayList<>();

    @Test
    void everyStageRunsInTheContextOfThePushWhetherTracedOrNot() throws Exception {
        pushAs("ann", "a");
        input.push("b");
        pushAs("cy", "c");
        pushAs("di", "d");

        awaitIdle(start(Pipeline.from("test", input)
                .traceEvery(2)
                .map("map", ContextTest::signed, stage -> stage.workers(2))
                .filter("filter", text -> !USER.get().equals("di"))
                .mapBatch("batch", batch -> batch)
                .flatMap("split", text -> List.of(signed(text), "extra"))
                .sink("store", text -> seen.add(signed(text)))));

        assertThat(seen)
                .containsExactly(
                        "a ann ann ann",
                        "extra ann",
                        "b nobody nobody nobody",
                        "extra nobody",
                        "c cy cy cy",
                        "extra cy");
    }

    @Test
    void aShortenedBatchOfSeveralPushesLendsNoElementTheContextOfAnother() throws Exception {
        pushAs("ann", "a");
        pushAs("bo", "b");
        pushAs("cy", "c");

        Pipeline pipeline = start(withoutTheFirstOfEachBatch());

        awaitIdle(pipeline);
        assertThat(seen).containsExactly("b bo", "c cy");
        assertThat(pipeline.stats().latency().p50()).as("the trace goes on").isPositive();
    }

    @Test
    void aShortenedBatchOfOnePushKeepsItsContext() throws Exception {
        pushAs("ann", "a", "b", "c");

        awaitIdle(start(withoutTheFirstOfEachBatch()));

        assertThat(seen).containsExactly("b ann", "c ann");
    }

    @Test
    void aSortedBatchLeavesEachElementItsOwnContext() throws Exception {
        pushAs("cy", "c");
        pushAs("ann", "a");
        pushAs("bo", "b");

        awaitIdle(start(Pipeline.from("test", input)
                .mapBatch("sort", batch -> {
                    batch.sort(null);
                    return batch;
                })
                .sink("store", text -> seen.add(signed(text)))));

        assertThat(seen).containsExactly("a ann", "b bo", "c cy");
    }

    @Test
    void newResultsOfSeveralPushesHaveNoContext() throws Exception {
        pushAs("bo", "b");
        pushAs("ann", "a");

        awaitIdle(start(Pipeline.from("test", input)
                .mapBatch(
                        "sort",
                        batch -> batch.stream().sorted().map(text -> text + "!").toList())
                .sink("store", text -> seen.add(signed(text)))));

        assertThat(seen).containsExactly("a! nobody", "b! nobody");
    }

    @Test
    void everyLineOfABranchRunsInTheContextOfThePush() throws Exception {
        List<String> archived = new ArrayList<>();
        pushAs("ann", "a");
        input.push("b");
        pushAs("cy", "c");

        awaitIdle(start(Pipeline.from("test", input)
                .traceEvery(2)
                .branch(side -> side.sink("archive", text -> archived.add(signed(text))))
                .sink("store", text -> seen.add(signed(text)), stage -> stage.key(text -> "one"))));

        assertThat(List.of(archived, seen)).containsOnly(List.of("a ann", "b nobody", "c cy"));
    }

    @Test
    void aReplayedElementHasItsContextAgain() throws Exception {
        AtomicInteger calls = new AtomicInteger();
        pushAs("ann", "a");
        Pipeline pipeline = start(Pipeline.from("test", input)
                .map("first", text -> text)
                .map("flaky", text -> calls.getAndIncrement() == 0 ? null : signed(text))
                .sink("store", text -> seen.add(signed(text))));
        awaitIdle(pipeline);

        pipeline.deadLetters().replay();

        awaitIdle(pipeline);
        assertThat(seen).containsExactly("a ann ann");
    }

    private Pipeline withoutTheFirstOfEachBatch() {
        return Pipeline.from("test", input)
                .mapBatch("shorten", batch -> batch.subList(1, batch.size()))
                .sink("store", text -> seen.add(signed(text)));
    }

    private void pushAs(String user, String... elements) {
        USER.set(user);
        input.tryPushBulk(List.of(elements));
        USER.remove();
    }

    private static String signed(String text) {
        return text + " " + USER.get();
    }

    private static PushContext capture() {
        String user = USER.get();
        return () -> {
            USER.set(user);
            return USER::remove;
        };
    }
}
