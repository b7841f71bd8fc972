package io.fastqueue.spring.internal.actuate;

import io.fastqueue.PushContext;
import io.fastqueue.worker.RecordedException;
import io.fastqueue.worker.internal.Causes;
import io.fastqueue.worker.internal.deadletter.DeadLetterCatalog.Page;
import io.fastqueue.worker.internal.deadletter.DeadLetterSummary;
import java.util.Comparator;
import java.util.List;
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
        Long id = RequestFields.read(
                text,
                RequestFields::whole,
                "after must be the id of a dead letter, such as the field next of the previous page.");
        return Objects.requireNonNullElse(id, 0L);
    }

    static int limit(@Nullable String text) {
        Long limit = RequestFields.read(
                text,
                number -> RequestFields.within(1, MAX_LIMIT, Long.parseLong(number)),
                "limit must be a whole number from 1 to " + MAX_LIMIT + ".");
        return Objects.requireNonNullElse(limit, DEFAULT_LIMIT).intValue();
    }

    static JsonObject describe(Page page, boolean withMessages) {
        Long next = page.next();
        List<JsonObject> errors = page.errors().entrySet().stream()
                .sorted(COMMONEST_FIRST)
                .map(group -> new JsonObject().with("error", group.getKey()).with("count", group.getValue()))
                .toList();
        List<JsonObject> letters = page.letters().stream()
                .map(letter -> describe(letter, withMessages))
                .toList();
        return new JsonObject()
                .with("total", page.errors().values().stream().reduce(0, Integer::sum))
                .with("next", next == null ? null : id(next))
                .with("errors", errors)
                .with("letters", letters);
    }

    private static JsonObject describe(DeadLetterSummary letter, boolean withMessage) {
        PushContext context = letter.context();
        Throwable cause = Causes.rootOf(letter.error());
        return new JsonObject()
                .with("id", id(letter.id()))
                .with("time", letter.failedAt().toString())
                .with("stage", letter.stage())
                .with("attempts", letter.attempts())
                .with("error", RecordedException.classNameOf(letter.error()))
                .with("message", withMessage ? messageOf(letter.error()) : null)
                .with("cause", cause == null ? null : RecordedException.classNameOf(cause))
                .with("causeMessage", withMessage && cause != null ? messageOf(cause) : null)
                .with("traceId", context == null ? null : emptyToNull(context.traceId()));
    }

    private static @Nullable String messageOf(Throwable error) {
        return emptyToNull(Causes.messageOf(error, MAX_MESSAGE_LENGTH));
    }

    private static @Nullable String emptyToNull(@Nullable String text) {
        return text == null || text.isEmpty() ? null : text;
    }

    private static Object id(long id) {
        return id > MAX_SAFE_INTEGER ? Long.toString(id) : (Object) id;
    }
}
