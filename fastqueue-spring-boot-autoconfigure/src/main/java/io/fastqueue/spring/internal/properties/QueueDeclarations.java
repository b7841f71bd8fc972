package io.fastqueue.spring.internal.properties;

import io.fastqueue.Sizes;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName.Form;
import org.springframework.core.env.Environment;
import org.springframework.util.ObjectUtils;

/**
 * All that the properties say about queues.
 *
 * <p>Binding {@code fastqueue.queues} as a map would lose entries without keys, and make a second queue of
 * {@code FASTQUEUE_QUEUES_AUDITEVENTS_CAPACITY} beside {@code audit-events}. So the names are collected first, and each
 * queue is then bound by itself.
 *
 * @param queues the declared queues by name
 * @param defaults what holds for a queue bean that has no entry
 */
public record QueueDeclarations(
        Map<String, QueueDeclaration> queues, QueueDeclaration defaults, Duration shutdownTimeout) {

    private static final ConfigurationPropertyName QUEUES = PropertyBinder.PREFIX.append("queues");
    static final ConfigurationPropertyName DEFAULTS = PropertyBinder.PREFIX.append("defaults");
    private static final Log log = LogFactory.getLog(QueueDeclarations.class);

    /**
     * Reads the properties, or throws a {@link QueueConfigurationException} for the first mistake.
     *
     * @param replaced the kinds of queue that get the built-in default implementation instead
     */
    public static QueueDeclarations read(Environment environment, Set<QueueKind> replaced) {
        PropertyBinder binder = new PropertyBinder(environment);
        binder.listed(false).forEach(PropertyKeys::check);
        List<ConfigurationProperty> entries = new ArrayList<>(binder.listed(false));
        entries.removeIf(property -> !QUEUES.isAncestorOf(property.getName()));
        entries.addAll(declaringVariables(binder.listed(true), entries));

        // Binding the defaults by themselves reports a bad one even while every queue overrides it.
        QueueDeclaration defaults = declare(binder, List.of(new ConfigurationProperty(DEFAULTS, "", null)), Map.of());
        Map<String, List<ConfigurationProperty>> byQueue = entries.stream()
                .collect(Collectors.groupingBy(
                        entry -> PropertyKeys.fold(nameOf(entry)), LinkedHashMap::new, Collectors.toList()));
        Map<String, QueueDeclaration> queues = new LinkedHashMap<>();
        byQueue.values().forEach(entry -> queues.put(nameOf(entry.get(0)), declare(binder, entry, defaults.given())));
        queues.replaceAll((name, queue) ->
                replaced.contains(queue.properties().implementation()) ? withDefaultKind(binder, queue) : queue);

        List<String> keys = PropertyKeys.leaves(FastqueueProperties.class).toList();
        Map<String, ConfigurationProperty> root = binder.find(List.of(PropertyBinder.PREFIX), keys, Map.of());
        return new QueueDeclarations(
                queues, defaults, binder.bind(FastqueueProperties.class, root).shutdownTimeout());
    }

    /** Returns the variables that declare further queues. Unknown ones are no mistake: Kubernetes makes them from service names. */
    private static List<ConfigurationProperty> declaringVariables(
            List<ConfigurationProperty> variables, List<ConfigurationProperty> entries) {
        List<ConfigurationProperty> declaring = new ArrayList<>();
        for (ConfigurationProperty variable : variables) {
            ConfigurationPropertyName name = variable.getName();
            if (isKeyOf(DEFAULTS, variable)
                    || spellings(entries).stream().anyMatch(entry -> isKeyOf(entry, variable))) {
                continue;
            }
            if (QUEUES.isAncestorOf(name) && isKeyOf(entryOf(variable), variable)) {
                declaring.add(variable);
            } else if (QUEUES.isAncestorOf(name) || DEFAULTS.isAncestorOf(name)) {
                log.warn("Ignoring " + variable.getOrigin() + ": it names no key of a queue. The keys are "
                        + PropertyKeys.QUEUE);
            }
        }
        return declaring;
    }

    private static QueueDeclaration declare(
            PropertyBinder binder, List<ConfigurationProperty> entry, Map<String, ConfigurationProperty> defaults) {
        Map<String, ConfigurationProperty> given = binder.find(spellings(entry), PropertyKeys.QUEUE, defaults);
        return new QueueDeclaration(
                nameOf(entry.get(0)), entry.get(0), binder.bind(QueueProperties.class, given), given);
    }

    private static QueueDeclaration withDefaultKind(PropertyBinder binder, QueueDeclaration queue) {
        Map<String, ConfigurationProperty> given = new LinkedHashMap<>(queue.given());
        given.remove("implementation");
        Class<?> type = queue.elementClass();
        if (queue.properties().sizer() == null && (type == null || !Sizes.supports(type))) {
            given.remove("max-bytes"); // it counts encoded bytes, and nothing is encoded in memory
        }
        return new QueueDeclaration(queue.name(), queue.declaredBy(), binder.bind(QueueProperties.class, given), given);
    }

    private static boolean isKeyOf(ConfigurationPropertyName prefix, ConfigurationProperty variable) {
        return PropertyKeys.isSame(prefix, variable.getName())
                ? ObjectUtils.isEmpty(variable.getValue())
                : PropertyKeys.QUEUE.stream().anyMatch(key -> PropertyKeys.isSame(prefix + key, variable.getName()));
    }

    private static List<ConfigurationPropertyName> spellings(List<ConfigurationProperty> properties) {
        return properties.stream().map(QueueDeclarations::entryOf).distinct().toList();
    }

    /** Returns the {@code fastqueue.queues.NAME} with which a property's name begins. */
    static ConfigurationPropertyName entryOf(ConfigurationProperty property) {
        return property.getName().chop(QUEUES.getNumberOfElements() + 1);
    }

    private static String nameOf(ConfigurationProperty property) {
        return entryOf(property).getLastElement(Form.ORIGINAL);
    }
}
