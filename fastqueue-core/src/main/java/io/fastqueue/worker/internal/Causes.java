package io.fastqueue.worker.internal;

import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Walks the chain of an exception's causes. */
public final class Causes {

    /** It ends a chain that runs in a circle. */
    private static final int MAX_LENGTH = 64;

    private Causes() {}

    /** Returns an exception and its causes, the root last. */
    public static List<Throwable> of(Throwable error) {
        return Stream.iterate(error, Objects::nonNull, Throwable::getCause)
                .limit(MAX_LENGTH)
                .toList();
    }

    /** Returns the first of an exception and its causes that has a type, or null if none has. */
    public static <T extends Throwable> @Nullable T find(Throwable error, Class<T> type) {
        Throwable cause = error;
        for (int depth = 0; cause != null && depth < MAX_LENGTH; depth++, cause = cause.getCause()) {
            if (type.isInstance(cause)) {
                return type.cast(cause);
            }
        }
        return null;
    }
}
