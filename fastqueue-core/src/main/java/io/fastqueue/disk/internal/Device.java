package io.fastqueue.disk.internal;

import io.fastqueue.worker.internal.deadletter.DeadLetterIds;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.nio.ByteOrder;
import java.nio.MappedByteBuffer;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Set;

/** What a queue asks of the disk beyond names and mappings. Tests override it, to run out of space or cut the power. */
public class Device {
    public static final Device REAL = new Device();

    private static final byte[] ZEROS = new byte[64 << 10];

    /** Is loaded only by a queue that needs it. */
    private static final class Bulk {
        static final byte[] ZEROS = new byte[2 << 20];
    }

    /** Returns the usual length of a segment. It is small enough to stay in the cache while a consumer keeps up. */
    int segmentBytes() {
        return 4 << 20;
    }

    /** Returns the most that the files of a backlog may take under a small byte budget, or none. */
    long defaultMaxFileBytes() {
        return 4L << 30;
    }

    /**
     * Fills a new file with zeros. A write to a mapped page that has no space behind it would kill the JVM. Unlike a channel,
     * a {@code RandomAccessFile} is not closed by an interrupt.
     *
     * @param bulk whether the file is expected to fill between two syncs. Linux caches a file in pieces as large as its
     *     first writes. Large ones take far fewer page faults ({@code disk-backlog}), but each sync writes a whole one.
     */
    void allocate(Path file, int length, boolean bulk) throws IOException {
        byte[] zeros = bulk ? Bulk.ZEROS : ZEROS;
        try (RandomAccessFile out = new RandomAccessFile(file.toFile(), "rw")) {
            for (int written = 0; written < length; written += zeros.length) {
                out.write(zeros, 0, Math.min(zeros.length, length - written));
            }
        }
    }

    /** Returns once a range of a segment would survive a power cut. */
    void force(SegmentFile segment, int from, int to) throws IOException {
        try {
            segment.buffer.force(from, to - from);
        } catch (UncheckedIOException e) {
            throw e.getCause();
        }
    }

    /** Returns once the names in a directory would. */
    void force(Path directory) throws IOException {
        if (Folder.isPosix(directory)) { // elsewhere a directory cannot be opened
            withChannel(directory, Set.of(StandardOpenOption.READ), channel -> {
                channel.force(true);
                return directory;
            });
        }
    }

    static MappedByteBuffer map(Path file, int length) throws IOException {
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
