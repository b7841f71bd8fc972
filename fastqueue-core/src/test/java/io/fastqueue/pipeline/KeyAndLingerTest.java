package io.fastqueue.pipeline;

import static io.fastqueue.testing.Call.FOREVER;
import static io.fastqueue.testing.Call.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.worker.Retry;
import io.fastqueue.worker.RetryLaterException;
import java.io.IOException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

class KeyAndLingerTest extends PipelineFixture {

    private final List<List<Integer>> batches = new CopyOnWriteArrayList<>();

    private record Event(int number, String host) {
        boolean isFailedLogin() {
            return number % 100 == 0;
        }
    }

    @Test
    void theOptionsKnowTheTypeOfTheirStagesInput() throws Exception {
        List<Event> archived = new CopyOnWriteArrayList<>();
        push(0, 200);
        Pipeline pipeline = start(from().map("parse", n -> new Event(n, "host" + n % 4))
                .map("correlate", event -> event, stage -> stage.workers(4).key(Event::host))
                .branch(side ->
                        side.sinkBatch("archive", archived::addAll, stage -> stage.linger(Duration.ofSeconds(1))))
                .filter("failed-logins", Event::isFailedLogin)
                .sink("alert", event -> sunk.add(event.number()), stage -> stage.rate(10, 1)));

        assertThat(pipeline.stop(PATIENCE)).isEmpty();

        assertThat(archived).extracting(Event::number).containsExactlyInAnyOrderElementsOf(range(0, 200));
        assertThat(sunk).containsExactly(0, 100);
    }

    @Test
    void aKeyedStageNeedsNoLockForItsStateAndKeepsEachKeysOrderToTheSink() throws Exception {
        int[] counts = new int[7];
        Pipeline pipeline = run(
                3500,
                from().map("parse", n -> n)
                        .map(
                                "count",
                                n -> dawdling(3).apply(n) / 7 == counts[n % 7]++ ? n : null,
                                stage -> stage.workers(4).key(n -> n % 7))
                        .sink("store", sunk::add));

        assertThat(pipeline.deadLetters().list()).isEmpty();
        assertThat(range(0, 7))
                .allSatisfy(key -> assertThat(sunk)
                        .filteredOn(n -> n % 7 == key)
                        .hasSize(500)
                        .isSorted());
    }

    @Test
    void theResultsOfOtherKeysGoPastAStuckOne() throws Exception {
        push(0, 100);
        Pipeline pipeline = start(from().map("parse", n -> n)
                .filter(
                        "check",
                        this::passesUnlessZeroIsStuck,
                        stage -> stage.workers(2).key(n -> n % 10))
                .sink("store", sunk::add));

        eventually().until(() -> sunk.size() == 90);
        assertThat(sunk).noneMatch(n -> n % 10 == 0);
        assertThat(stage(pipeline, "check").linkDepth()).isEqualTo(9);

        gate.countDown();
        awaitIdle(pipeline);
        assertThat(sunk).endsWith(0, 10, 20, 30, 40, 50, 60, 70, 80, 90);
    }

    @Test
    void aRetryHoldsUpOnlyItsKey() throws Exception {
        push(0, 6);
        Pipeline pipeline = start(from().map("parse", n -> n)
                .map(
                        "check",
                        KeyAndLingerTest::failForZero,
                        stage -> stage.key(n -> n % 2).retry(new Retry(2, FOREVER, FOREVER)))
                .sink("store", sunk::add));

        eventually().until(() -> sunk.size() == 3);

        assertThat(pipeline.awaitIdle(BRIEFLY)).isFalse();
        assertThat(sunk).containsExactly(1, 3, 5);
    }

    @Test
    void theRetryOfHalfABatchWaitsUntilTheResultsOfTheOtherHalfHaveGoneOn() throws Exception {
        Duration none = Duration.ZERO;
        push(0, 1);
        Pipeline pipeline = start(from().mapBatch(
                        "check",
                        this::handleOneAtATime,
                        stage -> stage.workers(2).batchSize(2).key(n -> "one").retry(new Retry(2, none, none)))
                .sink("store", this::sinkAfterGate, stage -> stage.batchSize(1).linkCapacity(3)));
        stalled.await();
        push(1, 2);
        eventually().until(() -> stage(pipeline, "store").linkDepth() == 2);

        push(2, 4); // the two results of 2 do not fit in the link, but the one of 3 would

        assertThat(pipeline.awaitIdle(BRIEFLY)).isFalse();
        gate.countDown();
        awaitIdle(pipeline);
        assertThat(sunk).containsExactly(0, 1, 1, 2, 2, 3);
    }

    @Test
    void aLingeringStageWaitsForAFullBatchButNotAtAStop() throws Exception {
        Pipeline pipeline = start(lingering(stage -> stage.batchSize(4)));
        push(0, 3);
        assertThat(pipeline.awaitIdle(BRIEFLY)).isFalse();
        assertThat(batches).isEmpty();

        push(3, 6);
        eventually().until(() -> batches.size() == 1);

        assertThat(pipeline.stop(PATIENCE)).isEmpty();
        assertThat(batches).containsExactly(range(0, 4), range(4, 6));
    }

    @Test
    void aLingerEndsOnTime() throws Exception {
        run(3, lingering(stage -> stage.linger(Duration.ofMillis(5))));

        assertThat(batches).flatMap(batch -> batch).isEqualTo(range(0, 3));
    }

    @Test
    void aBatchThatItsLinkCannotHoldDoesNotLingerInVain() throws Exception {
        start(lingering(stage -> stage.batchSize(100).linkCapacity(10)));

        push(0, 1000);

        eventually().until(() -> batches.stream().mapToInt(List::size).sum() >= 990);
    }

    private Pipeline lingering(Consumer<StageOptions<Integer>> options) {
        return from().map("parse", n -> n)
                .sinkBatch("store", batches::add, stage -> options.accept(stage.linger(FOREVER)));
    }

    /** Fails for several elements, gives two results for 1 and 2, and puts 3 off once. */
    private List<Integer> handleOneAtATime(List<Integer> batch) throws IOException {
        batches.add(batch);
        int element = batch.get(0);
        if (batch.size() > 1) {
            throw new IOException("too many");
        }
        if (element == 3 && Collections.frequency(batches, batch) == 1) {
            throw new RetryLaterException(Duration.ZERO);
        }
        return Collections.nCopies(element == 1 || element == 2 ? 2 : 1, element);
    }

    private boolean passesUnlessZeroIsStuck(int element) throws InterruptedException {
        if (element == 0) {
            gate.await();
        }
        return true;
    }

    private static int failForZero(int element) throws IOException {
        if (element == 0) {
            throw new IOException("broken");
        }
        return element;
    }
}
