package io.fastqueue.disk.internal;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.MappedByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The segments in one directory, in the order of their ids. A segment whose records are all finished is <em>retired</em>,
 * wherever it is in the log. Its file is then a spare, which is renamed for the next segment or soon deleted. Writing to a
 * file that is mapped already is ten times as fast as to a new one.
 */
final class SegmentLog {
    private static final Pattern NAME = Pattern.compile("[0-7][0-9a-f]{15}\\.seg");

    /** Under a large bound the segments grow, since the number of a process's mappings is limited. */
    private static final int MAX_USUAL_FILES = 1024;

    private static final int MAX_SEGMENT_BYTES = 1 << 30;
    private static final int LEAP_BITS = 36;

    final Path directory;
    final Device device;
    final ConcurrentSkipListMap<Long, SegmentFile> segments = new ConcurrentSkipListMap<>();
    private final int leastBytes;
    private final Queue<SegmentFile> spares = new ConcurrentLinkedQueue<>();
    private final AtomicLong fileBytes = new AtomicLong();

    /** The most that the files may take. */
    volatile long maxFileBytes = Long.MAX_VALUE;

    /**
     * Each start leaps ahead at random, so that no element can be made to look like a record. Nor does an id come again,
     * whose records and summary may still be in a file that lost its new name in a power cut.
     */
    private long nextId;

    /** Maps the segments that are there. Their records are for a {@link Recovery} to read. */
    SegmentLog(Path directory, Device device, int segmentBytes) throws IOException {
        this.directory = Folder.createDirectories(directory);
        this.device = device;
        this.leastBytes = segmentBytes;
        List<Path> files;
        try (Stream<Path> all = Files.list(directory)) {
            files = all.filter(
                            file -> NAME.matcher(file.getFileName().toString()).matches())
                    .sorted()
                    .toList();
        }
        for (Path file : files) {
            long id = Long.parseLong(file.getFileName().toString().substring(0, 16), 16);
            int length = (int) Math.min(Files.size(file), MAX_SEGMENT_BYTES);
            segments.put(id, new SegmentFile(this, id, file, Device.map(file, length)));
            fileBytes.addAndGet(length);
            nextId = id + 1;
        }
        nextId += new SecureRandom().nextLong() >>> (Long.SIZE - LEAP_BITS);
    }

    long fileBytes() {
        return fileBytes.get();
    }

    boolean hasSpare() {
        return !spares.isEmpty();
    }

    /** Adds a segment with room for a record; {@link Device#allocate} explains {@code bulk}. One thread calls this at a time. */
    SegmentFile add(int footprint, boolean bulk) throws IOException {
        long usual = Math.max(leastBytes, maxFileBytes == Long.MAX_VALUE ? 0 : maxFileBytes / MAX_USUAL_FILES);
        int length = (int) Math.max(Math.min(usual, MAX_SEGMENT_BYTES), SegmentFile.HEADER_BYTES + footprint);
        Path path = directory.resolve(HexFormat.of().toHexDigits(nextId) + ".seg");
        MappedByteBuffer buffer = reuse(length, path);
        SegmentFile segment =
                new SegmentFile(this, nextId++, path, buffer != null ? buffer : create(length, path, bulk));
        segment.setTouched(false);
        segments.put(segment.id, segment);
        return segment;
    }

    private @Nullable MappedByteBuffer reuse(int length, Path path) throws IOException {
        for (SegmentFile spare = spares.poll(); spare != null; spare = spares.poll()) {
            if (spare.length == length && spare.buffer.capacity() == length && Files.exists(spare.path)) {
                Files.move(spare.path, path, StandardCopyOption.ATOMIC_MOVE);
                return spare.buffer;
            }
            delete(spare);
        }
        return null;
    }

    private MappedByteBuffer create(int length, Path path, boolean bulk) throws IOException {
        if (length > maxFileBytes - fileBytes()) {
            throw new IOException(
                    "its files have reached their limit of " + maxFileBytes + " bytes, which max-bytes raises");
        }
        Folder.createFile(path);
        try {
            device.allocate(path, length, bulk);
            MappedByteBuffer buffer = Device.map(path, length);
            fileBytes.addAndGet(length);
            return buffer;
        } catch (IOException | RuntimeException | Error e) {
            Files.deleteIfExists(path);
            throw e;
        }
    }

    /** Takes a sealed segment out of the log. Nobody may use its buffer afterwards. */
    void retire(SegmentFile segment) {
        if (!segment.retired) {
            segment.retired = true;
            segments.remove(segment.id);
            spares.add(segment);
        }
    }

    /** Deletes all spares but a number. */
    void trim(int kept) throws IOException {
        for (int surplus = spares.size() - kept; surplus > 0; surplus--) {
            SegmentFile spare = spares.poll();
            if (spare != null) {
                delete(spare);
            }
        }
    }

    /**
     * A mapping lasts until it is collected, and would keep the file's space till then, so the file is also emptied. That
     * comes second, since an empty segment is damage to the next start.
     */
    private void delete(SegmentFile spare) throws IOException {
        try (RandomAccessFile file = new RandomAccessFile(spare.path.toFile(), "rw")) {
            Files.delete(spare.path);
            shorten(spare, file, 0);
        }
    }

    void truncate(SegmentFile segment, int length) throws IOException {
        try (RandomAccessFile file = new RandomAccessFile(segment.path.toFile(), "rw")) {
            shorten(segment, file, length);
        }
    }

    private void shorten(SegmentFile segment, RandomAccessFile file, int length) throws IOException {
        file.setLength(length);
        fileBytes.addAndGet((long) length - segment.length);
        segment.length = length;
    }
}
