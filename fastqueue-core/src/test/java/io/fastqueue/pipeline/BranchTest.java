package io.fastqueue.pipeline;

import static io.fastqueue.testing.Call.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.tuple;

import io.fastqueue.worker.DeadLetter;
import io.fastqueue.worker.Leftover;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BranchTest extends PipelineFixture {

    private final List<Integer> archived = Collections.synchronizedList(new ArrayList<>());
    private final List<Integer> audited = Collections.synchronizedList(new ArrayList<>());

    @Test
    void everyLineGetsEveryElementInOrder() throws Exception {
        run(
                5000,
                from().map("parse", dawdling(1), stage -> stage.workers(4))
                        .branch(side -> side.sinkBatch("archive", archived::addAll))
                        .branch(side -> side.map("sign", dawdling(2), stage -> stage.workers(2))
                                .sink("audit", audited::add, BranchTest::small))
                        .sink("store", sunk::add));

        assertThat(List.of(archived, audited, sunk)).containsOnly(range(0, 5000));
    }

    @Test
    void aSideLineFiltersAndBranchesAgainWithoutTouchingTheMainLine() throws Exception {
        Pipeline pipeline = run(12, nested());

        assertThat(audited).containsExactly(0, 2, 4, 6, 8, 10);
        assertThat(archived).containsExactly(0, 6);
        assertThat(sunk).isEqualTo(range(0, 12));
        assertThat(pipeline.stats().stages())
                .extracting(StageStats::name, StageStats::after, StageStats::in, StageStats::out)
                .containsExactly(
                        tuple("parse", null, 12L, 12L),
                        tuple("even", "parse", 12L, 6L),
                        tuple("audit", "even", 6L, 6L),
                        tuple("thirds", "even", 6L, 2L),
                        tuple("archive", "thirds", 2L, 2L),
                        tuple("store", "parse", 12L, 12L));
    }

    @Test
    void aTraceHasTheStagesOfEveryLineThatItsElementReached() throws Exception {
        Pipeline pipeline = run(3, nested());

        assertThat(pipeline.stats().traces())
                .extracting(
                        Trace::sequence,
                        trace -> String.join(" ", trace.stages().keySet()))
                .containsExactlyInAnyOrder(
                        tuple(0L, "parse even audit thirds archive store"),
                        tuple(1L, "parse even store"),
                        tuple(2L, "parse even audit thirds store"));
    }

    @Test
    void branchesBeforeAnyStageShareOneFanOut() throws Exception {
        Pipeline pipeline = run(
                100,
                from().branch(side -> side.sink("archive", archived::add))
                        .branch(side -> side.sink("audit", audited::add))
                        .sink("store", sunk::add));

        assertThat(pipeline.stageNames()).containsExactly("fan-out", "archive", "audit", "store");
        assertThat(List.of(archived, audited, sunk)).containsOnly(range(0, 100));
    }

    @Test
    void eachLineMayChangeTheListThatItGets() throws Exception {
        run(100, from().branch(side -> side.sinkBatch("clear", List::clear)).sinkBatch("store", sunk::addAll));

        assertThat(sunk).isEqualTo(range(0, 100));
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void theSlowestLineHoldsTheOthersBackAndIsTheBottleneck(boolean isSide) throws Exception {
        push(0, 1000);
        Pipeline pipeline = start(oneStalledLine(isSide));

        awaitStall();
        eventually().untilAsserted(() -> {
            assertThat(pipeline.stats().bottleneck()).isEqualTo("slow");
            assertThat(stage(pipeline, "parse").blocked()).isGreaterThan(0.6);
        });
        assertThat(queue.size()).isGreaterThanOrEqualTo(1000 - 12);

        gate.countDown();
        awaitIdle(pipeline);
        assertThat(List.of(archived, sunk)).containsOnly(range(0, 1000));
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aStopHandsOverWhatEachLineHasYetToGet(boolean isSide) {
        queue.tryPushBulk(range(0, 100));
        Pipeline pipeline = start(oneStalledLine(isSide));
        awaitStall();

        List<Leftover<Object>> left = pipeline.stop(Duration.ZERO);

        int parsed = (int) stage(pipeline, "parse").out();
        assertThat(left)
                .filteredOn(one -> one.stage().equals("slow") && one.kind() == Leftover.Kind.INTERRUPTED)
                .extracting(Leftover::element)
                .containsExactly(0);
        assertThat(leftAt("slow", left)).isEqualTo(range(0, parsed));
        assertThat(leftAt("parse", left)).isEqualTo(range(parsed, 100));
        assertThat(leftAt("fast", left))
                .isEqualTo(range((int) stage(pipeline, "fast").out(), parsed));
    }

    @Test
    void aFailureStaysInItsLineAndAReplayRepeatsOnlyThatLine() throws Exception {
        AtomicBoolean broken = new AtomicBoolean(true);
        Pipeline pipeline = run(
                4,
                from().branch(side -> side.map("sign", n -> failIf(n == 1 && broken.get(), n))
                                .branch(inner -> inner.sink("audit", audited::add))
                                .sink("archive", archived::add))
                        .sink("store", sunk::add));
        assertThat(List.of(archived, audited)).containsOnly(List.of(0, 2, 3));
        assertThat(pipeline.deadLetters().list())
                .extracting(DeadLetter::stage, DeadLetter::element, DeadLetter::sequence)
                .containsExactly(tuple("sign", 1, 1L));

        broken.set(false);
        pipeline.deadLetters().replay();

        awaitIdle(pipeline);
        assertThat(List.of(archived, audited)).containsOnly(List.of(0, 2, 3, 1));
        assertThat(sunk).containsExactly(0, 1, 2, 3);
    }

    @Test
    void aStageOfASideLineCanBeTuned() throws Exception {
        Pipeline pipeline = nested();

        pipeline.tune("audit", stage -> stage.workers(3));

        assertThat(stage(run(12, pipeline), "audit").workers()).isEqualTo(3);
    }

    @Test
    void aSettingOfTheWholePipelineHoldsWhereverItIsMade() throws Exception {
        Pipeline pipeline = run(
                3,
                from().branch(side -> side.traceEvery(1).sink("archive", archived::add))
                        .sink("store", sunk::add));

        assertThat(pipeline.stats().traces()).hasSize(3);
    }

    @Test
    void aBranchMustReturnWhatItBuiltOnItsOwnBuilder() {
        PipelineBuilder<Integer> parsed = from().map("parse", n -> n);
        PipelineBuilder<Integer> checked = parsed.map("check", n -> n);
        Pipeline other = from().map("a", n -> n).map("b", n -> n).sink("c", n -> {});

        assertThatIllegalArgumentException()
                .isThrownBy(() -> checked.branch(side -> other))
                .withMessage("A branch of pipeline 'test' must build on the builder that is passed to its function");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> checked.branch(side -> parsed.sink("archive", n -> {})))
                .withMessageContaining("must build on the builder");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> checked.branch(side -> null))
                .withMessageContaining("must build on the builder");
    }

    @Test
    void linesCannotShareAStageName() {
        PipelineBuilder<Integer> branched = from().branch(side -> side.sink("store", n -> {}));

        assertThatIllegalArgumentException()
                .isThrownBy(() -> branched.sink("store", n -> {}))
                .withMessageContaining("needs a name of its own");
    }

    private Pipeline nested() {
        return from().traceEvery(1)
                .map("parse", n -> n)
                .branch(side -> side.filter("even", n -> n % 2 == 0)
                        .branch(inner -> inner.sink("audit", audited::add))
                        .filter("thirds", n -> n % 3 == 0)
                        .sink("archive", archived::add))
                .sink("store", sunk::add);
    }

    private Pipeline oneStalledLine(boolean isSide) {
        PipelineBuilder<Integer> parsed = from().map("parse", n -> n, BranchTest::small);
        return isSide
                ? parsed.branch(side -> side.sink("slow", this::sinkAfterGate, BranchTest::small))
                        .sink("fast", archived::add, BranchTest::small)
                : parsed.branch(side -> side.sink("fast", archived::add, BranchTest::small))
                        .sink("slow", this::sinkAfterGate, BranchTest::small);
    }

    /** One element is in the call, up to ten are in the link, and the fast line may also get the one that waits for room. */
    private void awaitStall() {
        eventually().until(() -> stalled.getCount() == 0 && archived.size() >= 10);
        assertThat(archived.size()).isLessThanOrEqualTo(12);
    }

    private static void small(StageOptions<?> stage) {
        stage.batchSize(1).linkCapacity(10);
    }

    private static List<Object> leftAt(String stage, List<Leftover<Object>> left) {
        return left.stream()
                .filter(one -> one.stage().equals(stage))
                .map(Leftover::element)
                .toList();
    }

    private static int failIf(boolean fails, int element) throws IOException {
        if (fails) {
            throw new IOException("broken");
        }
        return element;
    }
}
