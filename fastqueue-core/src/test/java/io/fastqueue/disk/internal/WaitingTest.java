package io.fastqueue.disk.internal;

import static io.fastqueue.testing.Call.FOREVER;
import static io.fastqueue.testing.Call.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.Codec;
import io.fastqueue.QueueBuilder;
import io.fastqueue.disk.DiskQueue;
import io.fastqueue.internal.backend.Acknowledgment.History;
import io.fastqueue.internal.backend.Backend;
import io.fastqueue.internal.backend.Batch;
import io.fastqueue.pipeline.Pipeline;
import io.fastqueue.worker.Listener;
import io.fastqueue.worker.Logs;
import io.fastqueue.worker.QueueConsumer;
import io.fastqueue.worker.Retry;
import io.fastqueue.worker.RetryLaterException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What waits on disk, behind a key or for a retry, through stops, kills and moves. */
class WaitingTest {
    private static final int SEGMENT_BYTES = 64 << 10;
    private static final Duration HOUR = Duration.ofHours(1);

    @AutoClose
    final Logs logs = new Logs();

    @TempDir
    Path scratch;

    private final Queue<String> handled = new ConcurrentLinkedQueue<>();
    private final Queue<Integer> attempts = new ConcurrentLinkedQueue<>();
    private Path directory;
    private DiskQueue<String> queue;
    private Backend backend;
    private QueueConsumer<?> consumer;

    @BeforeEach
    void openEmpty() throws IOException {
        open(Disks.write(Map.of(), scratch));
    }

    private void open(Path next) {
        directory = next;
        queue = new SmallDevice(SEGMENT_BYTES)
                .open(QueueBuilder.<String>named("q").capacity(100_000).maxBytes(30 << 20), next);
        backend = Disks.backendOf(queue);
    }

    @AfterEach
    void shutDown() {
        if (consumer != null) {
            consumer.stop(FOREVER);
            consumer = null;
        }
        queue.shutdown();
    }

    private void restart(boolean killed) throws IOException {
        Path next = killed ? Disks.copy(directory, scratch) : directory;
        shutDown();
        open(next);
    }

    private void start(QueueConsumer<?> next) {
        consumer = next;
        next.start();
    }

    private void awaitNoCall() {
        eventually()
                .until(() -> Arrays.equals(Files.readAllBytes(directory.resolve("q/calls")), new byte[128 << 10])
                        && Disks.read(directory).entrySet().stream()
                                .flatMap(file -> Layout.of(file.getKey(), file.getValue()).entries().stream())
                                .allMatch(entry -> entry.done() || (entry.state() & SegmentFile.RUNNING) == 0));
    }

    /** Elements that begin with "a" are of a tenant that is away. */
    private void listenWithAnAwayKey() {
        start(Listener.on(queue).workers(4).key(text -> text.charAt(0)).handle(text -> {
            if (text.startsWith("a")) {
                attempts.add(Retry.currentAttempt());
                throw new RetryLaterException(HOUR);
            }
            handled.add(text);
        }));
    }

    /** Returns once the workers have passed all that was pushed before, and make no call. */
    private void passAHealthyElement(int waiting) {
        handled.clear();
        queue.push("healthy");
        eventually().until(() -> !handled.isEmpty() && !attempts.isEmpty() && queue.size() == waiting);
    }

    @ParameterizedTest(name = "killed: {0}")
    @ValueSource(booleans = {false, true})
    void sixRestartsNeitherCallNorBlameAnAwayKey(boolean killed) throws IOException {
        List<String> away = Disks.texts(0, 2000).stream().map("a"::concat).toList();
        queue.tryPushBulk(away);
        for (int start = 0; start < 6; start++) {
            listenWithAnAwayKey();
            passAHealthyElement(2000);
            restart(killed);
        }

        assertThat(attempts).containsExactly(1);
        assertThat(queue.deadLetters().size()).isZero();
        for (String expected : away) {
            Delivery next = Disks.take(queue);
            assertThat(next.open()).isEqualTo(expected);
            assertThat(next.crashes).isZero();
        }
    }

    @ParameterizedTest(name = "killed: {0}")
    @ValueSource(booleans = {false, true})
    void attemptsGoOnAfterARestartOnceTheirBackoffIsOver(boolean killed) throws IOException {
        queue.push("always fails");
        for (int attempt = 1; attempt <= 3; attempt++) {
            start(Listener.on(queue).workers(2).retry(new Retry(3, HOUR, HOUR)).handle(text -> {
                if (!text.equals("healthy")) {
                    attempts.add(Retry.currentAttempt());
                    throw new IOException("down");
                }
                handled.add(text);
            }));
            int calls = attempt;
            eventually().until(() -> attempts.size() == calls);
            passAHealthyElement(attempt < 3 ? 1 : 0);
            if (attempt < 3) {
                restart(killed);
                Delivery waiting = Disks.take(queue);
                History history = waiting.historyIn("q");
                assertThat(history.dueAtMillis()).isGreaterThan(System.currentTimeMillis() + HOUR.toMillis() / 2);
                waiting.defer("q", history.attempts(), 1); // the hour passes
                restart(killed);
            }
        }

        assertThat(attempts).containsExactly(1, 2, 3);
        eventually().until(() -> queue.deadLetters().size() == 1);
        assertThat(queue.deadLetters().list().get(0).attempts()).isEqualTo(3);
    }

    @Test
    void killsAreNotBlamedOnWhatLingersInABranch() throws IOException {
        queue.tryPushBulk(Disks.texts(0, 50));
        for (int kill = 0; kill < 3; kill++) {
            handled.clear();
            start(Pipeline.from("q", queue)
                    .branch(side -> side.sinkBatch(
                            "archive",
                            batch -> {},
                            options -> options.batchSize(1000).linger(HOUR)))
                    .sink("send", handled::add));
            eventually().until(() -> handled.size() == 50);
            awaitNoCall();
            restart(true);
        }

        for (int i = 0; i < 50; i++) {
            assertThat(Disks.take(queue).historyIn("send")).isNull();
        }
    }

    @Test
    void aCrashIsCountedForAsLongAsAnyCallRuns() throws IOException {
        queue.tryPushBulk(List.of("overlapping", "returned", "never called"));
        Delivery overlapping = Disks.take(queue);
        Delivery returned = Disks.take(queue);
        Disks.take(queue);
        List.of(overlapping, overlapping, returned).forEach(Delivery::beginCall);
        List.of(overlapping, returned).forEach(Delivery::endCall);

        restart(true);

        assertThat(List.of(Disks.take(queue), Disks.take(queue), Disks.take(queue)))
                .extracting(each -> each.crashes)
                .containsExactly(1, 0, 0);
    }

    @Test
    void aCodecThatThrowsLeavesNoMarkOfARunningCall() throws IOException {
        queue.push("no number");
        queue.shutdown();
        Codec<String> ofNumbers = new Codec<>() {
            @Override
            public byte[] encode(String text) {
                return Codec.ofString().encode(text);
            }

            @Override
            public String decode(byte[] bytes) {
                return Long.valueOf(Codec.ofString().decode(bytes)).toString();
            }
        };
        queue = LogQueue.open(QueueBuilder.named("q"), directory, ofNumbers, null, new SmallDevice(SEGMENT_BYTES));

        assertThat(queue.tryPop()).isNull();

        assertThat(queue.deadLetters().size()).isOne();
        assertThat(Files.readAllBytes(directory.resolve("q/calls"))).containsOnly(0);
    }

    @Test
    void theRecovererGetsAnElementThatHasKilledFourProcesses() throws IOException {
        queue.tryPushBulk(List.of("deadly", "healthy"));
        for (int kill = 0; kill < 4; kill++) {
            Disks.take(queue).beginCall();
            restart(true);
        }
        Queue<String> recovered = new ConcurrentLinkedQueue<>();
        Listener<String> listener = Listener.on(queue)
                .recoverer(letter ->
                        recovered.add(letter.element() + ": " + letter.error().getMessage()))
                .handle(handled::add);
        start(listener);

        eventually().until(() -> !handled.isEmpty());
        assertThat(handled).containsExactly("healthy");
        assertThat(recovered).containsExactly("deadly: The process has died 4 times while it handled the element");
        assertThat(listener.stats().failed()).isOne();
        assertThat(queue.deadLetters().size()).isZero();
    }

    @Test
    void aKeyThatAlwaysFailsFillsHalfOfTheStoreAndSlowsNoOther() {
        queue.tryPushBulk(Disks.texts(0, 3000).stream().map("a"::concat).toList());
        start(Listener.on(queue)
                .workers(4)
                .key(text -> text.startsWith("a") ? "a" : text)
                .deadLetterCapacity(20)
                .handle(text -> {
                    if (text.startsWith("a")) {
                        attempts.add(Retry.currentAttempt());
                        throw new IOException("down");
                    }
                    handled.add(text);
                }));
        eventually().until(() -> attempts.size() > 11);

        queue.tryPushBulk(Disks.texts(0, 1000));

        eventually().until(() -> handled.size() == 1000);
        assertThat(queue.deadLetters().size()).isEqualTo(10);
        assertThat(consumer.state()).isEqualTo(QueueConsumer.State.RUNNING);
    }

    @ParameterizedTest(name = "names lost: {0}")
    @ValueSource(booleans = {false, true})
    void remainingStagesSurviveAStopOrElseStandForAll(boolean lost) throws IOException {
        queue.tryPushBulk(List.of("one", "two"));
        Disks.take(queue).leaveTo(Set.of("archive", "send\nit"));
        Disks.take(queue).leaveTo(Set.of("archive"));
        queue.shutdown();
        if (lost) {
            Files.writeString(directory.resolve("q/stages"), "\narchive");
        }
        open(directory);

        assertThat(Disks.take(queue).remainingStages()).isEqualTo(lost ? Set.of() : Set.of("archive", "send\nit"));
        assertThat(Disks.take(queue).remainingStages()).containsExactly("archive");
    }

    @Test
    void aHandleLoadsOrDiscardsItsElementUntilTheConsumerDetaches() {
        backend.attach(this);
        queue.tryPushBulk(List.of("loaded", "discarded", "stale"));
        Delivery first = Disks.take(queue);
        first.defer("send", 2, 1234);
        long loaded = backend.unload(first);
        long discarded = backend.unload(Disks.take(queue));
        long stale = backend.unload(Disks.take(queue));

        first.done(); // is ignored
        assertThat(Disks.load(queue, loaded).historyIn("send")).isEqualTo(new History(0, 2, 1234));
        assertThat(backend.discard(discarded)).isEqualTo("discarded".length());
        backend.detach(this);

        assertThat(Disks.load(queue, stale)).isNull();
        assertThat(backend.discard(stale)).isZero();
        assertThat(Disks.drain(queue)).containsExactly("loaded", "stale");
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 48})
    void anElementThatIsDamagedWhileItIsUnloadedCostsOnlyItself(int field) throws IOException {
        queue.tryPushBulk(List.of("damaged", "sound"));
        long damaged = backend.unload(Disks.take(queue));
        long sound = backend.unload(Disks.take(queue));
        Disks.flip(Disks.segments(directory.resolve(Disks.BACKLOG)).get(0), 32 + field);

        assertThat(Disks.load(queue, damaged)).isNull();
        assertThat(Disks.load(queue, sound).open()).isEqualTo("sound");
        assertThat(queue.diskStats().damaged()).isOne();
    }

    @Test
    void aReplayStartsAfreshAndKeepsItsAttemptsWhileItWaits() throws IOException {
        queue.push("dead");
        Delivery dead = Disks.take(queue);
        dead.defer("send", 2, 1234);
        Disks.fail(dead);
        queue.deadLetters().replay();

        Delivery replay = Disks.take(queue);
        assertThat(replay.historyIn("send")).isNull();
        replay.defer("send", 1, 5678);
        Delivery loaded = Disks.load(queue, backend.unload(replay));
        assertThat(loaded.isReplay()).isTrue();
        restart(false);

        assertThat(Disks.take(queue).historyIn("send")).isEqualTo(new History(0, 1, 5678));
    }

    @Test
    void replaysAndTheBacklogTakeTurnsByBatches() {
        queue.tryPushBulk(List.of("r1", "r2", "r3", "r4", "b1", "b2", "b3", "b4", "b5"));
        for (int i = 0; i < 4; i++) {
            Disks.fail(Disks.take(queue));
        }
        queue.deadLetters().replay();

        List<String> popped = new ArrayList<>();
        while (queue.size() > 0) {
            popped.addAll(queue.tryPopBulk(2));
        }
        assertThat(popped).containsExactly("r1", "r2", "b1", "b2", "r3", "r4", "b3", "b4", "b5");
    }

    @Test
    void liveElementsGoOnWhileReplaysFailAgain() {
        queue.tryPushBulk(Disks.texts(0, 3000));
        for (int i = 0; i < 3000; i++) {
            Disks.fail(Disks.take(queue));
        }
        queue.deadLetters().replay();
        queue.tryPushBulk(Disks.texts(0, 100).stream().map("live"::concat).toList());
        AtomicInteger failed = new AtomicInteger();
        AtomicBoolean allFailedFirst = new AtomicBoolean();

        start(Listener.on(queue).retry(Retry.NONE).handle(text -> {
            if (!text.startsWith("live")) {
                failed.incrementAndGet();
                throw new IOException("still down");
            }
            allFailedFirst.set(failed.get() == 3000);
            handled.add(text);
        }));

        eventually().until(() -> handled.size() == 100);
        assertThat(allFailedFirst).isFalse();
    }

    @Test
    void theFilesFollowWhatWaitsScatteredAmongFinishedElements() throws Exception {
        listenWithAnAwayKey();
        List<String> away = new ArrayList<>();
        for (int i = 0; i < 60_000; i++) {
            String text = (i % 56 == 0 ? "a" : "h") + Disks.text(i) + "y".repeat(500);
            assertThat(queue.waitPush(text, FOREVER)).isTrue();
            if (i % 56 == 0) {
                away.add(text);
            }
        }
        eventually().until(() -> handled.size() == 60_000 - away.size() && queue.size() == away.size());

        eventually().until(() -> queue.diskStats().fileBytes() < 2 * queue.bytesUsed() + 8 * SEGMENT_BYTES);
        restart(false);
        assertThat(Disks.drain(queue)).isEqualTo(away);
        assertThat(attempts).containsExactly(1);
        assertThat(queue.diskStats().damaged()).isZero();
    }

    @Test
    void handlesAndDeliveriesStayGoodWhileTheirRecordsMoveAgainAndAgain() throws IOException {
        List<Long> handles = new ArrayList<>();
        List<Delivery> inHand = new ArrayList<>();
        List<String> unloaded = new ArrayList<>();
        for (int round = 0; round < 3; round++) {
            for (String text : Disks.texts(8000 * round, 8000 * round + 8000)) {
                queue.push(text);
                Delivery next = Disks.take(queue);
                if (text.startsWith("00", 6)) {
                    next.defer("send", handles.size(), 1234);
                    handles.add(backend.unload(next));
                    unloaded.add(text);
                } else if (text.startsWith("50", 6)) {
                    inHand.add(next);
                    if (inHand.size() == 1) {
                        next.beginCall();
                    }
                } else {
                    next.done();
                }
            }
            eventually().until(() -> queue.diskStats().fileBytes() < 7 * SEGMENT_BYTES);
        }

        inHand.get(1).beginCall();
        inHand.subList(2, inHand.size()).forEach(Delivery::done);
        Batch batch = new Batch(0);
        for (int i = 0; i < handles.size(); i++) {
            assertThat(backend.load(handles.get(i), batch))
                    .isEqualTo(unloaded.get(i).length());
            Delivery loaded = (Delivery) batch.envelope(i);
            assertThat(batch.element(i)).isEqualTo(unloaded.get(i));
            assertThat(loaded.historyIn("send")).isEqualTo(new History(0, i, 1234));
            loaded.done();
        }
        eventually()
                .until(() -> Disks.segments(directory.resolve(Disks.BACKLOG)).size() <= 5);
        restart(true);
        assertThat(queue.size()).isEqualTo(2);
        assertThat(Disks.take(queue).crashes).as("called before it moved").isOne();
        assertThat(Disks.take(queue).crashes).as("called after it moved").isOne();
    }
}
