package io.fastqueue.spring.jdbc.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;
import org.springframework.util.DigestUtils;

/**
 * An element that is being pushed.
 *
 * @param key the {@linkplain #storedKey stored text} of its key, or null if the queue has none
 * @param size what it counts against the byte budget
 * @param dueAt milliseconds since 1970
 */
@SuppressWarnings("ArrayRecordComponent")
record NewRow(@Nullable String key, long size, byte @Nullable [] context, byte[] body, boolean isDelayed, long dueAt) {

    private static final int MAX_KEY_LENGTH = 200;
    private static final int KEPT_OF_LONG_KEY = 160;

    /** Returns a key's text or, if that is long, its start and a digest. Given such a result, it returns the same. */
    static String storedKey(String text) {
        byte[] bytes = text.getBytes(UTF_8);
        String stored = text.length() <= MAX_KEY_LENGTH
                ? text
                : text.substring(0, KEPT_OF_LONG_KEY) + "..." + DigestUtils.md5DigestAsHex(bytes);
        return new String(stored.getBytes(UTF_8), UTF_8); // as it is read back, if it has half a character
    }

    /** Returns the hash that chooses a key's partition. It is stored, so it must never change. */
    static int hashOf(String key) {
        CRC32 crc = new CRC32();
        crc.update(key.getBytes(UTF_8));
        return (int) (crc.getValue() >>> 1);
    }
}
