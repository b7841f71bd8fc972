package io.fastqueue.spring.internal.codec;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.URI;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.OffsetTime;
import java.time.Period;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.Arrays;
import java.util.Currency;
import java.util.Date;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ObjectUtils;

/**
 * The classes of single values whose JSON is known. Their values fall into ranges that fare alike in any one place. A
 * {@code Long} in an {@code Object} field, for one, comes back as a {@code Long} only if it is too large for an int.
 */
enum Scalar {
    TEXT,
    CHARACTER,
    INTEGER,
    FLOATING,
    BIG,
    ENUM,
    ZONED,
    DATE,
    ARRAY,
    EXACT;

    /** The range of a value that says nothing about any other. */
    static final int UNIQUE = -1;

    /** Below Jackson's limits on the length of a property name, in bytes, and of a number, in digits. */
    private static final int MAX_KEY_CHARS = 8000;

    private static final int MAX_BITS = 3000;

    /** The years 1600 and 9000. Beyond them, {@link Date} has other calendars and formats. */
    private static final long FIRST_MILLI = -11_676_096_000_000L;

    private static final long LAST_MILLI = 221_845_392_000_000L;

    private static final Set<Class<?>> EXACT_CLASSES = Set.of(
            Boolean.class,
            UUID.class,
            URI.class,
            Currency.class,
            Instant.class,
            LocalDate.class,
            LocalTime.class,
            LocalDateTime.class,
            OffsetDateTime.class,
            OffsetTime.class,
            Duration.class,
            Period.class);

    /** Returns null for any other class. */
    static @Nullable Scalar of(Class<?> type) {
        if (type == String.class) {
            return TEXT;
        } else if (type == Character.class) {
            return CHARACTER;
        } else if (type == Long.class || type == Integer.class || type == Short.class || type == Byte.class) {
            return INTEGER;
        } else if (type == Double.class || type == Float.class) {
            return FLOATING;
        } else if (type == BigDecimal.class || type == BigInteger.class) {
            return BIG;
        } else if (Enum.class.isAssignableFrom(type)) {
            return ENUM;
        } else if (type == ZonedDateTime.class) {
            return ZONED;
        } else if (type == Date.class) {
            return DATE;
        } else if (type.isArray() && type.getComponentType().isPrimitive() && type != char[].class) {
            return ARRAY;
        }
        return EXACT_CLASSES.contains(type) ? EXACT : null;
    }

    /** Returns a small number or {@link #UNIQUE}. Zero and empty values are apart, since {@code @JsonInclude} omits them. */
    @SuppressWarnings({"EnumOrdinal", "JavaUtilDate"})
    int rangeOf(Object value, boolean isKey) {
        return switch (this) {
            case TEXT -> rangeOf((String) value, isKey);
            case CHARACTER -> Character.isSurrogate((Character) value) ? UNIQUE : (Character) value == 0 ? 0 : 1;
            case INTEGER -> {
                long number = ((Number) value).longValue();
                yield number == 0 ? 0 : number == (int) number ? 1 : 2;
            }
            case FLOATING -> {
                double number = ((Number) value).doubleValue();
                yield number == 0 ? (1 / number > 0 ? 0 : 1) : Double.isFinite(number) ? 2 : 3;
            }
            case BIG -> {
                int bits = (value instanceof BigDecimal decimal ? decimal.unscaledValue() : (BigInteger) value)
                        .bitLength();
                yield bits > MAX_BITS ? UNIQUE : bits == 0 ? 0 : bits < Long.SIZE ? 1 : 2;
            }
            case ENUM -> ((Enum<?>) value).ordinal();
            case ZONED -> ((ZonedDateTime) value).getZone() instanceof ZoneOffset ? 0 : 1;
            case DATE -> {
                long millis = ((Date) value).getTime();
                yield millis < FIRST_MILLI || millis > LAST_MILLI ? UNIQUE : millis == 0 ? 0 : 1;
            }
            case ARRAY -> ObjectUtils.isEmpty(value) ? 0 : 1;
            case EXACT -> isKey && value instanceof URI ? UNIQUE : 0;
        };
    }

    private static int rangeOf(String text, boolean isKey) {
        if (isKey && (text.length() > MAX_KEY_CHARS || text.chars().anyMatch(c -> Character.isSurrogate((char) c)))) {
            return UNIQUE;
        }
        return text.isEmpty() ? 0 : 1;
    }

    int hash(Object value) {
        return this == ARRAY ? Arrays.deepHashCode(new Object[] {value}) : value.hashCode();
    }
}
