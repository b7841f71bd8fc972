package io.fastqueue.spring.internal.actuate;

import io.fastqueue.IQueue;
import io.fastqueue.Sizes;
import io.fastqueue.spring.internal.Amounts;
import io.fastqueue.spring.internal.Labels;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.InvalidEndpointRequestException;

/** What a write to the endpoint asks for, with every value checked. Null is what stays as it is, or for {@code ids} all letters. */
public record Change(
        @Nullable Double rate,
        @Nullable Long burst,
        @Nullable Long maxBytes,
        @Nullable Action action,
        @Nullable List<Long> ids) {

    /** What can be asked of a listener or pipeline. */
    enum Action {
        PAUSE,
        RESUME,
        REPLAY,
        DISCARD
    }

    /** Returns the exception for a request that is refused before it has changed anything. */
    static InvalidEndpointRequestException refused(String reason) {
        return new InvalidEndpointRequestException(reason, reason);
    }

    static Change parse(
            @Nullable String rate,
            @Nullable String burst,
            @Nullable String maxBytes,
            @Nullable String action,
            @Nullable String ids) {
        if (rate == null && burst == null && maxBytes == null && action == null) {
            throw refused("Send at least one of rate, burst, maxBytes and action.");
        }
        Change change = new Change(
                read(rate, Amounts::rate, "rate must be a number per second, such as 500 or 0.5, or 0 for no limit."),
                read(burst, Long::valueOf, "burst must be a whole number, or 0 for the rate rounded up."),
                read(
                        maxBytes,
                        text -> Amounts.size(text).toBytes(),
                        "maxBytes must be a whole number of B, KB, MB, GB or TB, such as 32MB, or 0 for no limit."),
                read(action, Change::actionOf, "action must be pause, resume, replay or discard."),
                read(ids, Change::idsOf, "ids must be the ids of dead letters, separated by commas, such as 3,4."));
        if (ids != null && change.action != Action.REPLAY && change.action != Action.DISCARD) {
            throw refused("ids goes only with the actions replay and discard.");
        }
        return change;
    }

    private static <V> @Nullable V read(@Nullable String text, Function<String, V> parser, String rule) {
        try {
            V value = text == null ? null : parser.apply(text.strip());
            if (value instanceof Long count && count < 0) {
                throw refused(rule);
            }
            return value;
        } catch (IllegalArgumentException | ArithmeticException e) {
            throw refused(rule);
        }
    }

    private static List<Long> idsOf(String text) {
        return Arrays.stream(text.split(",", -1))
                .map(id -> Long.valueOf(id.strip()))
                .toList();
    }

    private static Action actionOf(String text) {
        return Arrays.stream(Action.values())
                .filter(action -> Labels.of(action).equals(text))
                .findFirst()
                .orElseThrow(IllegalArgumentException::new);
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

    /** Lists what is asked for, for the log. */
    @Override
    public String toString() {
        return Descriptions.of(this).entrySet().stream()
                .filter(field -> field.getValue() != null)
                .map(Object::toString)
                .collect(Collectors.joining(" "));
    }
}
