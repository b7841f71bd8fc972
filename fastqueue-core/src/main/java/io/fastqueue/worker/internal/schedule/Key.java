package io.fastqueue.worker.internal.schedule;

import io.fastqueue.internal.backend.KeyBacklog;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What a key function has returned. Arrays, such as the bytes of an id, are equal by content. The hash is computed once,
 * so a key is still found if a handler changes it.
 */
final class Key {

    private final @Nullable Object value;
    private final int hash;

    Key(@Nullable Object value) {
        this.value = value;
        this.hash = value != null && value.getClass().isArray()
                ? Arrays.deepHashCode(new Object[] {value})
                : Objects.hashCode(value);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Key key && hash == key.hash && hasValue(key.value);
    }

    /** Returns its text, which is user data. */
    String text() {
        return KeyBacklog.textOf(value);
    }

    /** If the user's {@code equals} throws, keys with one hash count as equal. That costs parallelism, and never order. */
    private boolean hasValue(@Nullable Object other) {
        try {
            return Objects.deepEquals(value, other);
        } catch (RuntimeException broken) {
            return true;
        }
    }

    @Override
    public int hashCode() {
        return hash;
    }
}
