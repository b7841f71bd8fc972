package io.fastqueue.spring.internal.actuate;

import static io.fastqueue.spring.internal.actuate.RequestFields.read;
import static io.fastqueue.spring.internal.actuate.RequestFields.refused;

import io.fastqueue.IQueue;
import io.fastqueue.Sizes;
import io.fastqueue.spring.internal.Amounts;
import io.fastqueue.spring.internal.Labels;
import io.fastqueue.worker.internal.deadletter.DeadLetterSelection;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a write to the endpoint asks for, with every value checked. A limit that is null stays as it is. Without {@code ids}
 * and {@code error}, an action is for all dead letters, which a request to discard must confirm with {@code all}.
 */
public record Change(
        @Nullable Double rate,
        @Nullable Long burst,
        @Nullable Long maxBytes,
        @Nullable Action action,
        @Nullable List<Long> ids,
        @Nullable String error,
        @Nullable String key) {

    /** Room for the ids of the largest page, with a comma and a space after each. */
    private static final int MAX_IDS_LENGTH = DeadLetterPages.MAX_LIMIT * 21;

    private static final int MAX_CLASS_LENGTH = 1000;

    /** What can be asked of a listener or pipeline. */
    enum Action {
        START,
        PAUSE,
        RESUME,
        REPLAY,
        DISCARD,
        DISCARD_KEY
    }

    static Change parse(
            @Nullable String rate,
            @Nullable String burst,
            @Nullable String maxBytes,
            @Nullable String action,
            @Nullable String ids,
            @Nullable String error,
            @Nullable String all,
            @Nullable String key) {
        if (rate == null && burst == null && maxBytes == null && action == null) {
            throw refused("Send at least one of rate, burst, maxBytes and action.");
        }
        Change change = new Change(
                read(rate, Amounts::rate, "rate must be a number per second, such as 500 or 0.5, or 0 for no limit."),
                read(burst, RequestFields::whole, "burst must be a whole number, or 0 for the rate rounded up."),
                read(
                        maxBytes,
                        text -> RequestFields.within(
                                0, Long.MAX_VALUE, Amounts.size(text).toBytes()),
                        "maxBytes must be a whole number of B, KB, MB, GB or TB, such as 32MB, or 0 for no limit."),
                read(action, Change::actionOf, "action must be start, pause, resume, replay, discard or discard-key."),
                read(
                        ids,
                        MAX_IDS_LENGTH,
                        Change::idsOf,
                        "ids must be the ids of dead letters, separated by commas, such as 3,4."),
                read(
                        error,
                        MAX_CLASS_LENGTH,
                        Change::classNameOf,
                        "error must be the name of a class, such as java.io.IOException."),
                key);
        if ((key != null) != (change.action == Action.DISCARD_KEY)
                || (key != null && (rate != null || burst != null || maxBytes != null))) {
            throw refused("The action discard-key takes a key and nothing else, and no other action takes one.");
        }
        if (all != null && !all.equals("true")) {
            throw refused("all must be true, or be left out.");
        }
        long choices = Stream.of(ids, error, all).filter(Objects::nonNull).count();
        if (choices > 0 && change.action != Action.REPLAY && change.action != Action.DISCARD) {
            throw refused("ids, error and all go only with the actions replay and discard.");
        }
        if (choices > 1 || (choices == 0 && change.action == Action.DISCARD)) {
            throw refused("Name the dead letters with exactly one of ids, error and \"all\": true.");
        }
        return change;
    }

    private static List<Long> idsOf(String text) {
        return Arrays.stream(text.split(",", -1))
                .map(id -> Long.valueOf(id.strip()))
                .toList();
    }

    /** The name goes into the log, so it may have no line break. */
    private static String classNameOf(String text) {
        if (text.isEmpty() || text.chars().anyMatch(Character::isISOControl)) {
            throw new IllegalArgumentException();
        }
        return text;
    }

    private static Action actionOf(String text) {
        return Arrays.stream(Action.values())
                .filter(action -> Labels.of(action).equals(text))
                .findFirst()
                .orElseThrow(IllegalArgumentException::new);
    }

    /** Returns the dead letters that a replay or discard is for. */
    DeadLetterSelection selection() {
        return new DeadLetterSelection(ids == null ? null : Set.copyOf(ids), error);
    }

    /** Sets the limits of a queue of {@code elementType}. The byte budget is set first, because it is the only one that can still be refused. */
    void limit(IQueue<?> queue, Class<?> elementType) {
        if (maxBytes != null) {
            limitBytes(queue, elementType, maxBytes);
        }
        if (burst != null) {
            queue.setRateLimit(rate != null ? rate : queue.stats().rate(), burst);
        } else if (rate != null) {
            queue.setRate(rate);
        }
    }

    private static void limitBytes(IQueue<?> queue, Class<?> elementType, long maxBytes) {
        try {
            queue.setMaxBytes(maxBytes);
        } catch (IllegalStateException noSizeFunction) {
            if (!Sizes.supports(elementType)) {
                throw refused("The size of this queue's elements is unknown, so maxBytes cannot be set. "
                        + "Give the queue a sizer, or a type that is byte[], ByteBuffer, CharSequence or ByteSized.");
            }
            queue.setByteLimit(maxBytes, Sizes::of);
        }
    }

    /** Lists what is asked for, for the log. A key is user data, so it is left out. */
    @Override
    public String toString() {
        return JsonObject.of(this).entrySet().stream()
                .filter(field -> field.getValue() != null && !field.getKey().equals("key"))
                .map(Object::toString)
                .collect(Collectors.joining(" "));
    }
}
