package io.fastqueue.disk.internal;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.net.URLEncoder;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A queue's folder, locked for this process. Only its owner can read what is made here. */
final class Folder {
    static final int FORMAT = 1;

    private static final String FORMAT_PREFIX = "fastqueue disk format ";
    private static final Pattern FORMAT_LINE = Pattern.compile(FORMAT_PREFIX + "(\\d{1,9})");
    private static final int MAX_FORMAT_BYTES = 256;

    /**
     * The folders that this JVM has locked, each with what releases it if its queue is closed. The file lock cannot tell,
     * since closing any channel to a file releases all of the process's locks on it.
     */
    private static final Map<Path, Runnable> LOCKED = new ConcurrentHashMap<>();

    final Path path;
    private final FileChannel lock;

    private Folder(Path path, FileChannel lock) {
        this.path = path;
        this.lock = lock;
    }

    /** Creates or opens the folder of a queue. */
    static Folder open(Path directory, String queue, Device device) throws IOException {
        Path path = createDirectories(directory.resolve(nameFor(queue))).toRealPath();
        LOCKED.getOrDefault(path, () -> {}).run();
        if (LOCKED.putIfAbsent(path, () -> {}) != null) {
            throw new IOException("another queue of this process has it open");
        }
        FileChannel lock = null;
        try {
            lock = FileChannel.open(
                    path.resolve("lock"),
                    Set.of(StandardOpenOption.CREATE, StandardOpenOption.WRITE),
                    ownerOnly(path, "rw-------"));
            if (lock.tryLock() == null) {
                throw new IOException("another process has it open");
            }
            checkFormat(path.resolve("format"));
            if (isPosix(path)) {
                Files.setPosixFilePermissions(path, PosixFilePermissions.fromString("rwx------"));
            }
            device.force(Objects.requireNonNull(path.getParent()));
            return new Folder(path, lock);
        } catch (IOException | RuntimeException e) {
            LOCKED.remove(path);
            if (lock != null) {
                lock.close();
            }
            throw e;
        }
    }

    /** Returns a file name that is different for each queue, and leads nowhere else. */
    static String nameFor(String queue) {
        return URLEncoder.encode(queue, UTF_8).replace("*", "%2A").replaceFirst("^\\.", "%2E");
    }

    /** A file that is missing or damaged is written again. */
    private static void checkFormat(Path file) throws IOException {
        int found = 0;
        if (Files.exists(file)) {
            try (InputStream in = Files.newInputStream(file)) {
                Matcher line = FORMAT_LINE.matcher(new String(in.readNBytes(MAX_FORMAT_BYTES), ISO_8859_1));
                found = line.find() ? Integer.parseInt(line.group(1)) : 0;
            }
        }
        if (found > FORMAT) {
            throw new IOException(
                    "it has format " + found + ", from a newer fastqueue, and this one reads format " + FORMAT);
        }
        if (found != FORMAT) {
            Files.deleteIfExists(file);
            Files.writeString(createFile(file), FORMAT_PREFIX + FORMAT + "\n");
        }
    }

    /** Sets what an attempt to open this folder again runs first. */
    void onReopen(Runnable release) {
        LOCKED.replace(path, release);
    }

    void release() throws IOException {
        try {
            lock.close();
        } finally {
            LOCKED.remove(path);
        }
    }

    static Path createFile(Path file) throws IOException {
        return Files.createFile(file, ownerOnly(file, "rw-------"));
    }

    static Path createDirectories(Path directory) throws IOException {
        return Files.isDirectory(directory)
                ? directory
                : Files.createDirectories(directory, ownerOnly(directory, "rwx------"));
    }

    private static FileAttribute<?>[] ownerOnly(Path path, String permissions) {
        return isPosix(path)
                ? new FileAttribute<?>[] {
                    PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString(permissions))
                }
                : new FileAttribute<?>[0];
    }

    static boolean isPosix(Path path) {
        return path.getFileSystem().supportedFileAttributeViews().contains("posix");
    }
}
