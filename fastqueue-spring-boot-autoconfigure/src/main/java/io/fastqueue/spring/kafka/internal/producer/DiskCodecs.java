package io.fastqueue.spring.kafka.internal.producer;

import io.fastqueue.Codec;
import io.fastqueue.ContextCodec;
import io.fastqueue.PushContext;
import io.fastqueue.QueueBuilder;
import io.fastqueue.disk.DiskQueue;
import java.nio.file.Path;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How a local queue on disk stores its records. The files are exactly those of a queue whose implementation is {@code disk},
 * so a backlog survives a switch between the two. They have no keys: the sender computes those from copies of the elements.
 */
final class DiskCodecs {

    private DiskCodecs() {}

    /** Opens the folder as {@link DiskQueue#open} does. */
    static DiskQueue<OutgoingRecord> open(
            QueueBuilder<OutgoingRecord> settings, Path directory, @Nullable ContextCodec contexts) {
        return contexts == null
                ? DiskQueue.open(settings, directory, new Values())
                : DiskQueue.open(settings, directory, new Values(), new Contexts(contexts));
    }

    /** Stores a record's value as it is, so that sending needs no second encoding. */
    private static final class Values implements Codec<OutgoingRecord> {
        @Override
        public byte[] encode(OutgoingRecord record) {
            return record.requireValue();
        }

        @Override
        public OutgoingRecord decode(byte[] bytes) {
            return new OutgoingRecord(null, bytes, Map.of());
        }
    }

    private record Contexts(ContextCodec codec) implements ContextCodec {
        @Override
        public Map<String, String> capture() {
            return codec.capture();
        }

        @Override
        public PushContext restore(Map<String, String> captured) {
            return new StoredContext(captured, codec);
        }
    }

    /** A context that keeps the text it was stored as, since that becomes the record's headers. */
    record StoredContext(Map<String, String> text, ContextCodec codec) implements PushContext {
        @Override
        public AutoCloseable enter() {
            return codec.restore(text).enter();
        }

        @Override
        public @Nullable String traceId() {
            return codec.restore(text).traceId();
        }
    }
}
