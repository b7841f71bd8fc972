package io.fastqueue.spring.kafka.internal.producer;

import io.fastqueue.Codec;
import io.fastqueue.ContextCodec;
import io.fastqueue.QueueBuilder;
import io.fastqueue.disk.DiskQueue;
import java.nio.file.Path;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How a local queue on disk stores a record: as its value, so that sending needs no second encoding. The files are exactly
 * those of a queue whose implementation is {@code disk}, so a backlog survives a switch between the two. They have no keys:
 * the sender computes those from copies of the elements.
 */
final class DiskCodec implements Codec<OutgoingRecord> {

    /** Opens the folder as {@link DiskQueue#open} does. */
    static DiskQueue<OutgoingRecord> open(
            QueueBuilder<OutgoingRecord> settings, Path directory, @Nullable ContextCodec contexts) {
        return contexts == null
                ? DiskQueue.open(settings, directory, new DiskCodec())
                : DiskQueue.open(settings, directory, new DiskCodec(), contexts);
    }

    @Override
    public byte[] encode(OutgoingRecord record) {
        return record.requireValue();
    }

    @Override
    public OutgoingRecord decode(byte[] bytes) {
        return new OutgoingRecord(null, bytes, Map.of());
    }
}
