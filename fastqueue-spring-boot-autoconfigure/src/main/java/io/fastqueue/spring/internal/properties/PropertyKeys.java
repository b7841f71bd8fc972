package io.fastqueue.spring.internal.properties;

import io.fastqueue.spring.internal.QueueConfigurationException;
import java.lang.reflect.RecordComponent;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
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
    public static final List<String> STAGE =
            leaves(WorkerProperties.class, "stages", type -> true).toList();

    /** The keys that take a list, which listeners and stages share. */
    private static final List<String> LISTS =
            leaves(WorkerProperties.class, "", List.class::equals).toList();

    private PropertyKeys() {}

    /** Throws a {@link QueueConfigurationException} if a property under {@code fastqueue} has no known key. */
    static void check(ConfigurationProperty property) {
        ConfigurationPropertyName name = property.getName();
        ResolvableType type = ResolvableType.forClass(FastqueueProperties.class);
        String parent = "";
        for (int i = 1; i < name.getNumberOfElements(); i++) {
            if (type.toClass() == Map.class) {
                type = type.getGeneric(1);
                continue;
            }
            String element = fold(name.getElement(i, Form.UNIFORM));
            Map<String, RecordComponent> keys = keysOf(type.toClass(), parent);
            parent = keys.keySet().stream()
                    .filter(key -> fold(key).equals(element))
                    .findFirst()
                    .orElse("");
            RecordComponent component = keys.get(parent);
            if (component == null) {
                throw unknown(property, i, type.toClass(), keys.keySet());
            }
            type = ResolvableType.forType(component.getGenericType());
        }
        Class<?> last = type.toClass();
        if ((last == Map.class || last.isRecord()) && !ObjectUtils.isEmpty(property.getValue())) {
            String children =
                    last.isRecord() ? String.join(", ", keysOf(last, parent).keySet()) : "names";
            throw QueueConfigurationException.of(
                    property,
                    "'" + name + "' takes keys, not a value.",
                    "Remove the value. Allowed under it: " + children + ".");
        }
    }

    private static QueueConfigurationException unknown(
            ConfigurationProperty property, int index, Class<?> group, Set<String> keys) {
        ConfigurationPropertyName name = property.getName();
        String element = name.getElement(index, Form.ORIGINAL);
        String action = "Give '" + name.chop(index) + "' a single value.";
        if (group.isRecord()) {
            String suggestions = Stream.of(
                            PropertyMatches.forField(fold(element), group).getPossibleMatches())
                    .map(DataObjectPropertyName::toDashedForm)
                    .filter(keys::contains)
                    .map(key -> "Did you mean '" + key + "'? ")
                    .collect(Collectors.joining());
            action = suggestions + "Allowed under '" + name.chop(index) + "': " + String.join(", ", keys) + ".";
        }
        return QueueConfigurationException.of(property, "fastqueue has no key '" + element + "' here.", action);
    }

    /** Returns the keys under a record that take a value and are in no map, such as {@code listener.batch-size}. */
    public static Stream<String> leaves(Class<?> group) {
        return leaves(group, "", type -> true);
    }

    private static Stream<String> leaves(Class<?> group, String parent, Predicate<Class<?>> wanted) {
        return keysOf(group, parent).entrySet().stream().flatMap(child -> {
            String key = child.getKey();
            Class<?> type = child.getValue().getType();
            return type.isRecord() || type == Map.class
                    ? leaves(type, key, wanted).map(leaf -> key + "." + leaf)
                    : wanted.test(type) ? Stream.of(key) : Stream.empty();
        });
    }

    /** Returns a record's components by their keys, as far as they exist under the key {@code parent}. */
    static Map<String, RecordComponent> keysOf(Class<?> type, String parent) {
        Map<String, RecordComponent> keys = new LinkedHashMap<>();
        for (RecordComponent component : type.isRecord() ? type.getRecordComponents() : new RecordComponent[0]) {
            OnlyUnder only = component.getAnnotation(OnlyUnder.class);
            if (only == null || only.value().equals(parent)) {
                keys.put(DataObjectPropertyName.toDashedForm(component.getName()), component);
            }
        }
        return keys;
    }

    /** Returns the name of the list that a name such as {@code retry.not-on[0]} is an item of, or else that name. */
    static ConfigurationPropertyName withoutIndex(ConfigurationPropertyName name) {
        boolean isItem = name.isNumericIndex(name.getNumberOfElements() - 1)
                && LISTS.stream().anyMatch(key -> endsWith(name.getParent(), key));
        return isItem ? name.getParent() : name;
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

    private static String letters(Object name) {
        return fold(name.toString()).replaceAll("[.\\[\\]]", "");
    }
}
