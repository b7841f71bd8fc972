package io.fastqueue.internal.backend;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * What waits in a queue, by key. The endpoint, the troubles and {@code discardKey} all go through this. A {@link Backend}
 * that knows its elements' keys has {@linkplain Backend#keys one of its own}. For any other, the consumer answers.
 *
 * <p>Keys are told apart by their {@linkplain #textOf text}, since that is what an operator types and a database stores.
 */
public interface KeyBacklog {

    /**
     * What waits under one key.
     *
     * @param key its text, which is user data
     * @param count how many elements wait, delayed ones included
     * @param oldestAge for how long the oldest of them has waited, or zero if all are delayed
     * @param attempts how many calls for that element have counted against the retry limit
     * @param nextDueAt the time that the key waits for, or null if it waits for none
     * @param lastError the class of what the key's last call threw, or null if that is not known or did not throw
     */
    record Figures(
            String key,
            int count,
            Duration oldestAge,
            int attempts,
            @Nullable Instant nextDueAt,
            @Nullable String lastError) {}

    /** Returns up to {@code limit} keys, those with the most elements first. An operator has asked, so it may take a while. */
    List<Figures> largest(int limit);

    /** Returns the first of {@link #largest}, as far as that is known cheaply. Monitoring asks while a queue has a backlog. */
    default Optional<Figures> largestKnown() {
        return largest(1).stream().findFirst();
    }

    /** Removes all elements of a key, delayed ones too, but for those in a call. Returns their number. */
    int discard(String key);

    /** Returns that of a queue whose backend has one, and otherwise null. */
    static @Nullable KeyBacklog ofBackend(Object queue) {
        return queue instanceof BackedQueue ours ? BackedQueue.backendOf(ours).keys() : null;
    }

    /** Returns a queue's {@linkplain Backend#key own key function}, if it has one. */
    static @Nullable Function<Object, ? extends @Nullable Object> keyOf(Object queue) {
        return queue instanceof BackedQueue ours ? BackedQueue.backendOf(ours).key() : null;
    }

    /** Returns the text of what a key function has returned. That of an array shows its content. */
    static String textOf(@Nullable Object key) {
        if (key == null || !key.getClass().isArray()) {
            return String.valueOf(key);
        }
        String nested = Arrays.deepToString(new Object[] {key});
        return nested.substring(1, nested.length() - 1);
    }

    /** Returns 63 bits of the SHA-256 of a key's text, which stand for it where it must not be kept or shown. It is odd. */
    static long fingerprintOf(String key) {
        try {
            return ByteBuffer.wrap(MessageDigest.getInstance("SHA-256").digest(key.getBytes(StandardCharsets.UTF_8)))
                            .getLong()
                    | 1;
        } catch (NoSuchAlgorithmException e) {
            throw new AssertionError("Every JVM has SHA-256", e);
        }
    }

    /** Returns the same in 16 hexadecimal digits. */
    static String hashOf(String key) {
        return HexFormat.of().toHexDigits(fingerprintOf(key));
    }
}
