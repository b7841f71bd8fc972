package io.fastqueue.disk.internal;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * A file that lists the segments of a queue's logs, and how far each has been synced, so that a start can tell what is
 * missing. A segment is listed after its first sync, and taken off before its file gets another name. The list serves only to
 * report losses, so it is written in place, and a damaged entry is ignored.
 */
final class Manifest {
    private static final int ENTRY_BYTES = 16;

    final Device device;
    private final Path file;
    private final ByteBuffer found;
    private final List<SegmentLog> logs = new ArrayList<>();
    private final AtomicBoolean unsynced = new AtomicBoolean();

    /** Each listed segment's end. Guarded by this. */
    private Map<Path, Integer> listed = Map.of();

    /** Whether the file is known to have just that list. */
    private volatile boolean written;

    Manifest(Path file, Device device) throws IOException {
        this.file = Folder.createIfAbsent(file);
        this.device = device;
        Scrubber.scrub(device, file, (int) Files.size(file));
        this.found = ByteBuffer.wrap(Files.readAllBytes(file)).order(ByteOrder.LITTLE_ENDIAN);
    }

    /** Adds a log, and returns the ends that the last process listed for it, by segment id. All logs join before any is used. */
    Map<Long, Integer> join(SegmentLog log) {
        Map<Long, Integer> ends = new HashMap<>();
        for (found.rewind(); found.remaining() >= ENTRY_BYTES; ) {
            long id = found.getLong();
            int end = found.getInt();
            if (found.getInt() == check(logs.size(), id, end)) {
                ends.put(id, end);
            }
        }
        logs.add(log);
        return ends;
    }

    private static int check(int log, long id, int end) {
        return (int) (SegmentFile.mix(SegmentFile.mix(id, log), end) >>> Integer.SIZE) | 1;
    }

    /** Takes a file off the list. It has left its log. */
    synchronized void forget(Path path) throws IOException {
        try {
            if (!written || listed.containsKey(path)) {
                update();
            }
        } catch (IOException noSpace) {
            if (!device.tryShorten(file, 0)) { // an empty list will do until there is space for a longer one
                throw noSpace;
            }
        }
    }

    /** Writes the list, if it has changed. */
    synchronized void update() throws IOException {
        List<SegmentFile> synced = logs.stream()
                .flatMap(log -> log.segments.values().stream())
                .filter(segment -> segment.syncedEnd > 0)
                .toList();
        Map<Path, Integer> ends = new HashMap<>();
        ByteBuffer entries = ByteBuffer.allocate(synced.size() * ENTRY_BYTES).order(ByteOrder.LITTLE_ENDIAN);
        for (SegmentFile segment : synced) {
            long id = segment.name.id();
            int end = segment.syncedEnd;
            ends.put(segment.path, end);
            entries.putLong(id).putInt(end).putInt(check(logs.indexOf(segment.log), id, end));
        }
        if (!written || !ends.equals(listed)) {
            written = false;
            device.write(file, 0, entries.array());
            written = device.tryShorten(file, entries.limit());
            listed = ends;
            unsynced.set(true);
        }
    }

    /** Returns once the list would survive a power cut. If that fails, the next update writes it again. */
    void force() throws IOException {
        try {
            if (unsynced.getAndSet(false)) {
                device.forceFile(file);
            }
        } catch (IOException e) {
            written = false;
            throw e;
        }
    }
}
