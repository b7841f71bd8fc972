package io.fastqueue.spring.internal.codec;

import java.lang.reflect.Modifier;
import java.util.List;
import java.util.function.Function;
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

    /** A property in which Jackson failed, and the object or class that has it. */
    record PathSegment(@Nullable Object owner, @Nullable String property) {}

    Json() {}

    public static boolean isPresent(@Nullable ClassLoader loader) {
        return ClassUtils.isPresent(MAPPER, loader);
    }

    /**
     * Returns a new mapper that writes the same on either version. It is not the application's, whose web settings would
     * then change stored data.
     */
    public static Json standard(@Nullable ClassLoader loader) {
        return JACKSON_2 ? Jackson2.create(loader) : Jackson3.create(loader);
    }

    /** Returns the application's own mapper, set to keep time zones, or null if the bean is not a {@link #MAPPER}. */
    public static @Nullable Json of(Object bean) {
        return JACKSON_2 ? Jackson2.adopt(bean) : Jackson3.adopt(bean);
    }

    /** Returns a function that writes any value by its own class. */
    public final Function<Object, byte[]> writer() {
        return writerFor(ResolvableType.forClass(Object.class));
    }

    /** Returns a function that writes elements of a type. It checks nothing, and its errors may quote the element. */
    abstract Function<Object, byte[]> writerFor(ResolvableType type);

    /** Returns a function that reads elements of a type. Its errors may quote the JSON. */
    abstract Function<byte[], @Nullable Object> readerFor(ResolvableType type);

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
