package io.fastqueue.spring.kafka.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fastqueue.Codec;
import io.fastqueue.spring.internal.codec.Json;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.errors.SerializationException;
import org.jspecify.annotations.Nullable;

/** Turns elements into records and back. The records are stored data, and docs/kafka.md fixes their format. */
final class RecordFormat {

    private final String topic;
    private final Codec<Object> codec;
    private final Supplier<Json> keyJson;
    private volatile @Nullable Function<Object, ? extends @Nullable Object> keyOf;

    RecordFormat(String topic, Codec<Object> codec, Supplier<Json> keyJson) {
        this.topic = topic;
        this.codec = codec;
        this.keyJson = keyJson;
    }

    /** Gives the records a key, unless they have one. */
    void keyBy(Function<Object, ? extends @Nullable Object> function) {
        if (keyOf == null) {
            keyOf = function;
        }
    }

    boolean hasKey() {
        return keyOf != null;
    }

    /**
     * An element as it was at its push.
     *
     * @param key null if there was no key function yet, or if it threw
     */
    @SuppressWarnings("ArrayRecordComponent")
    record Encoded(byte @Nullable [] key, byte[] value) {}

    /** Throws an {@link IllegalArgumentException} if the codec refuses the element. */
    Encoded encode(Object element) {
        byte[] value = codec.encode(element);
        byte[] key;
        try {
            key = keyOf(element);
        } catch (RuntimeException e) {
            key = null; // the sender tries again, and keeps the element as unsendable
        }
        return new Encoded(key, element instanceof byte[] ? value.clone() : value);
    }

    /** Throws what the key function throws. */
    ProducerRecord<byte[], byte[]> write(Encoded element) {
        byte[] key = element.key == null && hasKey() ? keyOf(read(element.value)) : element.key;
        return new ProducerRecord<>(topic, key, element.value);
    }

    private byte @Nullable [] keyOf(Object element) {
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

    Object read(byte @Nullable [] value) {
        if (value == null) {
            throw new SerializationException("The record's value is null");
        }
        return codec.decode(value);
    }
}
