package io.fastqueue.disk.internal;

import io.fastqueue.worker.internal.FailureLog;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;

/** Sets damaged bytes aside in a folder of their own, and counts and logs each place once. */
final class Damage {
    private final Path directory;
    private final FailureLog log;
    private final Set<String> found = ConcurrentHashMap.newKeySet();
    private final Queue<String> unlogged = new ConcurrentLinkedQueue<>();

    Damage(Path directory, FailureLog log) {
        this.directory = directory;
        this.log = log;
    }

    /** Reports a range of a segment. It may reach beyond the end of a file that was cut short. */
    void report(SegmentFile segment, int from, int to) {
        Path copy = directory.resolve(segment.path.getFileName() + "." + from);
        if (Files.exists(copy) || !found.add(copy.toString())) {
            return;
        }
        String where;
        try {
            Folder.createDirectories(directory);
            save(segment, Math.min(from, segment.length), Math.min(to, segment.length), Folder.createFile(copy));
            where = "They are set aside in " + copy;
        } catch (IOException e) {
            where = "They could not be set aside (" + e + ")";
        }
        unlogged.add(" has " + (to - from) + " damaged or missing bytes in " + segment.path + " at offset " + from
                + ", and has lost any elements there. " + where + ". The rest is delivered.");
    }

    /** Reports a segment whose file has gone. */
    void reportMissing(Path file, int bytes) {
        found.add(file.toString());
        unlogged.add(" has " + bytes + " missing bytes in " + file + ", which has been deleted, and has lost any"
                + " elements there. The rest is delivered.");
    }

    /** Logs what has been reported. The caller has no lock, since a log's appender may use this queue. */
    void log() {
        for (String line = unlogged.poll(); line != null; line = unlogged.poll()) {
            log.always(System.Logger.Level.ERROR, line);
        }
    }

    private static void save(SegmentFile segment, int from, int to, Path copy) throws IOException {
        byte[] chunk = new byte[Math.min(to - from, 64 << 10)];
        try (RandomAccessFile out = new RandomAccessFile(copy.toFile(), "rw")) {
            for (int at = from; at < to; at += chunk.length) {
                int length = Math.min(chunk.length, to - at);
                segment.buffer.get(at, chunk, 0, length);
                out.write(chunk, 0, length);
            }
        }
    }

    long count() {
        return found.size();
    }
}
