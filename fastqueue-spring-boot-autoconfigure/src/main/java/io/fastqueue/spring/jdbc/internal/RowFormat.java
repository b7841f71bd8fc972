package io.fastqueue.spring.jdbc.internal;

import io.fastqueue.Codec;
import io.fastqueue.ContextCodec;
import io.fastqueue.PushContext;
import io.fastqueue.internal.Attributes;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** How a queue's elements and their contexts are stored in a row. */
record RowFormat(Codec<Object> elements, @Nullable ContextCodec contexts) {

    /** Returns the context of the current thread's push, or null if it has none. */
    byte @Nullable [] captureContext() {
        Map<String, String> captured = contexts == null ? Map.of() : contexts.capture();
        return captured.isEmpty() ? null : Attributes.encode(captured);
    }

    @Nullable
    PushContext contextOf(byte @Nullable [] stored) {
        return contexts == null ? null : contexts.restore(stored == null ? Map.of() : Attributes.decode(stored));
    }

    Object elementOf(byte @Nullable [] body) {
        return Objects.requireNonNull(elements.decode(Objects.requireNonNull(body)), "The codec returned null");
    }

    /** Returns what a dead letter shows: its element, or its bytes if those cannot be read. */
    Object elementOrBytes(byte[] body) {
        try {
            return elementOf(body);
        } catch (Exception | StackOverflowError | LinkageError unreadable) {
            return body;
        }
    }
}
