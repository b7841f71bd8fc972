package io.fastqueue.disk.internal;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.MappedByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * What is left in a queue's folder that no process has open. Counting it changes and maps no segment.
 *
 * @param elements the backlog. After a crash, it may count twice the elements that were being moved.
 * @param deadLetters the dead letters, and the pushes in doubt that the next start would add to them
 */
public record UnusedFolder(long elements, long deadLetters) {

    /** Counts what is in a folder. The result is empty if that is in use, or is no queue's. */
    public static Optional<UnusedFolder> at(Path folder) throws IOException {
        if (!Files.isRegularFile(folder.resolve("lock.jvm")) || Folder.isInUse(folder)) {
            return Optional.empty();
        }
        long deadLetters = count(folder.resolve("dead-letters"), false) + count(folder.resolve("transactions"), false);
        return Optional.of(new UnusedFolder(count(folder, true), deadLetters));
    }

    private static long count(Path directory, boolean backlog) throws IOException {
        long count = 0;
        try (Stream<Path> files = Files.isDirectory(directory) ? Files.list(directory) : Stream.empty()) {
            for (Path file : files.toList()) {
                Optional<SegmentName> name =
                        SegmentName.parse(file.getFileName().toString());
                count += name.isPresent() ? count(file, name.get(), backlog) : 0;
            }
        }
        return count;
    }

    /** Like a {@link Recovery}, this believes the summary of a backlog's segment that no consumer has touched. */
    private static int count(Path file, SegmentName name, boolean backlog) throws IOException {
        SegmentFile header = read(file, name, SegmentFile.HEADER_BYTES);
        SegmentFile.Summary stored = header.storedSummary();
        if (backlog && stored != null && !header.isTouched()) {
            return stored.count();
        }
        SegmentFile segment = read(file, name, (int) Math.min(Files.size(file), Integer.MAX_VALUE));
        int count = 0;
        int at = segment.find(SegmentFile.HEADER_BYTES, segment.length);
        for (; at != SegmentFile.NO_RECORD; at = segment.find(segment.after(at), segment.length)) {
            count += segment.state(at) == SegmentFile.DONE ? 0 : 1;
        }
        return count;
    }

    /** Returns a copy of the start of a segment, which belongs to no log. */
    @SuppressWarnings("NullAway")
    private static SegmentFile read(Path file, SegmentName name, int length) throws IOException {
        ByteBuffer copy = ByteBuffer.allocateDirect(length).order(ByteOrder.LITTLE_ENDIAN);
        try (RandomAccessFile in = new RandomAccessFile(file.toFile(), "r")) {
            while (in.getChannel().read(copy) > 0) {
                // until the copy is full, or the file ends
            }
        }
        return new SegmentFile(null, name, null, file, (MappedByteBuffer) copy);
    }
}
