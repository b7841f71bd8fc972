package io.fastqueue.disk.internal;

import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicInteger;

/** A device with small segments, which only pretends to sync. A test can fill it, or step into its syncs. */
public final class QuickDevice extends Device {
    public static final int SEGMENT_BYTES = 64 << 10;

    /** What happens in place of a sync. */
    public interface Sync {
        void run() throws IOException;
    }

    public final AtomicInteger backlogSyncs = new AtomicInteger();
    public volatile Sync onBacklogSync = () -> {};
    public volatile Sync onLetterSync = () -> {};
    public volatile boolean full;

    public volatile long maxFileBytes = 64L << 20;

    @Override
    int segmentBytes() {
        return SEGMENT_BYTES;
    }

    @Override
    long defaultMaxFileBytes() {
        return maxFileBytes;
    }

    @Override
    void allocate(Path file, int length, boolean bulk) throws IOException {
        if (full) {
            throw new IOException("No space left on device");
        }
        super.allocate(file, length, bulk);
    }

    @Override
    void force(SegmentFile segment, int from, int to) throws IOException {
        if (segment.log.directory.endsWith("dead-letters")) {
            onLetterSync.run();
        } else {
            backlogSyncs.incrementAndGet();
            onBacklogSync.run();
        }
    }

    @Override
    void force(Path directory) {}

    @Override
    void forceFile(Path file) {}
}
