package io.fastqueue.spring.internal.codec;

import com.fasterxml.jackson.annotation.JacksonAnnotation;
import com.fasterxml.jackson.annotation.JacksonAnnotationsInside;
import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonIgnoreType;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import java.lang.annotation.Annotation;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.StringUtils;

/**
 * The fields of a class that a copy must have too.
 *
 * @param stored its own and its inherited fields, except those that are static, transient or ignored by Jackson
 * @param isReadable whether reflection can read them all, which it cannot in the JDK's classes
 */
record StoredFields(List<Field> stored, boolean isReadable) {

    /** The annotations that only name, order and describe properties, or leave a field out of {@link #stored}. */
    private static final Set<String> HARMLESS = Set.of(
            "JsonAlias",
            "JsonClassDescription",
            "JsonIgnore",
            "JsonIgnoreProperties",
            "JsonNaming",
            "JsonPropertyDescription",
            "JsonPropertyOrder");

    private static final ClassValue<StoredFields> CACHE = new ClassValue<>() {
        @Override
        protected StoredFields computeValue(Class<?> type) {
            List<Field> stored = new ArrayList<>();
            ReflectionUtils.doWithFields(type, stored::add, field -> isStored(field, type));
            return new StoredFields(List.copyOf(stored), stored.stream().allMatch(Field::trySetAccessible));
        }
    };

    /** Returns the fields of a class. JDK classes are not cached, since their entries would keep this class's loader alive. */
    static StoredFields of(Class<?> type) {
        return isFromJdk(type) ? new StoredFields(List.of(), false) : CACHE.get(type);
    }

    private static boolean isFromJdk(Class<?> type) {
        return type.getClassLoader() == null || type.getClassLoader() == ClassLoader.getPlatformClassLoader();
    }

    /** Compilers and agents put a dollar sign in the fields that they add, such as that of Kotlin's {@code by lazy}. */
    private static boolean isStored(Field field, Class<?> owner) {
        String name = field.getName();
        if (Modifier.isStatic(field.getModifiers())
                || Modifier.isTransient(field.getModifiers())
                || name.contains("$")) {
            return false;
        }
        String suffix = StringUtils.capitalize(name);
        List<String> accessors = List.of(name, "get" + suffix, "is" + suffix, "set" + suffix);
        boolean isMarked = Stream.<AnnotatedElement>concat(
                        Stream.of(field),
                        Stream.of(ReflectionUtils.getAllDeclaredMethods(owner))
                                .filter(method -> accessors.contains(method.getName())))
                .map(member -> AnnotatedElementUtils.findMergedAnnotation(member, JsonIgnore.class))
                .anyMatch(ignore -> ignore != null && ignore.value());
        JsonIgnoreProperties listed = AnnotatedElementUtils.findMergedAnnotation(owner, JsonIgnoreProperties.class);
        return !isMarked
                && (listed == null || !List.of(listed.value()).contains(name))
                && !field.getType().isAnnotationPresent(JsonIgnoreType.class);
    }

    /** Returns whether a class is a record whose JSON has exactly its stored fields, each written by its declared type. */
    static boolean isPlainRecord(Class<?> type) {
        return type.isRecord()
                && of(type).isReadable()
                && !isCustomized(type)
                // Jackson reads a wildcard with a lower bound as Object, while Spring resolves it to the bound.
                && of(type).stored().stream()
                        .noneMatch(field -> field.toGenericString().contains("? super "));
    }

    /**
     * Returns whether a class, a supertype or one of their members has a Jackson annotation that may change values, as
     * {@code @JsonFormat} may.
     */
    static boolean isCustomized(Class<?> type) {
        return Stream.concat(
                        Stream.<Class<?>>iterate(type, each -> each != null, Class::getSuperclass),
                        ClassUtils.getAllInterfacesForClassAsSet(type).stream())
                .distinct()
                .filter(each -> !isFromJdk(each))
                .flatMap(each -> partsOf(each).stream())
                .flatMap(part -> Stream.of(part.getDeclaredAnnotations()))
                .filter(annotation -> annotation.annotationType().isAnnotationPresent(JacksonAnnotation.class)
                        || annotation.annotationType().isAnnotationPresent(JacksonAnnotationsInside.class))
                .anyMatch(annotation -> !isHarmless(annotation));
    }

    private static List<AnnotatedElement> partsOf(Class<?> type) {
        List<AnnotatedElement> parts = new ArrayList<>(List.of(type.getDeclaredFields()));
        parts.add(type);
        Stream.<Executable>concat(Stream.of(type.getDeclaredMethods()), Stream.of(type.getDeclaredConstructors()))
                .forEach(executable -> {
                    parts.add(executable);
                    parts.addAll(List.of(executable.getParameters()));
                });
        return parts;
    }

    private static boolean isHarmless(Annotation annotation) {
        if (annotation instanceof JsonInclude include) {
            return include.value() == JsonInclude.Include.NON_NULL;
        }
        return annotation instanceof JsonProperty property
                ? property.access() == JsonProperty.Access.AUTO
                : HARMLESS.contains(annotation.annotationType().getSimpleName());
    }

    static String nameOf(Field field) {
        return field.getDeclaringClass().getSimpleName() + "." + field.getName();
    }
}
