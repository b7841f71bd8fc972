package io.fastqueue.disk.internal;

import io.fastqueue.Codec;
import io.fastqueue.ContextCodec;
import io.fastqueue.PushContext;
import io.fastqueue.disk.DiskQueue;
import io.fastqueue.internal.Attributes;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Turns elements and their contexts into the bodies of records, and back. */
record Records<T>(String queue, Codec<T> codec, @Nullable ContextCodec contexts) {
    /** Leaves room for the attributes of a dead letter. */
    private static final int MAX_CONTEXT_BYTES = SegmentFile.MAX_ATTRIBUTE_BYTES / 2;

    /** @param written whether the record is written before the push returns, so that the caller cannot change an array first */
    Body bodyOf(T element, boolean written) {
        byte[] payload = codec.encode(element);
        byte[] attributes = contexts == null ? Attributes.NONE : Attributes.encode(contexts.capture());
        if (payload.length > DiskQueue.MAX_ELEMENT_BYTES) {
            throw tooLarge("An element", payload.length, DiskQueue.MAX_ELEMENT_BYTES);
        }
        if (attributes.length > MAX_CONTEXT_BYTES) {
            throw tooLarge("The context of a push", attributes.length, MAX_CONTEXT_BYTES);
        }
        Body body = new Body(attributes, written ? payload : payload.clone());
        body.element = element;
        return body;
    }

    private IllegalArgumentException tooLarge(String what, int bytes, int limit) {
        return new IllegalArgumentException(
                what + " has " + bytes + " bytes, and queue '" + queue + "' takes up to " + limit);
    }

    T elementOf(byte[] payload) {
        return Objects.requireNonNull(codec.decode(payload), "The codec returned null");
    }

    /** Returns what a dead letter shows of a payload. */
    Object elementOrBytes(byte[] payload) {
        try {
            return elementOf(payload);
        } catch (Throwable undecodable) {
            return payload;
        }
    }

    @Nullable
    PushContext contextOf(byte[] attributes) {
        return contexts == null ? null : contexts.restore(DiskDeadLetters.contextIn(attributes));
    }
}
