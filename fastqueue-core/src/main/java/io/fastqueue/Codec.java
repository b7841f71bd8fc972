package io.fastqueue;

import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * Turns the elements of a durable queue into bytes and back. Any thread may call it. What it writes is stored data, so a
 * later version must still read it.
 *
 * @param <T> the type of the elements
 */
public interface Codec<T> {
    /**
     * Encodes an element, at its push.
     *
     * @param element the element
     * @return its bytes, which the queue does not change
     * @throws IllegalArgumentException if a decoded copy would differ from the element; the push then throws that
     */
    byte[] encode(T element);

    /**
     * Decodes an element. If this throws, the bytes become a dead letter.
     *
     * @param bytes what {@link #encode} returned, in an array that the codec may keep but must not change
     * @return an element that equals the one which was pushed
     */
    T decode(byte[] bytes);

    /**
     * Returns the codec of text, which is stored as UTF-8. It refuses text with an unpaired surrogate.
     *
     * @return the codec
     */
    static Codec<String> ofString() {
        return new Codec<>() {
            @Override
            public byte[] encode(String text) {
                for (int i = 0; i < text.length(); i++) {
                    if (Character.isSurrogate(text.charAt(i))
                            && !Character.isSupplementaryCodePoint(text.codePointAt(i++))) {
                        throw new IllegalArgumentException(
                                "The text has an unpaired surrogate at index " + (i - 1) + ", which UTF-8 cannot hold");
                    }
                }
                return text.getBytes(UTF_8);
            }

            @Override
            public String decode(byte[] bytes) {
                return new String(bytes, UTF_8);
            }
        };
    }

    /**
     * Returns the codec of byte arrays, which are stored as they are.
     *
     * @return the codec
     */
    static Codec<byte[]> ofBytes() {
        return new Codec<>() {
            @Override
            public byte[] encode(byte[] bytes) {
                return bytes;
            }

            @Override
            public byte[] decode(byte[] bytes) {
                return bytes;
            }
        };
    }
}
