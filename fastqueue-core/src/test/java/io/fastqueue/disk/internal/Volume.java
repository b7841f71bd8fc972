package io.fastqueue.disk.internal;

import java.io.IOException;
import java.nio.MappedByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/** A device of a limited size. It may have Windows' rules, and any of its calls may be made to fail. */
final class Volume extends SmallDevice {
    static final int SEGMENT_BYTES = 16 << 10;

    /** Is asked before each call, and may throw. */
    interface Fault {
        void before(String call, Path file, int from, int to) throws IOException;
    }

    final AtomicInteger mappings = new AtomicInteger();
    volatile Fault fault = (call, file, from, to) -> {};
    volatile long capacity = Long.MAX_VALUE;

    /** A file that has been mapped can then be neither shortened nor deleted, as if the collector never ran. */
    volatile boolean windows;

    private final Path root;
    private final Set<Object> mapped = ConcurrentHashMap.newKeySet();

    Volume(Path root) {
        super(SEGMENT_BYTES);
        this.root = root;
    }

    /** Returns what the segments and spares take. */
    long usedBytes() {
        Path folder = root.resolve(QUEUE);
        return Stream.of(folder, folder.resolve("dead-letters"), folder.resolve("transactions"))
                .flatMap(each -> Stream.ofNullable(each.toFile().listFiles()).flatMap(Stream::of))
                .filter(file -> file.getName().contains(".seg"))
                .mapToLong(file -> file.length())
                .sum();
    }

    private static Object keyOf(Path file) throws IOException {
        return Files.readAttributes(file, BasicFileAttributes.class).fileKey();
    }

    private boolean allows(String call, Path file) {
        try {
            fault.before(call, file, 0, 0);
            return !(windows && mapped.contains(keyOf(file)));
        } catch (IOException e) {
            return false;
        }
    }

    @Override
    long freeBytes(Path directory) {
        return Math.min(capacity - usedBytes(), 1L << 40);
    }

    @Override
    synchronized void allocate(Path file, int length, boolean bulk) throws IOException {
        fault.before("allocate", file, 0, length);
        if (capacity != Long.MAX_VALUE && length - Files.size(file) > freeBytes(root)) {
            throw new IOException("No space left on device");
        }
        super.allocate(file, length, bulk);
    }

    @Override
    MappedByteBuffer map(Path file, int length) throws IOException {
        fault.before("map", file, 0, length);
        mappings.incrementAndGet();
        mapped.add(keyOf(file));
        return super.map(file, length);
    }

    @Override
    void force(SegmentFile segment, int from, int to) throws IOException {
        fault.before("force", segment.path, from, to);
    }

    @Override
    void force(Path directory) throws IOException {
        fault.before("force names", directory, 0, 0);
    }

    @Override
    void forceFile(Path file) throws IOException {
        fault.before("force file", file, 0, 0);
    }

    @Override
    void read(Path file, int at, byte[] into, int length) throws IOException {
        fault.before("read", file, at, at + length);
        super.read(file, at, into, length);
    }

    @Override
    void write(Path file, int at, byte[] bytes) throws IOException {
        fault.before("write", file, at, at + bytes.length);
        super.write(file, at, bytes);
    }

    @Override
    void move(Path file, Path target) throws IOException {
        fault.before("move", file, 0, 0);
        super.move(file, target);
    }

    @Override
    boolean tryShorten(Path file, int length) {
        return allows("shorten", file) && super.tryShorten(file, length);
    }

    @Override
    boolean tryDelete(Path file) {
        return allows("delete", file) && super.tryDelete(file);
    }
}
