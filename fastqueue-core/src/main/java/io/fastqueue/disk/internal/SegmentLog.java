package io.fastqueue.disk.internal;

import io.fastqueue.disk.internal.SegmentPool.MappedFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Queue;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The segments in one directory, in the order of their {@linkplain SegmentName names}. A segment whose records are all
 * finished is <em>retired</em>, wherever it is in the log, and its file goes back to the {@link SegmentPool}.
 */
final class SegmentLog {
    private static final int LEAP_BITS = 36;

    /** The segments of dead letters and of transactions are so many times smaller than the backlog's. */
    private static final int SIDE_LOG_DIVISOR = 16;

    final Path directory;
    final Device device;
    final SegmentPool pool;

    /** The segments by {@link SegmentName#first}. */
    final ConcurrentSkipListMap<Long, SegmentFile> segments = new ConcurrentSkipListMap<>();

    /** Why the latest {@linkplain SegmentFile#scrub scrub} has failed, or null. */
    volatile @Nullable String unreadable;

    private final Manifest manifest;
    private final @Nullable SegmentPool lender;
    private final Queue<SegmentFile> replaced = new ConcurrentLinkedQueue<>();

    /**
     * Each start leaps ahead at random, so that no element can be made to look like a record. Nor does an id come again,
     * whose records and summary may still be in a file that lost its new name in a power cut.
     */
    private final AtomicLong nextId = new AtomicLong();

    /**
     * Maps the segments that are there, and reports those that the manifest lists and that are not. Their records are for a
     * {@link Recovery} to read.
     *
     * @param lender the pool whose reserve it may use on a full volume
     */
    SegmentLog(Path directory, Manifest manifest, Damage damage, boolean backlog, @Nullable SegmentPool lender)
            throws IOException {
        this.directory = Folder.createDirectories(directory);
        this.device = manifest.device;
        this.manifest = manifest;
        this.lender = lender;
        int segmentBytes = device.segmentBytes() / (backlog ? 1 : SIDE_LOG_DIVISOR);
        this.pool = new SegmentPool(directory, manifest, segmentBytes, backlog, nextId);
        Map<Long, Integer> listed = manifest.join(this);
        NavigableMap<Long, SegmentName> names = namesById();
        listed.forEach((id, syncedEnd) -> {
            if (!names.containsKey(id)) {
                damage.reportMissing(directory.resolve(SegmentName.of(id).toString()), syncedEnd);
            }
        });
        damage.log(); // now, since the next manifest will not list them
        for (SegmentName name : names.descendingMap().values()) {
            Path file = directory.resolve(name.toString());
            int length = (int) Math.min(Files.size(file), SegmentPool.MAX_FILE_BYTES);
            SegmentFile segment = new SegmentFile(this, name, pool.new MappedFile(file, length));
            segment.syncedEnd = listed.getOrDefault(name.id(), 0);
            segment.trusted = false;
            Map.Entry<Long, SegmentFile> before = segments.floorEntry(name.first());
            if (before != null && before.getValue().name.last() >= name.last()) {
                segment.file.length = 0; // it is not scrubbed, so it must not be a ready spare
                replaced.add(segment);
            } else {
                segments.put(name.first(), segment);
            }
            nextId.accumulateAndGet(name.id() + 1, Math::max);
        }
        nextId.addAndGet(new SecureRandom().nextLong() >>> (Long.SIZE - LEAP_BITS));
    }

    /** Lists the segments, and deletes the spares. */
    private NavigableMap<Long, SegmentName> namesById() throws IOException {
        NavigableMap<Long, SegmentName> names = new TreeMap<>();
        try (Stream<Path> files = Files.list(directory)) {
            for (Path file : files.toList()) {
                SegmentName.parse(file.getFileName().toString()).ifPresent(name -> names.put(name.id(), name));
                if (file.toString().endsWith(SegmentPool.SUFFIX)) {
                    device.tryDelete(file);
                }
            }
        }
        return names;
    }

    /** Adds a segment with room for a record; {@link Device#allocate} explains {@code bulk}. One thread calls this at a time. */
    SegmentFile add(int footprint, boolean bulk) throws IOException {
        int length = SegmentFile.HEADER_BYTES + footprint;
        MappedFile file;
        try {
            file = pool.take(length, bulk);
        } catch (IOException noSpace) {
            if (lender == null) {
                throw noSpace;
            }
            file = lender.lend(length, noSpace);
        }
        SegmentName name = SegmentName.of(nextId.getAndIncrement());
        try {
            file.moveTo(directory.resolve(name.toString()));
        } catch (IOException e) {
            file.length = 0; // a ready spare would count as room
            file.release();
            throw e;
        }
        SegmentFile segment = new SegmentFile(this, name, file);
        segment.setTouched(false);
        segments.put(name.first(), segment);
        return segment;
    }

    /**
     * Creates a segment that is to {@link #replace} some neighbours, and is no part of the log until then. It may exceed the
     * limit on the files and use the reserve, since it is what makes room.
     */
    SegmentFile draft(List<SegmentFile> run, long length) throws IOException {
        if (length > SegmentPool.MAX_FILE_BYTES) {
            throw new IOException("a file would need " + length + " bytes");
        }
        MappedFile file;
        try {
            file = pool.allocate((int) length, false, Long.MAX_VALUE);
        } catch (IOException noSpace) {
            file = pool.lend((int) length, noSpace);
            file.rename();
            file.shorten((int) length);
        }
        long first = run.get(0).name.first();
        long last = run.get(run.size() - 1).name.last();
        return new SegmentFile(this, new SegmentName(first, last, nextId.getAndIncrement()), file);
    }

    /** Puts a draft that is synced in the place of its run. The rename decides which of the two a later start reads. */
    void replace(List<SegmentFile> run, SegmentFile draft) throws IOException {
        draft.file.moveTo(directory.resolve(draft.name.toString()));
        draft.path = draft.file.path;
        run.forEach(old -> segments.remove(old.name.first()));
        segments.put(draft.name.first(), draft);
        replaced.addAll(run);
    }

    /** Frees the segments that were replaced, once the names of their replacements would survive a power cut. */
    void deleteReplaced() throws IOException {
        if (!replaced.isEmpty()) {
            forceNames();
        }
        for (SegmentFile old = replaced.peek(); old != null; old = replaced.peek()) {
            delete(old);
            replaced.remove();
        }
    }

    /** Frees a segment that is no part of the log, and whose records no start may find. */
    void delete(SegmentFile segment) throws IOException {
        segment.retired = true;
        segment.file.rename();
        segment.file.release();
    }

    /** The manifest goes first, so that after a power cut it does not list a name that has been given up. */
    void forceNames() throws IOException {
        manifest.force();
        device.force(directory);
    }

    /** Takes a sealed segment out of the log. Nobody may use its buffer afterwards. */
    void retire(SegmentFile segment) {
        if (!segment.retired) {
            segment.retired = true;
            segments.remove(segment.name.first());
            segment.file.release();
        }
    }

    /** Frees the space of all spares but a number. */
    void trim(int kept) throws IOException {
        deleteReplaced();
        pool.trim(kept);
    }

    /** Deletes the spares and syncs the states, so that a power cut after a shutdown brings no finished element back. */
    void close() throws IOException {
        deleteReplaced();
        pool.close(!segments.isEmpty());
        for (SegmentFile segment : segments.values()) {
            segment.force(0, segment.length);
        }
        forceNames();
    }
}
