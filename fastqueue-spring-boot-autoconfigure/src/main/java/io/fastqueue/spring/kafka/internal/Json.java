package io.fastqueue.spring.kafka.internal;

import java.util.List;
import org.apache.kafka.common.serialization.Deserializer;
import org.apache.kafka.common.serialization.Serializer;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.SpringBootVersion;
import org.springframework.util.ClassUtils;

/**
 * Spring Kafka's JSON serializers. Boot 3 has Jackson 2 and Boot 4 has Jackson 3, whose classes differ, so they are named
 * and not imported.
 *
 * <p>By default each has a mapper of its own. The application's would let its web settings change stored data, and its
 * one pool of buffers would pass between the sender's core and the fetcher's with every record.
 *
 * @param mapper a {@link #MAPPER}, or null for Spring Kafka's own
 */
record Json(@Nullable Object mapper) {

    private static final boolean JACKSON_2 = SpringBootVersion.getVersion().startsWith("3.");
    private static final String PREFIX =
            "org.springframework.kafka.support.serializer." + (JACKSON_2 ? "Json" : "JacksonJson");

    /** The name of the class that a mapper must have. */
    static final String MAPPER =
            JACKSON_2 ? "com.fasterxml.jackson.databind.ObjectMapper" : "tools.jackson.databind.json.JsonMapper";

    /** Returns whether an object is a {@link #MAPPER}. */
    static boolean isMapper(Object candidate) {
        return load(MAPPER).isInstance(candidate);
    }

    @SuppressWarnings("unchecked")
    Serializer<Object> serializer() {
        return (Serializer<Object>)
                (mapper == null
                        ? create("Serializer", List.of())
                        : create("Serializer", List.of(load(MAPPER)), mapper));
    }

    /** Returns what reads {@code type}, whatever a header says. */
    Deserializer<?> deserializer(Class<?> type) {
        Object deserializer = mapper == null
                ? create("Deserializer", List.of(Class.class, boolean.class), type, false)
                : create("Deserializer", List.of(Class.class, load(MAPPER), boolean.class), type, mapper, false);
        return (Deserializer<?>) deserializer;
    }

    private static Object create(String kind, List<Class<?>> parameters, Object... arguments) {
        try {
            return load(PREFIX + kind)
                    .getConstructor(parameters.toArray(Class<?>[]::new))
                    .newInstance(arguments);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("Cannot create a " + PREFIX + kind, e);
        }
    }

    private static Class<?> load(String name) {
        return ClassUtils.resolveClassName(name, Json.class.getClassLoader());
    }
}
