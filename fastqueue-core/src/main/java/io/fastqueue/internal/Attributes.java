package io.fastqueue.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The text that a durable queue stores beside an element: names and values, each as its length and then UTF-8. */
public final class Attributes {
    public static final byte[] NONE = {};

    /** The name of the hash of an element's key, which a queue with a limit per key stores. */
    public static final String KEY = "fastqueue.key";

    private Attributes() {}

    public static byte[] encode(Map<String, String> attributes) {
        if (attributes.isEmpty()) {
            return NONE;
        }
        List<byte[]> texts = new ArrayList<>();
        attributes.forEach((name, value) -> {
            texts.add(name.getBytes(UTF_8));
            texts.add(value.getBytes(UTF_8));
        });
        int length = 0;
        for (byte[] text : texts) {
            length += Integer.BYTES + text.length;
        }
        ByteBuffer out = ByteBuffer.allocate(length).order(ByteOrder.LITTLE_ENDIAN);
        texts.forEach(text -> out.putInt(text.length).put(text));
        return out.array();
    }

    /** Returns encoded attributes with the hash of a key before them. */
    public static byte[] withKey(String hash, byte[] others) {
        byte[] key = encode(Map.of(KEY, hash));
        return ByteBuffer.allocate(key.length + others.length)
                .put(key)
                .put(others)
                .array();
    }

    /** Returns the hash of the key, if the bytes have one and are not damaged. */
    public static Optional<String> keyIn(byte[] bytes) {
        try {
            return Optional.ofNullable(decode(bytes).get(KEY));
        } catch (RuntimeException damaged) {
            return Optional.empty();
        }
    }

    /** Throws an unchecked exception if the bytes are malformed. */
    public static Map<String, String> decode(byte[] bytes) {
        Map<String, String> attributes = new LinkedHashMap<>();
        for (ByteBuffer in = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN); in.hasRemaining(); ) {
            attributes.put(text(in, bytes), text(in, bytes));
        }
        return attributes;
    }

    private static String text(ByteBuffer in, byte[] bytes) {
        int length = in.getInt();
        String text = new String(bytes, in.position(), length, UTF_8);
        in.position(in.position() + length);
        return text;
    }
}
