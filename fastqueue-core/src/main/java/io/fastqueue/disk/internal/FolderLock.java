package io.fastqueue.disk.internal;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.Closeable;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.channels.FileLock;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Keeps other queues out of a folder. On POSIX, closing any channel to a file releases all of the process's locks on it, so a
 * file lock alone is lost to any code in the process that reads the file, as a backup does. There are three more guards:
 *
 * <ul>
 *   <li>Only the queue that has locked {@code lock.jvm} opens {@code lock}. The JVM remembers that for all class loaders.
 *   <li>The owner signs {@code lock} with its process id, and a process that can see it running stays out.
 *   <li>For one that cannot, as in another container, the owner renews its lock. If it was too late, its signature is gone.
 * </ul>
 */
final class FolderLock implements Closeable {
    private static final int MAX_SIGNATURE_BYTES = 64;
    private static final long RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    private final Path folder;

    /** The last one is first. Unlike a channel, they are not closed by an interrupt. */
    private final Deque<RandomAccessFile> files = new ArrayDeque<>();

    private @Nullable FileLock lock;
    private @Nullable String signature;
    private @Nullable Object fileKey;
    private volatile @Nullable String loss;

    FolderLock(Path folder) {
        this.folder = folder;
    }

    /** Takes the locks, or throws if the folder is in use. The caller closes this either way. */
    void acquire() throws IOException {
        lock("lock.jvm");
        lock("lock");
        String found = readSignature();
        if (found.matches("\\d{1,18} .*")
                && ProcessHandle.of(Long.parseLong(found.substring(0, found.indexOf(' '))))
                        .filter(owner -> !owner.equals(ProcessHandle.current()))
                        .filter(owner -> owner.info().commandLine().isPresent()) // a zombie has none
                        .filter(owner -> found.equals(signatureOf(owner)))
                        .isPresent()) {
            throw new IOException("another process has it open");
        }
    }

    private void lock(String name) throws IOException {
        files.push(
                new RandomAccessFile(Folder.createIfAbsent(folder.resolve(name)).toFile(), "rw"));
        try {
            if (!tryLock()) {
                LockSupport.parkNanos(RETRY_NANOS); // the other may only be asking whether the folder is in use
                if (!tryLock()) {
                    throw new IOException("another process has it open");
                }
            }
        } catch (OverlappingFileLockException e) {
            throw new IOException("another queue of this process has it open", e);
        }
    }

    private boolean tryLock() throws IOException {
        lock = files.element().getChannel().tryLock();
        return lock != null;
    }

    /** The start time tells a process from a later one with its id, and the path tells the folder from a copy. */
    private String signatureOf(ProcessHandle process) {
        Instant started = process.info().startInstant().orElse(Instant.EPOCH);
        return process.pid() + " " + started.toEpochMilli() + " "
                + folder.toString().hashCode();
    }

    synchronized void sign() throws IOException {
        String ours = signatureOf(ProcessHandle.current());
        writeSignature(ours);
        fileKey = readFileKey();
        signature = ours;
    }

    /** The file is never shortened, so that it needs no new block on a full volume. */
    private void writeSignature(String line) throws IOException {
        files.element().seek(0);
        files.element().write((line + "\n").getBytes(ISO_8859_1));
    }

    private String readSignature() throws IOException {
        byte[] bytes = new byte[MAX_SIGNATURE_BYTES];
        files.element().seek(0);
        int length = Math.max(0, files.element().read(bytes));
        return new String(bytes, 0, length, ISO_8859_1).lines().findFirst().orElse("");
    }

    /** Takes the lock on {@code lock} again, since nothing tells whether the system still has it. */
    synchronized void renew() throws IOException {
        if (lock != null) {
            lock.release();
        }
        tryLock();
    }

    /** Returns why the folder is no longer the one that this process has signed, or null if it is. */
    synchronized @Nullable String verify() throws IOException {
        if (loss == null && signature != null) {
            if (!Objects.equals(readFileKey(), fileKey)) {
                loss = "the folder or its lock file has been deleted, moved or replaced";
            } else if (!readSignature().equals(signature)) {
                loss = "another process has opened the folder";
            }
        }
        return loss;
    }

    /** Windows has no such key, and lets nobody delete the open file. */
    private @Nullable Object readFileKey() throws IOException {
        try {
            return Files.readAttributes(folder.resolve("lock"), BasicFileAttributes.class)
                    .fileKey();
        } catch (NoSuchFileException e) {
            return null;
        }
    }

    /** Returns whether {@link #verify} has failed. */
    boolean isLost() {
        return loss != null;
    }

    @Override
    public synchronized void close() throws IOException {
        try {
            if (signature != null && verify() == null) {
                writeSignature("");
            }
        } finally {
            signature = null;
            while (!files.isEmpty()) {
                files.pop().close();
            }
        }
    }
}
