package io.fastqueue.spring.internal;

import io.fastqueue.IQueue;
import io.fastqueue.pipeline.Pipeline;
import io.fastqueue.worker.Listener;
import io.fastqueue.worker.QueueConsumer;
import io.fastqueue.worker.internal.durable.DurableSource;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;
import org.springframework.core.ResolvableType;

/**
 * The singleton {@link IQueue} beans of a context, whether properties or code declared them, and their listeners and
 * pipelines. Each goes by the name of its entry in the properties, or else by its bean name. Looking at them never creates
 * a bean, and leaves out what is not {@linkplain #isUsable usable}.
 */
@SuppressWarnings("ReferenceEquality") // queues are compared by identity
public final class MonitoredQueues {

    private static final Log log = LogFactory.getLog(MonitoredQueues.class);

    private final DefaultListableBeanFactory beans;
    private final UnaryOperator<String> naming;
    private final Map<IQueue<?>, Boolean> usable = Collections.synchronizedMap(new IdentityHashMap<>());
    private final Map<String, Listener<?>> listeners = new ConcurrentSkipListMap<>();
    private final Map<String, Pipeline> pipelines = new ConcurrentSkipListMap<>();
    private final Map<IQueue<?>, QueueConsumer<?>> consumerByQueue =
            Collections.synchronizedMap(new IdentityHashMap<>());
    private final Set<String> listenerBeans = ConcurrentHashMap.newKeySet();
    private final List<Runnable> afterRegistration = new ArrayList<>();
    private volatile boolean registered;

    /** Creates a view of the queues in {@code beans}. {@code naming} gives the alias that a bean goes by, or its name. */
    public MonitoredQueues(DefaultListableBeanFactory beans, UnaryOperator<String> naming) {
        this.beans = beans;
        this.naming = naming;
    }

    /**
     * Returns whether a queue is there and has a capacity. Any other, such as a test's stand-in, can hold nothing, so it is
     * neither consumed, watched nor closed, and neither is its consumer started. Each queue is asked only once.
     */
    public boolean isUsable(@Nullable IQueue<?> queue) {
        return queue != null && usable.computeIfAbsent(queue, this::hasCapacity);
    }

    private boolean hasCapacity(IQueue<?> queue) {
        try {
            if (queue.capacity() <= 0) {
                log.info("Leaving out the queue '" + nameOf(queue)
                        + "', because it has a capacity of 0, as a mock has.");
                return false;
            }
        } catch (RuntimeException | Error e) {
            log.debug("A queue cannot tell its capacity, but may hold elements all the same.", e);
        }
        return true;
    }

    /** Returns the name that a queue goes by, given its bean name or any alias. */
    public String resolve(String alias) {
        return naming.apply(beans.canonicalName(alias));
    }

    /** Returns the names of the queues in alphabetical order, including lazy ones that do not exist yet. */
    public List<String> names() {
        // Asking for singletons only would leave out those whose factory bean has not been created.
        return Arrays.stream(beans.getBeanNamesForType(IQueue.class, true, false))
                .filter(name -> !beans.containsBeanDefinition(name)
                        || beans.getMergedBeanDefinition(name).isSingleton())
                .map(naming)
                .sorted()
                .toList();
    }

    /** Returns whether a queue bean of that name has been created and not yet destroyed. */
    public boolean exists(String name) {
        return resolve(name).equals(name)
                && beans.containsSingleton(beans.canonicalName(name))
                && beans.isTypeMatch(name, IQueue.class);
    }

    /** Returns the queue of that name, if it exists and is usable. */
    public Optional<IQueue<?>> queue(String name) {
        IQueue<?> queue = exists(name) ? beans.getBean(name, IQueue.class) : null;
        return Optional.<IQueue<?>>ofNullable(queue).filter(this::isUsable);
    }

    /** Returns the usable queue beans that exist, and then the queues of consumers that are no beans of this context. */
    public List<IQueue<?>> all() {
        Stream<IQueue<?>> own = names().stream().flatMap(name -> queue(name).stream());
        return Stream.concat(own, consumers().stream().map(QueueConsumer::queue))
                .distinct()
                .toList();
    }

    /** Returns the queue beans that are durable. */
    public List<DurableSource> durable() {
        return names().stream()
                .flatMap(name -> queue(name).stream())
                .filter(DurableSource.class::isInstance)
                .map(DurableSource.class::cast)
                .toList();
    }

    /** Returns the type of a queue bean's elements, which is unresolved unless its definition has it. */
    public ResolvableType elementType(String name) {
        String bean = beans.canonicalName(name);
        if (!beans.containsBeanDefinition(bean)) {
            return ResolvableType.NONE;
        }
        return beans.getMergedBeanDefinition(bean)
                .getResolvableType()
                .as(IQueue.class)
                .getGeneric();
    }

    /** Returns the name that a queue goes by or, if it is no bean, the name that it was built with. */
    public String nameOf(IQueue<?> queue) {
        return find(queue).orElseGet(queue::name);
    }

    /** Returns the name that a queue goes by, if it is a bean. */
    public Optional<String> find(IQueue<?> queue) {
        return names().stream()
                .filter(name -> exists(name) && beans.getBean(name) == queue)
                .findFirst();
    }

    /** Returns whether a queue is a bean of a parent context, and so outlives this one. */
    public boolean isInherited(IQueue<?> queue) {
        if (beans.getParentBeanFactory() instanceof DefaultListableBeanFactory parentBeans) {
            MonitoredQueues parent = new MonitoredQueues(parentBeans, UnaryOperator.identity());
            return parent.find(queue).isPresent() || parent.isInherited(queue);
        }
        return false;
    }

    /** Returns the listeners in alphabetical order, by the names of their queues or, where that is no bean, their own. */
    public Map<String, Listener<?>> listeners() {
        return Collections.unmodifiableMap(listeners);
    }

    /** Returns the pipelines by their own names, in alphabetical order. */
    public Map<String, Pipeline> pipelines() {
        return Collections.unmodifiableMap(pipelines);
    }

    /** Returns the listeners and the pipelines. */
    public List<QueueConsumer<?>> consumers() {
        return Stream.<QueueConsumer<?>>concat(listeners.values().stream(), pipelines.values().stream())
                .toList();
    }

    /** Returns the listener or pipeline of a queue. */
    public Optional<QueueConsumer<?>> consumerOf(IQueue<?> queue) {
        return Optional.ofNullable(consumerByQueue.get(queue));
    }

    /** Records a pipeline by its own name, or a listener by the given one. */
    public void add(String name, QueueConsumer<?> consumer) {
        consumerByQueue.put(consumer.queue(), consumer);
        if (consumer instanceof Pipeline pipeline) {
            pipelines.put(pipeline.name(), pipeline);
        } else {
            listeners.put(name, (Listener<?>) consumer);
        }
    }

    /** Says that the listener of that name is a bean, which code has configured and the properties do not. */
    public void markListenerBean(String name) {
        listenerBeans.add(name);
    }

    /** Returns whether {@link #markListenerBean} has been called for a name. */
    public boolean hasListenerBean(String name) {
        return listenerBeans.contains(name);
    }

    /** Says that all eager queues exist and all consumers have been added. */
    public synchronized void endRegistration() {
        registered = true;
        afterRegistration.forEach(Runnable::run);
    }

    /** Runs a task at {@link #endRegistration}, or at once if the registration has ended. */
    public synchronized void afterRegistration(Runnable task) {
        if (registered) {
            task.run();
        } else {
            afterRegistration.add(task);
        }
    }

    /** Returns whether {@link #endRegistration} has been called. */
    public boolean isRegistered() {
        return registered;
    }
}
