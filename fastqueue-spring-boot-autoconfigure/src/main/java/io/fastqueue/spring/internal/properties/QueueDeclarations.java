package io.fastqueue.spring.internal.properties;

import io.fastqueue.Sizes;
import io.fastqueue.spring.internal.QueueConfigurationException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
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
 * @param defaults the keys of a queue bean that has no entry
 */
public record QueueDeclarations(
        Map<String, QueueDeclaration> queues,
        QueueDeclaration defaults,
        JdbcProperties jdbc,
        Duration shutdownTimeout) {

    private static final ConfigurationPropertyName QUEUES = PropertyBinder.PREFIX.append("queues");
    static final ConfigurationPropertyName DEFAULTS = PropertyBinder.PREFIX.append("defaults");
    private static final Log log = LogFactory.getLog(QueueDeclarations.class);

    /**
     * Reads the properties, or throws a {@link QueueConfigurationException} for the first mistake.
     *
     * @param inMemoryOnly whether durable queues get the default implementation instead, as in a test slice
     */
    public static QueueDeclarations read(Environment environment, boolean inMemoryOnly) {
        PropertyBinder binder = new PropertyBinder(environment);
        binder.properties().forEach(PropertyKeys::check);
        List<ConfigurationProperty> entries = binder.properties().stream()
                .filter(property -> QUEUES.isAncestorOf(property.getName()))
                .collect(Collectors.toCollection(ArrayList::new));
        entries.addAll(declaringVariables(binder.variables(), entries));

        // Binding the defaults by themselves reports a bad one even while every queue overrides it.
        QueueDeclaration defaults = declare(binder, new ConfigurationProperty(DEFAULTS, "", null), Map.of());
        Set<String> names = new HashSet<>();
        Map<String, QueueDeclaration> queues = new LinkedHashMap<>();
        for (ConfigurationProperty entry : entries) {
            if (names.add(PropertyKeys.fold(nameOf(entry)))) {
                QueueDeclaration queue = declare(binder, entry, defaults.given());
                requireImplementation(queue, defaults);
                boolean replace =
                        inMemoryOnly && queue.properties().implementation().isDurable();
                queues.put(queue.name(), replace ? inMemory(binder, queue) : queue);
            }
        }

        Map<String, ConfigurationProperty> root = binder.find(
                PropertyBinder.PREFIX,
                List.of("shutdown-timeout", "jdbc.initialize-schema", "jdbc.table-prefix"),
                Map.of());
        FastqueueProperties shared = binder.bind(FastqueueProperties.class, root);
        return new QueueDeclarations(queues, defaults, shared.jdbc(), shared.shutdownTimeout());
    }

    /**
     * Returns the environment variables that declare further queues. An unknown variable is only logged, since Kubernetes
     * makes variables from the names of services.
     */
    private static List<ConfigurationProperty> declaringVariables(
            List<ConfigurationProperty> variables, List<ConfigurationProperty> entries) {
        List<ConfigurationPropertyName> known =
                entries.stream().map(QueueDeclarations::entryOf).distinct().toList();
        List<ConfigurationProperty> declaring = new ArrayList<>();
        for (ConfigurationProperty variable : variables) {
            ConfigurationPropertyName name = variable.getName();
            if (isKeyOf(DEFAULTS, variable) || known.stream().anyMatch(entry -> isKeyOf(entry, variable))) {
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
            PropertyBinder binder, ConfigurationProperty entry, Map<String, ConfigurationProperty> defaults) {
        Map<String, ConfigurationProperty> given = binder.find(entryOf(entry), PropertyKeys.QUEUE, defaults);
        return new QueueDeclaration(nameOf(entry), entry, binder.bind(QueueProperties.class, given), given);
    }

    /** A queue with a directory of its own was meant to be durable, and would be in memory by an oversight. */
    private static void requireImplementation(QueueDeclaration queue, QueueDeclaration defaults) {
        ConfigurationProperty directory = queue.given().get("disk.directory");
        if (directory != null
                && !directory.equals(defaults.property("disk.directory"))
                && !queue.given().containsKey("implementation")) {
            throw QueueConfigurationException.of(
                    directory,
                    "The queue '" + queue.name() + "' has a disk.directory but no implementation, so it would be in"
                            + " memory, where a crash loses its elements.",
                    "Set " + queue.key("implementation") + " to disk, or to cqueue if it is meant to be in memory.");
        }
    }

    private static QueueDeclaration inMemory(PropertyBinder binder, QueueDeclaration queue) {
        Map<String, ConfigurationProperty> given = new LinkedHashMap<>(queue.given());
        given.remove("implementation");
        Class<?> type = queue.elementClass();
        if (queue.properties().sizer() == null && (type == null || !Sizes.supports(type))) {
            given.remove("max-bytes"); // It counts encoded bytes, and nothing is encoded in memory.
        }
        return new QueueDeclaration(queue.name(), queue.declaredBy(), binder.bind(QueueProperties.class, given), given);
    }

    /** Returns whether a variable sets one of the keys under a prefix, or is that prefix itself without a value. */
    private static boolean isKeyOf(ConfigurationPropertyName prefix, ConfigurationProperty variable) {
        return PropertyKeys.isSame(prefix, variable.getName())
                ? ObjectUtils.isEmpty(variable.getValue())
                : PropertyKeys.QUEUE.stream().anyMatch(key -> PropertyKeys.isSame(prefix + key, variable.getName()));
    }

    /** Returns the {@code fastqueue.queues.NAME} with which a property's name begins. */
    static ConfigurationPropertyName entryOf(ConfigurationProperty property) {
        return property.getName().chop(QUEUES.getNumberOfElements() + 1);
    }

    private static String nameOf(ConfigurationProperty property) {
        return entryOf(property).getLastElement(Form.ORIGINAL);
    }
}
