package io.fastqueue.spring.internal.properties;

import io.fastqueue.QueueBuilder;
import io.fastqueue.spring.internal.KeyExpression;
import io.fastqueue.spring.internal.QueueConfigurationException;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.core.ResolvableType;

/**
 * A queue as the properties describe it.
 *
 * @param name its name, as first written
 * @param declaredBy the first property under that name, which an error blames if no particular key is at fault
 * @param properties its values, with the defaults filled in
 * @param given the properties that the values came from, by key
 */
public record QueueDeclaration(
        String name,
        ConfigurationProperty declaredBy,
        QueueProperties properties,
        Map<String, ConfigurationProperty> given) {

    /** Returns the full name of one of this queue's own keys, for messages. */
    public String key(String key) {
        return QueueDeclarations.entryOf(declaredBy) + "." + key;
    }

    /** Returns the class of its {@code type}, if it has one. */
    public @Nullable Class<?> elementClass() {
        ResolvableType type = properties.type();
        return type == null ? null : type.toClass();
    }

    /** Returns a builder with the queue's name, capacity and overflow policy. */
    public <T> QueueBuilder<T> builder() {
        return QueueBuilder.<T>named(name).capacity(properties.capacity()).overflow(properties.overflow());
    }

    /** Like {@link #builder()}, but also with the queue's key and its limit per key, for elements of a type. */
    public QueueBuilder<Object> builder(Supplier<ResolvableType> type, @Nullable ClassLoader loader) {
        QueueBuilder<Object> builder = builder().maxPerKey(properties.maxPerKey());
        Function<Object, @Nullable Object> key = properties.executor() ? null : keyFunction(type, loader);
        return key == null ? builder : builder.key(key);
    }

    /**
     * Returns the function of its own {@code key}, or null if that is not set. A durable queue then gets its consumer's
     * key later, through {@code DurableSource.keyBy}. Only a key needs the type, which a queue with a codec may lack.
     */
    public @Nullable Function<Object, @Nullable Object> keyFunction(
            Supplier<ResolvableType> type, @Nullable ClassLoader loader) {
        return properties.key() == null ? null : keyFunction("key", properties.key(), type.get(), loader);
    }

    /** Like {@link #keyFunction(Supplier, ClassLoader)}, for the expression of any property. */
    public @Nullable Function<Object, @Nullable Object> keyFunction(
            String property, @Nullable String expression, ResolvableType type, @Nullable ClassLoader loader) {
        String action = "Set it to a SpEL expression on a " + type + ", such as accountId.";
        return expression == null
                ? null
                : KeyExpression.compile(
                        expression,
                        type,
                        loader,
                        problem ->
                                invalid(property, "The key '" + expression + "' cannot be used: " + problem, action));
    }

    /** Returns the properties under {@code listener}, by the rest of their keys. */
    Map<String, ConfigurationProperty> listenerKeys() {
        return given.keySet().stream()
                .filter(key -> key.startsWith("listener."))
                .collect(Collectors.toMap(key -> key.substring("listener.".length()), given::get));
    }

    /** Returns the property that sets a key, or else the one that declares the queue. */
    public ConfigurationProperty property(String key) {
        return given.getOrDefault(key, declaredBy);
    }

    /** Returns the reference to a bean that a key makes, or null if the key has no value. */
    public @Nullable BeanReference bean(String key, @Nullable String value) {
        return value == null ? null : new BeanReference(value, property(key));
    }

    /** Returns the failure for a key that is set and well-formed, but cannot work. */
    public QueueConfigurationException invalid(String key, String problem, String action) {
        return QueueConfigurationException.of(property(key), problem, action);
    }

    /** Returns the name as a Java parameter would have it: {@code auditEvents} for {@code audit-events}. */
    public String camelCaseName() {
        return Pattern.compile("[-_.]+(\\w)")
                .matcher(name)
                .replaceAll(match -> match.group(1).toUpperCase(Locale.ROOT));
    }
}
