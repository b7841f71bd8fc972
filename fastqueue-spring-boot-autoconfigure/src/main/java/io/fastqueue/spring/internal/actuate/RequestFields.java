package io.fastqueue.spring.internal.actuate;

import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.InvalidEndpointRequestException;

/** Parses the fields of a request. They arrive as text, so that a mistake gets its reason. */
final class RequestFields {

    /** More than any number needs. The time to parse a decimal grows with the square of its length. */
    static final int MAX_NUMBER_LENGTH = 64;

    private RequestFields() {}

    /** Returns the exception for a request that is refused before it has changed anything. */
    static InvalidEndpointRequestException refused(String reason) {
        return new InvalidEndpointRequestException(reason, reason);
    }

    /** Returns null for an absent field, and refuses with {@code rule} one that is too long or that the parser throws at. */
    static <V> @Nullable V read(@Nullable String text, int maxLength, Function<String, V> parser, String rule) {
        if (text == null) {
            return null;
        }
        if (text.length() > maxLength) {
            throw refused(rule + " It may have " + maxLength + " characters at most.");
        }
        try {
            return parser.apply(text.strip());
        } catch (IllegalArgumentException | ArithmeticException e) {
            throw refused(rule);
        }
    }

    /** Reads a short field, such as a number. */
    static <V> @Nullable V read(@Nullable String text, Function<String, V> parser, String rule) {
        return read(text, MAX_NUMBER_LENGTH, parser, rule);
    }

    /** Reads a whole number of 0 or more, for {@link #read}. */
    static long whole(String text) {
        return within(0, Long.MAX_VALUE, Long.parseLong(text));
    }

    /** Checks a number's range, for {@link #read}. */
    static long within(long min, long max, long value) {
        if (value < min || value > max) {
            throw new IllegalArgumentException("Out of range: " + value);
        }
        return value;
    }
}
