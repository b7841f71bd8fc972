package io.fastqueue.spring.internal.codec;

import io.fastqueue.Codec;
import io.fastqueue.ContextCodec;
import io.fastqueue.spring.internal.QueueConfigurationException;
import io.fastqueue.spring.internal.properties.BeanReference;
import io.fastqueue.spring.internal.properties.ElementTypes;
import io.fastqueue.spring.internal.properties.QueueDeclaration;
import io.fastqueue.spring.listener.internal.ListenerScanner;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;
import org.springframework.util.function.SingletonSupplier;

/** Chooses the codecs of a declared queue. Each method throws a {@link QueueConfigurationException} for a mistake. */
public final class Codecs {

    public static final String TRACER = "io.micrometer.tracing.Tracer";

    private static final String ADD_JACKSON = "Add the dependency org.springframework.boot:spring-boot-starter-json.";

    private Codecs() {}

    /** Checks what can be told before any bean exists. */
    public static void check(QueueDeclaration queue, ConfigurableListableBeanFactory beans) {
        ResolvableType type = queue.properties().type();
        if (type != null && !isPlain(type) && queue.properties().codec() == null) {
            requireJackson(queue, type, beans);
        }
    }

    /** Returns the codec of any durable queue's elements: its {@code codec} bean, or else the one that suits its type. */
    public static Codec<Object> elements(QueueDeclaration queue, ConfigurableListableBeanFactory beans) {
        return elements(queue, beans, queue.bean("mapper", queue.properties().mapper()));
    }

    /** Returns the codec of the elements, for a queue that names its mapper under another key than {@code mapper}. */
    @SuppressWarnings("unchecked") // A codec bean is checked against the queue's type, if that is set.
    public static Codec<Object> elements(
            QueueDeclaration queue, ConfigurableListableBeanFactory beans, @Nullable BeanReference mapperBean) {
        BeanReference codec = queue.bean("codec", queue.properties().codec());
        if (codec != null) {
            return codec.resolve(beans, Codec.class, queue.elementClass());
        }
        ResolvableType type = typeOf(queue, beans);
        if (isPlain(type)) {
            return (Codec<Object>) (Codec<?>) (type.toClass() == String.class ? Codec.ofString() : Codec.ofBytes());
        }
        requireJackson(queue, type, beans);
        Json mapper = mapperOf(mapperBean, beans);
        Json json = mapper != null ? mapper : Json.standard(beans.getBeanClassLoader());
        Json withModules = mapper != null ? null : Json.withAllModules(beans.getBeanClassLoader());
        JsonCodec fallback = withModules == null || TypePart.problemOf(type, withModules) != null
                ? null
                : new JsonCodec(queue.name(), type, withModules, false, null);
        String problem = TypePart.problemOf(type, json);
        if (problem == null) {
            return new JsonCodec(queue.name(), type, json, mapper == null, fallback);
        }
        if (fallback != null) {
            return fallback;
        }
        throw queue.invalid(
                queue.properties().type() != null ? "type" : "implementation",
                "The queue '" + queue.name() + "' cannot store a " + type + " as JSON. " + problem,
                "If the application's own Jackson mapper can read the type, set " + queue.key("mapper")
                        + " to the name of that bean. For another format, set " + queue.key("codec")
                        + " to the name of a " + Codec.class.getName() + " bean. Or push a record that has"
                        + " what the handler needs.");
    }

    /** Returns a function that writes a key as JSON. It needs Jackson only once it is called. */
    public static Function<Object, byte[]> keys(
            QueueDeclaration queue, ConfigurableListableBeanFactory beans, @Nullable BeanReference mapperBean) {
        ClassLoader loader = beans.getBeanClassLoader();
        if (!Json.isPresent(loader)) {
            return key -> {
                throw new IllegalStateException("The key is written as JSON. " + ADD_JACKSON);
            };
        }
        Json mapper = mapperOf(mapperBean, beans);
        Supplier<Function<Object, byte[]>> writer = SingletonSupplier.of(() ->
                (mapper != null ? mapper : Json.standard(loader)).writerFor(ResolvableType.forClass(Object.class)));
        return key -> writer.get().apply(key);
    }

    /** Returns the application's mapper, if the queue names one. */
    private static @Nullable Json mapperOf(@Nullable BeanReference bean, ConfigurableListableBeanFactory beans) {
        if (bean == null) {
            return null;
        }
        String name = bean.name();
        Json mapper = beans.containsBean(name) ? Json.of(beans.getBean(name)) : null;
        if (mapper == null) {
            throw QueueConfigurationException.of(
                    bean.property(),
                    "There is no mapper bean named '" + name + "'.",
                    "Set it to the name of a " + Json.MAPPER + " bean.");
        }
        return mapper;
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
                    "The queue '" + queue.name() + "' has no type, which it needs in order to read its elements.",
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
                    ADD_JACKSON + " Or set " + queue.key("codec") + " to the name of a Codec bean.");
        }
    }
}
