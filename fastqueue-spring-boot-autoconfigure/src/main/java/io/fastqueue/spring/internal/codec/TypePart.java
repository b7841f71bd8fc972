package io.fastqueue.spring.internal.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fastqueue.spring.internal.properties.ElementTypes;
import java.lang.reflect.Field;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.KotlinDetector;
import org.springframework.core.ResolvableType;

/**
 * A type that occurs in an element: its own, that of a record's field, or that of a container's items.
 *
 * @param place the words with which an error names the field, or nothing for the element itself
 */
record TypePart(ResolvableType type, String place) {

    /** Returns the parts of an element's type, each once. It looks into records and containers, but no other classes. */
    static Collection<TypePart> allOf(ResolvableType element) {
        Map<String, TypePart> parts = new LinkedHashMap<>();
        collect(element, "", parts);
        return parts.values();
    }

    private static void collect(ResolvableType declared, String place, Map<String, TypePart> parts) {
        ResolvableType type = ElementTypes.resolve(declared);
        if (parts.putIfAbsent(type.toString(), new TypePart(type, place)) != null) {
            return;
        }
        StoredFields fields = StoredFields.of(type.toClass());
        if (type.isArray()) {
            collect(type.getComponentType(), place, parts);
        } else if (StoredFields.isPlainRecord(type.toClass())) {
            for (Field field : fields.stored()) {
                collect(ResolvableType.forField(field, type), "In " + StoredFields.nameOf(field) + ": ", parts);
            }
        } else if (!fields.isReadable()) {
            // A map's keys are no part, since Jackson reads them from text and not as objects.
            Stream.of(type.getGenerics())
                    .skip(Map.class.isAssignableFrom(type.toClass()) ? 1 : 0)
                    .forEach(item -> collect(item, place, parts));
        }
    }

    /** Returns why elements of a type can never be read, or null. */
    static @Nullable String problemOf(ResolvableType element, Json json) {
        return allOf(element).stream()
                .flatMap(part -> Stream.ofNullable(part.problemIn(json)))
                .findFirst()
                .orElse(null);
    }

    /**
     * Finds a class with no usable constructor, an interface with no type information, or a map whose keys cannot be made from
     * text. It lets Jackson read an empty object, and looks only at an error that is about the class and not about the input.
     */
    private @Nullable String problemIn(Json json) {
        String known = GeneratedTypes.problemOf(type.toClass());
        if (known != null) {
            return place + known + ".";
        }
        try {
            Object unused = json.readerFor(type).apply("{}".getBytes(UTF_8));
            return null;
        } catch (RuntimeException e) {
            String problem = json.definitionProblem(e);
            String advice = KotlinDetector.isKotlinType(type.toClass())
                    ? " A Kotlin class needs the dependency jackson-module-kotlin."
                    : "";
            return problem == null ? null : place + problem + "." + advice;
        }
    }
}
