package io.fastqueue.spring.internal.codec;

import io.fastqueue.Codec;
import io.fastqueue.ContextCodec;
import io.fastqueue.spring.internal.QueueConfigurationException;
import io.fastqueue.spring.internal.properties.ElementTypes;
import io.fastqueue.spring.internal.properties.QueueDeclaration;
import io.fastqueue.spring.listener.internal.ListenerScanner;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;

/** Chooses the codecs of a declared queue. Each method throws a {@link QueueConfigurationException} for a mistake. */
public final class Codecs {

    public static final String TRACER = "io.micrometer.tracing.Tracer";

    private Codecs() {}

    /** Checks what can be told before any bean exists. */
    public static void check(QueueDeclaration queue, ConfigurableListableBeanFactory beans) {
        ResolvableType type = queue.properties().type();
        if (type != null && !isPlain(type)) {
            requireJackson(queue, type, beans);
        }
    }

    /** Returns the codec of the elements. */
    public static Codec<Object> elements(QueueDeclaration queue, ConfigurableListableBeanFactory beans) {
        return elements(queue, beans, null);
    }

    /** Returns the codec of the elements, which writes JSON with the application's own mapper if it is given one. */
    @SuppressWarnings("unchecked")
    public static Codec<Object> elements(
            QueueDeclaration queue, ConfigurableListableBeanFactory beans, @Nullable Json mapper) {
        ResolvableType type = typeOf(queue, beans);
        if (isPlain(type)) {
            return (Codec<Object>) (Codec<?>) (type.toClass() == String.class ? Codec.ofString() : Codec.ofBytes());
        }
        requireJackson(queue, type, beans);
        Json json = mapper != null ? mapper : Json.standard(beans.getBeanClassLoader());
        for (TypePart part : TypePart.allOf(type)) {
            String problem = part.problemIn(json);
            if (problem != null) {
                throw queue.invalid(
                        "type",
                        "The queue '" + queue.name() + "' cannot store a " + type + " as JSON. " + problem,
                        "Change the type so that Jackson can read it, or push a record that has what the handler needs.");
            }
        }
        return new JsonCodec(queue.name(), type, json, mapper != null);
    }

    /** Returns the codec of a push's trace and MDC, or null without {@code propagate-context}. */
    public static @Nullable ContextCodec contexts(QueueDeclaration queue, ConfigurableListableBeanFactory beans) {
        if (!queue.properties().propagateContext()) {
            return null;
        }
        ClassLoader loader = beans.getBeanClassLoader();
        return new MdcAndTrace(
                ClassUtils.isPresent("org.slf4j.MDC", loader),
                ClassUtils.isPresent(TRACER, loader) ? TraceCodec.of(queue.name(), beans) : null);
    }

    /** Returns the queue's {@code type}. What that leaves open comes from the parameter of its listener. */
    public static ResolvableType typeOf(QueueDeclaration queue, ConfigurableListableBeanFactory beans) {
        ResolvableType declared = queue.properties().type();
        if (declared != null && !declared.hasUnresolvableGenerics()) {
            return declared;
        }
        ResolvableType type = ListenerScanner.elementType(queue.name(), declared, beans);
        if (type == null && declared == null) {
            throw queue.invalid(
                    "implementation",
                    "The queue '" + queue.name() + "' has no type, which its elements are read as.",
                    "Set " + queue.key("type") + " to the class of its elements, such as com.acme.Order.");
        }
        return type == null ? Objects.requireNonNull(declared) : ElementTypes.resolve(type);
    }

    private static boolean isPlain(ResolvableType type) {
        return type.toClass() == String.class || type.toClass() == byte[].class;
    }

    private static void requireJackson(
            QueueDeclaration queue, ResolvableType type, ConfigurableListableBeanFactory beans) {
        if (!Json.isPresent(beans.getBeanClassLoader())) {
            throw queue.invalid(
                    "implementation",
                    "The queue '" + queue.name() + "' writes a " + type
                            + " as JSON, but Jackson is not on the class path.",
                    "Add the dependency org.springframework.boot:spring-boot-starter-json.");
        }
    }
}
