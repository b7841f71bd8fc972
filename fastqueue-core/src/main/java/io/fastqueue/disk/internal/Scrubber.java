package io.fastqueue.disk.internal;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;

/**
 * Makes a file safe to use through a mapping, where an error would kill the JVM, by first using it through calls that throw.
 * A block that cannot be read is written over with zeros, and is ordinary damage from then on. A block of zeros is written
 * again, since it may be a hole with no space behind it.
 */
final class Scrubber {
    static final int BLOCK_BYTES = 4096;

    private static final int CHUNK_BYTES = 64 * BLOCK_BYTES;
    private static final byte[] ZEROS = new byte[BLOCK_BYTES];

    private Scrubber() {}

    /** Scrubs the start of a file, which nobody writes meanwhile. Returns the end of the last block that is lost, or 0. */
    static int scrub(Device device, Path file, int length) throws IOException {
        byte[] chunk = new byte[Math.min(length, CHUNK_BYTES)];
        int lostTo = 0;
        for (int start = 0; start < length; start += CHUNK_BYTES) {
            int bytes = Math.min(CHUNK_BYTES, length - start);
            boolean whole = tryRead(device, file, start, chunk, bytes);
            for (int at = 0; at < bytes; at += BLOCK_BYTES) {
                int block = Math.min(BLOCK_BYTES, bytes - at);
                boolean lost = !whole && isLost(device, file, start + at, chunk, block);
                int from = whole ? at : 0;
                if (lost || Arrays.equals(chunk, from, from + block, ZEROS, 0, block)) {
                    device.write(file, start + at, Arrays.copyOf(ZEROS, block));
                }
                lostTo = lost ? start + at + block : lostTo;
            }
        }
        return lostTo;
    }

    /** An outage of the whole disk must destroy nothing, so a block is given up only if it still fails after a synced write. */
    private static boolean isLost(Device device, Path file, int at, byte[] into, int length) throws IOException {
        if (tryRead(device, file, at, into, length)) {
            return false;
        }
        Path probe = Folder.createIfAbsent(file.resolveSibling("probe" + SegmentPool.SUFFIX));
        device.forceFile(probe);
        Files.delete(probe);
        return !tryRead(device, file, at, into, length);
    }

    private static boolean tryRead(Device device, Path file, int at, byte[] into, int length) throws IOException {
        try {
            device.read(file, at, into, length);
            return true;
        } catch (FileNotFoundException cannotOpen) {
            throw cannotOpen;
        } catch (IOException e) {
            return false;
        }
    }
}
