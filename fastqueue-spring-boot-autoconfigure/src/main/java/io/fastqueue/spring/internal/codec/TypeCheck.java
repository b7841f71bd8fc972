package io.fastqueue.spring.internal.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonTypeInfo;
import io.fastqueue.spring.internal.properties.ElementTypes;
import java.lang.reflect.Field;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.KotlinDetector;
import org.springframework.core.ResolvableType;

/**
 * Finds, at start-up, a part of a type that can never be read: a class with no usable constructor, an interface with no
 * type information, or a map key that cannot be made from text. It has Jackson read an empty object as each part, since
 * Jackson tells a fault in a class from a fault in the input.
 */
final class TypeCheck {

    private static final byte[] EMPTY = "{}".getBytes(UTF_8);

    private record Part(ResolvableType type, String place) {}

    private TypeCheck() {}

    /** Returns what is wrong, or null. */
    static @Nullable String problemOf(ResolvableType root, Json json) {
        Set<String> seen = new HashSet<>();
        Queue<Part> parts = new ArrayDeque<>(Set.of(new Part(root, "")));
        for (Part part = parts.poll(); part != null; part = parts.poll()) {
            ResolvableType type = ElementTypes.resolve(part.type);
            if (!seen.add(type.toString())) {
                continue;
            }
            try {
                Object unused = json.bind(type).decode(EMPTY);
            } catch (RuntimeException e) {
                String problem = json.definitionProblem(e);
                if (problem != null) {
                    return part.place + problem + "." + adviceFor(type.toClass());
                }
            }
            addPartsOf(type, part.place, parts);
        }
        return null;
    }

    private static void addPartsOf(ResolvableType type, String place, Queue<Part> parts) {
        Class<?> owner = type.toClass();
        Fields fields = Fields.of(owner);
        if (type.isArray()) {
            parts.add(new Part(type.getComponentType(), place));
        } else if (!fields.isReadable()) {
            // Of a map only the values, since its keys are read from text, which reading the map itself has checked.
            Stream.of(type.getGenerics())
                    .skip(Map.class.isAssignableFrom(owner) ? 1 : 0)
                    .forEach(item -> parts.add(new Part(item, place)));
        } else if (owner.isRecord()
                && !fields.isCustomized()
                && Fields.annotationsIn(owner).noneMatch(JsonTypeInfo.class::isInstance)) {
            // Only a record's fields are sure to be its properties. The pushes find the faults in other classes.
            for (Field field : fields.stored()) {
                parts.add(new Part(ResolvableType.forField(field, type), "In " + Fields.nameOf(field) + ": "));
            }
        }
    }

    private static String adviceFor(Class<?> type) {
        return KotlinDetector.isKotlinType(type) ? " A Kotlin class needs the dependency jackson-module-kotlin." : "";
    }
}
