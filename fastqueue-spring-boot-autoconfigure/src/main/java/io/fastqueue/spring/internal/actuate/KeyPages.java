package io.fastqueue.spring.internal.actuate;

import io.fastqueue.internal.backend.KeyBacklog;
import io.fastqueue.internal.backend.KeyBacklog.Figures;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;

/** Turns the keys with the most waiting into ordered maps of plain values, and finds a key again by the id that those give. */
final class KeyPages {
    private static final Pattern ID = Pattern.compile("#[0-9a-f]{16}");

    private KeyPages() {}

    static JsonObject describe(List<Figures> keys, boolean withText) {
        return new JsonObject()
                .with("keys", keys.stream().map(key -> describe(key, withText)).toList());
    }

    private static JsonObject describe(Figures key, boolean withText) {
        return new JsonObject()
                .with("id", idOf(key))
                .with("key", withText ? key.key() : null)
                .with("count", key.count())
                .with("oldestAgeMillis", key.oldestAge())
                .with("attempts", key.attempts())
                .with("nextDueAt", Objects.toString(key.nextDueAt(), null))
                .with("lastError", key.lastError());
    }

    private static String idOf(Figures key) {
        return "#" + KeyBacklog.hashOf(key.key());
    }

    /** Returns the text of the key that a request names by its text, or by its id in the longest list. */
    static String resolve(String named, KeyBacklog keys) {
        List<Figures> listed = ID.matcher(named).matches() ? keys.largest(DeadLetterPages.MAX_LIMIT) : List.of();
        return listed.stream()
                .filter(key -> idOf(key).equals(named))
                .map(Figures::key)
                .findFirst()
                .orElse(named);
    }
}
