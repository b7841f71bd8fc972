package io.fastqueue.spring.autoconfigure;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Type;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.ExecutableMode;
import org.springframework.aot.hint.ReflectionHints;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;

/**
 * Registers what a key expression can read, for a native image. Starting at the elements and the types that it names, it
 * follows every public member whose name occurs in the text. That may be more than is needed, but suits any form of SpEL.
 */
final class KeyHints {

    private static final Pattern IDENTIFIER = Pattern.compile("\\p{javaJavaIdentifierPart}+");
    private static final Pattern TYPE_REFERENCE = Pattern.compile("\\bT\\(\\s*([^\\s)]+)");

    private final ReflectionHints hints;
    private final Set<String> members = new HashSet<>();
    private final Set<Class<?>> visited = new HashSet<>();

    private KeyHints(ReflectionHints hints, String key) {
        this.hints = hints;
        IDENTIFIER.matcher(key).results().map(MatchResult::group).forEach(name -> {
            String suffix = StringUtils.capitalize(name);
            members.addAll(List.of(name, "get" + name, "get" + suffix, "is" + suffix));
        });
    }

    static void register(
            ReflectionHints hints, String key, List<ResolvableType> elements, @Nullable ClassLoader loader) {
        KeyHints walk = new KeyHints(hints, key);
        elements.forEach(walk::follow);
        TYPE_REFERENCE
                .matcher(key)
                .results()
                .flatMap(type -> Stream.of(type.group(1), "java.lang." + type.group(1)))
                .filter(name -> ClassUtils.isPresent(name, loader))
                .map(name -> ClassUtils.resolveClassName(name, loader))
                .forEach(type -> {
                    hints.registerType(type);
                    walk.visit(type);
                });
    }

    private void follow(ResolvableType type) {
        classesIn(type).forEach(this::visit);
    }

    private void visit(Class<?> type) {
        if (!visited.add(type)) {
            return;
        }
        for (Method method : type.getMethods()) {
            if (members.contains(method.getName())) {
                hints.registerMethod(method, ExecutableMode.INVOKE);
                follow(ResolvableType.forMethodReturnType(method, type));
            }
        }
        for (Field field : type.getFields()) {
            if (members.contains(field.getName())) {
                hints.registerField(field);
                follow(ResolvableType.forField(field, type));
            }
        }
    }

    /** Returns a type's class, boxed, with those of its type arguments or its array's items. */
    static Stream<Class<?>> classesIn(ResolvableType type) {
        Set<Class<?>> classes = new HashSet<>();
        collect(type, new HashSet<>(), classes);
        return classes.stream();
    }

    /** Remembers the types that it has seen, since a bound such as {@code E extends Enum<E>} refers to itself. */
    private static void collect(ResolvableType type, Set<Type> seen, Set<Class<?>> classes) {
        classes.add(ClassUtils.resolvePrimitiveIfNecessary(type.toClass()));
        if (seen.add(type.getType())) {
            Stream.concat(Stream.of(type.getGenerics()), Stream.of(type.getComponentType()))
                    .forEach(part -> collect(part, seen, classes));
        }
    }
}
