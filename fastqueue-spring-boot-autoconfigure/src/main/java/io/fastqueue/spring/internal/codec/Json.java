package io.fastqueue.spring.internal.codec;

import java.lang.reflect.Modifier;
import java.util.List;
import java.util.function.Function;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.SpringBootVersion;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;

/** A mapper of the Jackson that Boot brings: version 2 on Boot 3, and version 3 on Boot 4. Their classes differ. */
public abstract class Json {

    private static final boolean JACKSON_2 = SpringBootVersion.getVersion().startsWith("3.");

    /** The name of the class that a mapper must have. */
    public static final String MAPPER =
            JACKSON_2 ? "com.fasterxml.jackson.databind.ObjectMapper" : "tools.jackson.databind.json.JsonMapper";

    /** The deepest nesting that either version takes by default. */
    static final int MAX_DEPTH = 1000;

    /** Those that are built into Jackson 3, and those that only add a library's types. JAXB's would rename properties. */
    private static final String STANDARD_MODULES = "(Jdk8|JavaTime|ParameterNames|Kotlin|Joda|Guava)Module";

    /** How many values the readers of this thread have skipped, because no property takes them. It only ever rises. */
    static final ThreadLocal<long[]> SKIPPED = ThreadLocal.withInitial(() -> new long[1]);

    /** A property in which Jackson failed, and the object or class that has it. */
    record PathSegment(@Nullable Object owner, @Nullable String property) {}

    Json() {}

    static boolean isPresent(@Nullable ClassLoader loader) {
        return ClassUtils.isPresent(MAPPER, loader);
    }

    /**
     * Returns a new mapper that writes the same on either version, whatever other modules the class path has. It is not the
     * application's, whose web settings would then change stored data.
     */
    static Json standard(@Nullable ClassLoader loader) {
        return create(findModules(loader).stream().filter(Json::isStandard).toList());
    }

    /** Returns the standard mapper with all the modules of the class path, or null if that has no further ones that work. */
    static @Nullable Json withAllModules(@Nullable ClassLoader loader) {
        List<?> modules = findModules(loader);
        try {
            return modules.stream().allMatch(Json::isStandard) ? null : create(modules);
        } catch (RuntimeException | LinkageError e) {
            LogFactory.getLog(Json.class).warn("The queues ignore a Jackson module that cannot be set up: " + e);
            return null;
        }
    }

    private static List<?> findModules(@Nullable ClassLoader loader) {
        return JACKSON_2 ? Jackson2.modulesOf(loader) : Jackson3.modulesOf(loader);
    }

    private static boolean isStandard(Object module) {
        return module.getClass().getSimpleName().matches(STANDARD_MODULES);
    }

    private static Json create(List<?> modules) {
        return JACKSON_2 ? Jackson2.with(modules) : Jackson3.with(modules);
    }

    /** Returns the application's own mapper, set to keep time zones, or null if the bean is not a {@link #MAPPER}. */
    static @Nullable Json of(Object bean) {
        return JACKSON_2 ? Jackson2.adopt(bean) : Jackson3.adopt(bean);
    }

    /** Returns a function that writes elements of a type. It checks nothing, and its errors may quote the element. */
    abstract Function<Object, byte[]> writerFor(ResolvableType type);

    /** Returns a function that reads elements of a type. Its errors may quote the JSON. */
    abstract Function<byte[], @Nullable Object> readerFor(ResolvableType type);

    /** Returns how many values some JSON has, in the sense of {@link #SKIPPED}: scalars, and empty arrays and objects. */
    abstract long countValues(byte[] json);

    /** Returns what an error says is wrong with a class, or null if it is about a value. */
    abstract @Nullable String definitionProblem(Throwable error);

    /** Returns where an error occurred, from the outside in. */
    abstract List<PathSegment> pathOf(Throwable error);

    /**
     * Returns whether elements are written by the declared type, and not each by its own class. Only the declared type has
     * the type arguments, but it would hide the properties of a subclass.
     */
    static boolean isWrittenAsDeclared(ResolvableType type) {
        return type.hasGenerics() || Modifier.isFinal(type.toClass().getModifiers());
    }
}
