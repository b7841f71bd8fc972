package io.fastqueue.spring.internal.properties;

import io.fastqueue.spring.internal.QueueConfigurationException;
import java.lang.reflect.RecordComponent;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.beans.PropertyMatches;
import org.springframework.boot.context.properties.bind.DataObjectPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName.Form;
import org.springframework.core.ResolvableType;
import org.springframework.util.ObjectUtils;

/** Knows which keys exist, by walking the records and maps under {@link FastqueueProperties}. */
public final class PropertyKeys {

    /** The keys under {@code fastqueue.queues.NAME} and {@code fastqueue.defaults}. */
    public static final List<String> QUEUE = leaves(QueueProperties.class).toList();

    /** The keys under {@code fastqueue.pipelines.NAME.stages.STAGE}. */
    public static final List<String> STAGE = leaves(StageProperties.class).toList();

    private PropertyKeys() {}

    /** Throws a {@link QueueConfigurationException} if a property under {@code fastqueue} has no known key. */
    static void check(ConfigurationProperty property) {
        ConfigurationPropertyName name = property.getName();
        ResolvableType type = ResolvableType.forClass(FastqueueProperties.class);
        for (int i = 1; i < name.getNumberOfElements(); i++) {
            if (type.toClass() == Map.class) {
                type = type.getGeneric(1);
                continue;
            }
            String element = fold(name.getElement(i, Form.UNIFORM));
            RecordComponent component = components(type.toClass())
                    .filter(each -> fold(each.getName()).equals(element))
                    .findFirst()
                    .orElse(null);
            if (component == null) {
                throw unknown(property, i, type.toClass());
            }
            type = ResolvableType.forType(component.getGenericType());
        }
        Class<?> last = type.toClass();
        if ((last == Map.class || last.isRecord()) && !ObjectUtils.isEmpty(property.getValue())) {
            String children = last.isRecord() ? keysOf(last) : "names";
            throw QueueConfigurationException.of(
                    property,
                    "'" + name + "' takes keys, not a value.",
                    "Remove the value. Allowed under it: " + children + ".");
        }
    }

    private static QueueConfigurationException unknown(ConfigurationProperty property, int index, Class<?> group) {
        ConfigurationPropertyName name = property.getName();
        String element = name.getElement(index, Form.ORIGINAL);
        String action = "Give '" + name.chop(index) + "' a single value.";
        if (group.isRecord()) {
            String suggestions = Stream.of(
                            PropertyMatches.forField(fold(element), group).getPossibleMatches())
                    .map(DataObjectPropertyName::toDashedForm)
                    .map(key -> "Did you mean '" + key + "'? ")
                    .collect(Collectors.joining());
            action = suggestions + "Allowed under '" + name.chop(index) + "': " + keysOf(group) + ".";
        }
        return QueueConfigurationException.of(property, "fastqueue has no key '" + element + "' here.", action);
    }

    /** Returns the keys under a record that take a value and are in no map, such as {@code listener.batch-size}. */
    public static Stream<String> leaves(Class<?> group) {
        return components(group).flatMap(child -> {
            String key = keyOf(child);
            Class<?> type = child.getType();
            return type.isRecord() || type == Map.class ? leaves(type).map(leaf -> key + "." + leaf) : Stream.of(key);
        });
    }

    private static Stream<RecordComponent> components(Class<?> type) {
        return type.isRecord() ? Stream.of(type.getRecordComponents()) : Stream.empty();
    }

    private static String keysOf(Class<?> group) {
        return components(group).map(PropertyKeys::keyOf).collect(Collectors.joining(", "));
    }

    private static String keyOf(RecordComponent component) {
        return DataObjectPropertyName.toDashedForm(component.getName());
    }

    /** Returns the form in which all spellings of a name are equal: lower case, without dashes and underscores. */
    static String fold(String name) {
        return name.toLowerCase(Locale.ROOT).replace("-", "").replace("_", "");
    }

    /** Compares two names without their separators, since an environment variable cannot tell a dot from a dash. */
    public static boolean isSame(Object name, Object other) {
        return letters(name).equals(letters(other));
    }

    static boolean endsWith(ConfigurationPropertyName name, String key) {
        return letters(name).endsWith(letters(key));
    }

    /** Returns a folded name without its dots and brackets. */
    static String letters(Object name) {
        return fold(name.toString()).replaceAll("[.\\[\\]]", "");
    }
}
