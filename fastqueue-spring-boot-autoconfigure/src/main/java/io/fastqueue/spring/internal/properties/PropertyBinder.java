package io.fastqueue.spring.internal.properties;

import io.fastqueue.spring.internal.Amounts;
import io.fastqueue.spring.internal.Labels;
import io.fastqueue.spring.internal.QueueConfigurationException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.BindContext;
import org.springframework.boot.context.properties.bind.BindException;
import org.springframework.boot.context.properties.bind.BindHandler;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.PlaceholdersResolver;
import org.springframework.boot.context.properties.bind.PropertySourcesPlaceholdersResolver;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName.Form;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.convert.ApplicationConversionService;
import org.springframework.core.ResolvableType;
import org.springframework.core.env.Environment;
import org.springframework.util.unit.DataSize;

/**
 * Finds the {@code fastqueue} properties of an environment, and binds them to records with Boot's binder. It checks each
 * value against its {@link Allowed}, and explains what is wrong with one that it refuses.
 */
public final class PropertyBinder {

    static final ConfigurationPropertyName PREFIX = ConfigurationPropertyName.of("fastqueue");

    /** In order of precedence, the highest first. */
    private final List<PropertyIndex> sources = new ArrayList<>();

    private final PlaceholdersResolver placeholders;
    private final ApplicationConversionService conversions = new ApplicationConversionService();

    public PropertyBinder(Environment environment) {
        ConfigurationPropertySources.get(environment).forEach(source -> sources.add(new PropertyIndex(source)));
        placeholders = new PropertySourcesPlaceholdersResolver(environment);
        conversions.addConverter(String.class, DataSize.class, Amounts::size);
        conversions.addConverter(String.class, Double.class, Amounts::rate);
        conversions.addConverter(String.class, ResolvableType.class, ElementTypes::parse);
    }

    /** Lists all but the environment variables. Overrides come last, so a queue's first spelling is that of its file. */
    List<ConfigurationProperty> properties() {
        return list(false);
    }

    /** Lists the environment variables. */
    List<ConfigurationProperty> variables() {
        return list(true);
    }

    private List<ConfigurationProperty> list(boolean variables) {
        List<ConfigurationProperty> properties = new ArrayList<>();
        sources.stream()
                .filter(source -> source.isVariables() == variables)
                .forEach(source -> properties.addAll(0, source.properties()));
        return properties;
    }

    /**
     * Returns the property in force for each key under a prefix that has one. A blank property leaves its key unset.
     *
     * @param inherited the properties of the keys that are not set under that prefix
     */
    Map<String, ConfigurationProperty> find(
            ConfigurationPropertyName prefix, List<String> keys, Map<String, ConfigurationProperty> inherited) {
        Map<String, ConfigurationProperty> found = new LinkedHashMap<>(inherited);
        for (String key : keys) {
            sources.stream()
                    .flatMap(source -> Stream.ofNullable(source.find(prefix.append(key))))
                    .findFirst()
                    .ifPresent(property -> found.put(key, property));
        }
        found.values().removeIf(property -> text(property.getValue()) == null);
        return found;
    }

    /** Returns the values that a key such as {@code recoverer} has anywhere: in the defaults, a queue or a stage. */
    public List<String> valuesOf(String key) {
        return sources.stream()
                .flatMap(source -> source.properties().stream())
                .filter(property -> PropertyKeys.endsWith(property.getName(), key))
                .flatMap(property -> Stream.ofNullable(text(property.getValue())))
                .distinct()
                .toList();
    }

    /** Creates a record from properties by key, such as {@code max-bytes}. */
    public <T> T bind(Class<T> type, Map<String, ConfigurationProperty> given) {
        ConfigurationPropertySource source = name -> given.get(name.toString());
        try {
            // The binder calls the resolver again with the list that it has split the text into.
            PlaceholdersResolver resolver = value -> value instanceof Collection ? value : text(value);
            return new Binder(List.of(source), resolver, conversions)
                    .bindOrCreate("", Bindable.of(type), new RangeCheck());
        } catch (BindException e) {
            throw invalid(Objects.requireNonNull(e.getProperty()), e.getTarget());
        }
    }

    /**
     * Returns a value as text with its placeholders resolved, or null if it is blank. YAML's numbers become text too, so
     * that 8192.5 is refused rather than truncated.
     */
    private @Nullable String text(@Nullable Object value) {
        String text = String.valueOf(placeholders.resolvePlaceholders(Objects.toString(value, "")))
                .strip();
        return text.isEmpty() ? null : text;
    }

    private QueueConfigurationException invalid(ConfigurationProperty property, Bindable<?> target) {
        String key = property.getName().getLastElement(Form.DASHED);
        return QueueConfigurationException.of(
                property,
                "'" + text(property.getValue()) + "' is not a valid " + key + ".",
                "Set it to " + acceptedForms(target) + ".");
    }

    private static String acceptedForms(Bindable<?> target) {
        Allowed allowed = target.getAnnotation(Allowed.class);
        if (allowed != null) {
            return allowed.value();
        }
        return Arrays.stream(target.getType().toClass().getEnumConstants())
                .map(constant -> Labels.of((Enum<?>) constant))
                .collect(Collectors.joining(", ", "one of ", ""));
    }

    private static final class RangeCheck implements BindHandler {

        @Override
        public Object onSuccess(
                ConfigurationPropertyName name, Bindable<?> target, BindContext context, Object result) {
            Allowed allowed = target.getAnnotation(Allowed.class);
            Object amount = result instanceof DataSize size
                    ? size.toBytes()
                    : result instanceof Duration time ? time.toSeconds() : result;
            if (allowed != null
                    && amount instanceof Number number
                    && (number.doubleValue() < allowed.min() || number.doubleValue() > allowed.max())) {
                throw new IllegalArgumentException("Out of range: " + result);
            }
            return result;
        }
    }
}
