package io.fastqueue.disk.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import io.fastqueue.Codec;
import io.fastqueue.QueueBuilder;
import io.fastqueue.disk.DiskQueue;
import io.fastqueue.worker.Logs;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class FolderTest {
    private final SmallDevice device = new SmallDevice(1024);

    @TempDir
    Path scratch;

    private Path directory;
    private Path folder;

    /** Opens a queue and shuts it down, or prints why it cannot. */
    public static final class Other {
        private Other() {}

        public static void main(String[] arguments) {
            System.out.println(attempt(arguments[0]));
        }

        public static String attempt(String directory) {
            try {
                new SmallDevice(1024).open(Path.of(directory)).shutdown();
                return "opened";
            } catch (UncheckedIOException e) {
                return e.getMessage();
            }
        }
    }

    @BeforeEach
    void choosePaths() {
        directory = scratch.resolve("queues");
        folder = directory.resolve(Disks.BACKLOG);
    }

    private String attemptInAnotherClassLoader() throws Exception {
        List<URL> urls = new ArrayList<>();
        for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
            urls.add(Path.of(entry).toUri().toURL());
        }
        try (URLClassLoader loader =
                new URLClassLoader(urls.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
            Method attempt = loader.loadClass(Other.class.getName()).getMethod("attempt", String.class);
            return (String) attempt.invoke(null, directory.toString());
        }
    }

    @Test
    void othersAreRefusedWhileAQueueIsOpenAndDoNotCostItItsLock() throws Exception {
        DiskQueue<String> first = device.open(directory);
        first.push("kept");
        Path alias = Files.createSymbolicLink(scratch.resolve("alias"), directory);

        assertThat(List.of(
                        Other.attempt(directory.toString()),
                        Other.attempt(alias.toString()),
                        attemptInAnotherClassLoader()))
                .allMatch(outcome -> outcome.endsWith("another queue of this process has it open"));
        assertThat(Disks.run(scratch, "64m", Other.class, directory))
                .isEqualTo("Queue 'q' cannot use " + folder + ": another process has it open");

        first.shutdown();
        assertThat(Disks.run(scratch, "64m", Other.class, directory)).isEqualTo("opened");
        assertThat(backlog()).containsExactly("kept");
    }

    private List<String> backlog() {
        DiskQueue<String> queue = device.open(directory);
        try {
            return Disks.drain(queue);
        } finally {
            queue.shutdown();
        }
    }

    private void leave(List<String> backlog) {
        DiskQueue<String> queue = device.open(directory);
        queue.tryPushBulk(backlog);
        queue.shutdown();
    }

    private static String modeOf(Path path) throws IOException {
        return Integer.toOctalString((int) Files.getAttribute(path, "unix:mode") & 07777);
    }

    @Test
    void theDirectoriesMadeOnASharedVolumeAreSharedToo() throws IOException {
        Files.setAttribute(scratch, "unix:mode", 02770);
        leave(List.of("kept"));

        assertThat(List.of(modeOf(directory), modeOf(folder))).containsOnly("2770");
    }

    @Test
    void aBackupThatReadsTheLockFilesLetsNoOtherProcessInAndItsCopyOpens() throws Exception {
        DiskQueue<String> first = device.open(directory);
        Path copy = Files.createDirectories(scratch.resolve("copy").resolve(Disks.BACKLOG));
        for (String name : List.of("lock.jvm", "lock")) {
            Files.copy(folder.resolve(name), copy.resolve(name));
        }

        assertThat(Disks.run(scratch, "64m", Other.class, directory)).endsWith("another process has it open");
        assertThat(Disks.run(scratch, "64m", Other.class, copy.getParent())).isEqualTo("opened");
        assertThat(first.pushDurably("kept")).succeedsWithin(Duration.ofMinutes(1));
        first.shutdown();
    }

    @Test
    void eitherGuardAloneKeepsAnotherProcessOutAfterABackup() throws Exception {
        Files.createDirectories(folder);
        try (FolderLock lock = new FolderLock(folder.toRealPath())) {
            lock.acquire();
            Files.readAllBytes(folder.resolve("lock.jvm"));
            Files.readAllBytes(folder.resolve("lock"));
            lock.renew();
            assertThat(Disks.run(scratch, "64m", Other.class, directory)).endsWith("another process has it open");

            lock.sign();
            Files.readAllBytes(folder.resolve("lock"));
            assertThat(Disks.run(scratch, "64m", Other.class, directory)).endsWith("another process has it open");
        }
    }

    @Test
    void aQueueWhoseFolderAnotherProcessHasSignedStopsWriting() throws IOException {
        try (Logs logs = new Logs()) {
            DiskQueue<String> first = device.open(directory);
            first.push("kept");
            Files.writeString(folder.resolve("lock"), "1 2 3\n");

            assertThat(first.pushDurably("unconfirmed")).failsWithin(Duration.ofMinutes(1));
            Map<String, byte[]> before = Disks.read(directory);
            assertThat(first.tryPush("refused")).isFalse();
            assertThat(first.tryPop()).isNull();
            first.shutdown();

            assertThat(first.diskStats().trouble()).contains("another process has opened the folder");
            assertThat(logs.lines()).anyMatch(line -> line.contains("another process has opened the folder"));
            assertThat(Disks.read(directory)).containsExactlyEntriesOf(before);
            assertThat(folder.resolve("lock")).hasContent("1 2 3");
        }
    }

    @Test
    void eachStartAndStopLogsTheBacklogAndAnUnusedFolderIsCountedUnchanged() throws Exception {
        leave(Disks.texts(0, 100));
        try (Logs logs = new Logs()) {
            DiskQueue<String> queue = device.open(directory);
            queue.tryPopBulk(25);
            Disks.fail(Disks.take(queue));
            Disks.take(queue);
            assertThat(UnusedFolder.at(folder)).isEmpty();
            queue.shutdown();

            String rest = folder.toRealPath() + " with a backlog of ";
            assertThat(logs.backlogs())
                    .containsExactly(
                            "INFO Queue 'q' opens " + rest + "100 element(s) and 0 dead letter(s).",
                            "INFO Queue 'q' leaves " + rest + "74 element(s) and 1 dead letter(s).");
        }

        Map<String, byte[]> before = Disks.read(directory);
        assertThat(UnusedFolder.at(folder)).contains(new UnusedFolder(74, 1));
        assertThat(Disks.read(directory)).containsExactlyEntriesOf(before);
    }

    /** Prints what is left in a folder. */
    public static final class Counter {
        private Counter() {}

        public static void main(String[] arguments) throws IOException {
            System.out.println(UnusedFolder.at(Path.of(arguments[0])));
        }
    }

    @Test
    void aFolderThatAnotherProcessHasOpenIsNotUnused() throws Exception {
        DiskQueue<String> queue = device.open(directory);
        queue.push("kept");

        assertThat(Disks.run(scratch, "64m", Counter.class, folder)).isEqualTo("Optional.empty");
        queue.shutdown();
    }

    @Test
    void aClosedQueueGivesItsFolderToTheNextAndDeliversNoMore() {
        DiskQueue<String> first = device.open(directory);
        first.push("kept");
        first.close();

        assertThat(backlog()).containsExactly("kept");
        assertThat(first.tryPop()).isNull();
    }

    @ParameterizedTest
    @ValueSource(strings = {"format", "lock", "lock.jvm"})
    void itOpensIfASmallFileIsMissingEmptyOrNoise(String name) throws IOException {
        Path file = folder.resolve(name);
        List<Syncer.Chores> harms = List.of(
                () -> Files.delete(file),
                () -> Files.write(file, new byte[0]),
                () -> Files.write(file, new byte[] {-1, 0, -61, 7}));
        for (Syncer.Chores harm : harms) {
            leave(Disks.texts(0, 30));
            harm.run();

            assertThat(backlog()).isEqualTo(Disks.texts(0, 30));
            assertThat(folder.resolve("format")).hasContent("fastqueue disk format 2");
        }
    }

    @Test
    void aNewerFormatIsRefusedAndLeftAsItIs() throws IOException {
        leave(Disks.texts(0, 30));
        Disks.flip(Disks.segments(folder).get(0), 16);
        Map<String, byte[]> before = Disks.read(directory);
        Files.writeString(folder.resolve("format"), "fastqueue disk format 3\n");

        assertThat(Other.attempt(directory.toString()))
                .endsWith("it has format 3, from a newer fastqueue, and this one reads format 2");
        assertThat(Disks.read(directory)).containsExactlyEntriesOf(before);
        assertThat(folder.resolve("format")).hasContent("fastqueue disk format 3");
    }

    @ParameterizedTest
    @ValueSource(strings = {"queues", "queues/q", "queues/q/dead-letters"})
    void aFileInPlaceOfAFolderStopsTheStartUntilItIsGone(String name) throws IOException {
        Path file = scratch.resolve(name);
        Files.createDirectories(file.getParent());
        Files.createFile(file);

        assertThatThrownBy(() -> device.open(directory))
                .isInstanceOf(UncheckedIOException.class)
                .hasMessageStartingWith("Queue 'q' cannot use " + folder + ": ")
                .cause()
                .hasMessageContaining(file.toString());

        Files.delete(file);
        assertThat(backlog()).isEmpty();
    }

    @Test
    void aDirectoryWithoutWritePermissionStopsTheStart() throws IOException {
        Files.setPosixFilePermissions(Files.createDirectory(directory), PosixFilePermissions.fromString("r-x------"));
        assumeFalse(Files.isWritable(directory), "root may write anywhere");

        assertThat(Other.attempt(directory.toString())).contains(folder.toString(), "AccessDeniedException");
    }

    @Test
    void eachNameHasAFolderOfItsOwnInTheDirectory() throws IOException {
        List<String> names = List.of(
                ".",
                "..",
                "../x",
                "a/../../x",
                "a/b",
                "a%2Fb",
                "a\\b",
                "a b",
                "a+b",
                "%2E",
                "a\0b",
                "*",
                "ü",
                scratch.resolve("absolute").toString());
        for (String name : names) {
            DiskQueue<String> queue = DiskQueue.open(QueueBuilder.named(name), directory, Codec.ofString());
            assertThat(queue.size()).isZero();
            queue.push(name);
            assertThat(Path.of(queue.diskStats().folder())).hasParent(directory);
            queue.shutdown();
        }

        assertThat(directory.toFile().list()).hasSameSizeAs(names);
        assertThat(scratch.toFile().list()).containsExactly("queues");
    }

    @ParameterizedTest
    @CsvSource({"755, 700, 600", "775, 700, 600", "2755, 2700, 600", "2770, 2770, 660", "2777, 2770, 660"})
    @SuppressWarnings("try")
    void onlyTheOwnerCanReadWhatIsMadeUnlessTheFolderIsSharedWithItsGroup(String given, String folders, String files)
            throws IOException {
        Files.setAttribute(Files.createDirectories(folder), "unix:mode", Integer.parseInt(given, 8));
        leave(Disks.texts(0, 30));
        Disks.flip(Disks.segments(folder).get(0), 32);
        try (Logs quiet = new Logs()) {
            DiskQueue<String> queue = device.open(directory);
            Disks.fail(Disks.take(queue));
            queue.shutdown();
        }

        assertThat(folder.resolve("damaged")).isNotEmptyDirectory();
        assertThat(folder.resolve("dead-letters")).isNotEmptyDirectory();
        try (Stream<Path> all = Files.walk(folder)) {
            for (Path path : all.toList()) {
                assertThat(modeOf(path))
                        .as("%s", path)
                        .isEqualTo(path.equals(folder) ? given : Files.isDirectory(path) ? folders : files);
            }
        }
    }
}
