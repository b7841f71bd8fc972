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

    /** Returns the last of an exception's causes, or null if it has none or throws when asked for one. */
    public static @Nullable Throwable rootOf(Throwable error) {
        try {
            List<Throwable> chain = of(error);
            return chain.size() == 1 ? null : chain.get(chain.size() - 1);
        } catch (RuntimeException broken) {
            return null;
        }
    }

    /**
     * Returns the start of an exception's message, which may quote an element. It never ends in half a character, and is
     * null if the exception has no message or throws when asked for it.
     */
    public static @Nullable String messageOf(Throwable error, int maxLength) {
        try {
            String message = error.getMessage();
            if (message == null || message.length() <= maxLength) {
                return message;
            }
            return message.substring(
                    0, Character.isHighSurrogate(message.charAt(maxLength - 1)) ? maxLength - 1 : maxLength);
        } catch (RuntimeException | Error broken) {
            return null;
        }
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
