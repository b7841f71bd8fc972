package io.fastqueue.spring.kafka.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.UUID;
import java.util.function.Function;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.serialization.Deserializer;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.serialization.Serializer;
import org.jspecify.annotations.Nullable;

/** Turns elements into records and back. The records are stored data, and docs/kafka.md fixes their format. */
final class RecordFormat {

    private final String topic;
    private final Class<?> type;
    private final Serializer<Object> writer;
    private final Deserializer<?> reader;
    private final @Nullable Serializer<Object> jsonWriter;
    private volatile @Nullable Function<Object, ? extends @Nullable Object> keyOf;

    /** Creates the format of a topic. {@code json} may be null only for a type that {@link #isPlain is plain}. */
    @SuppressWarnings("unchecked")
    RecordFormat(String topic, Class<?> type, @Nullable Json json) {
        this.topic = topic;
        this.type = type;
        this.jsonWriter = json == null ? null : json.serializer();
        if (json == null || isPlain(type)) {
            Serde<Object> plain = (Serde<Object>) Serdes.serdeFrom(type);
            this.writer = plain.serializer();
            this.reader = plain.deserializer();
        } else {
            this.writer = json.serializer();
            this.reader = json.deserializer(type);
        }
    }

    /** Returns whether elements of a type are stored as they are. */
    static boolean isPlain(Class<?> type) {
        return type == String.class || type == byte[].class;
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

    ProducerRecord<byte[], byte[]> write(Object element) {
        Function<Object, ? extends @Nullable Object> function = keyOf;
        byte[] value = writer.serialize(topic, type.cast(element));
        return new ProducerRecord<>(topic, function == null ? null : bytesOf(function.apply(element)), value);
    }

    /** Null is a key like any other, so it must not leave the choice of a partition open. */
    private byte[] bytesOf(@Nullable Object key) {
        if (key == null) {
            return new byte[0];
        }
        if (key instanceof byte[] bytes) {
            return bytes;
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
        if (jsonWriter == null) {
            throw new SerializationException("A key of " + key.getClass()
                    + " is written as JSON. Add the dependency org.springframework.boot:spring-boot-starter-json.");
        }
        return jsonWriter.serialize(topic, key);
    }

    Object read(byte @Nullable [] value) {
        Object element = value == null ? null : reader.deserialize(topic, value);
        if (element == null) {
            throw new SerializationException("The record's value is null");
        }
        return element;
    }
}
