package io.fastqueue.spring.internal.codec;

import com.fasterxml.jackson.annotation.JacksonAnnotation;
import com.fasterxml.jackson.annotation.JacksonAnnotationsInside;
import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonIgnoreType;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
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
 * The state of a class, which a copy must have too.
 *
 * @param stored its fields and those that it inherits, but for the ones that it declares transient or ignored
 * @param isReadable whether reflection can read them all, which it cannot in the JDK's classes
 * @param isCustomized whether an annotation, such as {@code @JsonFormat}, may change some values and leave others
 */
record Fields(List<Field> stored, boolean isReadable, boolean isCustomized) {

    /** The annotations that only name, order and leave out properties. */
    private static final Set<String> STRUCTURAL = Set.of(
            "JsonAlias",
            "JsonAutoDetect",
            "JsonClassDescription",
            "JsonCreator",
            "JsonIgnore",
            "JsonIgnoreProperties",
            "JsonInclude",
            "JsonNaming",
            "JsonProperty",
            "JsonPropertyDescription",
            "JsonPropertyOrder",
            "JsonSubTypes",
            "JsonTypeName");

    private static final ClassValue<Fields> CACHE = new ClassValue<>() {
        @Override
        protected Fields computeValue(Class<?> type) {
            List<Field> stored = new ArrayList<>();
            ReflectionUtils.doWithFields(type, stored::add, field -> isStored(field, type));
            boolean isReadable = stored.stream().allMatch(Field::trySetAccessible);
            return new Fields(
                    List.copyOf(stored), isReadable, annotationsIn(type).anyMatch(Fields::customizes));
        }
    };

    /** Returns those of a class. The JDK's are not cached, since they would keep this class's loader alive. */
    static Fields of(Class<?> type) {
        return isJdks(type) ? new Fields(List.of(), false, false) : CACHE.get(type);
    }

    private static boolean isJdks(Class<?> type) {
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

    /** Returns Jackson's annotations on a class, its supertypes and all their members. */
    static Stream<Annotation> annotationsIn(Class<?> type) {
        return Stream.concat(
                        Stream.<Class<?>>iterate(type, each -> each != null, Class::getSuperclass),
                        ClassUtils.getAllInterfacesForClassAsSet(type).stream())
                .distinct()
                .filter(each -> !isJdks(each))
                .flatMap(each -> partsOf(each).stream())
                .flatMap(part -> Stream.of(part.getDeclaredAnnotations()))
                .filter(annotation -> annotation.annotationType().isAnnotationPresent(JacksonAnnotation.class)
                        || annotation.annotationType().isAnnotationPresent(JacksonAnnotationsInside.class));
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

    private static boolean customizes(Annotation annotation) {
        return annotation instanceof JsonTypeInfo info
                ? info.use() == JsonTypeInfo.Id.DEDUCTION
                : !STRUCTURAL.contains(annotation.annotationType().getSimpleName());
    }

    static String nameOf(Field field) {
        return field.getDeclaringClass().getSimpleName() + "." + field.getName();
    }
}
