package io.fastqueue.disk.internal;

import java.util.concurrent.CompletableFuture;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/** What a record holds, with its checksum. As an item of the store it also has what a push needs until it is written. */
final class Body {
    final byte[] attributes;
    final byte[] payload;
    final int crc;

    /** The element as it was pushed, for the size function and for a commit that comes too late. */
    @Nullable
    Object element;

    /** What the caller of {@code pushDurably} waits on. */
    @Nullable
    CompletableFuture<Void> durable;

    Body(byte[] attributes, byte[] payload) {
        this.attributes = attributes;
        this.payload = payload;
        this.crc = crcOf(attributes, payload);
    }

    static int crcOf(byte[] attributes, byte[] payload) {
        CRC32C crc = new CRC32C();
        if (attributes.length > 0) {
            crc.update(attributes, 0, attributes.length);
        }
        crc.update(payload, 0, payload.length);
        return (int) crc.getValue();
    }

    int length() {
        return attributes.length + payload.length;
    }
}
