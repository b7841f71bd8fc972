package io.fastqueue.disk.internal;

import io.fastqueue.worker.internal.deadletter.DeadLetterIds;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.MappedByteBuffer;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.Set;

/** What a queue asks of the disk. Tests override it, to run out of space, fail or cut the power. */
public class Device {
    private static final byte[] ZEROS = new byte[64 << 10];

    private static final int BULK_BYTES = 2 << 20;
    private static final VarHandle INTS = MethodHandles.byteBufferViewVarHandle(int[].class, ByteOrder.nativeOrder());

    /** There {@code msync} leaves the data in the drive's cache, and only a channel's force asks for {@code F_FULLFSYNC}. */
    private static final boolean MAC_OS = System.getProperty("os.name", "").startsWith("Mac");

    public static final Device REAL = new Device();

    /** Grows when it is first needed. A holder class would stay broken if that ran out of memory. */
    private static byte[] bulkZeros = ZEROS;

    /** Returns the usual length of a segment. It is small enough to stay in the cache while a consumer keeps up. */
    int segmentBytes() {
        return 4 << 20;
    }

    /** Returns the most that the files of a backlog may take under a small byte budget, or none. */
    long defaultMaxFileBytes() {
        return 4L << 30;
    }

    /**
     * Fills a file with zeros. A write to a mapped page that has no space behind it would kill the JVM. Unlike a channel,
     * a {@code RandomAccessFile} is not closed by an interrupt.
     *
     * @param bulk whether the file is expected to fill between two syncs. Linux caches a file in pieces as large as its
     *     first writes. Large ones take far fewer page faults ({@code disk-backlog}), but each sync writes a whole one.
     */
    void allocate(Path file, int length, boolean bulk) throws IOException {
        byte[] zeros = bulk ? bulkZeros() : ZEROS;
        try (RandomAccessFile out = new RandomAccessFile(file.toFile(), "rw")) {
            for (int written = 0; written < length; written += zeros.length) {
                out.write(zeros, 0, Math.min(zeros.length, length - written));
            }
        }
    }

    private static synchronized byte[] bulkZeros() {
        if (bulkZeros.length < BULK_BYTES) {
            bulkZeros = new byte[BULK_BYTES];
        }
        return bulkZeros;
    }

    /** Returns once a range of a segment would survive a power cut. */
    void force(SegmentFile segment, int from, int to) throws IOException {
        try {
            segment.buffer.force(from, to - from);
        } catch (UncheckedIOException e) {
            throw e.getCause();
        }
        if (MAC_OS) {
            forceFile(segment.path);
        }
    }

    /** Has the system write each page of a segment again. Adding 0 atomically undoes no other thread's write. */
    void writeAgain(SegmentFile segment) {
        for (int at = 0; at <= segment.length - Integer.BYTES; at += Scrubber.BLOCK_BYTES) {
            INTS.getAndAdd(segment.buffer, at, 0);
        }
    }

    /** Returns once the names in a directory would. */
    void force(Path directory) throws IOException {
        if (Folder.isPosix(directory)) { // elsewhere a directory cannot be opened
            force(directory, StandardOpenOption.READ);
        }
    }

    /** Returns once all of a file would. */
    void forceFile(Path file) throws IOException {
        force(file, StandardOpenOption.WRITE);
    }

    private static void force(Path path, StandardOpenOption access) throws IOException {
        withChannel(path, Set.of(access), channel -> {
            channel.force(true);
            return path;
        });
    }

    /** Throws a {@code FileNotFoundException} if the file cannot be opened, whatever the reason. */
    void read(Path file, int at, byte[] into, int length) throws IOException {
        try (RandomAccessFile in = new RandomAccessFile(file.toFile(), "r")) {
            in.seek(at);
            in.readFully(into, 0, length);
        }
    }

    void write(Path file, int at, byte[] bytes) throws IOException {
        withChannel(file, Set.of(StandardOpenOption.WRITE), channel -> {
            for (ByteBuffer rest = ByteBuffer.wrap(bytes); rest.hasRemaining(); ) {
                channel.write(rest, (long) at + rest.position());
            }
            return file;
        });
    }

    /** Windows allows this for a mapped file, if it was mapped through {@link FileChannel#open}, and no stream has it open. */
    void move(Path file, Path target) throws IOException {
        Files.move(file, target, StandardCopyOption.ATOMIC_MOVE);
    }

    /** Returns whether it has worked, which on Windows it does not for a mapped file. */
    boolean tryShorten(Path file, int length) {
        try {
            withChannel(file, Set.of(StandardOpenOption.WRITE), channel -> channel.truncate(length));
            return true;
        } catch (IOException e) {
            return false;
        }
    }

    /** Likewise. */
    boolean tryDelete(Path file) {
        return file.toFile().delete();
    }

    long freeBytes(Path directory) {
        return directory.toFile().getUsableSpace();
    }

    /** Maps the start of a file, and extends a shorter one. */
    MappedByteBuffer map(Path file, int length) throws IOException {
        MappedByteBuffer buffer = withChannel(
                file,
                Set.of(StandardOpenOption.READ, StandardOpenOption.WRITE),
                channel -> channel.map(FileChannel.MapMode.READ_WRITE, 0, length));
        buffer.order(ByteOrder.LITTLE_ENDIAN);
        return buffer;
    }

    private interface ChannelCall<R> {
        R apply(FileChannel channel) throws IOException;
    }

    /** An interrupt closes a channel, so each attempt has its own. The thread's flag is kept. */
    private static <R> R withChannel(Path file, Set<StandardOpenOption> options, ChannelCall<R> call)
            throws IOException {
        boolean interrupted = false;
        try {
            while (true) {
                interrupted |= Thread.interrupted();
                try (FileChannel channel = FileChannel.open(file, options)) {
                    return call.apply(channel);
                } catch (ClosedByInterruptException again) {
                    interrupted = true;
                }
            }
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** Returns the source of ids for new dead letters. */
    DeadLetterIds deadLetterIds() {
        return DeadLetterIds.SHARED;
    }
}
