package io.fastqueue.disk.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.fastqueue.Codec;
import io.fastqueue.ContextCodec;
import io.fastqueue.PushContext;
import io.fastqueue.QueueBuilder;
import io.fastqueue.disk.DiskQueue;
import io.fastqueue.internal.backend.Acknowledgment;
import io.fastqueue.worker.RecordedException;
import io.fastqueue.worker.internal.deadletter.DeadLetterIds;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * The files in {@code disk-format-1} are what {@link #write} left in the first release with a disk queue. Users have such
 * files, so never write them again: a new format gets a folder of its own.
 */
class FormatTest {
    private static final Map<String, String> TRACE = Map.of("trace", "4bf9");

    @TempDir
    Path scratch;

    /** As in the released files, where the length of an id decides where the next record lies. */
    private final DeadLetterIds idsFromOne = new DeadLetterIds(() -> 0);

    private Map<String, String> context = Map.of();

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
        Disks.take(queue);
        queue.tryPop();
        queue.deadLetters().replay(List.of(3L));
        NavigableMap<String, byte[]> files = Disks.read(directory);
        queue.shutdown();

        String newest = files.floorKey(Disks.BACKLOG + "/8");
        Layout layout = Layout.of(newest, files.get(newest));
        layout.bytes().putLong(layout.entries().get(1).at(), 0);
        return files;
    }

    private static Path released() throws Exception {
        return Path.of(FormatTest.class.getResource("/disk-format-1").toURI());
    }

    @Test
    void theFilesOfTheFirstReleaseAreRead() throws Exception {
        Path directory = Disks.write(Disks.read(released()), scratch);
        Files.copy(released().resolve("q/format"), directory.resolve("q/format"));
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
                        tuple("dead", TRACE, 0, Set.of("send")),
                        tuple("taken", Map.of(), 1, Set.of()),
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
        assertThat(contentOf(write())).hasSize(10).isEqualTo(contentOf(Disks.read(released())));
    }

    private static List<List<Object>> contentOf(Map<String, byte[]> files) {
        List<List<Object>> content = new ArrayList<>();
        files.forEach((name, bytes) -> {
            Layout layout = Layout.of(name, bytes);
            for (Layout.Entry entry : layout.entries()) {
                Object state = entry.done() ? "done" : entry.state();
                content.add(List.of(
                        layout.hasSummary(), entry.at(), state, entry.size(), entry.attributes(), entry.text()));
            }
        });
        return content;
    }
}
