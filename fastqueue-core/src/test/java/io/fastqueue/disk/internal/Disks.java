package io.fastqueue.disk.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fastqueue.PushContext;
import io.fastqueue.disk.DiskQueue;
import io.fastqueue.internal.backend.Acknowledgment;
import io.fastqueue.internal.backend.BackedQueue;
import io.fastqueue.internal.backend.Backend;
import io.fastqueue.internal.backend.Batch;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** What the tests of crashes and damage do to queues and their files. */
final class Disks {
    static final String BACKLOG = SmallDevice.QUEUE;
    static final String LETTERS = BACKLOG + "/dead-letters";

    private Disks() {}

    /** Returns an element of a length that varies. Elements sort as their numbers do. */
    static String text(int number) {
        return "%08d".formatted(number) + "x".repeat(number * 37 % 101);
    }

    static List<String> texts(int from, int to) {
        return IntStream.range(from, to).mapToObj(Disks::text).toList();
    }

    /** Takes an element as a worker does, or returns null. */
    static Delivery take(DiskQueue<?> queue) {
        Batch batch = new Batch(1);
        backendOf(queue).take(batch, 1, Batch.ANY_SIZE);
        return firstOf(batch);
    }

    static Backend backendOf(DiskQueue<?> queue) {
        return BackedQueue.backendOf((BackedQueue) queue);
    }

    /** Loads an unloaded element as a worker does, or returns null. */
    static Delivery load(DiskQueue<?> queue, long handle) {
        Batch batch = new Batch(1);
        backendOf(queue).load(handle, batch);
        return firstOf(batch);
    }

    private static Delivery firstOf(Batch batch) {
        Delivery delivery = (Delivery) batch.envelope(0);
        if (delivery != null) { // the batch has taken the element out of its envelope
            delivery.decoded(batch.element(0), (PushContext) delivery.context());
        }
        return delivery;
    }

    static void fail(Delivery delivery) {
        delivery.failed(new Acknowledgment.Failure("send", Set.of(), 3, new IOException("down"), false));
    }

    static List<String> drain(DiskQueue<String> queue) {
        List<String> all = new ArrayList<>();
        for (String next = queue.tryPop(); next != null; next = queue.tryPop()) {
            all.add(next);
        }
        return all;
    }

    static List<String> letters(DiskQueue<String> queue) {
        return queue.deadLetters().list().stream()
                .map(letter ->
                        letter.element() instanceof byte[] bytes ? new String(bytes, UTF_8) : (String) letter.element())
                .toList();
    }

    /** Returns the segments in one folder, oldest first. */
    static List<Path> segments(Path folder) throws IOException {
        if (!Files.isDirectory(folder)) {
            return List.of();
        }
        try (Stream<Path> files = Files.list(folder)) {
            return files.filter(file -> file.toString().endsWith(".seg"))
                    .sorted()
                    .toList();
        }
    }

    /** Returns the segments of a queue by their names in its directory. Of an open queue, that is what a kill would leave. */
    static NavigableMap<String, byte[]> read(Path directory) throws IOException {
        TreeMap<String, byte[]> files = new TreeMap<>();
        for (String log : List.of(BACKLOG, LETTERS)) {
            for (Path file : segments(directory.resolve(log))) {
                try {
                    files.put(log + "/" + file.getFileName(), Files.readAllBytes(file));
                } catch (NoSuchFileException spare) {
                    // The queue has just deleted it.
                }
            }
        }
        return files;
    }

    /** Writes files into a new directory under a parent, and returns that. */
    static Path write(Map<String, byte[]> files, Path parent) throws IOException {
        Path directory = Files.createTempDirectory(parent, "copy").toRealPath();
        for (Map.Entry<String, byte[]> file : files.entrySet()) {
            Path path = directory.resolve(file.getKey());
            Files.createDirectories(path.getParent());
            Files.write(path, file.getValue());
        }
        return directory;
    }

    /** Returns a copy of a queue's directory. Of an open queue, that is what a kill would leave. */
    static Path copy(Path original, Path parent) throws IOException {
        Path directory = write(read(original), parent);
        Files.createDirectories(directory.resolve(BACKLOG));
        for (String file : List.of("q/format", "q/stages", "q/calls")) {
            if (Files.exists(original.resolve(file))) {
                Files.copy(original.resolve(file), directory.resolve(file));
            }
        }
        return directory;
    }

    /** Inverts a byte. A second call puts it back. */
    static void flip(Path file, int offset) throws IOException {
        try (RandomAccessFile bytes = new RandomAccessFile(file.toFile(), "rw")) {
            bytes.seek(offset);
            int old = bytes.read();
            bytes.seek(offset);
            bytes.write(~old);
        }
    }

    /** Starts a JVM, with its output in a file. */
    static Process start(Path output, String heap, Class<?> main, Object... arguments) throws IOException {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx" + heap,
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                "-XX:-UsePerfData",
                "-XX:+ExitOnOutOfMemoryError",
                "-cp",
                System.getProperty("java.class.path"),
                main.getName()));
        Arrays.stream(arguments).map(String::valueOf).forEach(command::add);
        return new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(output.toFile())
                .start();
    }

    /** Runs a JVM to its end, which must be a good one, and returns its output without the log's INFO records. */
    static String run(Path scratch, String heap, Class<?> main, Object... arguments) throws Exception {
        Path output = Files.createTempFile(scratch, "output", null);
        Process jvm = start(output, heap, main, arguments);
        try {
            if (jvm.waitFor() != 0) {
                throw new AssertionError(Files.readString(output));
            }
            return Files.readString(output)
                    .replaceAll("(?m)^.*\\RINFO: .*\\R", "")
                    .strip();
        } finally {
            jvm.destroyForcibly();
        }
    }
}
