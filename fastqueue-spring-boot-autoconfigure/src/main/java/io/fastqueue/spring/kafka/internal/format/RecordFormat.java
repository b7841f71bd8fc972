package io.fastqueue.spring.kafka.internal.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fastqueue.Codec;
import io.fastqueue.ContextCodec;
import io.fastqueue.PushContext;
import io.fastqueue.spring.internal.codec.Json;
import io.fastqueue.spring.kafka.internal.producer.Outgoing;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.Supplier;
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
    private final Supplier<Json> keyJson;
    private volatile @Nullable Function<Object, ? extends @Nullable Object> keyOf;

    public RecordFormat(String topic, Codec<Object> codec, @Nullable ContextCodec contexts, Supplier<Json> keyJson) {
        this.topic = topic;
        this.codec = codec;
        this.contexts = contexts;
        this.keyJson = keyJson;
    }

    /** Gives the records a key, unless they have one. */
    public void keyBy(Function<Object, ? extends @Nullable Object> function) {
        if (keyOf == null) {
            keyOf = function;
        }
    }

    public boolean hasKey() {
        return keyOf != null;
    }

    /**
     * An element as it was at its push.
     *
     * @param key null if there was no key function yet, or if it threw
     * @param context the trace and the MDC, which become the record's headers
     */
    @SuppressWarnings("ArrayRecordComponent")
    public record Encoded(byte @Nullable [] key, byte[] value, Map<String, String> context) {}

    /** Throws an {@link IllegalArgumentException} if the codec refuses the element. */
    public Encoded encode(Object element) {
        byte[] value = valueOf(element);
        byte[] key;
        try {
            key = computeKey(element);
        } catch (RuntimeException e) {
            key = null; // the sender tries again, and keeps the element as unsendable
        }
        return new Encoded(key, value, contexts == null ? Map.of() : contexts.capture());
    }

    /** Throws an {@link IllegalArgumentException} if the codec refuses the element. */
    public byte[] valueOf(Object element) {
        byte[] value = codec.encode(element);
        return element instanceof byte[] ? value.clone() : value;
    }

    /** Returns the key of an element's record, if it has one. Throws what the key function throws. */
    public byte @Nullable [] keyOf(Encoded element) {
        return element.key == null && hasKey() ? computeKey(read(element.value)) : element.key;
    }

    /** Returns about how many bytes the record of an element takes, once its key is known. */
    public static int sizeOf(Encoded element, Outgoing outgoing) {
        int size = RECORD_OVERHEAD + element.value.length + (outgoing.key == null ? 0 : outgoing.key.length);
        Map<String, String> headers = outgoing.headers(element);
        if (!headers.isEmpty()) {
            for (Map.Entry<String, String> header : headers.entrySet()) {
                size += header.getKey().length() + header.getValue().length();
            }
        }
        return size;
    }

    /** Returns the record of an element that has its lane. With a key, the producer chooses the partition. */
    public ProducerRecord<byte[], byte[]> write(Encoded element, Outgoing outgoing) {
        Integer partition = outgoing.key == null ? outgoing.partition : null;
        ProducerRecord<byte[], byte[]> record = new ProducerRecord<>(topic, partition, outgoing.key, element.value);
        Map<String, String> headers = outgoing.headers(element);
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

    private byte @Nullable [] computeKey(Object element) {
        Function<Object, ? extends @Nullable Object> function = keyOf;
        return function == null ? null : bytesOf(function.apply(element));
    }

    /** Null is a key like any other, so it must not leave the choice of a partition open. */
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
        return keyJson.get().write(key);
    }

    public Object read(byte @Nullable [] value) {
        if (value == null) {
            throw new SerializationException("The record's value is null");
        }
        return codec.decode(value);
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
