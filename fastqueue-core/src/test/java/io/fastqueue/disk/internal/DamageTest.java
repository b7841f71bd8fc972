package io.fastqueue.disk.internal;

import static io.fastqueue.testing.Call.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import io.fastqueue.disk.DiskQueue;
import io.fastqueue.worker.DeadLetter;
import io.fastqueue.worker.Logs;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class DamageTest {
    private static final Pattern REPORT = Pattern.compile(
            "SEVERE .* has (\\d+) damaged or missing bytes in (\\S+) at offset (\\d+),.* set aside in (\\S+)\\. ",
            Pattern.DOTALL);

    private final Logs logs = new Logs();
    private final SmallDevice device = new SmallDevice(1024);

    @TempDir
    Path scratch;

    /** Segments that are partly finished, untouched, and unsealed on a reused file, and one of dead letters. */
    private NavigableMap<String, byte[]> files;

    enum Harm {
        CUT,
        FLIPPED_BIT,
        ZEROS,
        NOISE;

        byte[] at(int at, byte[] whole, Random random) {
            byte[] bytes = Arrays.copyOf(whole, this == CUT ? at : whole.length);
            int end = Math.min(bytes.length, at + (this == FLIPPED_BIT ? 1 : 1 << random.nextInt(12)));
            for (int i = at; i < end; i++) {
                int other = this == NOISE ? random.nextInt() : bytes[i] ^ (1 << random.nextInt(8));
                bytes[i] = (byte) (this == ZEROS ? 0 : other);
            }
            return bytes;
        }
    }

    @BeforeEach
    void fill() throws IOException {
        Path directory = Disks.write(Map.of(), scratch);
        DiskQueue<String> queue = new SmallDevice(16 << 10).open(directory);
        queue.tryPushBulk(Disks.texts(0, 3));
        for (int i = 0; i < 3; i++) {
            Disks.fail(Disks.take(queue));
        }
        queue.shutdown();
        queue = device.open(directory);
        queue.tryPushBulk(Disks.texts(3, 38));
        queue.tryPopBulk(14);
        Disks.take(queue);
        queue.tryPop();
        queue.tryPushBulk(Disks.texts(38, 50));
        files = Disks.read(directory);
        files.entrySet().removeIf(file -> entriesOf(file.getKey()).stream().allMatch(Layout.Entry::done));
        queue.shutdown();
    }

    @AfterEach
    void closeLogs() {
        logs.close();
    }

    private List<Layout.Entry> entriesOf(String name) {
        return Layout.of(name, files.get(name)).entries();
    }

    private String newestIn(String log) {
        return files.floorKey(log + "/8");
    }

    @ParameterizedTest
    @EnumSource(Harm.class)
    void harmAtAnyBoundaryCostsOnlyTheRecordsThatItHits(Harm harm) throws IOException {
        Random random = new Random(17);
        assertThat(files).hasSizeGreaterThan(4);
        for (String name : files.keySet()) {
            for (int at : boundariesOf(name)) {
                try {
                    assertOnlyTheDamageIsLost(name, harm.at(at, files.get(name), random));
                } catch (AssertionError | RuntimeException e) {
                    throw new AssertionError(harm + " at " + at + " of " + name + ": " + e, e);
                }
            }
        }
    }

    /** Returns where each field begins, in the summary and in the first, a middle and the last record. */
    private Set<Integer> boundariesOf(String name) {
        Set<Integer> offsets = new TreeSet<>(List.of(0, 4, 8, 16, 20, 24, 31));
        List<Layout.Entry> entries = entriesOf(name);
        for (int index : List.of(0, entries.size() / 2, entries.size() - 1)) {
            Layout.Entry entry = entries.get(index);
            List.of(0, 4, 8, 12, 16, 24, 32, 40, 48).forEach(field -> offsets.add(entry.at() + field));
            offsets.addAll(List.of(entry.end() - 1, entry.end()));
        }
        offsets.removeIf(at -> at >= files.get(name).length);
        return offsets;
    }

    private void assertOnlyTheDamageIsLost(String name, byte[] harmed) throws IOException {
        Map<String, byte[]> after = new TreeMap<>(files);
        after.put(name, harmed);
        List<String> owed = new ArrayList<>();
        after.forEach((each, bytes) -> Layout.of(each, bytes).entries().stream()
                .filter(entry -> !entry.done())
                .forEach(entry -> owed.add(entry.text())));
        Path directory = Disks.write(after, scratch);
        logs.lines().clear();

        DiskQueue<String> queue = device.open(directory);
        List<String> found = Disks.drain(queue);
        assertThat(found.stream()
                        .filter(text -> text.compareTo(Disks.text(3)) >= 0)
                        .toList())
                .isSorted();
        found.addAll(Disks.letters(queue));
        assertThat(found).containsExactlyInAnyOrderElementsOf(owed);
        assertIsEmptyAndWorks(queue);
        queue.shutdown();

        Layout layout = Layout.of(name, harmed);
        List<Integer> whole = layout.entries().stream().map(Layout.Entry::at).toList();
        boolean open = !layout.hasSummary() && (name.equals(newestIn(Disks.BACKLOG)) || name.startsWith(Disks.LETTERS));
        List<int[]> reported = reportsOf(directory.resolve(name), harmed);
        assertThat(queue.diskStats().damaged()).isEqualTo(reported.size());
        for (Layout.Entry entry : entriesOf(name)) {
            boolean inTornTail = open && whole.stream().noneMatch(at -> at > entry.at());
            if (!entry.done() && !whole.contains(entry.at()) && !inTornTail) {
                int at = layout.hasSummary() ? entry.at() : Math.min(entry.at(), harmed.length);
                assertThat(reported).anyMatch(range -> range[0] <= at && at < range[1]);
            }
        }
    }

    /** Returns the ranges that the log has, each of which must be in one file and set aside. */
    private List<int[]> reportsOf(Path file, byte[] harmed) {
        List<int[]> ranges = new ArrayList<>();
        for (String line : logs.lines()) {
            Matcher report = REPORT.matcher(line);
            if (report.find()) {
                int from = Integer.parseInt(report.group(3));
                int to = from + Integer.parseInt(report.group(1));
                assertThat(report.group(2)).isEqualTo(file.toString());
                assertThat(Path.of(report.group(4)))
                        .hasBinaryContent(
                                Arrays.copyOfRange(harmed, Math.min(from, harmed.length), Math.min(to, harmed.length)));
                ranges.add(new int[] {from, to});
            }
        }
        return ranges;
    }

    private static void assertIsEmptyAndWorks(DiskQueue<String> queue) {
        assertThat(queue.size()).isZero();
        assertThat(queue.push("next")).isTrue();
        assertThat(Disks.drain(queue)).containsExactly("next");
    }

    @Test
    void aSegmentOfZerosIsDamageUnlessItIsTheNewest() throws IOException {
        for (String name : files.keySet()) {
            assertOnlyTheDamageIsLost(name, new byte[files.get(name).length]);
            boolean newest = name.equals(newestIn(Disks.BACKLOG)) || name.startsWith(Disks.LETTERS);
            assertThat(logs.lines().isEmpty()).as(name).isEqualTo(newest);
        }
    }

    @Test
    void withoutAnySummaryEveryElementIsDelivered() throws IOException {
        files.values().forEach(bytes -> Arrays.fill(bytes, 0, 32, (byte) 0));

        DiskQueue<String> queue = device.open(Disks.write(files, scratch));

        assertThat(queue.size()).isEqualTo(32);
        assertThat(queue.tryPop()).isEqualTo(Disks.text(17));
        assertThat(Disks.drain(queue)).isEqualTo(Disks.texts(19, 50));
        assertThat(Disks.letters(queue)).isEqualTo(Disks.texts(0, 3));
        queue.shutdown();
    }

    @ParameterizedTest
    @ValueSource(ints = {0x10, 0x20, 0x60, 0x7f, 0x100, -1})
    void noStateButDoneKeepsAnElementOfAnUntouchedSegmentBack(int state) throws IOException {
        String name = files.higherKey(files.firstKey());
        byte[] harmed = files.get(name).clone();
        Layout.of(name, harmed).bytes().putInt(entriesOf(name).get(1).at() + 4, state);

        assertOnlyTheDamageIsLost(name, harmed);
    }

    @Test
    void aFinishedElementThatComesBackTakesNoOthersPlace() throws IOException {
        Path directory = Disks.write(files, scratch);
        device.open(directory).shutdown();
        files = Disks.read(directory);
        String name = files.firstKey();
        assertThat(entriesOf(name).get(0).done()).isTrue();

        assertOnlyTheDamageIsLost(name, Harm.FLIPPED_BIT.at(36, files.get(name), new Random(1)));
    }

    @Test
    void damageIsCountedOnceHoweverOftenTheQueueOpens() throws IOException {
        Path directory = Disks.write(files, scratch);
        Disks.flip(directory.resolve(files.firstKey()), 32);

        for (int expected : List.of(1, 0)) {
            DiskQueue<String> queue = device.open(directory);
            assertThat(queue.diskStats().damaged()).isEqualTo(expected);
            queue.shutdown();
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 15, 48})
    void damageWhileTheQueueIsOpenCostsOnlyItsRecord(int field) throws IOException {
        Path directory = Disks.write(Map.of(), scratch);
        DiskQueue<String> queue = device.open(directory);
        queue.tryPushBulk(Disks.texts(0, 5));
        Disks.flip(Disks.segments(directory.resolve(Disks.BACKLOG)).get(0), 32 + field);

        assertThat(Disks.drain(queue)).isEqualTo(Disks.texts(1, 5));
        assertThat(queue.diskStats().damaged()).isOne();
        assertIsEmptyAndWorks(queue);
        queue.shutdown();
    }

    @ParameterizedTest
    @ValueSource(ints = {14, 15, 23, 48})
    void aLetterThatIsDamagedWhileItWaitsCostsOnlyItself(int field) throws IOException {
        Path directory = Disks.write(files, scratch);
        DiskQueue<String> queue = device.open(directory);
        Disks.drain(queue);
        Disks.flip(directory.resolve(newestIn(Disks.LETTERS)), 32 + field);

        queue.deadLetters().replay();

        assertThat(Disks.drain(queue)).isEqualTo(Disks.texts(1, 3));
        assertThat(queue.diskStats().damaged()).isOne();
        assertIsEmptyAndWorks(queue);
        queue.shutdown();
    }

    @ParameterizedTest
    @ValueSource(ints = {14, 15, 23, 48})
    void aListLeavesOutADeadLetterThatWasDamagedWhileItWaited(int field) throws IOException {
        Path directory = Disks.write(files, scratch);
        DiskQueue<String> queue = device.open(directory);
        Disks.flip(directory.resolve(newestIn(Disks.LETTERS)), 32 + field);

        assertThat(queue.deadLetters().list()).extracting(DeadLetter::element).isEqualTo(Disks.texts(1, 3));
        assertThat(queue.deadLetters().size()).isEqualTo(2);
        assertThat(queue.diskStats().damaged()).isOne();
        queue.shutdown();
    }

    @Test
    void aLogAppenderMayUseTheQueueThatReportsDamage() throws IOException {
        Path directory = Disks.write(files, scratch);
        Disks.flip(directory.resolve(files.higherKey(files.firstKey())), 32);
        DiskQueue<String> queue = device.open(directory);
        List<String> found = new ArrayList<>();
        logs.afterEachLine(() -> queue.push("logged at size " + queue.size()));

        eventually()
                .until(() ->
                        found.addAll(Disks.drain(queue)) && found.toString().contains("logged"));
        queue.shutdown();
    }

    /**
     * Half of the changes come with a check that fits, so that they reach the code behind it. Those to the length of the
     * attributes never do: attributes that pass both checksums are trusted.
     */
    @Test
    void whateverTheFilesHoldItOpensAndAllocatesLittle() throws IOException {
        Random random = new Random(17);
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        int[] edges = {0, 1, -1, 8, 31, 32, 33, 1000, 1 << 20, 1 << 30, Integer.MAX_VALUE, Integer.MIN_VALUE};
        for (int round = 0; round < Integer.getInteger("disk.rounds", 400); round++) {
            Map<String, byte[]> fuzzed = new TreeMap<>();
            files.forEach((name, whole) -> {
                byte[] bytes = whole.clone();
                Layout layout = Layout.of(name, bytes);
                List<Layout.Entry> entries = entriesOf(name);
                for (int changes = random.nextInt(4); changes > 0; changes--) {
                    int at = random.nextBoolean()
                            ? 0
                            : entries.get(random.nextInt(entries.size())).at();
                    int field = 4 * random.nextInt(8);
                    layout.bytes().putInt(at + field, edges[random.nextInt(edges.length)]);
                    if (random.nextBoolean() && Arrays.equals(bytes, at + 24, at + 28, whole, at + 24, at + 28)) {
                        layout.bytes()
                                .putInt(at == 0 ? 16 : at, at == 0 ? layout.summaryCheck() : layout.recordCheck(at));
                    }
                }
                Harm harm = Harm.values()[random.nextInt(Harm.values().length)];
                fuzzed.put(name, random.nextBoolean() ? bytes : harm.at(random.nextInt(bytes.length), bytes, random));
            });
            Path directory = Disks.write(fuzzed, scratch);
            long before = threads.getCurrentThreadAllocatedBytes();
            try {
                DiskQueue<String> queue = device.open(directory);
                queue.deadLetters().replay();
                Disks.drain(queue);
                assertIsEmptyAndWorks(queue);
                queue.shutdown();
                assertThat(threads.getCurrentThreadAllocatedBytes() - before).isLessThan(32 << 20);
            } catch (AssertionError | RuntimeException e) {
                throw new AssertionError("Round " + round + ": " + e, e);
            }
            logs.lines().clear();
        }
    }
}
