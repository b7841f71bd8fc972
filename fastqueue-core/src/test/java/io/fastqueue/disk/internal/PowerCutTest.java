package io.fastqueue.disk.internal;

import static io.fastqueue.testing.Call.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fastqueue.NotDurableException;
import io.fastqueue.disk.DiskQueue;
import io.fastqueue.internal.backend.Acknowledgment.History;
import io.fastqueue.internal.backend.Backend;
import io.fastqueue.worker.Logs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class PowerCutTest {
    private final Logs logs = new Logs();
    private final Set<String> pushed = new HashSet<>();
    private final Set<String> unsynced = new HashSet<>();
    private final Set<String> promised = new HashSet<>();
    private final List<Delivery> inHand = new ArrayList<>();

    @TempDir
    Path scratch;

    private CachingDevice device;
    private DiskQueue<String> queue;

    @BeforeEach
    void open() throws IOException {
        goOnWith(new CachingDevice(Disks.write(Map.of(), scratch)));
    }

    @AfterEach
    void shutDown() {
        queue.shutdown();
        logs.close();
    }

    private void goOnWith(CachingDevice next) {
        if (queue != null) {
            queue.shutdown();
        }
        inHand.clear();
        device = next;
        queue = next.open(next.directory);
    }

    static IntStream seeds() {
        return IntStream.range(0, Integer.getInteger("disk.seeds", 30));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void whatWasPromisedSurvivesAnySeriesOfKillsAndPowerCuts(int seed) throws Exception {
        Random random = new Random(seed);
        for (int step = 0; step < 60; step++) {
            switch (random.nextInt(12)) {
                case 0, 1, 2 -> push(random.nextInt(120));
                case 3, 4 -> pushDurably();
                case 5, 6, 7 -> consume(random.nextInt(200), random);
                case 8 -> queue.deadLetters().replay();
                case 9 -> goOnWith(device.afterKill(scratch));
                case 10 -> restartWithAPowerCutDuringTheShutdown(random);
                default -> {
                    assertNothingIsLost(device.afterPowerCut(scratch, random));
                    unsynced.clear();
                    goOnWith(device.afterPowerCut(scratch, random));
                }
            }
        }
        assertNothingIsLost(device.afterPowerCut(scratch, random));
    }

    private String next() {
        String text = Disks.text(pushed.size());
        pushed.add(text);
        unsynced.add(text);
        return text;
    }

    private void push(int count) {
        for (int i = 0; i < count; i++) {
            assertThat(queue.push(next())).isTrue();
        }
    }

    /** Its result also speaks for all earlier pushes. */
    private void pushDurably() {
        queue.pushDurably(next()).join();
        promised.addAll(unsynced);
        unsynced.clear();
    }

    private void consume(int count, Random random) {
        for (int i = 0; i < count; i++) {
            Delivery taken = Disks.take(queue);
            if (taken != null) {
                inHand.add(taken);
            }
            if (!inHand.isEmpty() && random.nextInt(50) > 0) {
                Delivery delivery = inHand.remove(random.nextInt(inHand.size()));
                if (random.nextInt(60) == 0) {
                    Disks.fail(delivery);
                } else {
                    String text = (String) delivery.open();
                    promised.remove(text);
                    unsynced.remove(text);
                    delivery.done();
                }
            }
        }
    }

    /** A shutdown moves the new dead letters to their own log. */
    private void restartWithAPowerCutDuringTheShutdown(Random random) {
        AtomicInteger forces = new AtomicInteger(random.nextInt(12));
        Random cut = new Random(random.nextLong());
        List<CachingDevice> cuts = new CopyOnWriteArrayList<>();
        device.beforeForce = () -> {
            if (forces.getAndDecrement() == 0) {
                cuts.add(device.afterPowerCut(scratch, cut));
            }
        };
        queue.shutdown();
        device.beforeForce = () -> {};
        cuts.forEach(this::assertNothingIsLost);
        promised.addAll(unsynced);
        goOnWith(device);
    }

    private void assertNothingIsLost(CachingDevice cut) {
        DiskQueue<String> found = cut.open(cut.directory);
        try {
            Set<String> all = new HashSet<>(Disks.drain(found));
            all.addAll(Disks.letters(found));
            assertThat(promised.stream().filter(text -> !all.contains(text)).limit(5))
                    .as("lost")
                    .isEmpty();
            assertThat(all.stream().filter(text -> !pushed.contains(text)))
                    .as("never pushed")
                    .isEmpty();
            assertThat(found.size()).isZero();
            assertThat(logs.lines()).noneMatch(line -> line.contains("Queue 'q' failed outside a handler"));
        } finally {
            found.shutdown();
        }
    }

    private List<String> backlogAfterAPowerCut(int seed) throws IOException {
        CachingDevice cut = device.afterPowerCut(scratch, new Random(seed * 7919L));
        DiskQueue<String> found = cut.open(cut.directory);
        try {
            return Disks.drain(found);
        } finally {
            found.shutdown();
        }
    }

    private void assertEveryPowerCutLeaves(List<String> backlog) throws IOException {
        for (int seed = 0; seed < 20; seed++) {
            assertThat(backlogAfterAPowerCut(seed)).isEqualTo(backlog);
        }
    }

    @Test
    void aPlainPushIsSyncedWithoutBeingAskedFor() {
        push(300);

        eventually().untilAsserted(() -> assertEveryPowerCutLeaves(Disks.texts(0, 300)));
    }

    @Test
    void aPowerCutAfterAShutdownRepeatsNothing() throws IOException {
        push(300);
        pushDurably();
        queue.tryPopBulk(200);
        queue.shutdown();

        assertEveryPowerCutLeaves(Disks.texts(200, 301));
    }

    @Test
    void whatAFailedSyncLeftOutIsSyncedByTheNext() throws IOException {
        AtomicBoolean failing = new AtomicBoolean(true);
        device.beforeForce = () -> {
            if (failing.get()) {
                throw new IOException("Input/output error");
            }
        };
        push(300);
        assertThatThrownBy(this::pushDurably)
                .cause()
                .isInstanceOf(NotDurableException.class)
                .hasMessageContaining("Input/output error");
        assertThat(queue.diskStats().trouble()).contains("Input/output error");

        failing.set(false);
        pushDurably();

        assertThat(queue.diskStats().trouble()).isNull();
        assertEveryPowerCutLeaves(Disks.texts(0, 302));
    }

    @Test
    void aKillRepeatsOnlyWhatWasInHandAndKeepsTheOrder() throws IOException {
        push(300);
        Disks.take(queue);
        queue.tryPopBulk(199);
        Disks.take(queue);
        queue.tryPopBulk(49);

        goOnWith(device.afterKill(scratch));

        List<String> expected = new ArrayList<>(List.of(Disks.text(0), Disks.text(200)));
        expected.addAll(Disks.texts(250, 300));
        assertThat(queue.size()).isEqualTo(expected.size());
        assertThat(Disks.drain(queue)).isEqualTo(expected);
        assertThat(queue.diskStats().damaged()).isZero();
    }

    /** Has the power fail in some ways before each sync, and returns what it has left so far. */
    private List<CachingDevice> cutBeforeEachSync(Random random) {
        List<CachingDevice> cuts = new CopyOnWriteArrayList<>();
        CachingDevice watched = device;
        watched.beforeForce = () -> {
            for (int i = 0; i < 6; i++) {
                cuts.add(watched.afterPowerCut(scratch, random));
            }
        };
        return cuts;
    }

    /** The second round moves the first one's copy again. Finished elements may come back, but none of those that wait twice. */
    @Test
    void aPowerCutDuringAMoveKeepsWhatWaitsInItsOrderAndWithItsAttempts() throws IOException {
        Backend backend = Disks.backendOf(queue);
        Random random = new Random(1);
        List<String> waiting = new ArrayList<>();
        for (int round = 0; round < 2; round++) {
            push(600);
            pushDurably();
            List<Delivery> passing = new ArrayList<>();
            for (Delivery next = Disks.take(queue); next != null; next = Disks.take(queue)) {
                if (random.nextInt(25) == 0) {
                    waiting.add((String) next.open());
                    next.defer("send", 2, 1234);
                    backend.unload(next);
                } else {
                    passing.add(next);
                }
            }
            Set<Path> earlierCopies = copies();
            int files = segments().size();
            List<CachingDevice> cuts = cutBeforeEachSync(new Random(round));
            passing.forEach(Delivery::done);
            eventually()
                    .until(() ->
                            !earlierCopies.containsAll(copies()) && segments().size() < files - 3);
            device.beforeForce.run();
            device.beforeForce = () -> {};

            for (CachingDevice cut : cuts) {
                assertThat(waitingAfter(cut, waiting).keySet()).containsExactlyElementsOf(waiting);
            }
            assertThat(waitingAfter(cuts.get(cuts.size() - 1), waiting).get(waiting.get(0)))
                    .as("a copy is synced with its notes")
                    .isEqualTo(new History(0, 2, 1234));
        }
    }

    private List<Path> segments() throws IOException {
        return Disks.segments(device.directory.resolve(Disks.BACKLOG));
    }

    private Set<Path> copies() throws IOException {
        return segments().stream()
                .filter(file -> file.getFileName().toString().contains("-"))
                .collect(Collectors.toSet());
    }

    /** Returns some elements of a backlog with their histories, in the order in which they are delivered. */
    private static Map<String, History> waitingAfter(CachingDevice cut, List<String> waiting) {
        DiskQueue<String> found = cut.open(cut.directory);
        try {
            Map<String, History> histories = new LinkedHashMap<>();
            for (Delivery next = Disks.take(found); next != null; next = Disks.take(found)) {
                String text = (String) next.open();
                assertThat(histories).doesNotContainKey(text);
                if (waiting.contains(text)) {
                    histories.put(text, next.historyIn("send"));
                }
            }
            return histories;
        } finally {
            found.shutdown();
        }
    }

    @Test
    void aPowerCutDuringTheUpgradeOfFormatOneLosesNothing() throws Exception {
        Path released = Path.of(PowerCutTest.class.getResource("/disk-format-1").toURI());
        queue.shutdown();
        device = CachingDevice.withSynced(Disks.read(released), scratch);
        List<CachingDevice> cuts = cutBeforeEachSync(new Random(1));
        goOnWith(device);
        device.beforeForce.run();
        device.beforeForce = () -> {};

        assertThat(copies()).hasSize(3);
        for (CachingDevice cut : cuts) {
            goOnWith(cut);
            assertThat(Disks.letters(queue)).containsExactly("dead", "droppable");
            assertThat(Disks.drain(queue))
                    .containsExactly("replayed", "taken", "grüße", "", "traced", "x".repeat(3000), "last");
        }
    }

    /** A file whose rename was lost has records and a summary that are sound under the name that it had got. */
    @Test
    void aSegmentNeverGetsTheIdOfOneThatIsGone() throws IOException {
        push(100);
        queue.shutdown();
        List<Path> before = Disks.segments(device.directory.resolve(Disks.BACKLOG));
        Path gone = before.get(before.size() - 1);
        Files.delete(gone);

        goOnWith(device);
        push(300);

        assertThat(gone).doesNotExist();
    }
}
