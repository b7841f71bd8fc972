package io.fastqueue.pipeline;

import static io.fastqueue.pipeline.RandomTree.pick;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.IQueue;
import io.fastqueue.QueueBuilder;
import io.fastqueue.pipeline.RandomTree.Item;
import io.fastqueue.worker.DeadLetter;
import io.fastqueue.worker.Leftover;
import io.fastqueue.worker.Logs;
import io.fastqueue.worker.QueueConsumer;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Runs {@link RandomTree}s through pauses, halts, stops and replays. Set {@code trees.first} and {@code trees.count} for other seeds. */
class RandomTreeTest extends PipelineFixture {

    private final Set<Integer> replayed = new HashSet<>();
    private SplittableRandom random;
    private IQueue<Item> input;
    private Map<String, RandomTree> stages;
    private Pipeline pipeline;
    private int pushed;
    private boolean interrupted;

    static LongStream seeds() {
        return LongStream.iterate(Long.getLong("trees.first", 0), seed -> seed + 1)
                .limit(Long.getLong("trees.count", 60));
    }

    @ParameterizedTest(name = "seed {0}")
    @MethodSource("seeds")
    void everyLineAccountsForEveryElementInThePromisedOrder(long seed) throws Exception {
        random = new SplittableRandom(seed);
        RandomTree tree = new RandomTree("s", random.nextInt(1, 4), random);
        try (Logs logs = new Logs()) {
            run(tree);
            tree.verify(pushed, replayed);
            assertThat(logs.lines()).noneMatch(line -> line.contains("outside a handler"));
        } catch (AssertionError failure) {
            String plan = tree.stages().map(RandomTree::toString).collect(joining("\n"));
            throw new AssertionError("Seed " + seed + ": " + failure.getMessage() + "\n" + plan, failure);
        }
    }

    private void run(RandomTree tree) throws InterruptedException {
        stages = tree.stages().collect(toMap(stage -> stage.name, stage -> stage));
        input = QueueBuilder.<Item>named("input").maxBytes(1).build();
        input.setMaxBytes(budget());
        pipeline = start(tree.addTo(
                Pipeline.from("tree", input).traceEvery(pick(random, 1, 7, 1000)), task -> newThread(task, "own")));
        for (int round = random.nextInt(1, 12); round > 0; round--) {
            pushed += input.tryPushBulk(IntStream.range(pushed, pushed + pick(random, 1, 10, 50, 200))
                    .mapToObj(number -> new Item(number, 0))
                    .toList());
            LockSupport.parkNanos(pick(random, 0, 100_000, 1_000_000));
            disturb();
        }
        if (random.nextInt(4) == 0) {
            stopAtOnce();
        } else {
            finish();
        }
    }

    private long budget() {
        return pick(random, 0, 0, 2000, 50_000);
    }

    private void disturb() throws InterruptedException {
        switch (random.nextInt(12)) {
            case 0 -> pipeline.pause();
            case 1, 2 -> {
                QueueConsumer.halt(List.of(pipeline), PATIENCE);
                pipeline.start();
            }
            case 3 -> {
                stopAtOnce();
                pipeline.start();
            }
            case 4, 5 -> replay();
            case 6 -> input.setMaxBytes(budget());
            case 7 -> {
                pipeline.resume();
                awaitIdle(pipeline);
            }
            default -> pipeline.resume();
        }
    }

    private void replay() {
        List<DeadLetter<Object>> letters = pipeline.deadLetters().list();
        letters.forEach(letter -> replayed.add(((Item) letter.element()).number()));
        pipeline.deadLetters().replay(letters.stream().map(DeadLetter::id).toList());
    }

    private void stopAtOnce() {
        interrupted = true;
        handBack(pipeline.stop(Duration.ZERO));
    }

    private void finish() throws InterruptedException {
        pipeline.resume();
        awaitIdle(pipeline);
        if (!interrupted) { // or else a call may have returned and not have counted
            for (StageStats stats : pipeline.stats().stages()) {
                assertThat(stats.in() - stats.failed())
                        .as("handled by " + stats.name())
                        .isEqualTo(stages.get(stats.name()).handledCount());
            }
        }
        List<Leftover<Object>> left = pipeline.stop(Duration.ZERO);
        assertThat(left).allMatch(one -> one.kind() == Leftover.Kind.DEAD_LETTER);
        assertThat(input.bytesUsed()).isZero();
        handBack(left);
    }

    private void handBack(List<Leftover<Object>> left) {
        awaitThreadsEnded();
        left.forEach(one -> stages.get(one.stage()).handBack((Item) one.element(), one.kind()));
    }
}
