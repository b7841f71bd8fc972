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

    /** Scrubs the start of a file, which nobody writes meanwhile. */
    static void scrub(Device device, Path file, int length) throws IOException {
        byte[] chunk = new byte[Math.min(length, CHUNK_BYTES)];
        for (int start = 0; start < length; start += CHUNK_BYTES) {
            int bytes = Math.min(CHUNK_BYTES, length - start);
            boolean readable = tryRead(device, file, start, chunk, bytes);
            for (int at = 0; at < bytes; at += BLOCK_BYTES) {
                int block = Math.min(BLOCK_BYTES, bytes - at);
                if (readable
                        ? Arrays.equals(chunk, at, at + block, ZEROS, 0, block)
                        : isLost(device, file, start + at, block)) {
                    device.write(file, start + at, Arrays.copyOf(ZEROS, block));
                }
            }
        }
    }

    /** An outage of the whole disk must destroy nothing, so a block is given up only if it still fails after a synced write. */
    private static boolean isLost(Device device, Path file, int at, int length) throws IOException {
        byte[] block = new byte[length];
        if (!tryRead(device, file, at, block, length)) {
            Path probe = Folder.createIfAbsent(file.resolveSibling("probe" + SegmentPool.SUFFIX));
            device.forceFile(probe);
            Files.delete(probe);
            if (!tryRead(device, file, at, block, length)) {
                return true;
            }
        }
        return Arrays.equals(block, 0, length, ZEROS, 0, length);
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
