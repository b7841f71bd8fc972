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
import java.time.ZonedDateTime;
import java.util.Currency;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;

/**
 * The types whose every value comes back equal from the standard mapper's JSON: the classes listed here, enums, and
 * lists, sets and arrays of those, and records of those whose {@linkplain RecordCode code} changes no value.
 *
 * <p>Other types depend on the value. A field may hold a subclass of its declared class, a class that is no record may have
 * a field that Jackson does not write, a null {@code Optional} comes back empty, and not all text can be a map's key.
 */
final class VerifiedTypes {

    /** Besides the primitives and their wrappers. {@code CopiesTest} tries random values of these. */
    private static final Set<Class<?>> CLASSES = Set.of(
            String.class,
            BigDecimal.class,
            BigInteger.class,
            UUID.class,
            URI.class,
            Currency.class,
            Instant.class,
            LocalDate.class,
            LocalTime.class,
            LocalDateTime.class,
            OffsetDateTime.class,
            OffsetTime.class,
            ZonedDateTime.class,
            Duration.class,
            Period.class,
            List.class,
            Set.class);

    private VerifiedTypes() {}

    /** Returns whether all the parts of a type are known to come back equal. */
    static boolean include(ResolvableType type) {
        return TypePart.allOf(type).stream()
                .allMatch(part -> isVerified(part.type().toClass()));
    }

    private static boolean isVerified(Class<?> type) {
        return CLASSES.contains(type)
                || ClassUtils.isPrimitiveWrapper(type)
                || type.isArray()
                || (StoredFields.isPlainRecord(type) && RecordCode.keepsValues(type))
                || (type.isEnum() && !StoredFields.isCustomized(type));
    }
}
