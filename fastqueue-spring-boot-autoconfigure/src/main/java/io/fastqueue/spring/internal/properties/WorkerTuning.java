package io.fastqueue.spring.internal.properties;

import io.fastqueue.pipeline.StageOptions;
import io.fastqueue.spring.internal.Beans;
import io.fastqueue.spring.internal.QueueConfigurationException;
import io.fastqueue.worker.DeadLetter;
import io.fastqueue.worker.Handler;
import io.fastqueue.worker.Listener;
import io.fastqueue.worker.Retry;
import io.fastqueue.worker.WorkerOptions;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ThreadFactory;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.core.env.Environment;
import org.springframework.core.task.VirtualThreadTaskExecutor;
import org.springframework.util.ClassUtils;

/** Applies {@link WorkerProperties} to the options of a listener or a stage, and chooses their threads. */
public final class WorkerTuning {

    private final PropertyBinder binder;
    private final ConfigurableListableBeanFactory beans;
    private final boolean virtual;

    public WorkerTuning(Environment environment, ConfigurableListableBeanFactory beans) {
        this.binder = new PropertyBinder(environment);
        this.beans = beans;
        // Boot's own Threading class is in a different package on each Boot line.
        this.virtual = environment.getProperty("spring.threads.virtual.enabled", Boolean.class, false)
                && Runtime.version().feature() >= 21;
    }

    /**
     * Overrides the options for which a key is set, and leaves the others as they are.
     *
     * @param given the properties by key. {@link OnlyUnder} has kept out those that this kind of options lacks.
     */
    public void apply(Map<String, ConfigurationProperty> given, WorkerOptions<?, ?> options) {
        WorkerProperties values = binder.bind(WorkerProperties.class, given);
        given.forEach((key, property) -> {
            switch (key) {
                case "concurrency" -> options.workers(values.concurrency());
                case "workers" -> options.workers(values.workers());
                case "batch-size" -> options.batchSize(values.batchSize());
                case "retry.max-attempts", "retry.backoff", "retry.max-backoff", "retry.not-on" ->
                    options.retry(change(options.retry(), key, values.retry(), property));
                case "timeout" -> options.timeout(Objects.requireNonNull(values.timeout()));
                case "dead-letter-overflow" -> options.deadLetterOverflow(values.deadLetterOverflow());
                case "recoverer" -> options.recoverer(recoverer(values.recoverer(), property));
                case "thread-factory" -> options.threadFactory(threadFactory(values.threadFactory(), property));
                case "auto-startup" -> {} // for the life cycle, not for the workers
                case "linger" -> options.linger(values.linger());
                case "rate-per-key" -> options.ratePerKey(values.ratePerKey(), options.burstPerKey());
                case "burst-per-key" -> options.ratePerKey(options.ratePerKey(), values.burstPerKey());
                case "max-dead-letters" -> ((Listener.Builder<?>) options).deadLetterCapacity(values.maxDeadLetters());
                case "link-capacity" -> stage(options).linkCapacity(values.linkCapacity());
                case "ordered" -> stage(options).ordered(values.ordered());
                case "rate" -> stage(options).rate(values.rate(), stage(options).burst());
                case "burst" -> stage(options).rate(stage(options).rate(), values.burst());
                default -> throw new IllegalStateException("No option for the key " + key);
            }
        });
    }

    private static StageOptions<?> stage(WorkerOptions<?, ?> options) {
        return (StageOptions<?>) options;
    }

    /** Applies a listener's keys, having given it virtual threads if the application uses them. */
    public void applyToListener(Map<String, ConfigurationProperty> given, String queue, Listener.Builder<?> builder) {
        if (virtual) {
            builder.threadFactory(virtualThreads(queue));
        }
        apply(given, builder);
    }

    /**
     * Returns a queue's {@code listener} keys for a consumer that has no key function. Limits per key in the defaults are
     * for the listeners that have one. A queue's own are a mistake.
     *
     * @param consumer what the error calls the consumer
     * @param remedy the first sentence of the error's advice
     */
    public static Map<String, ConfigurationProperty> withoutLimitsPerKey(
            QueueDeclaration queue, String consumer, String remedy) {
        Map<String, ConfigurationProperty> given = new HashMap<>(queue.under("listener"));
        WorkerProperties values = queue.properties().listener();
        for (String key : limitsPerKey(values.ratePerKey(), values.burstPerKey())) {
            if (queue.setsItself("listener." + key)) {
                throw queue.invalid(
                        "listener." + key,
                        key + " needs a key, but " + consumer + " has none.",
                        remedy + " To limit the whole queue, set " + queue.key("rate") + " instead.");
            }
            given.remove(key);
        }
        return given;
    }

    /** Returns the keys of the limits per key that are not 0. */
    static List<String> limitsPerKey(double rate, long burst) {
        return Stream.of("rate-per-key", "burst-per-key")
                .filter(key -> key.equals("rate-per-key") ? rate > 0 : burst > 0)
                .toList();
    }

    /** Returns a policy with the setting of one key replaced. */
    private Retry change(Retry old, String key, RetryProperties values, ConfigurationProperty property) {
        return new Retry(
                key.equals("retry.max-attempts") ? values.maxAttempts() : old.maxAttempts(),
                key.equals("retry.backoff") ? values.backoff() : old.backoff(),
                key.equals("retry.max-backoff") ? values.maxBackoff() : old.maxBackoff(),
                key.equals("retry.not-on") ? errors(Objects.requireNonNull(values.notOn()), property) : old.notOn());
    }

    private List<Class<? extends Throwable>> errors(List<String> names, ConfigurationProperty property) {
        return names.stream()
                .<Class<? extends Throwable>>map(name -> error(name, property))
                .toList();
    }

    private Class<? extends Throwable> error(String name, ConfigurationProperty property) {
        String action = "List the full names of exception classes, such as java.lang.IllegalArgumentException.";
        try {
            return ClassUtils.forName(name, beans.getBeanClassLoader()).asSubclass(Throwable.class);
        } catch (ClassNotFoundException | LinkageError e) {
            throw QueueConfigurationException.of(
                    property, "There is no class '" + name + "' on the class path.", action);
        } catch (ClassCastException e) {
            throw QueueConfigurationException.of(property, "The class '" + name + "' is not a Throwable.", action);
        }
    }

    @SuppressWarnings("unchecked") // checked here as far as the bean's definition tells
    private Handler<Object> recoverer(@Nullable String name, ConfigurationProperty property) {
        String action = "Set it to the name of a Handler<DeadLetter<T>> bean, both of io.fastqueue.worker.";
        if (name == null || !beans.containsBean(name) || !(beans.getBean(name) instanceof Handler<?> handler)) {
            throw QueueConfigurationException.of(property, "There is no Handler bean named '" + name + "'.", action);
        }
        Class<?> input = Beans.typeArgument(beans, name, Handler.class);
        if (!input.isAssignableFrom(DeadLetter.class)) {
            throw QueueConfigurationException.of(
                    property, "The bean '" + name + "' takes a " + input.getTypeName() + ", not a DeadLetter.", action);
        }
        return (Handler<Object>) handler;
    }

    private ThreadFactory threadFactory(@Nullable String name, ConfigurationProperty property) {
        if (name != null && beans.containsBean(name) && beans.getBean(name) instanceof ThreadFactory factory) {
            return factory;
        }
        throw QueueConfigurationException.of(
                property,
                "There is no ThreadFactory bean named '" + name + "'.",
                "Set it to the name of a java.util.concurrent.ThreadFactory bean.");
    }

    /** Returns whether the application has switched on virtual threads, which then replace the core's default ones. */
    public boolean usesVirtualThreads() {
        return virtual;
    }

    /** Returns a factory of virtual threads called {@code fastqueue-<name>-<number>}. */
    public static ThreadFactory virtualThreads(String name) {
        return new VirtualThreadTaskExecutor("fastqueue-" + name + "-").getVirtualThreadFactory();
    }
}
