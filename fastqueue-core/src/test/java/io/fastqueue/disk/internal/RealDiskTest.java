package io.fastqueue.disk.internal;

import static io.fastqueue.testing.Call.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import io.fastqueue.Overflow;
import io.fastqueue.QueueBuilder;
import io.fastqueue.Refusal;
import io.fastqueue.disk.DiskQueue;
import io.fastqueue.worker.Logs;
import io.fastqueue.worker.internal.FailureLog;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Disks that fail or fill up, files that go missing, and Windows. */
class RealDiskTest {
    private static final int BLOCK = Scrubber.BLOCK_BYTES;

    private final Logs logs = new Logs();

    @TempDir
    Path directory;

    private Path folder;
    private Volume volume;
    private DiskQueue<String> queue;

    @BeforeEach
    void open() {
        folder = directory.resolve(Disks.BACKLOG);
        volume = new Volume(directory);
        queue = volume.open(directory);
    }

    @AfterEach
    void shutDown() {
        queue.shutdown();
        logs.close();
    }

    private void restart() {
        queue.shutdown();
        queue = volume.open(directory);
    }

    private void restart(Overflow overflow) {
        queue.shutdown();
        queue = volume.open(QueueBuilder.<String>named("q").overflow(overflow), directory);
    }

    private static List<Layout.Entry> entriesOf(Path segment) throws IOException {
        return Layout.of(segment.toString(), Files.readAllBytes(segment)).entries();
    }

    private static void failIf(boolean fails) throws IOException {
        if (fails) {
            throw new IOException("Input/output error");
        }
    }

    /** {@code PowerCutTest} shows that a failed sync leads to this. */
    @Test
    @EnabledOnOs(OS.LINUX)
    void writingAgainMakesEachPageDirtyAndChangesNothing() throws IOException {
        assumeFalse(Files.getFileStore(directory).type().equals("tmpfs"), "its pages are never clean");
        Manifest manifest = new Manifest(directory.resolve("manifest"), Device.REAL);
        Damage damage = new Damage(directory, new FailureLog("Queue"));
        SegmentFile segment = new SegmentLog(directory, manifest, damage, false, null).add(100, false);
        segment.write(SegmentFile.HEADER_BYTES, new Body(new byte[0], new byte[] {1, 2}), 2, 3);
        segment.force(0, segment.length);
        byte[] before = Files.readAllBytes(segment.path);
        assertThat(dirtyKilobytesOf(segment.path)).isZero();

        Device.REAL.writeAgain(segment);

        assertThat(dirtyKilobytesOf(segment.path)).isEqualTo(segment.length >> 10);
        assertThat(segment.path).hasBinaryContent(before);
    }

    private static int dirtyKilobytesOf(Path file) throws IOException {
        return Files.readAllLines(Path.of("/proc/self/smaps")).stream()
                .dropWhile(line -> !line.endsWith(file.getFileName().toString()))
                .takeWhile(line -> !line.startsWith("VmFlags"))
                .filter(line -> line.matches("(Shared|Private)_Dirty.*"))
                .mapToInt(line -> Integer.parseInt(line.replaceAll("\\D", "")))
                .sum();
    }

    /** The first segment is partly consumed, so the start reads it. The reader comes to the second later. */
    @ParameterizedTest
    @CsvSource({"0, 0", "0, 2", "1, 0", "1, 1"})
    void anUnreadableBlockCostsOnlyItsElements(int index, int block) throws IOException {
        queue.tryPushBulk(Disks.texts(0, 400));
        queue.tryPopBulk(10);
        queue.shutdown();
        Path bad = Disks.segments(folder).get(index);
        List<String> expected = new ArrayList<>(Disks.texts(10, 400));
        entriesOf(bad).stream()
                .filter(entry -> entry.at() < (block + 1) * BLOCK && entry.end() > block * BLOCK)
                .forEach(entry -> expected.remove(entry.text()));
        volume.fault = (call, file, from, to) -> {
            if (file.equals(bad) && from <= block * BLOCK && to > block * BLOCK) {
                failIf(call.equals("read"));
                if (call.equals("write")) { // the drive gives the block a new place
                    volume.fault = (any, other, start, end) -> {};
                }
            }
        };

        restart();

        assertThat(Disks.drain(queue)).isEqualTo(expected).hasSizeBetween(340, 380);
        assertThat(queue.diskStats().damaged()).isPositive();
        assertThat(queue.size()).isZero();
    }

    @Test
    void anOutageOfTheWholeDiskIsReportedAndDestroysNothing() {
        queue.tryPushBulk(Disks.texts(0, 400));
        restart();
        volume.fault = (call, file, from, to) -> failIf(!call.equals("write")); // a write only reaches the cache

        List<String> found = new ArrayList<>();
        assertThatThrownBy(() -> Stream.generate(queue::tryPop).limit(400).forEach(found::add))
                .hasMessageContainingAll("Cannot read", "Input/output error");
        assertThat(queue.diskStats().trouble()).contains("Input/output error");
        assertThatThrownBy(this::restart).isInstanceOf(UncheckedIOException.class);

        volume.fault = (call, file, from, to) -> {};
        restart();
        found.addAll(Disks.drain(queue));
        assertThat(found).isEqualTo(Disks.texts(0, 400));
    }

    @ParameterizedTest
    @CsvSource({
        "q, 0, deleted",
        "q, 1, deleted",
        "q, 2, deleted",
        "q, 2, emptied",
        "q, 2, zeroed",
        "q/dead-letters, 0, deleted",
        "q/dead-letters, 0, emptied",
        "q/dead-letters, 0, zeroed"
    })
    void aSegmentThatIsLostAfterAStopIsReportedOnce(String log, int index, String harm) throws IOException {
        queue.tryPushBulk(Disks.texts(0, 400));
        Disks.fail(Disks.take(queue));
        queue.shutdown();
        assertThat(Disks.segments(folder)).hasSize(3);
        Path lost = Disks.segments(directory.resolve(log)).get(index);
        List<String> expected = new ArrayList<>(Disks.texts(0, 400));
        entriesOf(lost).stream().filter(entry -> !entry.done()).forEach(entry -> expected.remove(entry.text()));
        switch (harm) {
            case "deleted" -> Files.delete(lost);
            case "emptied" -> Files.write(lost, new byte[0]);
            default -> Files.write(lost, new byte[(int) Files.size(lost)]);
        }

        restart();
        assertThat(queue.diskStats().damaged()).isOne();
        assertThat(logs.lines()).singleElement().asString().contains("SEVERE", "missing bytes in " + lost);

        restart();
        assertThat(Stream.concat(Disks.letters(queue).stream(), Disks.drain(queue).stream()))
                .containsExactlyElementsOf(expected);
        assertThat(queue.diskStats().damaged()).isZero();
    }

    /** Pushes a segment's worth of elements, of which a twentieth are delayed. */
    private void pushWithScatteredDelays() {
        for (int i = 0; i < 160; i++) {
            assertThat(i % 20 == 0 ? queue.pushAfter(Disks.text(i), Duration.ofHours(1)) : queue.push(Disks.text(i)))
                    .isTrue();
        }
    }

    /** Returns the copy that a move has made, if a later move has replaced the places on both sides of its id. */
    private Optional<SegmentName> copyWithACoveredId() throws IOException {
        List<SegmentName> names = Disks.segments(folder).stream()
                .flatMap(file -> SegmentName.parse(file.getFileName().toString()).stream())
                .toList();
        return names.stream()
                .filter(copy -> copy.first() != copy.id())
                .filter(copy -> names.stream().anyMatch(other -> other.first() < copy.id() && copy.id() < other.last()))
                .findFirst();
    }

    @Test
    void aLostFileOfMovedElementsIsReported() throws IOException {
        eventually().until(() -> {
            if (queue.diskStats().fileBytes() < 40L * Volume.SEGMENT_BYTES) {
                pushWithScatteredDelays();
                Disks.drain(queue);
            }
            if (copyWithACoveredId().isEmpty()) {
                return false;
            }
            restart(); // so that no move is under way
            return copyWithACoveredId().isPresent();
        });
        queue.shutdown();
        assertThat(queue.diskStats().damaged()).isZero();
        int delayed = queue.size();
        Path lost = folder.resolve(copyWithACoveredId().orElseThrow().toString());
        int inIt = entriesOf(lost).size();

        Files.delete(lost);
        restart();

        assertThat(queue.stats().delayed()).isEqualTo(delayed - inIt);
        assertThat(queue.diskStats().damaged()).isOne();
    }

    @Test
    void afterAKillASyncedSegmentThatIsMissingIsReportedAndOneThatWasReusedIsNot(@TempDir Path scratch)
            throws IOException {
        queue.tryPushBulk(Disks.texts(0, 400));
        eventually().until(() -> Files.size(folder.resolve("manifest")) == 3 * 16);
        queue.tryPopBulk(200);
        queue.tryPushBulk(Disks.texts(400, 600));

        for (int deleted : List.of(0, 1)) {
            Path killed = Disks.copy(directory, scratch);
            Files.copy(folder.resolve("manifest"), killed.resolve("q/manifest"));
            for (Path segment : Disks.segments(killed.resolve("q")).subList(0, deleted)) {
                Files.delete(segment);
            }
            DiskQueue<String> next = volume.open(killed);
            next.shutdown();
            assertThat(next.diskStats().damaged()).isEqualTo(deleted);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void nothingIsConfirmedIntoADeletedFolder(boolean madeAgain) throws IOException {
        queue.pushDurably("a").join();
        eventually().until(() -> Files.size(folder.resolve("manifest")) > 0);
        try (Stream<Path> files = Files.walk(folder)) {
            files.sorted(Comparator.reverseOrder())
                    .forEach(file -> file.toFile().delete());
        }
        if (madeAgain) {
            Files.createFile(Files.createDirectories(folder).resolve("lock"));
        }

        for (int i = 0; i < 2; i++) {
            assertThatThrownBy(queue.pushDurably("b")::join).hasMessageContaining("has been deleted");
        }
        assertThat(queue.tryPush("c")).isFalse();
        assertThat(queue.diskStats().trouble()).containsPattern("has been deleted.* left [12] element");
    }

    @Test
    void nothingIsConfirmedIntoADeletedSegment() throws IOException {
        queue.pushDurably("a").join();
        Files.delete(Disks.segments(folder).get(0));

        assertThatThrownBy(queue.pushDurably("b")::join).hasMessageContaining(".seg has been deleted");
        assertThat(Disks.drain(queue)).containsExactly("a", "b");
    }

    private int fillTheVolume() {
        volume.capacity = 12L * Volume.SEGMENT_BYTES;
        volume.fault = (call, file, from, to) -> failIf(call.equals("write") && file.endsWith("manifest"));
        int count = queue.tryPushBulk(Disks.texts(0, 5000));
        assertThat(volume.usedBytes()).isEqualTo(volume.capacity);
        return count;
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aFullVolumeFreesItselfThoughEachSegmentHasADeadLetter(boolean restarted) {
        int count = fillTheVolume();
        if (restarted) {
            restart();
            volume.capacity = volume.usedBytes();
        }

        for (int i = 0; i < count; i++) {
            Delivery taken = Disks.take(queue);
            if (i % 100 == 0) {
                Disks.fail(taken);
            } else {
                taken.done();
            }
        }

        eventually().until(() -> volume.usedBytes() <= 5L * Volume.SEGMENT_BYTES);
        eventually().until(() -> queue.diskStats().trouble() == null);
        assertThat(queue.tryPushBulk(Disks.texts(0, count / 2))).isEqualTo(count / 2);
        restart();
        assertThat(queue.deadLetters().size()).isEqualTo((count + 99) / 100);
        assertThat(queue.diskStats().damaged()).isZero();
    }

    @Test
    void aFullVolumeFreesItselfThoughEachSegmentHasAWaitingElement() {
        int count = fillTheVolume();

        for (int i = 0; i < count; i++) {
            Delivery taken = Disks.take(queue);
            if (i % 100 != 0) {
                taken.done();
            }
        }

        eventually().until(() -> volume.usedBytes() <= 6L * Volume.SEGMENT_BYTES);
        restart();
        assertThat(Disks.drain(queue)).hasSize((count + 99) / 100).isSorted();
    }

    @Test
    void dropOldestEvictsNothingForAnElementThatCanNeverFit() {
        restart(Overflow.DROP_OLDEST);
        volume.capacity = 12L * Volume.SEGMENT_BYTES;
        queue.tryPushBulk(Disks.texts(0, 1000));

        assertThat(queue.push("x".repeat(12 * Volume.SEGMENT_BYTES))).isFalse();
        assertThat(queue.push("small")).isTrue();

        assertThat(queue.stats().rejected(Refusal.STORAGE)).isOne();
        assertThat(queue.stats().evicted()).isZero();

        assertThat(queue.push("x".repeat(6 * Volume.SEGMENT_BYTES))).isTrue();
        assertThat(queue.stats().evicted()).isBetween(1L, 900L);
    }

    /** An eviction would free no file, since each has a delayed element, so one push would empty the queue in vain. */
    @Test
    void dropOldestEvictsNothingForSpaceThatDelayedElementsHold() {
        restart(Overflow.DROP_OLDEST);
        for (int i = 0; i < 10; i++) {
            pushWithScatteredDelays();
        }
        volume.capacity = volume.usedBytes();

        assertThat(queue.push("x".repeat(Volume.SEGMENT_BYTES - 100))).isFalse();

        assertThat(queue.stats().evicted()).isZero();
        assertThat(queue.stats().rejected(Refusal.STORAGE)).isOne();
    }

    /** Any block of zeros may be a hole, and a write to it through a mapping would find no space. */
    @Test
    void afterASparseRestoreEachHoleIsFilledOrCutOffBeforeItIsUsed() throws IOException {
        queue.tryPushBulk(List.of("a", "\0".repeat(2 * BLOCK), "b"));
        queue.shutdown();
        Path segment = Disks.segments(folder).get(0);
        Set<String> filled = ConcurrentHashMap.newKeySet();
        volume.fault = (call, file, from, to) -> {
            if (call.equals("write") && !filled.add(file.getFileName() + " " + from / BLOCK) && file.equals(segment)) {
                throw new IOException("written twice");
            }
        };
        restart();
        assertThat(queue.tryPop()).isEqualTo("a");

        assertThat(filled).contains("calls 0", "calls 31", segment.getFileName() + " 1");
        assertThat(Files.size(segment)).isLessThan(3 * BLOCK);

        volume.fault = (call, file, from, to) -> {
            if (call.equals("write")) {
                throw new IOException("No space left on device");
            }
        };
        assertThatThrownBy(this::restart).hasMessageContainingAll(folder.toString(), "No space left on device");
    }

    @Test
    void aHugeBudgetMakesNoLargerFiles() {
        queue.setMaxBytes(500L << 30);
        queue.push("a");

        assertThat(volume.usedBytes()).isEqualTo(2L * Volume.SEGMENT_BYTES);
    }

    @Test
    void theMappingsFollowThePeakOfTheBacklogAndNotWhatHasPassed() {
        for (int wave = 0; wave < 10; wave++) {
            for (int i = 0; i < 10; i++) { // none fits a spare that is ready
                queue.push("x".repeat(Volume.SEGMENT_BYTES + 100 * wave + i));
            }
            assertThat(Disks.drain(queue)).hasSize(10);
        }

        assertThat(volume.mappings).hasValueLessThan(16);
    }

    @Test
    void underWindowsRulesItStopsStartsAndGoesOnInTheFilesThatItHas(@TempDir Path scratch) throws IOException {
        volume.windows = true;
        int popped = 0;
        for (int round = 0; round < 4; round++) {
            long before = volume.usedBytes();
            for (int wave = 0; wave < 5; wave++) {
                int next = popped + queue.size();
                assertThat(queue.tryPushBulk(Disks.texts(next, next + 610))).isEqualTo(610);
                assertThat(queue.tryPopBulk(600)).isEqualTo(Disks.texts(popped, popped + 600));
                popped += 600;
            }
            assertThat(volume.usedBytes() - before).isLessThan(10L * Volume.SEGMENT_BYTES);
            restart();
        }
        queue.push(Disks.text(popped + 200));
        DiskQueue<String> afterKill = volume.open(Disks.copy(directory, scratch));

        assertThat(Disks.drain(afterKill)).isEqualTo(Disks.texts(popped, popped + 201));
        afterKill.shutdown();
        assertThat(logs.lines()).isEmpty();

        queue.shutdown();
        queue = new Volume(directory).open(directory); // as a new process, which has nothing mapped
        assertThat(volume.usedBytes()).isLessThan(6L * Volume.SEGMENT_BYTES);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, Integer.MAX_VALUE})
    void aDiscardedDeadLetterStaysGoneThoughItsSyncHasFailed(int failures) {
        AtomicInteger syncs = new AtomicInteger();
        volume.fault = (call, file, from, to) -> failIf(call.equals("force")
                && file.getParent().endsWith("dead-letters")
                && syncs.getAndIncrement() < failures);
        queue.tryPushBulk(List.of("discarded", "kept"));
        Disks.fail(Disks.take(queue));
        Disks.fail(Disks.take(queue));
        eventually().until(() -> syncs.get() > 0);

        queue.deadLetters().discard(List.of(queue.deadLetters().list().get(0).id()));
        restart();

        assertThat(Stream.concat(Disks.letters(queue).stream(), Disks.drain(queue).stream()))
                .containsExactly("kept");
    }

    /** Fills the heap for as long as three syncs take, and then looks for the next sync. */
    static final class FullHeap {
        private static Object[] ballast;
        private static volatile CountDownLatch synced = new CountDownLatch(1);

        private FullHeap() {}

        public static void main(String[] arguments) throws Exception {
            DiskQueue<String> queue = new SmallDevice(1024) {
                @Override
                void force(SegmentFile segment, int from, int to) {
                    synced.countDown();
                }
            }.open(Path.of(arguments[0]));
            queue.pushDurably("before").join();
            Thread.sleep(1);
            for (int size = 1 << 16; size > 0; ) {
                try {
                    Object[] more = new Object[size];
                    more[0] = ballast;
                    ballast = more;
                } catch (OutOfMemoryError full) {
                    size /= 2;
                }
            }
            Thread.sleep(3 * Syncer.INTERVAL_MILLIS);
            ballast = null;
            synced = new CountDownLatch(1);
            queue.push("after");
            boolean periodic = synced.await(20, TimeUnit.SECONDS);
            queue.pushDurably("durable").get(20, TimeUnit.SECONDS);
            System.out.println("synced " + periodic);
        }
    }

    @Test
    @Tag("long")
    void theSyncThreadsOutliveAFullHeap(@TempDir Path scratch) throws Exception {
        Path output = scratch.resolve("output");
        Process jvm = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-Xmx16m",
                        "-XX:+UseSerialGC",
                        "-cp",
                        System.getProperty("java.class.path"),
                        FullHeap.class.getName(),
                        scratch.toString())
                .redirectErrorStream(true)
                .redirectOutput(output.toFile())
                .start();
        try {
            jvm.waitFor();
        } finally {
            jvm.destroyForcibly();
        }

        assertThat(output).content().contains("synced true");
    }
}
