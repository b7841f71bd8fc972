package io.fastqueue.disk.internal;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.MappedByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The segments in one directory, in the order of their {@linkplain SegmentName names}. A segment whose records are all finished is <em>retired</em>,
 * wherever it is in the log. Its file is then a spare, which is renamed for the next segment or soon deleted. Writing to a
 * file that is mapped already is ten times as fast as to a new one.
 */
final class SegmentLog {
    private static final String DRAFT_SUFFIX = ".draft";

    /** Under a large bound the segments grow, since the number of a process's mappings is limited. */
    private static final int MAX_USUAL_FILES = 1024;

    private static final int MAX_SEGMENT_BYTES = 1 << 30;
    private static final int LEAP_BITS = 36;

    final Path directory;
    final Device device;

    /** The segments by {@link SegmentName#first}. */
    final ConcurrentSkipListMap<Long, SegmentFile> segments = new ConcurrentSkipListMap<>();

    private final int leastBytes;
    private final Queue<SegmentFile> spares = new ConcurrentLinkedQueue<>();
    private final Queue<SegmentFile> replaced = new ConcurrentLinkedQueue<>();
    private final AtomicLong fileBytes = new AtomicLong();

    /** The most that the files may take. */
    volatile long maxFileBytes = Long.MAX_VALUE;

    /**
     * Each start leaps ahead at random, so that no element can be made to look like a record. Nor does an id come again,
     * whose records and summary may still be in a file that lost its new name in a power cut.
     */
    private final AtomicLong nextId = new AtomicLong();

    /** Maps the segments that are there. Their records are for a {@link Recovery} to read. */
    SegmentLog(Path directory, Device device, int segmentBytes) throws IOException {
        this.directory = Folder.createDirectories(directory);
        this.device = device;
        this.leastBytes = segmentBytes;
        for (SegmentName name : namesNewestFirst()) {
            Path file = directory.resolve(name.toString());
            int length = (int) Math.min(Files.size(file), MAX_SEGMENT_BYTES);
            SegmentFile segment = new SegmentFile(this, name, file, Device.map(file, length));
            Map.Entry<Long, SegmentFile> before = segments.floorEntry(name.first());
            if (before != null && before.getValue().name.last() >= name.last()) {
                replaced.add(segment);
            } else {
                segments.put(name.first(), segment);
            }
            fileBytes.addAndGet(length);
            nextId.accumulateAndGet(name.id() + 1, Math::max);
        }
        nextId.addAndGet(new SecureRandom().nextLong() >>> (Long.SIZE - LEAP_BITS));
        deleteReplaced();
    }

    /** Lists the segments, and deletes any draft that a crash has left. */
    private List<SegmentName> namesNewestFirst() throws IOException {
        List<SegmentName> names = new ArrayList<>();
        try (Stream<Path> files = Files.list(directory)) {
            for (Path file : files.toList()) {
                String name = file.getFileName().toString();
                SegmentName.parse(name).ifPresent(names::add);
                if (name.endsWith(SegmentName.SUFFIX + DRAFT_SUFFIX)) {
                    Files.delete(file);
                }
            }
        }
        names.sort(Comparator.comparingLong(SegmentName::id).reversed());
        return names;
    }

    /** Returns the length of a segment that has no large record. */
    int usualLength() {
        long usual = Math.max(leastBytes, maxFileBytes == Long.MAX_VALUE ? 0 : maxFileBytes / MAX_USUAL_FILES);
        return (int) Math.min(usual, MAX_SEGMENT_BYTES);
    }

    long fileBytes() {
        return fileBytes.get();
    }

    boolean hasSpare() {
        return !spares.isEmpty();
    }

    /** Adds a segment with room for a record; {@link Device#allocate} explains {@code bulk}. One thread calls this at a time. */
    SegmentFile add(int footprint, boolean bulk) throws IOException {
        int length = Math.max(usualLength(), SegmentFile.HEADER_BYTES + footprint);
        SegmentName name = SegmentName.of(nextId.getAndIncrement());
        Path path = directory.resolve(name.toString());
        MappedByteBuffer buffer = reuse(length, path);
        if (buffer == null && length > maxFileBytes - fileBytes()) {
            throw new IOException(
                    "its files have reached their limit of " + maxFileBytes + " bytes, which max-bytes raises");
        }
        SegmentFile segment = new SegmentFile(this, name, path, buffer != null ? buffer : create(length, path, bulk));
        segment.setTouched(false);
        segments.put(name.first(), segment);
        return segment;
    }

    /**
     * Creates a segment that is to {@link #replace} some neighbours, and is no part of the log until then. It may exceed the
     * limit on the files, since it is what makes room.
     */
    SegmentFile draft(List<SegmentFile> run, long length) throws IOException {
        if (length > MAX_SEGMENT_BYTES) {
            throw new IOException("a file would need " + length + " bytes");
        }
        SegmentName name = new SegmentName(
                run.get(0).name.first(), run.get(run.size() - 1).name.last(), nextId.getAndIncrement());
        Path path = directory.resolve(name + DRAFT_SUFFIX);
        return new SegmentFile(this, name, path, create((int) length, path, false));
    }

    /** Puts a draft that is synced in the place of its run. The rename decides which of the two a later start reads. */
    void replace(List<SegmentFile> run, SegmentFile draft) throws IOException {
        Path path = directory.resolve(draft.name.toString());
        Files.move(draft.path, path, StandardCopyOption.ATOMIC_MOVE);
        draft.path = path;
        run.forEach(old -> segments.remove(old.name.first()));
        segments.put(draft.name.first(), draft);
        replaced.addAll(run);
    }

    /** Deletes the segments that were replaced, once the names of their replacements would survive a power cut. */
    void deleteReplaced() throws IOException {
        if (!replaced.isEmpty()) {
            device.force(directory);
        }
        for (SegmentFile old = replaced.peek(); old != null; old = replaced.peek()) {
            old.retired = true;
            delete(old);
            replaced.remove();
        }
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
            segments.remove(segment.name.first());
            spares.add(segment);
        }
    }

    /** Deletes all spares but a number. */
    void trim(int kept) throws IOException {
        deleteReplaced();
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
    void delete(SegmentFile spare) throws IOException {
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
