package io.fastqueue.spring.internal.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import org.jspecify.annotations.Nullable;
import org.springframework.core.KotlinDetector;
import org.springframework.core.ResolvableType;

/**
 * Finds, at start-up, a part of a type that can never be read: a class with no usable constructor, an interface with no
 * type information, or a map key that cannot be made from text. It lets Jackson read an empty object as each
 * part, and looks only at the errors that are about the class and not about the input.
 */
final class TypeCheck {

    private static final byte[] EMPTY = "{}".getBytes(UTF_8);

    private TypeCheck() {}

    /** Returns what is wrong, or null. */
    static @Nullable String problemOf(ResolvableType root, Json json) {
        for (TypePart part : TypePart.allOf(root)) {
            try {
                Object unused = json.readerFor(part.type()).apply(EMPTY);
            } catch (RuntimeException e) {
                String problem = json.definitionProblem(e);
                if (problem != null) {
                    return part.place() + problem + "." + adviceFor(part.type().toClass());
                }
            }
        }
        return null;
    }

    private static String adviceFor(Class<?> type) {
        return KotlinDetector.isKotlinType(type) ? " A Kotlin class needs the dependency jackson-module-kotlin." : "";
    }
}
