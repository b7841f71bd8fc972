package io.fastqueue.spring.internal.actuate;

import io.fastqueue.PushContext;
import io.fastqueue.worker.RecordedException;
import io.fastqueue.worker.internal.DeadLetterCatalog.Page;
import io.fastqueue.worker.internal.DeadLetterCatalog.Summary;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Reads which page of dead letters is asked for, and turns one into ordered maps of plain values. */
final class DeadLetterPages {

    static final int MAX_LIMIT = 1000;
    private static final long DEFAULT_LIMIT = 100;
    private static final int MAX_MESSAGE_LENGTH = 1000;

    /** The largest whole number that JavaScript tells from its neighbours. */
    private static final long MAX_SAFE_INTEGER = (1L << 53) - 1;

    private static final Comparator<Map.Entry<String, Integer>> COMMONEST_FIRST =
            Map.Entry.<String, Integer>comparingByValue().reversed().thenComparing(Map.Entry.comparingByKey());

    private DeadLetterPages() {}

    static long after(@Nullable String text) {
        Long id = Fields.read(text, Fields::whole, "after must be the id of a dead letter, as next gives it.");
        return Objects.requireNonNullElse(id, 0L);
    }

    static int limit(@Nullable String text) {
        Long limit = Fields.read(
                text,
                number -> Fields.within(1, MAX_LIMIT, Long.parseLong(number)),
                "limit must be a whole number from 1 to " + MAX_LIMIT + ".");
        return Objects.requireNonNullElse(limit, DEFAULT_LIMIT).intValue();
    }

    static Map<String, @Nullable Object> describe(Page page, boolean withMessages) {
        Map<String, @Nullable Object> fields = new LinkedHashMap<>();
        fields.put(
                "total",
                page.errors().values().stream().mapToInt(count -> count).sum());
        Long next = page.next();
        if (next != null) {
            fields.put("next", id(next));
        }
        fields.put(
                "errors",
                page.errors().entrySet().stream()
                        .sorted(COMMONEST_FIRST)
                        .map(DeadLetterPages::describeGroup)
                        .toList());
        fields.put(
                "letters",
                page.letters().stream()
                        .map(letter -> describeLetter(letter, withMessages))
                        .toList());
        return fields;
    }

    private static Map<String, Object> describeGroup(Map.Entry<String, Integer> group) {
        Map<String, Object> fields = new LinkedHashMap<>();
        fields.put("error", group.getKey());
        fields.put("count", group.getValue());
        return fields;
    }

    private static Map<String, Object> describeLetter(Summary letter, boolean withMessage) {
        Map<String, Object> fields = new LinkedHashMap<>();
        fields.put("id", id(letter.id()));
        fields.put("time", letter.failedAt().toString());
        fields.put("stage", letter.stage());
        fields.put("attempts", letter.attempts());
        fields.put("error", RecordedException.classNameOf(letter.error()));
        putText(fields, "message", withMessage ? letter.message(MAX_MESSAGE_LENGTH) : null);
        PushContext context = letter.context();
        putText(fields, "traceId", context == null ? null : context.traceId());
        return fields;
    }

    private static void putText(Map<String, Object> fields, String name, @Nullable String text) {
        if (text != null && !text.isEmpty()) {
            fields.put(name, text);
        }
    }

    private static Object id(long id) {
        return id > MAX_SAFE_INTEGER ? Long.toString(id) : (Object) id;
    }
}
