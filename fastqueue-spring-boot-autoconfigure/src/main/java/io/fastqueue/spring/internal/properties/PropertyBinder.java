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
import org.springframework.boot.context.properties.source.IterableConfigurationPropertySource;
import org.springframework.boot.convert.ApplicationConversionService;
import org.springframework.core.ResolvableType;
import org.springframework.core.env.Environment;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import org.springframework.util.unit.DataSize;

/**
 * Finds the {@code fastqueue} properties of an environment, and binds them to records with Boot's binder. It holds each
 * value to its {@link Allowed}, and explains what it cannot read.
 */
public final class PropertyBinder {

    static final ConfigurationPropertyName PREFIX = ConfigurationPropertyName.of("fastqueue");

    /**
     * One property source.
     *
     * @param listed its properties under {@code fastqueue}, if it can list them, with each list as one
     * @param variables whether these are environment variables, in whose names an underscore may stand for a dot or a dash
     */
    private record Layer(ConfigurationPropertySource source, List<ConfigurationProperty> listed, boolean variables) {

        Stream<ConfigurationProperty> find(ConfigurationPropertyName name) {
            return variables
                    ? listed.stream()
                            .filter(variable -> PropertyKeys.isSame(variable.getName(), name))
                            .map(variable -> new ConfigurationProperty(name, variable.getValue(), variable.getOrigin()))
                    : Stream.concat(
                            Stream.ofNullable(source.getConfigurationProperty(name)),
                            listed.stream().filter(list -> list.getName().equals(name)));
        }
    }

    /** In order of precedence, the highest first. */
    private final List<Layer> layers = new ArrayList<>();

    private final PlaceholdersResolver placeholders;
    private final ApplicationConversionService conversions = new ApplicationConversionService();

    public PropertyBinder(Environment environment) {
        for (ConfigurationPropertySource source : ConfigurationPropertySources.get(environment)) {
            List<ConfigurationProperty> listed = source instanceof IterableConfigurationPropertySource names
                    ? names.stream()
                            .filter(PREFIX::isAncestorOf)
                            .flatMap(name -> Stream.ofNullable(source.getConfigurationProperty(name)))
                            .toList()
                    : List.of();
            layers.add(new Layer(
                    source,
                    joinLists(listed),
                    source.getUnderlyingSource() instanceof SystemEnvironmentPropertySource));
        }
        placeholders = new PropertySourcesPlaceholdersResolver(environment);
        conversions.addConverter(String.class, DataSize.class, Amounts::size);
        conversions.addConverter(String.class, Double.class, Amounts::rate);
        conversions.addConverter(String.class, ResolvableType.class, ElementTypes::parse);
    }

    /** Makes one comma-separated property of the items of each list, which is then overridden and inherited as a whole. */
    private static List<ConfigurationProperty> joinLists(List<ConfigurationProperty> properties) {
        List<ConfigurationProperty> joined = new ArrayList<>();
        Map<ConfigurationPropertyName, ConfigurationProperty> lists = new LinkedHashMap<>();
        for (ConfigurationProperty property : properties) {
            ConfigurationPropertyName name = PropertyKeys.withoutIndex(property.getName());
            if (name.equals(property.getName())) {
                joined.add(property);
            } else {
                lists.merge(
                        name,
                        new ConfigurationProperty(name, property.getValue(), property.getOrigin()),
                        (first, next) -> new ConfigurationProperty(
                                name, first.getValue() + "," + next.getValue(), first.getOrigin()));
            }
        }
        joined.addAll(lists.values());
        return joined;
    }

    /** Lists the environment variables, or all other properties. Overrides come last, so that they rename no queue. */
    List<ConfigurationProperty> listed(boolean variables) {
        List<ConfigurationProperty> properties = new ArrayList<>();
        layers.stream()
                .filter(layer -> layer.variables == variables)
                .forEach(layer -> properties.addAll(0, layer.listed));
        return properties;
    }

    /**
     * Returns the property in force for each key that has one. A blank property leaves its key unset.
     *
     * @param spellings the ways in which the prefix of the keys is written
     * @param inherited what holds for the keys that have no property under that prefix
     */
    Map<String, ConfigurationProperty> find(
            List<ConfigurationPropertyName> spellings,
            List<String> keys,
            Map<String, ConfigurationProperty> inherited) {
        Map<String, ConfigurationProperty> found = new LinkedHashMap<>(inherited);
        for (String key : keys) {
            layers.stream()
                    .flatMap(layer -> spellings.stream().flatMap(prefix -> layer.find(prefix.append(key))))
                    .findFirst()
                    .ifPresent(property -> found.put(key, property));
        }
        found.values().removeIf(property -> text(property.getValue()) == null);
        return found;
    }

    /** Returns the values that a key such as {@code recoverer} has anywhere: in the defaults, a queue or a stage. */
    public List<String> valuesOf(String key) {
        return layers.stream()
                .flatMap(layer -> layer.listed.stream())
                .filter(property -> PropertyKeys.endsWith(property.getName(), key))
                .flatMap(property -> Stream.ofNullable(text(property.getValue())))
                .distinct()
                .toList();
    }

    /** Creates a record from properties by key, such as {@code max-bytes}. */
    public <T> T bind(Class<T> type, Map<String, ConfigurationProperty> given) {
        ConfigurationPropertySource source = name -> {
            ConfigurationProperty property = given.get(name.toString());
            return property == null || text(property.getValue()) == null ? null : property;
        };
        try {
            // The binder also passes a list that it has made of the text through the resolver.
            PlaceholdersResolver resolver = value -> value instanceof Collection ? value : text(value);
            return new Binder(List.of(source), resolver, conversions)
                    .bindOrCreate("", Bindable.of(type), new RangeCheck());
        } catch (BindException e) {
            throw invalid(Objects.requireNonNull(e.getProperty()), e.getTarget());
        }
    }

    /** Makes YAML's numbers text too, so that 8192.5 is refused rather than truncated. Blank means the built-in default. */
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
