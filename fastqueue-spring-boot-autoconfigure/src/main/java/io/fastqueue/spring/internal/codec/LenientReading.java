package io.fastqueue.spring.internal.codec;

import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

/**
 * Helps both mappers read JSON that either version of Jackson wrote with its default settings. Other programs write such
 * JSON, and so did release 0.1.0.
 */
final class LenientReading {

    private static final Pattern ACCESSOR = Pattern.compile("^(get|set|is)");
    private static final Pattern CAPITALS = Pattern.compile("^\\p{Lu}{2,}");

    private LenientReading() {}

    /** Jackson 3 writes an enum constant's {@code toString()}. Returns the constant that has this one, or else a default. */
    static Object constant(Class<?> type, String text, Object otherwise) {
        return Stream.ofNullable((Object[]) type.getEnumConstants())
                .flatMap(Stream::of)
                .filter(constant -> constant.toString().equals(text))
                .findFirst()
                .orElse(otherwise);
    }

    /** Jackson 2 lowers all leading capitals, so that {@code getURL} is "url". Returns that name, if it differs. */
    static @Nullable String alias(@Nullable Member member) {
        if (member == null || member.getDeclaringClass().isRecord()) {
            return null;
        }
        String name = member instanceof Field
                ? StringUtils.capitalize(member.getName())
                : ACCESSOR.matcher(member.getName()).replaceFirst("");
        Matcher capitals = CAPITALS.matcher(name);
        return capitals.find() ? capitals.group().toLowerCase(Locale.ROOT) + name.substring(capitals.end()) : null;
    }

    /**
     * Returns the properties of a class that are to be read: all, or those that can be set.
     *
     * <p>Jackson 2 fills a collection through its getter, and Jackson 3 leaves it empty. Filling is right if the class has a
     * collection that nothing else sets. Otherwise the getter's result is derived, and may refuse items or get them twice.
     */
    static <P> List<P> toRead(Class<?> type, List<P> properties, Predicate<P> canBeSet, Function<P, String> nameOf) {
        List<P> settable = properties.stream().filter(canBeSet).toList();
        boolean isFilledThroughGetters = StoredFields.of(type).stored().stream()
                .filter(field -> settable.stream().map(nameOf).noneMatch(field.getName()::equals))
                .map(Field::getType)
                .anyMatch(held -> Collection.class.isAssignableFrom(held) || Map.class.isAssignableFrom(held));
        return isFilledThroughGetters ? properties : settable;
    }
}
