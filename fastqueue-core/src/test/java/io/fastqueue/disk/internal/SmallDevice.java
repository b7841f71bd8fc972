package io.fastqueue.disk.internal;

import io.fastqueue.Codec;
import io.fastqueue.QueueBuilder;
import io.fastqueue.disk.DiskQueue;
import java.io.IOException;
import java.nio.file.Path;

/** Has small segments, and does not wait for the disk. */
class SmallDevice extends Device {
    static final String QUEUE = "q";

    private final int segmentBytes;

    SmallDevice(int segmentBytes) {
        this.segmentBytes = segmentBytes;
    }

    DiskQueue<String> open(Path directory) {
        return open(QueueBuilder.named(QUEUE), directory);
    }

    DiskQueue<String> open(QueueBuilder<String> settings, Path directory) {
        return LogQueue.open(settings, directory, Codec.ofString(), null, this);
    }

    @Override
    int segmentBytes() {
        return segmentBytes;
    }

    @Override
    long defaultMaxFileBytes() {
        return 1024L * segmentBytes;
    }

    @Override
    void force(SegmentFile segment, int from, int to) throws IOException {}

    @Override
    void force(Path directory) throws IOException {}

    @Override
    void forceFile(Path file) throws IOException {}
}
