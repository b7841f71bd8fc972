package io.fastqueue.spring.internal.properties;

import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName.Form;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.boot.context.properties.source.IterableConfigurationPropertySource;
import org.springframework.core.env.SystemEnvironmentPropertySource;

/**
 * The {@code fastqueue} properties of one property source, which can be found however their names are spelt. The items
 * of a list become one comma-separated property, so that a list is overridden and inherited as a whole.
 */
final class PropertyIndex {

    /** The only key that takes a list. */
    private static final String LIST = "retry.not-on";

    private final ConfigurationPropertySource source;
    private final Map<String, ConfigurationProperty> byName = new LinkedHashMap<>();

    PropertyIndex(ConfigurationPropertySource source) {
        this.source = source;
        if (source instanceof IterableConfigurationPropertySource names) {
            names.filter(PropertyBinder.PREFIX::isAncestorOf).forEach(this::add);
        }
    }

    private void add(ConfigurationPropertyName name) {
        ConfigurationProperty property = source.getConfigurationProperty(name);
        if (property == null) {
            return;
        }
        ConfigurationPropertyName list = name.getParent();
        if (name.isNumericIndex(list.getNumberOfElements()) && PropertyKeys.endsWith(list, LIST)) {
            byName.merge(
                    normalized(list),
                    renamed(property, list),
                    (first, next) -> new ConfigurationProperty(
                            list, first.getValue() + "," + next.getValue(), first.getOrigin()));
        } else {
            byName.putIfAbsent(normalized(name), property);
        }
    }

    /** Returns whether the properties are environment variables. */
    boolean isVariables() {
        return source.getUnderlyingSource() instanceof SystemEnvironmentPropertySource;
    }

    /** Returns the properties, or none if the source cannot list them. */
    Collection<ConfigurationProperty> properties() {
        return byName.values();
    }

    @Nullable
    ConfigurationProperty find(ConfigurationPropertyName name) {
        if (!(source instanceof IterableConfigurationPropertySource)) {
            return source.getConfigurationProperty(name);
        }
        ConfigurationProperty property = byName.get(normalized(name));
        return property != null && isVariables() ? renamed(property, name) : property;
    }

    /** In the name of a variable, an underscore may stand for a dot or for a dash, so all separators are ignored. */
    private String normalized(ConfigurationPropertyName name) {
        if (isVariables()) {
            return PropertyKeys.letters(name);
        }
        return IntStream.range(0, name.getNumberOfElements())
                .mapToObj(i -> PropertyKeys.fold(name.getElement(i, Form.ORIGINAL)))
                .collect(Collectors.joining("/"));
    }

    private static ConfigurationProperty renamed(ConfigurationProperty property, ConfigurationPropertyName name) {
        return new ConfigurationProperty(name, property.getValue(), property.getOrigin());
    }
}
