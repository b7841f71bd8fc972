package io.fastqueue.disk.internal;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.net.URLEncoder;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A queue's folder, locked for this process. Only its owner can read what is made here, unless the parent is <em>shared</em>: it
 * has the set-group-id bit and its group can write, as under Kubernetes' {@code fsGroup}. Then the group gets the owner's rights,
 * since the next start may have another user id. What was there before keeps its mode.
 */
final class Folder {
    static final int FORMAT = 2;

    private static final String FORMAT_PREFIX = "fastqueue disk format ";
    private static final Pattern FORMAT_LINE = Pattern.compile(FORMAT_PREFIX + "(\\d{1,9})");
    private static final int MAX_FORMAT_BYTES = 256;
    private static final String MODE = "unix:mode";
    private static final int SHARED = 02020;
    private static final int SHARED_DIRECTORY = 02770;
    private static final int SHARED_FILE = 0660;

    /** The folders that are open, each with what releases it if its queue is closed. */
    private static final Map<Path, Runnable> OPEN = new ConcurrentHashMap<>();

    final Path path;
    final FolderLock lock;

    private Folder(Path path) {
        this.path = path;
        this.lock = new FolderLock(path);
    }

    /** Creates or opens the folder of a queue. */
    static Folder open(Path directory, String queue, Device device) throws IOException {
        Path wanted = directory.toAbsolutePath().resolve(nameFor(queue));
        List<Path> parents = parentsToSync(wanted);
        Path path = createDirectories(wanted).toRealPath();
        OPEN.getOrDefault(path, () -> {}).run();
        Folder folder = new Folder(path);
        try {
            synchronized (OPEN) { // so that isInUse makes no start fail
                folder.lock.acquire();
            }
            checkFormat(path.resolve("format"));
            folder.lock.sign();
            for (Path parent : parents) {
                device.force(parent);
            }
            return folder;
        } catch (IOException | RuntimeException | Error e) {
            folder.lock.close();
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

    /** Returns whether a queue of any process has a folder open, or this process may not open it. */
    static boolean isInUse(Path folder) {
        synchronized (OPEN) {
            try (FolderLock lock = new FolderLock(folder.toRealPath())) {
                if (OPEN.containsKey(folder.toRealPath())) {
                    return true;
                }
                lock.acquire();
                return false;
            } catch (IOException e) {
                return true;
            }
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
        lock.close();
    }

    static Path createFile(Path file) throws IOException {
        return share(Files.createFile(file, ownerOnly(file, "rw-------")), SHARED_FILE);
    }

    static Path createIfAbsent(Path file) throws IOException {
        try {
            return createFile(file);
        } catch (FileAlreadyExistsException e) {
            return file;
        }
    }

    static Path createDirectories(Path directory) throws IOException {
        if (Files.isDirectory(directory)) {
            return directory;
        }
        if (directory.getParent() != null) {
            createDirectories(directory.getParent());
        }
        return share(Files.createDirectories(directory, ownerOnly(directory, "rwx------")), SHARED_DIRECTORY);
    }

    /** Gives a new file a mode, if its parent is shared. The umask would cut a mode that is given at the creation. */
    private static Path share(Path created, int mode) throws IOException {
        if (created.getFileSystem().supportedFileAttributeViews().contains("unix")
                && ((int) Files.getAttribute(created.resolveSibling("."), MODE) & SHARED) == SHARED
                && ((int) Files.getAttribute(created, MODE) & mode) != mode) {
            Files.setAttribute(created, MODE, mode);
        }
        return created;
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
