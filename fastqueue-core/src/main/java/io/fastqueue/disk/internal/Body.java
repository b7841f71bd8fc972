package io.fastqueue.disk.internal;

import io.fastqueue.internal.Attributes;
import io.fastqueue.internal.backend.Envelope;
import io.fastqueue.internal.backend.Stamped;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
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

    /** The time since 1970 before which the element must not be delivered, or 0. */
    long dueAtMillis;

    Body(byte[] attributes, byte[] payload) {
        this.attributes = attributes;
        this.payload = payload;
        this.crc = crcOf(attributes, payload);
    }

    /** Returns the body of an item of the store, with what is stamped on that. */
    static Body of(Object item) {
        if (!(item instanceof Stamped stamp)) {
            return (Body) item;
        }
        Body plain = (Body) Objects.requireNonNull(Envelope.elementOf(stamp));
        Body body = stamp.limit == null
                ? plain
                : new Body(Attributes.withKey(stamp.countedAs, plain.attributes), plain.payload);
        body.durable = plain.durable;
        body.dueAtMillis = stamp.clock == null ? 0 : TimeUnit.NANOSECONDS.toMillis(stamp.dueAt - 1) + 1;
        return body;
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
