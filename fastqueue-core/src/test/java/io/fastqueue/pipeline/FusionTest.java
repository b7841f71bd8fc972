package io.fastqueue.pipeline;

import static io.fastqueue.testing.Call.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.fastqueue.worker.DeadLetter;
import io.fastqueue.worker.Leftover;
import io.fastqueue.worker.Leftover.Kind;
import io.fastqueue.worker.QueueConsumer.State;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** No test says when stages fuse. Each feeds its pipeline until a call finds that it is fused, and that call then acts. */
class FusionTest extends PipelineFixture {

    private static final int NONE = -1;

    /** The element of the first fused call. */
    private final AtomicInteger chosen = new AtomicInteger(NONE);

    private final AtomicInteger fusedCalls = new AtomicInteger();
    private int pushed;

    /** An element, and the thread on which the first stage had it. */
    private record Item(int number, Thread origin) {
        Item(int number) {
            this(number, Thread.currentThread());
        }

        boolean isFused() {
            return origin.equals(Thread.currentThread());
        }
    }

    @Test
    void oneThreadCarriesAnElementThroughLightStages() throws Exception {
        Pipeline pipeline = start(items().filter("second", Item::isFused).sink("third", this::countIfFused));

        feedUntil(pipeline, () -> fusedCalls.get() >= 100);
        awaitIdle(pipeline);

        assertThat(stage(pipeline, "third").in()).isGreaterThanOrEqualTo(100);
    }

    @Test
    void aStageThatTurnsSlowGetsItsOwnThreadAndFusesAgainWhenItIsLight() throws Exception {
        AtomicBoolean slow = new AtomicBoolean();
        Pipeline pipeline = start(items().sink("store", item -> {
            countIfFused(item);
            if (slow.get()) {
                Thread.sleep(1);
            }
        }));
        feedUntil(pipeline, () -> fusedCalls.get() >= 20);
        awaitIdle(pipeline);

        slow.set(true);
        feedSingly(pipeline, 2);
        fusedCalls.set(0);
        feedSingly(pipeline, 20);
        assertThat(fusedCalls).hasValue(0);

        slow.set(false);
        feedUntil(pipeline, () -> fusedCalls.get() > 0);
    }

    @Test
    void earlierStagesGoOnWhileAFusedCallBlocks() throws Exception {
        Pipeline pipeline = start(items().map("second", item -> item).sink("store", this::blockOnceFused));
        feedUntilChosen(pipeline);

        feed(100);
        eventually().until(() -> stage(pipeline, "second").out() == pushed);
        assertThat(sunk).isEqualTo(range(0, chosen.get()));
        assertThat(pipeline.awaitIdle(Duration.ZERO)).isFalse();

        gate.countDown();
        awaitIdle(pipeline);
        assertThat(sunk).isEqualTo(range(0, pushed));
    }

    /** An interrupt brings the owner of the blocked stage back unasked, as a late signal can. */
    @ParameterizedTest(name = "owner interrupted: {0}")
    @ValueSource(booleans = {false, true})
    void anotherLineGetsTheElementOnWhichAFusedLineBlocks(boolean interrupts) throws Exception {
        AtomicInteger seen = new AtomicInteger();
        Pipeline pipeline = start(items().branch(line -> line.sink("side", item -> {
                    if (fusedCalls.get() >= 20 && choose(item)) {
                        if (interrupts) {
                            threadNamed("test-side").interrupt();
                        }
                        gate.await();
                    }
                }))
                .sink("main", item -> {
                    countIfFused(item);
                    seen.incrementAndGet();
                }));

        feedUntilChosen(pipeline);

        eventually().until(() -> seen.get() == pushed); // with no further element to wake it
        feed(100);
        eventually().until(() -> seen.get() == pushed);
    }

    @Test
    void otherWorkersOfAStageGoOnWhileAFusedCallBlocks() throws Exception {
        Pipeline pipeline = start(items().sink(
                        "store", this::blockOnceFused, stage -> stage.workers(2).batchSize(1)));
        feedUntilChosen(pipeline);

        feed(100);

        eventually().until(() -> sunk.size() == pushed - 1);
        assertThat(sunk).doesNotContain(chosen.get());
    }

    @Test
    void fusedStagesKeepTheirCountersFailuresAndOrder() throws Exception {
        Set<Integer> failed = ConcurrentHashMap.newKeySet();
        Pipeline pipeline = start(items().filter("even", item -> item.number % 2 == 0)
                .map("check", item -> {
                    if (item.isFused() && item.number % 32 == 0) {
                        failed.add(item.number);
                        throw new IllegalStateException("fused");
                    }
                    return item;
                })
                .sink("store", item -> sunk.add(item.number)));

        feedUntil(pipeline, () -> failed.size() >= 3);
        awaitIdle(pipeline);

        List<Integer> even = range(0, pushed).stream().filter(n -> n % 2 == 0).toList();
        long all = pushed;
        long kept = even.size();
        long good = kept - failed.size();
        assertThat(sunk)
                .isEqualTo(even.stream().filter(n -> !failed.contains(n)).toList());
        assertThat(pipeline.stats().stages())
                .extracting(StageStats::name, StageStats::out, StageStats::filtered, StageStats::failed)
                .containsExactly(
                        tuple("first", all, 0L, 0L),
                        tuple("even", kept, all - kept, 0L),
                        tuple("check", good, 0L, kept - good),
                        tuple("store", good, 0L, 0L));
        assertThat(pipeline.deadLetters().list())
                .extracting(DeadLetter::stage)
                .hasSize(failed.size())
                .containsOnly("check");
    }

    @ParameterizedTest(name = "{0} workers")
    @ValueSource(ints = {1, 2})
    void aStageNeverMakesMoreCallsAtOnceThanItHasWorkers(int workers) throws Exception {
        Semaphore permits = new Semaphore(workers);
        AtomicInteger excess = new AtomicInteger();
        Pipeline pipeline = start(from().map("first", Item::new, stage -> stage.workers(4))
                .sink(
                        "store",
                        item -> {
                            if (!permits.tryAcquire()) {
                                excess.incrementAndGet();
                                return;
                            }
                            if (choose(item) || chosen.get() != NONE) {
                                gate.await(); // so that every worker is in a call
                            }
                            permits.release();
                        },
                        stage -> stage.workers(workers)));
        feedUntilChosen(pipeline);

        feed(500);
        eventually().until(() -> stage(pipeline, "first").out() == pushed && permits.availablePermits() == 0);
        gate.countDown();
        awaitIdle(pipeline);

        assertThat(excess).hasValue(0);
        assertThat(stage(pipeline, "store").out()).isEqualTo(pushed);
    }

    @Test
    void aStageSeesItsEarlierWritesWhicheverThreadMadeThem() throws Exception {
        List<Integer> unguarded = new ArrayList<>();
        AtomicInteger moves = new AtomicInteger();
        Thread[] last = {null};
        Pipeline pipeline = start(items().sink("store", item -> {
            unguarded.add(item.number);
            if (!Thread.currentThread().equals(last[0])) {
                last[0] = Thread.currentThread();
                moves.incrementAndGet();
            }
            if (item.isFused()) {
                LockSupport.parkNanos(100_000); // sends the stage back to its own thread
            }
        }));

        feedUntil(pipeline, () -> moves.get() >= 20);
        awaitIdle(pipeline);

        assertThat(unguarded).isEqualTo(range(0, pushed));
    }

    @Test
    void aStageWithAThreadFactoryNeitherLendsNorBorrowsThreads() throws Exception {
        AtomicReference<Thread> own = new AtomicReference<>();
        AtomicInteger misplaced = new AtomicInteger();
        Pipeline pipeline = start(from().map("before", n -> n)
                .map(
                        "pinned",
                        n -> {
                            misplaced.addAndGet(Thread.currentThread().equals(own.get()) ? 0 : 1);
                            return n;
                        },
                        stage -> stage.threadFactory(task -> {
                            own.set(new Thread(task));
                            threads.add(own.get());
                            return own.get();
                        }))
                .map("after", n -> {
                    misplaced.addAndGet(Thread.currentThread().equals(own.get()) ? 1 : 0);
                    return new Item(n);
                })
                .sink("store", this::countIfFused));

        feedUntil(pipeline, () -> fusedCalls.get() >= 100);
        awaitIdle(pipeline);

        assertThat(misplaced).hasValue(0);
    }

    @Test
    void aTimeoutFailsOnlyTheFusedCall() throws Exception {
        Pipeline pipeline =
                start(items().sink("store", this::blockOnceFused, stage -> stage.timeout(Duration.ofMillis(100))));
        feedUntilChosen(pipeline);

        feed(10);
        awaitIdle(pipeline);

        assertThat(stage(pipeline, "first").failed()).isZero();
        assertThat(pipeline.deadLetters().list()).anySatisfy(letter -> {
            assertThat(((Item) letter.element()).number).isEqualTo(chosen.get());
            assertThat(letter.error()).isInstanceOf(TimeoutException.class);
        });
        assertThat(sunk).doesNotContain(chosen.get()).endsWith(pushed - 1);
    }

    @Test
    void aPauseHoldsTheFirstStageAfterItsThreadHasChanged() throws Exception {
        Pipeline pipeline = start(items().sink("store", this::blockOnceFused));
        feedUntilChosen(pipeline);
        feed(10);
        eventually().until(() -> stage(pipeline, "first").out() == pushed);

        pipeline.pause();
        gate.countDown();
        awaitIdle(pipeline);
        assertThat(sunk).isEqualTo(range(0, pushed));
        feed(10);
        assertThat(pipeline.stop(PATIENCE))
                .extracting(Leftover::stage)
                .hasSize(10)
                .containsOnly("first");
    }

    @Test
    void aStopInterruptsAFusedCallAndNamesItsStage() throws Exception {
        Pipeline pipeline = start(items().sink("store", this::blockOnceFused));
        feedUntilChosen(pipeline);

        List<Leftover<Object>> left = pipeline.stop(Duration.ZERO);

        assertThat(left).hasSize(pushed - chosen.get());
        assertThat(left.get(0)).extracting(Leftover::kind, Leftover::stage).containsExactly(Kind.INTERRUPTED, "store");
        awaitThreadsEnded();
    }

    @Test
    void aRestartDoesWithoutAThreadThatIsStuckInAFusedCall() throws Exception {
        Semaphore release = new Semaphore(0);
        Pipeline pipeline = start(items().sink("store", item -> {
            if (choose(item)) {
                release.acquireUninterruptibly();
            } else {
                sunk.add(item.number);
            }
        }));
        try {
            feedUntilChosen(pipeline);
            assertThat(pipeline.stop(Duration.ZERO)).hasSize(pushed - chosen.get());
            sunk.clear();

            pipeline.start();
            feed(100);
            awaitIdle(pipeline);

            assertThat(sunk).isEqualTo(range(pushed - 100, pushed));
        } finally {
            release.release();
        }
    }

    @Test
    void aFusedCallCanStopItsOwnPipeline() throws Exception {
        AtomicReference<Pipeline> self = new AtomicReference<>();
        CompletableFuture<Boolean> interrupted = new CompletableFuture<>();
        self.set(start(items().sink("store", item -> {
            if (choose(item)) {
                self.get().stop(Duration.ofDays(1));
                interrupted.complete(Thread.interrupted());
            }
        })));

        feedUntilChosen(self.get());

        assertThat(interrupted.get(PATIENCE.toSeconds(), TimeUnit.SECONDS)).isFalse();
        assertThat(self.get().state()).isEqualTo(State.STOPPED);
        awaitThreadsEnded();
    }

    private PipelineBuilder<Item> items() {
        return from().map("first", Item::new);
    }

    private void countIfFused(Item item) {
        if (item.isFused()) {
            fusedCalls.incrementAndGet();
        }
    }

    private boolean choose(Item item) {
        return item.isFused() && chosen.compareAndSet(NONE, item.number);
    }

    private void blockOnceFused(Item item) throws InterruptedException {
        if (choose(item)) {
            gate.await();
        }
        sunk.add(item.number);
    }

    private Thread threadNamed(String name) {
        return threads.stream()
                .filter(thread -> thread.getName().equals(name))
                .findAny()
                .orElseThrow();
    }

    private void feed(int count) throws InterruptedException {
        push(pushed, pushed + count);
        pushed += count;
    }

    private void feedSingly(Pipeline pipeline, int count) throws InterruptedException {
        for (int i = 0; i < count; i++) {
            feed(1);
            awaitIdle(pipeline);
        }
    }

    private void feedUntilChosen(Pipeline pipeline) throws InterruptedException {
        feedUntil(pipeline, () -> chosen.get() != NONE);
    }

    /** Pushes one element at a time, each after the last has gone through, until something is true. */
    private void feedUntil(Pipeline pipeline, BooleanSupplier done) throws InterruptedException {
        long start = System.nanoTime();
        while (!done.getAsBoolean()) {
            assertThat(Duration.ofNanos(System.nanoTime() - start)).isLessThan(PATIENCE);
            if (pipeline.awaitIdle(Duration.ofMillis(1)) && !done.getAsBoolean()) {
                feed(1);
            }
        }
    }
}
