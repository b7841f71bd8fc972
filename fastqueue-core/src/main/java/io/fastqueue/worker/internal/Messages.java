package io.fastqueue.worker.internal;

import org.jspecify.annotations.Nullable;

/** Reads the message of a handler's error, which is the user's code: it may throw, and be of any length. */
public final class Messages {

    private Messages() {}

    /** Returns the start of the message, never ending in half a character, or null if there is none to be had. */
    public static @Nullable String of(Throwable error, int maxLength) {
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
}
