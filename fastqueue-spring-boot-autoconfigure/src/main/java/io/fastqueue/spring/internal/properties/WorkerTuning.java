package io.fastqueue.spring.internal.properties;

import static io.fastqueue.spring.internal.properties.QueueDeclarations.DEFAULTS;
import static java.util.Objects.requireNonNull;

import io.fastqueue.pipeline.Pipeline;
import io.fastqueue.pipeline.StageOptions;
import io.fastqueue.spring.internal.QueueConfigurationException;
import io.fastqueue.worker.DeadLetter;
import io.fastqueue.worker.Handler;
import io.fastqueue.worker.Listener;
import io.fastqueue.worker.Retry;
import io.fastqueue.worker.WorkerOptions;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ThreadFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.context.properties.PropertyMapper;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.core.env.Environment;
import org.springframework.core.task.VirtualThreadTaskExecutor;
import org.springframework.util.ClassUtils;

/**
 * Copies the keys of listeners and stages to the core's options, and chooses the workers' threads. Only keys that are set
 * are copied, so an option otherwise keeps the value that a pipeline's code or an executor gave it.
 */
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
     * Applies a queue's {@code listener} keys. The builder must already have its key function, if it is to have one.
     *
     * @param name the name that the listener's threads get
     */
    public void applyToListener(QueueDeclaration queue, String name, Listener.Builder<?> builder) {
        ListenerProperties keys = queue.properties().listener();
        if (virtual) {
            builder.threadFactory(virtualThreads(name));
        }
        builder.concurrency(keys.concurrency()).deadLetterCapacity(keys.maxDeadLetters());
        if (builder.hasKey()) {
            builder.coalesce(keys.coalesce());
        }
        // A listener is a pipeline of one stage, and its other keys are those of a stage.
        Map<String, ConfigurationProperty> given = queue.listenerKeys();
        applyCommon(binder.bind(StageProperties.class, given), given, builder);
    }

    /** Applies the properties that are set for a stage, by key. */
    public void applyToStage(Map<String, ConfigurationProperty> given, StageOptions<?> stage) {
        StageProperties keys = binder.bind(StageProperties.class, given);
        ifSet(keys.workers()).to(stage::workers);
        ifSet(keys.linkCapacity()).to(stage::linkCapacity);
        ifSet(keys.ordered()).to(stage::ordered);
        ifSet(keys.rate()).to(rate -> stage.rate(rate, stage.burst()));
        ifSet(keys.burst()).to(burst -> stage.rate(stage.rate(), burst));
        applyCommon(keys, given, stage);
    }

    private void applyCommon(
            StageProperties keys, Map<String, ConfigurationProperty> given, WorkerOptions<?, ?> options) {
        ifSet(keys.batchSize()).to(options::batchSize);
        ifSet(keys.linger()).to(options::linger);
        ifSet(keys.timeout()).to(options::timeout);
        if (options.hasKey()) {
            ifSet(keys.ratePerKey()).to(rate -> options.ratePerKey(rate, options.burstPerKey()));
            ifSet(keys.burstPerKey()).to(burst -> options.ratePerKey(options.ratePerKey(), burst));
        }
        ifSet(keys.deadLetterOverflow()).to(options::deadLetterOverflow);
        options.retry(retry(keys.retry(), options.retry(), given));
        ifSet(keys.recoverer()).to(name -> options.recoverer(recoverer(name, given)));
        ifSet(keys.threadFactory()).to(name -> options.threadFactory(threadFactory(name, given)));
    }

    /** Boot 4's mapper skips null by itself. Boot 3's does not, and its {@code whenNonNull} is gone from Boot 4. */
    private static <T> PropertyMapper.Source<T> ifSet(@Nullable T value) {
        return PropertyMapper.get().from(value).when(Objects::nonNull);
    }

    /**
     * Refuses a limit per key that is set for a listener or stage without a key. One in {@code fastqueue.defaults} is
     * allowed, since it is meant for the listeners that have a key.
     *
     * @param consumer what the error calls the listener or stage
     */
    void refuseLimitsPerKey(Map<String, ConfigurationProperty> given, String consumer, String action) {
        StageProperties keys = binder.bind(StageProperties.class, given);
        ifSet(keys.ratePerKey()).to(rate -> refuse(given, "rate-per-key", rate > 0, consumer, action));
        ifSet(keys.burstPerKey()).to(burst -> refuse(given, "burst-per-key", burst > 0, consumer, action));
    }

    private static void refuse(
            Map<String, ConfigurationProperty> given, String key, boolean isOn, String consumer, String action) {
        if (isOn && !DEFAULTS.isAncestorOf(requireNonNull(given.get(key)).getName())) {
            throw QueueConfigurationException.of(
                    requireNonNull(given.get(key)), key + " needs a key, but " + consumer + " has none.", action);
        }
    }

    /** Refuses {@code max-per-key} on a queue that has no key, of its own or from a consumer. */
    public void refuseMaxPerKey(QueueDeclaration queue) {
        String action = "Set " + queue.key("key") + " to an expression on the element, such as tenant.";
        refuse(queue.given(), "max-per-key", queue.properties().maxPerKey() > 0, "the queue", action);
    }

    /**
     * Refuses a limit per key on a queue whose listener has no key.
     *
     * @param remedy the first sentence of the error's advice
     */
    public void refuseLimitsPerKey(QueueDeclaration queue, String consumer, String remedy) {
        String action = remedy + " To limit the whole queue, set " + queue.key("rate") + " instead.";
        refuseLimitsPerKey(queue.listenerKeys(), consumer, action);
        refuse(
                queue.listenerKeys(),
                "coalesce",
                !queue.properties().listener().coalesce().isZero(),
                consumer,
                remedy);
    }

    private Retry retry(RetryProperties keys, Retry inCode, Map<String, ConfigurationProperty> given) {
        Retry retry = keys.override(inCode);
        if (keys.notOn() != null) {
            retry = new Retry(retry.maxAttempts(), retry.backoff(), retry.maxBackoff());
            for (String name : keys.notOn()) {
                retry = retry.notOn(error(name, requireNonNull(given.get("retry.not-on"))));
            }
        }
        return retry;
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

    @SuppressWarnings("unchecked") // Its type argument is checked as far as the bean's definition shows it.
    private Handler<Object> recoverer(String name, Map<String, ConfigurationProperty> given) {
        return new BeanReference(name, requireNonNull(given.get("recoverer")))
                .resolve(beans, Handler.class, DeadLetter.class);
    }

    private ThreadFactory threadFactory(String name, Map<String, ConfigurationProperty> given) {
        return new BeanReference(name, requireNonNull(given.get("thread-factory")))
                .resolve(beans, ThreadFactory.class, null);
    }

    /** Gives a pipeline virtual threads, if the application uses them. */
    void chooseThreads(Pipeline pipeline) {
        if (virtual) {
            pipeline.defaultThreads(WorkerTuning::virtualThreads);
        }
    }

    /** Returns a factory of virtual threads called {@code fastqueue-<name>-<number>}. */
    private static ThreadFactory virtualThreads(String name) {
        return new VirtualThreadTaskExecutor("fastqueue-" + name + "-").getVirtualThreadFactory();
    }
}
