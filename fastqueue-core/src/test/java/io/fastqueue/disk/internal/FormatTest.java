package io.fastqueue.disk.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.fastqueue.Codec;
import io.fastqueue.ContextCodec;
import io.fastqueue.PushContext;
import io.fastqueue.QueueBuilder;
import io.fastqueue.disk.DiskQueue;
import io.fastqueue.internal.backend.Acknowledgment;
import io.fastqueue.worker.Logs;
import io.fastqueue.worker.RecordedException;
import io.fastqueue.worker.internal.deadletter.DeadLetterIds;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.zip.CRC32C;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * The files in {@code disk-format-1} are what {@link #write} left in the first release with a disk queue, and those in
 * {@code disk-format-2} what {@link #upgradeAndWrite} left in the first with format 2. Those in
 * {@code disk-format-2-stopped} are from its {@link #writeAndStop}. Users have such files,
 * so never write them again: a new format gets a folder of its own.
 */
class FormatTest {
    private static final Map<String, String> TRACE = Map.of("trace", "4bf9");
    private static final long DUE = 1_800_000_000_000L;

    @TempDir
    Path scratch;

    /** As in the released files, where the length of an id decides where the next record lies. */
    private final DeadLetterIds idsFromOne = new DeadLetterIds(() -> 0);

    private Map<String, String> context = Map.of();
    private volatile Syncer.Chores beforeForce = () -> {};
    private boolean full;

    private record Restored(Map<String, String> text) implements PushContext {
        @Override
        public AutoCloseable enter() {
            return () -> {};
        }
    }

    private DiskQueue<String> open(Path directory) {
        ContextCodec contexts = new ContextCodec() {
            @Override
            public Map<String, String> capture() {
                return context;
            }

            @Override
            public PushContext restore(Map<String, String> captured) {
                return new Restored(captured);
            }
        };
        QueueBuilder<String> settings = QueueBuilder.<String>named("q").maxBytes(1 << 20);
        return LogQueue.open(settings, directory, Codec.ofString(), contexts, new SmallDevice(512) {
            @Override
            void allocate(Path file, int length, boolean bulk) throws IOException {
                if (full) {
                    throw new IOException("No space left on device");
                }
                super.allocate(file, length, bulk);
            }

            @Override
            void force(SegmentFile segment, int from, int to) throws IOException {
                beforeForce.run();
            }

            @Override
            void force(Path folder) throws IOException {
                beforeForce.run();
            }

            @Override
            DeadLetterIds deadLetterIds() {
                return idsFromOne;
            }
        });
    }

    /** Returns the files of a process that was killed in the middle of a push. */
    private Map<String, byte[]> write() throws IOException {
        Path directory = Disks.write(Map.of(), scratch);
        DiskQueue<String> queue = open(directory);
        context = TRACE;
        queue.tryPushBulk(List.of("dead", "droppable", "replayed"));
        Disks.take(queue).failed(new Acknowledgment.Failure("send", Set.of("send"), 3, new IOException("down"), false));
        Disks.take(queue).failed(new Acknowledgment.Failure("q", Set.of(), 1, new IllegalStateException(), true));
        Disks.fail(Disks.take(queue));
        queue.shutdown();

        queue = open(directory);
        context = Map.of();
        queue.tryPushBulk(List.of("taken", "finished", "grüße", ""));
        context = TRACE;
        queue.push("traced");
        context = Map.of();
        queue.tryPushBulk(List.of("x".repeat(3000), "last", "torn"));
        CompletableFuture.runAsync(Disks.take(queue)::beginCall).join(); // another thread marks the record itself
        queue.tryPop();
        queue.deadLetters().replay(List.of(3L));
        NavigableMap<String, byte[]> files = Disks.read(directory);
        queue.shutdown();

        String newest = files.floorKey(Disks.BACKLOG + "/8");
        Layout layout = Layout.of(newest, files.get(newest));
        layout.bytes().putLong(layout.entries().get(1).at(), 0);
        return files;
    }

    /** Returns the directory of a process that upgraded format 1, and was killed while an element waited for a retry. */
    private Path upgradeAndWrite() throws Exception {
        Path directory = copyOf(released(1));
        DiskQueue<String> queue = open(directory);
        queue.push("new");
        Disks.take(queue);
        Delivery waiting = Disks.take(queue);
        waiting.defer("send", 2, DUE);
        waiting.leaveTo(Set.of("send", "archive it"));
        Path killed = copyOf(directory);
        queue.shutdown();
        return killed;
    }

    /** Returns the directory of a queue that has only ever had format 2, after a clean stop. */
    private Path writeAndStop() throws IOException {
        Path directory = Disks.write(Map.of(), scratch);
        DiskQueue<String> queue = open(directory);
        context = TRACE;
        queue.tryPushBulk(List.of("dead", "retried", "finished"));
        Disks.fail(Disks.take(queue));
        Disks.take(queue).defer("send", 2, DUE);
        queue.tryPop();
        queue.pushAfter("delayed", Duration.ofDays(36_500));
        queue.tryPushBulk(List.of("x".repeat(600), "last"));
        queue.shutdown();
        return directory;
    }

    @Test
    void theFilesOfACleanStopInFormatTwoAreReadWithTheirManifest() throws Exception {
        Path released =
                Path.of(FormatTest.class.getResource("/disk-format-2-stopped").toURI());
        assertThat(contentOf(Disks.read(writeAndStop()))).isEqualTo(contentOf(Disks.read(released)));

        for (int lost : List.of(0, 1)) {
            Path directory = copyOf(released);
            Files.copy(released.resolve("q/manifest"), directory.resolve("q/manifest"));
            for (Path segment : Disks.segments(directory.resolve(Disks.LETTERS)).subList(0, lost)) {
                Files.delete(segment);
            }
            DiskQueue<String> queue = open(directory);

            assertThat(queue.diskStats().damaged()).isEqualTo(lost);
            assertThat(Disks.letters(queue)).isEqualTo(lost == 0 ? List.of("dead") : List.of());
            Delivery waiting = Disks.take(queue);
            assertThat(waiting.open()).isEqualTo("retried");
            assertThat(waiting.historyIn("send")).isEqualTo(new Acknowledgment.History(0, 2, DUE));
            assertThat(Disks.drain(queue)).containsExactly("x".repeat(600), "last");
            assertThat(queue.stats().delayed()).isOne();
            queue.shutdown();
        }
    }

    private static Path released(int format) throws Exception {
        return Path.of(FormatTest.class.getResource("/disk-format-" + format).toURI());
    }

    private Path copyOf(Path original) throws IOException {
        return Disks.copy(original, scratch);
    }

    @Test
    void theFilesOfTheFirstReleaseAreRead() throws Exception {
        assertHasAllOfTheFirstRelease(copyOf(released(1)));
    }

    @Test
    void aKillAtAnyStepOfTheUpgradeLosesNothing() throws Exception {
        Path directory = copyOf(released(1));
        List<Path> kills = new CopyOnWriteArrayList<>();
        Thread opener = Thread.currentThread();
        beforeForce = () -> {
            if (Thread.currentThread() == opener) {
                kills.add(copyOf(directory));
            }
        };
        DiskQueue<String> queue = open(directory);
        beforeForce = () -> {};
        queue.shutdown();

        assertThat(kills).hasSizeGreaterThan(6);
        for (Path killed : kills) {
            assertHasAllOfTheFirstRelease(killed);
        }
    }

    @Test
    void withoutSpaceForTheUpgradeTheFilesAreReadWhereTheyAre() throws Exception {
        full = true;
        try (Logs logs = new Logs()) {
            assertHasAllOfTheFirstRelease(copyOf(released(1)));
            assertThat(logs.lines()).anyMatch(line -> line.contains("cannot upgrade"));
        }
    }

    @Test
    void theFilesOfFormatTwoAreRead() throws Exception {
        DiskQueue<String> queue = open(copyOf(released(2)));

        assertThat(Disks.letters(queue)).containsExactly("dead", "droppable");
        assertThat(queue.tryPop()).isEqualTo("replayed");
        Delivery waiting = Disks.take(queue);
        assertThat(waiting.open()).isEqualTo("taken");
        assertThat(waiting.historyIn("send")).isEqualTo(new Acknowledgment.History(1, 2, DUE));
        assertThat(waiting.historyIn("archive it")).isEqualTo(new Acknowledgment.History(1, 0, 0));
        assertThat(waiting.remainingStages()).containsExactlyInAnyOrder("send", "archive it");
        assertThat(Disks.drain(queue)).containsExactly("grüße", "", "traced", "x".repeat(3000), "last", "new");
        assertThat(queue.diskStats().damaged()).isZero();
        queue.shutdown();
    }

    private void assertHasAllOfTheFirstRelease(Path directory) {
        DiskQueue<String> queue = open(directory);

        assertThat(queue.deadLetters().list())
                .extracting(
                        letter -> letter.id(),
                        letter -> letter.element(),
                        letter -> letter.stage(),
                        letter -> letter.attempts(),
                        letter -> RecordedException.classNameOf(letter.error()))
                .containsExactly(
                        tuple(1L, "dead", "send", 3, "java.io.IOException"),
                        tuple(2L, "droppable", "q", 1, "java.lang.IllegalStateException"));
        assertThat(queue.deadLetters().list().get(0).error()).hasMessageContaining("down");
        assertThat(queue.size()).isEqualTo(7);
        assertThat(queue.bytesUsed()).isEqualTo(3030);
        queue.deadLetters().replay(List.of(1L));
        List<Delivery> taken = new ArrayList<>();
        for (Delivery next = Disks.take(queue); next != null; next = Disks.take(queue)) {
            taken.add(next);
        }
        assertThat(taken)
                .extracting(
                        Delivery::open,
                        delivery -> ((Restored) delivery.context()).text(),
                        delivery -> delivery.crashes,
                        Delivery::remainingStages)
                .containsExactly(
                        tuple("replayed", TRACE, 0, Set.of()),
                        tuple("taken", Map.of(), 1, Set.of()),
                        tuple("dead", TRACE, 0, Set.of("send")),
                        tuple("grüße", Map.of(), 0, Set.of()),
                        tuple("", Map.of(), 0, Set.of()),
                        tuple("traced", TRACE, 0, Set.of()),
                        tuple("x".repeat(3000), Map.of(), 0, Set.of()),
                        tuple("last", Map.of(), 0, Set.of()));
        assertThat(queue.diskStats().damaged()).isZero();
        queue.shutdown();
    }

    @Test
    void aReaderThatFollowsTheDocumentFindsTheSameInNewFilesAsInThose() throws Exception {
        assertThat(contentOf(write())).hasSize(10).containsExactlyElementsOf(contentOf(Disks.read(released(1))));

        Path written = upgradeAndWrite();
        assertThat(contentOf(Disks.read(written))).isEqualTo(contentOf(Disks.read(released(2))));
        CRC32C line = new CRC32C();
        line.update("archive+it send".getBytes(StandardCharsets.UTF_8));
        for (Path directory : List.of(written, released(2))) {
            Map.Entry<String, byte[]> first = Disks.read(directory).firstEntry();
            assertThat(Layout.of(first.getKey(), first.getValue()).notes(32, "send"))
                    .containsExactly(DUE, 2L, line.getValue());
            assertThat(directory.resolve("q/stages")).hasContent("\narchive+it send");
        }
    }

    private static List<List<Object>> contentOf(Map<String, byte[]> files) {
        List<List<Object>> content = new ArrayList<>();
        files.forEach((name, bytes) -> {
            Layout layout = Layout.of(name, bytes);
            for (Layout.Entry entry : layout.entries()) {
                Object state = entry.done() ? "done" : entry.state();
                content.add(List.of(layout.hasSummary(), state, entry.size(), entry.attributes(), entry.text()));
            }
        });
        return content;
    }
}
