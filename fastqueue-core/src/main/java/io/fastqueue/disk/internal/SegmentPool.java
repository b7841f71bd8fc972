package io.fastqueue.disk.internal;

import java.io.IOException;
import java.nio.MappedByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Deque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The files of a {@link SegmentLog}, and the space that they take. A file that holds no segment is a <em>spare</em>. A few
 * spares are kept ready, since writing to a file that is in the cache is ten times as fast as to a new one.
 *
 * <p>The other spares are emptied, and not deleted. Only the garbage collector can end a mapping, so those of deleted files
 * would pile up, while the mapping of an emptied file is good again once the file has grown. Windows can neither shorten nor
 * delete a mapped file, so there a spare just keeps its size.
 *
 * <p>The backlog's pool holds one ready spare back from pushes. On a full volume, that <em>reserve</em> takes the dead letters
 * and the scattered records that keep the other files from being freed.
 */
final class SegmentPool {
    static final String SUFFIX = ".spare";
    static final int MAX_FILE_BYTES = 1 << 30;

    /** Beyond so many files they grow, up to a factor, since the number of a process's mappings is limited. */
    private static final int MAX_SMALL_FILES = 1024;

    private static final int MAX_GROWTH = 16;

    /** A file with its mapping, which may reach beyond its end. It belongs to the thread that has taken it from the pool. */
    final class MappedFile {
        final MappedByteBuffer buffer;
        Path path;

        /** How much of it may be used. */
        int length;

        /** What it counts in {@link #fileBytes}. That is more than its length if it could not be shortened. */
        private int size;

        MappedFile(Path path, int capacity) throws IOException {
            this.path = path;
            this.buffer = device.map(path, capacity);
            setSize(capacity);
            length = capacity;
        }

        private void setSize(int bytes) {
            fileBytes.addAndGet((long) bytes - size);
            size = bytes;
        }

        void moveTo(Path target) throws IOException {
            manifest.forget(path);
            device.move(path, target);
            path = target;
        }

        /** Gives it a name that no start takes for a segment. */
        void rename() throws IOException {
            if (!path.toString().endsWith(SUFFIX) && Files.exists(path)) {
                moveTo(directory.resolve(path.getFileName() + SUFFIX));
            }
        }

        /** The monitor keeps {@link SegmentFile#force} from writing beyond the end. */
        synchronized void shorten(int bytes) {
            length = bytes;
            if (size > bytes && (Files.notExists(path) || device.tryShorten(path, bytes))) {
                setSize(bytes);
            }
        }

        /** Makes it a spare. Nobody may use its buffer afterwards. */
        void release() {
            (length == usualLength() ? ready : surplus).addFirst(this);
        }
    }

    /** The most that the files may take. */
    volatile long maxFileBytes = Long.MAX_VALUE;

    private final Path directory;
    private final Device device;
    private final Manifest manifest;
    private final int leastLength;
    private final int reserved;
    private final AtomicLong nextId;
    private final AtomicLong fileBytes = new AtomicLong();
    private final Deque<MappedFile> ready = new ConcurrentLinkedDeque<>();
    private final Deque<MappedFile> surplus = new ConcurrentLinkedDeque<>();
    private final Queue<MappedFile> emptied = new ConcurrentLinkedQueue<>();

    SegmentPool(Path directory, Manifest manifest, int leastLength, boolean hasReserve, AtomicLong nextId) {
        this.directory = directory;
        this.device = manifest.device;
        this.manifest = manifest;
        this.leastLength = leastLength;
        this.reserved = hasReserve ? 1 : 0;
        this.nextId = nextId;
    }

    /** Returns the length of a segment that has no large record. */
    int usualLength() {
        long growth = Long.highestOneBit(fileBytes() / MAX_SMALL_FILES / leastLength);
        return leastLength * (int) Math.max(1, Math.min(growth, MAX_GROWTH));
    }

    long fileBytes() {
        return fileBytes.get();
    }

    boolean hasSpare() {
        return ready.size() > reserved;
    }

    /** Returns whether there would be room for a file if all segments were finished. */
    boolean couldHold(int length) {
        return length <= usualLength()
                || length + (long) leastLength <= Math.min(maxFileBytes, fileBytes() + device.freeBytes(directory));
    }

    /** Returns a file of at least some length, and leaves the reserve. {@link Device#allocate} explains {@code bulk}. */
    MappedFile take(int length, boolean bulk) throws IOException {
        fillReserve();
        while (hasSpare()) {
            MappedFile spare = ready.poll();
            if (spare != null && spare.length >= length && Files.exists(spare.path)) {
                return spare;
            } else if (spare != null) {
                surplus.add(spare);
            }
        }
        return allocate(Math.max(length, usualLength()), bulk, maxFileBytes);
    }

    void fillReserve() throws IOException {
        if (ready.size() < reserved) {
            ready.add(allocate(usualLength(), false, maxFileBytes));
        }
    }

    /** Returns a ready spare, be it the reserve, in place of a file that could not be allocated. */
    MappedFile lend(int length, IOException noSpace) throws IOException {
        for (MappedFile spare : List.copyOf(ready)) {
            if (spare.length >= length && ready.remove(spare)) {
                return spare;
            }
        }
        throw noSpace;
    }

    /** Returns a spare of exactly some length, unless the files would then exceed a limit. */
    MappedFile allocate(int length, boolean bulk, long limit) throws IOException {
        emptySurplus();
        MappedFile file = takeEmptied(length);
        try {
            if (length > file.size && length - file.size > limit - fileBytes()) {
                throw new IOException(
                        "its files have reached their limit of " + limit + " bytes, which max-bytes raises");
            }
            file.setSize(Math.max(file.size, length));
            device.allocate(file.path, length, bulk);
            file.length = length;
            return file;
        } catch (IOException | RuntimeException | Error e) {
            file.shorten(0);
            emptied.add(file);
            throw e;
        }
    }

    /** A new mapping has one of few sizes, so that it will serve again. */
    private MappedFile takeEmptied(int length) throws IOException {
        for (MappedFile spare : List.copyOf(emptied)) {
            if (spare.buffer.capacity() >= length && emptied.remove(spare) && Files.exists(spare.path)) {
                return spare;
            }
        }
        Path path = Folder.createFile(directory.resolve(SegmentName.of(nextId.getAndIncrement()) + SUFFIX));
        try {
            MappedFile file = new MappedFile(path, Math.max(usualLength(), Integer.highestOneBit(length - 1) << 1));
            file.shorten(0);
            return file;
        } catch (IOException | RuntimeException | Error e) {
            device.tryDelete(path);
            throw e;
        }
    }

    /** Empties all spares but the reserve and a number. */
    void trim(int kept) throws IOException {
        List.copyOf(ready).stream()
                .skip((long) kept + reserved)
                .filter(ready::remove)
                .forEach(surplus::add);
        emptySurplus();
    }

    /** The new name comes first, since an empty segment is damage to the next start. */
    private void emptySurplus() throws IOException {
        for (MappedFile spare = surplus.poll(); spare != null; spare = surplus.poll()) {
            try {
                spare.rename();
            } catch (IOException e) {
                surplus.add(spare);
                throw e;
            }
            spare.shorten(0);
            emptied.add(spare);
        }
    }

    /** Deletes the spares, but for the reserve if it is still needed. */
    void close(boolean keepsReserve) throws IOException {
        trim(keepsReserve ? 0 : -reserved);
        for (MappedFile reserve : ready) {
            reserve.rename();
        }
        emptied.forEach(spare -> device.tryDelete(spare.path));
    }
}
