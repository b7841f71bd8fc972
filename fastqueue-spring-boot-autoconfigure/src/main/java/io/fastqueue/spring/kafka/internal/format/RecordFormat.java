package io.fastqueue.spring.kafka.internal.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fastqueue.Codec;
import io.fastqueue.ContextCodec;
import io.fastqueue.PushContext;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.function.Function;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;
import org.jspecify.annotations.Nullable;

/** Turns elements into records and back. The records are stored data, and docs/kafka.md fixes their format. */
public final class RecordFormat {

    /** About what a batch adds to each record: lengths, and the differences of its offset and time. */
    private static final int RECORD_OVERHEAD = 10;

    private final String topic;
    private final Codec<Object> codec;
    private final @Nullable ContextCodec contexts;
    private final Function<Object, byte[]> keyWriter;
    private volatile @Nullable Function<Object, ? extends @Nullable Object> keyOf;

    public RecordFormat(
            String topic, Codec<Object> codec, @Nullable ContextCodec contexts, Function<Object, byte[]> keyWriter) {
        this.topic = topic;
        this.codec = codec;
        this.contexts = contexts;
        this.keyWriter = keyWriter;
    }

    /** Sets the function that computes a record's key, unless one is set already. */
    public void keyBy(Function<Object, ? extends @Nullable Object> function) {
        if (keyOf == null) {
            keyOf = function;
        }
    }

    public boolean hasKey() {
        return keyOf != null;
    }

    /** Throws an {@link IllegalArgumentException} if the codec refuses the element. */
    public byte[] valueOf(Object element) {
        byte[] value = codec.encode(element);
        return element instanceof byte[] ? value.clone() : value;
    }

    /** Returns the key of an element's record, or null if the queue has no key. Throws what the key function throws. */
    public byte @Nullable [] keyOf(Object element) {
        Function<Object, ? extends @Nullable Object> function = keyOf;
        return function == null ? null : bytesOf(function.apply(element));
    }

    /** Returns the headers for a record that the current thread pushes: its trace and its MDC. */
    public Map<String, String> captureContext() {
        return contexts == null ? Map.of() : contexts.capture();
    }

    /** Returns the context that was captured as some headers, or null without {@code propagate-context}. */
    public @Nullable PushContext restoreContext(Map<String, String> headers) {
        return contexts == null ? null : contexts.restore(headers);
    }

    /** Returns about how many bytes a record takes in a batch. */
    public static int sizeOf(byte @Nullable [] key, byte[] value, Map<String, String> headers) {
        int size = RECORD_OVERHEAD + value.length + (key == null ? 0 : key.length);
        if (!headers.isEmpty()) {
            for (Map.Entry<String, String> header : headers.entrySet()) {
                size += header.getKey().length() + header.getValue().length();
            }
        }
        return size;
    }

    /** Returns a record to send. The partition applies only without a key: with one, the producer chooses. */
    public ProducerRecord<byte[], byte[]> write(
            int partition, byte @Nullable [] key, byte[] value, Map<String, String> headers) {
        ProducerRecord<byte[], byte[]> record = new ProducerRecord<>(topic, key == null ? partition : null, key, value);
        if (!headers.isEmpty()) {
            headers.forEach((name, text) -> record.headers().add(name, text.getBytes(UTF_8)));
        }
        return record;
    }

    /** Returns the codec of the contexts, or null without {@code propagate-context}. */
    @Nullable
    public ContextCodec contexts() {
        return contexts;
    }

    /** Returns the context that a record is handled in, if any. Of headers with one name the last counts, as in Spring Kafka. */
    @Nullable
    public PushContext contextOf(Headers headers) {
        if (contexts == null) {
            return null;
        }
        Map<String, String> text = new HashMap<>();
        for (Header header : headers) {
            if (header.value() != null) {
                text.put(header.key(), new String(header.value(), UTF_8));
            }
        }
        return contexts.restore(text);
    }

    /** A null key becomes an empty one, so that all elements with that key share a partition too. */
    private byte[] bytesOf(@Nullable Object key) {
        if (key == null) {
            return new byte[0];
        }
        if (key instanceof byte[] bytes) {
            return bytes.clone();
        }
        if (key instanceof Enum<?> constant) {
            return constant.name().getBytes(UTF_8);
        }
        if (key instanceof CharSequence
                || key instanceof Number
                || key instanceof UUID
                || key instanceof Boolean
                || key instanceof Character) {
            return key.toString().getBytes(UTF_8);
        }
        return keyWriter.apply(key);
    }

    public Object read(byte @Nullable [] value) {
        if (value == null) {
            throw new SerializationException("The record's value is null");
        }
        return Objects.requireNonNull(codec.decode(value), "The codec returned null");
    }

    /** Returns what a dead letter or a leftover shows: its element, or its bytes if those cannot be read. */
    public Object readOrBytes(byte @Nullable [] value) {
        try {
            return read(value);
        } catch (RuntimeException | StackOverflowError unreadable) {
            return value == null ? new byte[0] : value;
        }
    }
}
