package io.fastqueue.spring.internal.properties;

import io.fastqueue.pipeline.StageOptions;
import io.fastqueue.spring.internal.QueueConfigurationException;
import io.fastqueue.worker.Listener;
import io.fastqueue.worker.Retry;
import io.fastqueue.worker.WorkerOptions;
import java.util.Map;
import java.util.concurrent.ThreadFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.core.env.Environment;
import org.springframework.core.task.VirtualThreadTaskExecutor;

/** Applies {@link WorkerProperties} to the options of a listener or a stage, and chooses their threads. */
public final class WorkerTuning {

    private final PropertyBinder binder;
    private final BeanFactory beans;
    private final boolean virtual;

    public WorkerTuning(Environment environment, BeanFactory beans) {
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
    public void apply(Map<String, ConfigurationProperty> given, WorkerOptions<?> options) {
        WorkerProperties values = binder.bind(WorkerProperties.class, given);
        RetryProperties retry = values.retry();
        given.forEach((key, property) -> {
            Retry old = options.retry();
            switch (key) {
                case "concurrency" -> options.workers(values.concurrency());
                case "workers" -> options.workers(values.workers());
                case "batch-size" -> options.batchSize(values.batchSize());
                case "retry.max-attempts" ->
                    options.retry(new Retry(retry.maxAttempts(), old.backoff(), old.maxBackoff()));
                case "retry.backoff" -> options.retry(new Retry(old.maxAttempts(), retry.backoff(), old.maxBackoff()));
                case "retry.max-backoff" ->
                    options.retry(new Retry(old.maxAttempts(), old.backoff(), retry.maxBackoff()));
                case "thread-factory" -> options.threadFactory(threadFactory(values.threadFactory(), property));
                case "linger" -> ((Listener.Builder<?>) options).linger(values.linger());
                case "max-dead-letters" -> ((Listener.Builder<?>) options).deadLetterCapacity(values.maxDeadLetters());
                case "link-capacity" -> ((StageOptions) options).linkCapacity(values.linkCapacity());
                case "ordered" -> ((StageOptions) options).ordered(values.ordered());
                default -> throw new IllegalStateException("No option for the key " + key);
            }
        });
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
