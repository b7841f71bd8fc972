package io.fastqueue.disk.internal;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.net.URLEncoder;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A queue's folder, locked for this process. Only its owner can read what is made here. */
final class Folder {
    static final int FORMAT = 2;

    private static final String FORMAT_PREFIX = "fastqueue disk format ";
    private static final Pattern FORMAT_LINE = Pattern.compile(FORMAT_PREFIX + "(\\d{1,9})");
    private static final int MAX_FORMAT_BYTES = 256;

    /** The folders that are open, each with what releases it if its queue is closed. */
    private static final Map<Path, Runnable> OPEN = new ConcurrentHashMap<>();

    final Path path;
    private final List<FileChannel> locks = new ArrayList<>();

    private Folder(Path path) {
        this.path = path;
    }

    /** Creates or opens the folder of a queue. */
    static Folder open(Path directory, String queue, Device device) throws IOException {
        Path wanted = directory.toAbsolutePath().resolve(nameFor(queue));
        List<Path> parents = parentsToSync(wanted);
        Path path = createDirectories(wanted).toRealPath();
        OPEN.getOrDefault(path, () -> {}).run();
        Folder folder = new Folder(path);
        try {
            // Closing any channel to a file releases all of the process's locks on it. So only the queue that has the
            // first lock opens the second. The JVM remembers the first for all class loaders.
            folder.lock("lock.jvm");
            folder.lock("lock");
            checkFormat(path.resolve("format"));
            if (isPosix(path)) {
                Files.setPosixFilePermissions(path, PosixFilePermissions.fromString("rwx------"));
            }
            for (Path parent : parents) {
                device.force(parent);
            }
            return folder;
        } catch (IOException | RuntimeException | Error e) {
            folder.unlock();
            throw e;
        }
    }

    /** Returns the parents of a folder, up to the first that exists. */
    private static List<Path> parentsToSync(Path folder) {
        List<Path> parents = new ArrayList<>();
        for (Path parent = folder.getParent(); parent != null; parent = parent.getParent()) {
            parents.add(parent);
            if (Files.exists(parent)) {
                break;
            }
        }
        return parents;
    }

    private void lock(String file) throws IOException {
        FileChannel channel = FileChannel.open(
                path.resolve(file),
                Set.of(StandardOpenOption.CREATE, StandardOpenOption.WRITE),
                ownerOnly(path, "rw-------"));
        locks.add(0, channel);
        try {
            if (channel.tryLock() == null) {
                throw new IOException("another process has it open");
            }
        } catch (OverlappingFileLockException e) {
            throw new IOException("another queue of this process has it open", e);
        }
    }

    private void unlock() throws IOException {
        for (FileChannel lock : locks) {
            lock.close();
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
        OPEN.put(path, release);
    }

    void release() throws IOException {
        OPEN.remove(path);
        unlock();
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
