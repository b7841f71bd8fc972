package io.fastqueue.spring.internal.monitor;

import static io.fastqueue.spring.internal.monitor.Trouble.Kind.BEHIND;
import static io.fastqueue.spring.internal.monitor.Trouble.Kind.BLOCKED;
import static io.fastqueue.spring.internal.monitor.Trouble.Kind.DEAD;
import static io.fastqueue.spring.internal.monitor.Trouble.Kind.EVICTING;
import static io.fastqueue.spring.internal.monitor.Trouble.Kind.FAILING;
import static io.fastqueue.spring.internal.monitor.Trouble.Kind.FULL_BYTES;
import static io.fastqueue.spring.internal.monitor.Trouble.Kind.FULL_SLOTS;
import static io.fastqueue.spring.internal.monitor.Trouble.Kind.REFUSING;
import static io.fastqueue.spring.internal.monitor.Trouble.Kind.STORAGE;
import static io.fastqueue.spring.internal.monitor.Trouble.Kind.STUCK;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.mockito.AdditionalAnswers.delegatesTo;
import static org.mockito.Mockito.doAnswer;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.withSettings;

import io.fastqueue.Codec;
import io.fastqueue.IQueue;
import io.fastqueue.Overflow;
import io.fastqueue.QueueBuilder;
import io.fastqueue.QueueStats;
import io.fastqueue.Refusal;
import io.fastqueue.disk.DiskQueue;
import io.fastqueue.internal.backend.KeyBacklog;
import io.fastqueue.pipeline.Pipeline;
import io.fastqueue.worker.DeadLetters;
import io.fastqueue.worker.Handler;
import io.fastqueue.worker.Listener;
import io.fastqueue.worker.QueueConsumer;
import io.fastqueue.worker.Retry;
import io.fastqueue.worker.RetryLaterException;
import io.fastqueue.worker.WorkerOptions;
import io.fastqueue.worker.internal.durable.DurableSource;
import io.fastqueue.worker.internal.durable.DurableSource.Diagnosis;
import io.fastqueue.worker.internal.stats.Timed;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

/** Real queues and consumers, read as the monitor reads them, by a clock that the test moves. */
@ExtendWith(OutputCaptureExtension.class)
class TroublesTest {

    private static final Duration LONG = Duration.ofSeconds(60);
    private static final Retry FOR_EVER = new Retry(Integer.MAX_VALUE, Duration.ZERO, Duration.ZERO);
    private static final String SECRET = "secret";

    /** The two kinds of consumer. The pipeline's handler is the second of its two stages. */
    enum Shape {
        LISTENER("listener", "listener", "q.listener."),
        PIPELINE("pipeline 'p'", "stage 'store'", "fastqueue.pipelines.p.stages.store.");

        final String whole;
        final String part;
        final String keys;

        Shape(String whole, String part, String keys) {
            this.whole = whole;
            this.part = part;
            this.keys = keys;
        }
    }

    private final AtomicLong clock = new AtomicLong();
    private final AtomicInteger calls = new AtomicInteger();
    private final CountDownLatch gate = new CountDownLatch(1);
    private final QueueHistory history = new QueueHistory(0, nanos -> {});
    private final List<List<Trouble.Kind>> changes = new ArrayList<>(List.of(List.of()));
    private IQueue<String> queue = builder().build();
    private QueueConsumer<?> consumer;
    private QueueWatch watch;
    private int deadLetterCapacity = DeadLetters.DEFAULT_CAPACITY;
    private volatile boolean broken;

    @AfterEach
    void stop() {
        gate.countDown();
        if (consumer != null) {
            consumer.pause();
            consumer.stop(LONG);
        }
    }

    private QueueBuilder<String> builder() {
        return QueueBuilder.<String>named("q").capacity(10_000).clock(clock::get);
    }

    private void start(Shape shape) {
        start(shape, options -> {});
    }

    /** Its handler throws for "bad", or for all while it is broken, and waits at the gate for "slow". */
    private void start(Shape shape, Consumer<WorkerOptions<?, String>> options) {
        Handler<String> handler = element -> {
            calls.incrementAndGet();
            if (broken || element.equals("bad")) {
                throw new IOException(SECRET);
            } else if (element.equals("slow")) {
                gate.await();
            } else if (element.equals("later")) {
                throw new RetryLaterException(Duration.ofHours(1));
            }
        };
        if (shape == Shape.LISTENER) {
            Listener.Builder<String> builder = Listener.on(queue).deadLetterCapacity(deadLetterCapacity);
            options.accept(builder);
            consumer = builder.handle(handler);
        } else {
            consumer = Pipeline.from("p", queue)
                    .deadLetterCapacity(deadLetterCapacity)
                    .map("parse", element -> element)
                    .sink("store", handler, options);
        }
        consumer.start();
    }

    private void push(int count, String element) {
        queue.tryPushBulk(Collections.nCopies(count, element));
    }

    private void deliver(int count, String element) {
        push(count, element);
        until(() -> consumer.awaitIdle(LONG));
    }

    private static void until(Callable<Boolean> condition) {
        await().pollInSameThread()
                .pollInterval(Duration.ofMillis(1))
                .atMost(LONG)
                .until(condition);
    }

    private QueueWatch watch() {
        watch = watch != null ? watch : watchWith(history);
        return watch;
    }

    private QueueWatch watchWith(QueueHistory marks) {
        return new QueueWatch("q", "q.", queue, () -> ConsumerSnapshot.of(consumer, "q.listener."), marks);
    }

    private void pass(int seconds) {
        pass(seconds, () -> {});
    }

    private void pass(int seconds, Runnable each) {
        for (int i = 0; i < seconds; i++) {
            clock.addAndGet(SECONDS.toNanos(1));
            each.run();
            history.mark(clock.get(), queue.stats());
            watch().read(clock.get(), queue.stats());
            if (!kinds().equals(changes.get(changes.size() - 1))) {
                changes.add(kinds());
            }
        }
    }

    /** Lets a consumer take what a second's tokens allow. It sleeps in real time, so it has to be woken. */
    private void takeOneMore() {
        int expected = (int) NANOSECONDS.toSeconds(clock.get()) + 1;
        until(() -> {
            consumer.resume();
            return calls.get() >= expected;
        });
    }

    private List<Trouble> list() {
        List<Trouble> list = watch().snapshot(clock.get()).troubles();
        assertThat(list.toString()).doesNotContain(SECRET);
        return list;
    }

    private List<Trouble.Kind> kinds() {
        return list().stream().map(Trouble::kind).toList();
    }

    private String text(Trouble.Kind kind) {
        assertThat(kinds()).contains(kind);
        Trouble trouble = list().get(kinds().indexOf(kind));
        return trouble.cause() + " " + trouble.remedy();
    }

    @Test
    void delayedElementsAreNeverBehindAndHideNoOtherThatIs() {
        queue.pushAfter("some day", Duration.ofDays(1));
        pass(300);
        assertThat(kinds()).isEmpty();

        push(1, "now");
        pass(100);

        assertThat(text(BEHIND)).contains("behind, with 1 element(s) waiting");
    }

    @Test
    void aBacklogOfOneKeyNamesItByItsHash() {
        start(Shape.LISTENER, options -> options.key(element -> SECRET));
        push(9000, "later");
        until(() -> Timed.keysOf(consumer)
                .largestKnown()
                .filter(key -> key.count() == 9000)
                .isPresent());

        pass(100);

        assertThat(text(FULL_SLOTS)).contains("The key #" + KeyBacklog.hashOf(SECRET) + " has 9000 element(s) waiting");
    }

    private static List<String> lines(CapturedOutput output) {
        return output.getOut()
                .lines()
                .filter(line -> line.contains("Queue 'q' "))
                .map(line -> line.substring(line.indexOf("Queue 'q' ")))
                .toList();
    }

    @ParameterizedTest
    @EnumSource
    void aBusyQueueWithBurstsAndAFewBadElementsHasNoTrouble(Shape shape, CapturedOutput output) {
        start(shape);
        for (int burst = 0; burst < 8; burst++) {
            consumer.pause();
            push(9000, "good");
            pass(3);
            consumer.resume();
            deliver(5, "bad");
            pass(7, () -> deliver(20, "good"));
        }

        assertThat(changes).containsExactly(List.of());
        assertThat(lines(output)).isEmpty();
    }

    @ParameterizedTest
    @EnumSource
    void aQueueThatItsRateHoldsBackIsBehindUntilTheRateIsRaised(Shape shape, CapturedOutput output) {
        queue = builder().rate(1).build();
        push(256 + 82, "good");
        start(shape);
        until(() -> calls.get() == 1);
        pass(81, this::takeOneMore);

        assertThat(text(BEHIND))
                .isEqualTo("Queue 'q' is 80 s behind, with 256 element(s) waiting. Its rate limit of 1/s holds it back."
                        + " Raise q.rate.");

        pass(45, this::takeOneMore);
        queue.setRateLimit(0, 0);
        deliver(0, "");
        pass(6);

        assertThat(changes).containsExactly(List.of(), List.of(BEHIND), List.of());
        assertThat(lines(output))
                .satisfiesExactly(
                        first -> assertThat(first).contains("is 65 s behind").endsWith("Raise q.rate."),
                        reminder ->
                                assertThat(reminder).contains("is 2 min behind").endsWith("gone on for 65 s."),
                        last -> assertThat(last).endsWith("has recovered. It was behind for 66 s."));
    }

    @Test
    void aStageThatItsOwnRateHoldsBackIsNamed() {
        consumer =
                Pipeline.from("a.b", queue).sink("send", element -> calls.incrementAndGet(), stage -> stage.rate(1, 1));
        push(200, "good");
        consumer.start();
        until(() -> calls.get() == 1);
        pass(70, this::takeOneMore);

        assertThat(text(BEHIND))
                .endsWith("The rate limit of its stage 'send' holds it back."
                        + " Raise fastqueue.pipelines.[a.b].stages.send.rate.");
    }

    @Test
    void aListenerThatTheRateOfAKeyHoldsBackNamesThat() {
        push(200, "good");
        start(Shape.LISTENER, options -> options.key(element -> element).ratePerKey(0.001, 1));
        until(() -> ((Listener<?>) consumer).stats().throttled());
        pass(70);

        assertThat(text(BEHIND)).endsWith("Raise q.listener.rate-per-key.");
    }

    @Test
    void anElementThatAsksForALaterRetryIsBehindAndNotFailing() {
        push(5, "later");
        start(Shape.LISTENER, options -> options.workers(2));
        until(() -> calls.get() == 5 && queue.size() == 5);
        pass(70);

        assertThat(kinds()).containsExactly(BEHIND);
        // The age of a held element is in real time, so the cause is asked of a history that the test's clock never
        // saw.
        QueueSnapshot snapshot = watchWith(new QueueHistory(0, nanos -> {})).snapshot(0);
        TroubleRule.Finding finding = BacklogCause.of(snapshot).explain("");
        assertThat(finding.cause()).contains("wait for a retry");
        assertThat(finding.remedy()).endsWith("q.listener.retry, or raise q.listener.concurrency.");
    }

    @ParameterizedTest
    @EnumSource
    void aSlowConsumerUnderARateThatItDoesNotReachIsTheCause(Shape shape) {
        queue = builder().rate(1_000_000).build();
        start(shape);
        deliver(1, "good");
        push(1, "slow");
        until(() -> calls.get() == 2);
        until(() -> {
            push(10_000, "good");
            return queue.size() == 10_000
                    && !(consumer instanceof Pipeline it
                            && (it.stats().stages().get(0).blocked() < 0.5
                                    || !"store".equals(it.stats().bottleneck())));
        });
        pass(10);

        assertThat(text(FULL_SLOTS))
                .contains("Its " + shape.part + " is slower than the producers. Add workers with " + shape.keys
                        + (shape == Shape.LISTENER ? "concurrency" : "workers"));
    }

    /** The second stage has one key for each element's text, and a link of 64 slots. */
    private void startWithASmallLink() {
        consumer = Pipeline.from("p", queue)
                .map("parse", element -> element)
                .sink(
                        "store",
                        element -> {
                            calls.incrementAndGet();
                            if (broken && element.equals("away")) {
                                throw new RetryLaterException(Duration.ofMillis(200));
                            }
                        },
                        stage -> stage.workers(2)
                                .key(element -> element)
                                .linkCapacity(64)
                                .retry(FOR_EVER));
        consumer.start();
    }

    private boolean isSaturated() {
        return ConsumerSnapshot.of(consumer, "").saturated() != null;
    }

    @Test
    void aStageWhoseWaitingElementsKeepOthersFromItsIdleWorkersIsSaturatedUntilTheyGo(CapturedOutput output) {
        broken = true;
        push(5000, "away");
        push(1, "good");
        startWithASmallLink();
        until(() -> {
            pass(1);
            return kinds().contains(Trouble.Kind.SATURATED);
        });

        String text = text(Trouble.Kind.SATURATED);
        assertThat(text)
                .isEqualTo(
                        "Queue 'q' is held up: it has idle workers, but cannot give them its backlog. Elements that wait"
                                + " for a retry, or behind their key, have filled the buffer of its stage 'store'. Look for a busy"
                                + " key, or shorten the waits under fastqueue.pipelines.p.stages.store.retry.");
        assertThat(lines(output)).contains(text);

        broken = false;
        deliver(0, "");
        pass(6);
        assertThat(list()).isEmpty();
    }

    @Test
    void aFewWaitingElementsDoNotSaturateAStage() {
        broken = true;
        push(10, "away");
        push(1000, "good");
        startWithASmallLink();
        until(() -> calls.get() > 1000 && queue.isEmpty());
        pass(10);

        assertThat(isSaturated()).isFalse();
        assertThat(changes).containsExactly(List.of());
        broken = false; // or the stop would wait for the retries
    }

    @Test
    void aListenerThatHoldsItsWholeQueueIsFullAndNotSaturated() {
        push(10_000, "later");
        start(Shape.LISTENER, options -> options.workers(2).key(element -> element));
        until(this::isSaturated);
        pass(10);

        assertThat(kinds()).containsExactly(FULL_SLOTS);
        assertThat(text(FULL_SLOTS)).contains("wait for a retry, or behind their key");
    }

    @Test
    void aSlowListenerIsTheCauseOfABacklogOnDisk(@TempDir Path directory) {
        DiskQueue<String> onDisk = DiskQueue.open(builder(), directory, Codec.ofString());
        queue = onDisk;
        try {
            start(Shape.LISTENER);
            push(1, "slow");
            until(() -> calls.get() == 1);
            push(10_000, "good");
            until(() -> !((DurableSource) onDisk).report().oldestAge().isZero());

            // A history that has seen no push leaves the age to the disk, as after a restart.
            QueueSnapshot snapshot = watchWith(new QueueHistory(0, nanos -> {})).snapshot(0);
            assertThat(snapshot.traffic().oldestAge()).isPositive();
            assertThat(BacklogCause.of(snapshot).cause()).isEqualTo("Its listener is slower than the producers.");
        } finally {
            stop();
            onDisk.shutdown();
        }
    }

    @ParameterizedTest
    @EnumSource
    void aPauseStaysTheCauseOfRefusalsThatEndWithIt(Shape shape) {
        start(shape);
        consumer.pause();
        pass(10, () -> push(10_001, "good"));

        pass(1, () -> {
            push(1, "good");
            consumer.resume();
            deliver(0, "");
        });
        pass(20);

        assertThat(text(REFUSING)).contains("Its " + shape.whole + " was paused, and now runs again. Let it catch up");
    }

    @Test
    void aPauseIsNoLongerTheCauseOfABacklogThatDoesNotShrink() {
        start(Shape.LISTENER);
        consumer.pause();
        pass(10, () -> push(10_001, "slow"));
        consumer.resume();
        until(() -> calls.get() == 1);

        pass(2, () -> push(10_000, "slow"));
        assertThat(text(FULL_SLOTS)).contains("Its listener was paused");

        pass(6, () -> push(10_000, "slow"));
        assertThat(text(FULL_SLOTS)).contains("Its listener is slower than the producers");
    }

    @ParameterizedTest
    @EnumSource
    void aBacklogShowsWithItsCauseLongBeforeItIsATrouble(Shape shape, CapturedOutput output) {
        queue = builder().rate(1).build();
        push(100, "good");
        start(shape);
        until(() -> calls.get() == 1);
        pass(2, this::takeOneMore);
        assertThat(watch().snapshot(clock.get()).backlog()).isNull();

        pass(2, this::takeOneMore);
        assertThat(watch().snapshot(clock.get()).backlog().cause())
                .isEqualTo("Queue 'q' is 3 s behind, with 95 element(s) waiting. Its rate limit of 1/s holds it back.");
        assertThat(list()).isEmpty();
        assertThat(lines(output)).isEmpty();

        pass(65, this::takeOneMore);
        assertThat(kinds()).containsExactly(BEHIND);
        assertThat(watch().snapshot(clock.get()).backlog()).isNull();
    }

    @ParameterizedTest
    @EnumSource
    void aPausedConsumerIsTheCauseOfAllThatFollows(Shape shape) {
        start(shape);
        consumer.pause();
        pass(1);
        assertThat(list()).as("while nothing waits").isEmpty();

        pass(70, () -> push(10_001, "good"));

        assertThat(kinds()).containsExactly(REFUSING, FULL_SLOTS, BEHIND);
        assertThat(list()).allSatisfy(trouble -> {
            assertThat(trouble.cause()).endsWith("Its " + shape.whole + " is paused.");
            assertThat(trouble.remedy()).startsWith("Resume it");
        });

        consumer.resume();
        deliver(0, "");
        pass(31);
        assertThat(list()).isEmpty();
    }

    @ParameterizedTest
    @EnumSource
    @SuppressWarnings("unchecked")
    void anEmptyQueueWithAnOldLagIsBehindBecauseOfItsConsumer(Shape shape) {
        record Details() {}
        start(shape);
        consumer.pause();
        AtomicLong seconds = new AtomicLong(59);
        queue = mock(
                IQueue.class,
                withSettings().extraInterfaces(DurableSource.class).defaultAnswer(delegatesTo(queue)));
        doAnswer(call -> new DurableSource.Report(
                        new Details(),
                        null,
                        true,
                        new Diagnosis("gets more than its store takes", "Check the store"),
                        Duration.ZERO,
                        new DurableSource.Lag(1200, Duration.ofSeconds(seconds.get())),
                        List.of()))
                .when((DurableSource) queue)
                .report();
        pass(20);
        assertThat(list()).isEmpty();

        seconds.set(54 * 60);
        pass(20);
        assertThat(text(BEHIND))
                .isEqualTo("Queue 'q' is 54 min behind, with a lag of 1200 element(s). Its " + shape.whole
                        + " is paused. Resume it.");

        seconds.set(2);
        pass(6);
        assertThat(changes).containsExactly(List.of(), List.of(BEHIND), List.of());
    }

    @Test
    void aQueueFullByBytesSaysBytesAndShowsThem() {
        queue = builder().maxBytes(1400).build();
        push(1386, "x");
        pass(6);

        assertThat(kinds()).containsExactly(FULL_BYTES);
        assertThat(text(FULL_BYTES))
                .isEqualTo("Queue 'q' is 99% full: 1386 of 1400 bytes. It has no listener or pipeline."
                        + " Consume faster, or raise q.max-bytes.");
    }

    @Test
    void evictionsThatComeAndGoAreOneTrouble() {
        queue = builder().maxBytes(10).overflow(Overflow.DROP_OLDEST).build();
        for (int burst = 0; burst < 3; burst++) {
            List.of("0123456789", "0123456789").forEach(queue::push);
            queue.tryPop();
            pass(20);
        }
        assertThat(text(EVICTING)).contains("evicted 3 element(s)").endsWith("q.max-bytes.");

        pass(12);
        assertThat(changes).containsExactly(List.of(), List.of(EVICTING), List.of());
    }

    @Test
    void refusalsOfAQueueThatWasNeverSeenFullPointToTransactions() {
        QueueStats stats = new QueueStats(
                "cqueue",
                Overflow.REJECT,
                false,
                10,
                0,
                0,
                0,
                0,
                0,
                0,
                0,
                0,
                0,
                Map.of(Refusal.FULL, 1L),
                Duration.ZERO,
                0);
        watch().read(0, stats);

        assertThat(text(REFUSING)).contains("Open transactions").endsWith("Commit sooner, or raise q.capacity.");
    }

    @ParameterizedTest
    @EnumSource
    void aConsumerThatFailsEveryElementIsFailingUntilOneSucceeds(Shape shape, CapturedOutput output) {
        broken = true;
        start(shape);
        deliver(5, "good");
        pass(600);

        String text = text(FAILING);
        assertThat(text)
                .startsWith("Queue 'q' is failing: every call of its " + shape.part
                        + " fails, most recently with java.io.IOException.")
                .endsWith(shape.keys + "retry.max-attempts.");

        broken = false;
        consumer.deadLetters().replay();
        deliver(0, "");
        pass(6);

        assertThat(changes).containsExactly(List.of(), List.of(FAILING), List.of());
        assertThat(lines(output)).containsExactly(text, "Queue 'q' has recovered. It was failing for 600 s.");
    }

    @Test
    void failingEndsWhenTheDeadLettersAreDiscarded() {
        start(Shape.LISTENER);
        deliver(5, "bad");
        pass(60);
        consumer.deadLetters().discard();
        pass(6);

        assertThat(changes).containsExactly(List.of(), List.of(FAILING), List.of());
    }

    @Test
    void aLaterBacklogDoesNotBringBackFailuresThatWereDiscarded() {
        start(Shape.LISTENER);
        deliver(5, "bad");
        pass(60);
        consumer.deadLetters().discard();
        pass(6);

        push(2, "slow");
        until(() -> calls.get() == 6);
        pass(10);

        assertThat(kinds()).isEmpty();
    }

    @Test
    void callsThatKeepBeingRetriedAreFailingBeforeAnyElementHasFailed() {
        Duration backoff = Duration.ofMillis(10);
        start(Shape.LISTENER, options -> options.retry(new Retry(Integer.MAX_VALUE, backoff, backoff)));
        push(1, "bad");
        until(() -> ((Listener<?>) consumer).stats().errors() >= 3);
        pass(6);

        assertThat(consumer.deadLetters().size()).isZero();
        assertThat(kinds()).containsExactly(FAILING);
    }

    @ParameterizedTest
    @EnumSource
    void aShareOfFailuresMustBeHalfToBeginAndFallWellBelowToEnd(Shape shape) {
        start(shape);
        for (int bad : new int[] {4, 6, 4, 6}) {
            pass(35, () -> {
                push(bad, "bad");
                deliver(10 - bad, "good");
            });
        }
        assertThat(text(FAILING)).contains("60% of the work of its " + shape.part);

        pass(30, () -> deliver(10, "good"));
        assertThat(changes).containsExactly(List.of(), List.of(FAILING), List.of());
    }

    @ParameterizedTest
    @EnumSource
    void aBlockedConsumerIsListedAtOnceAndItsFirstLineIsLeftToTheWorker(Shape shape, CapturedOutput output) {
        deadLetterCapacity = 1;
        start(shape);
        push(1, "bad");
        until(() -> consumer.state() == QueueConsumer.State.BLOCKED);

        assertThat(text(BLOCKED))
                .contains("1 dead letter(s) of its " + shape.whole, shape.part + " last threw java.io.IOException.")
                .endsWith(shape.keys + "dead-letter-overflow to drop-oldest.");

        pass(61);
        consumer.deadLetters().discard();
        assertThat(list()).isEmpty();
        pass(6);
        assertThat(lines(output))
                .satisfiesExactly(
                        reminder -> assertThat(reminder).contains("is blocked").endsWith("gone on for 60 s."),
                        last -> assertThat(last).endsWith("It was blocked for 61 s."));
    }

    @ParameterizedTest
    @EnumSource
    void aCallIsStuckAfterAMinuteThoughItsQueueIsEmpty(Shape shape, CapturedOutput output) {
        start(shape);
        push(1, "slow");
        until(() -> calls.get() == 1);
        assertThat(list()).isEmpty();
        pass(59);
        assertThat(list()).isEmpty();
        pass(1);

        assertThat(text(STUCK))
                .isEqualTo("Queue 'q' is stuck: a call of its " + shape.part + " has been running for 60 s."
                        + " Look at its stack in the log, and set " + shape.keys + "timeout.");

        gate.countDown();
        deliver(0, "");
        assertThat(list()).isEmpty();
        pass(6);
        assertThat(lines(output)).containsExactly("Queue 'q' has recovered. It had a stuck call for 1 s.");
    }

    @Test
    void aCallWithinItsTimeoutIsNotStuck() {
        start(Shape.LISTENER, options -> options.timeout(Duration.ofHours(1)));
        push(1, "slow");
        until(() -> calls.get() == 1);
        pass(120);

        assertThat(changes).containsExactly(List.of());
    }

    @ParameterizedTest
    @EnumSource
    void aConsumerThatHasLostAThreadIsDead(Shape shape, CapturedOutput output) {
        start(shape, options -> options.threadFactory(work -> new Thread(() -> {})));
        until(() -> consumer.state() == QueueConsumer.State.DEAD);
        pass(1);

        assertThat(text(DEAD)).contains("a worker of its " + shape.whole);
        assertThat(lines(output)).containsExactly(text(DEAD));
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    @SuppressWarnings("unchecked")
    void storageIsReadRarelyAtRestAndOnlyWhatItDoesNotLogItselfIsLogged(boolean logsRecovery, CapturedOutput output) {
        record Details() {}
        AtomicInteger reports = new AtomicInteger();
        queue = mock(
                IQueue.class,
                withSettings().extraInterfaces(DurableSource.class).defaultAnswer(delegatesTo(queue)));
        doAnswer(call -> {
                    reports.incrementAndGet();
                    Diagnosis trouble = broken ? new Diagnosis("cannot reach its store", "Check it") : null;
                    return new DurableSource.Report(
                            new Details(), trouble, logsRecovery, null, Duration.ZERO, null, List.of());
                })
                .when((DurableSource) queue)
                .report();
        for (int i = 0; i < 103; i++) {
            watch().read(clock.addAndGet(SECONDS.toNanos(1)), queue.stats());
        }
        assertThat(reports).hasValue(13);

        broken = true;
        assertThat(text(STORAGE)).isEqualTo("Queue 'q' cannot reach its store. Check it.");
        pass(70);
        broken = false;
        assertThat(list()).isEmpty();
        pass(6);

        assertThat(lines(output))
                .hasSize(logsRecovery ? 1 : 2)
                .startsWith("Queue 'q' cannot reach its store. This has gone on for 60 s.");
    }
}
