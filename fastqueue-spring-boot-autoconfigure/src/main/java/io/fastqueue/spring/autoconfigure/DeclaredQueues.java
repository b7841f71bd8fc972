package io.fastqueue.spring.autoconfigure;

import io.fastqueue.IQueue;
import io.fastqueue.spring.internal.QueueConfigurationException;
import io.fastqueue.spring.internal.monitor.QueueMonitor;
import io.fastqueue.spring.internal.producer.Producers;
import io.fastqueue.spring.internal.properties.QueueDeclaration;
import io.fastqueue.spring.internal.properties.QueueDeclarations;
import io.fastqueue.spring.internal.properties.QueueFactory;
import io.fastqueue.spring.internal.properties.QueueKind;
import io.fastqueue.spring.internal.properties.QueueProperties;
import io.fastqueue.spring.listener.internal.LeftoverPublisher;
import io.fastqueue.worker.Leftover;
import io.fastqueue.worker.internal.durable.DurableSource;
import java.time.Duration;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.beans.factory.aot.BeanRegistrationAotProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.config.RuntimeBeanReference;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.BeanDefinitionRegistryPostProcessor;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationContextAware;
import org.springframework.core.ResolvableType;

/**
 * Registers a bean for each declared queue, and builds the queues.
 *
 * <p>Queues are normally closed and emptied before any bean is destroyed. This is destroyed last, and closes those of a
 * start-up that failed too early for that.
 */
final class DeclaredQueues implements BeanDefinitionRegistryPostProcessor, ApplicationContextAware, DisposableBean {

    static final String BEAN_NAME = "fastqueueDeclaredQueues";

    private static final Log log = LogFactory.getLog(DeclaredQueues.class);

    private final Map<String, String> declaredNames = new ConcurrentHashMap<>();
    private final Map<String, QueueMonitor.Declared> created = new ConcurrentHashMap<>();
    private final QueueDeclarations declarations;
    private final DefaultListableBeanFactory beans;
    private final Map<QueueKind, QueueFactory> factories = new EnumMap<>(QueueKind.class);
    private final Producers producers;
    private @Nullable ApplicationContext context;
    private volatile Runnable lastStep = () -> {};

    /** Calls {@code backends} once for each kind of queue. */
    DeclaredQueues(
            QueueDeclarations declarations,
            DefaultListableBeanFactory beans,
            Function<QueueKind, QueueFactory> backends) {
        this.declarations = declarations;
        this.beans = beans;
        this.producers = new Producers(beans);
        Stream.of(QueueKind.values()).forEach(kind -> factories.put(kind, backends.apply(kind)));
    }

    @Override
    public void setApplicationContext(ApplicationContext context) {
        this.context = context;
    }

    /** Returns the declared name of a queue bean, which a user's own bean may have only as an alias, or else its name. */
    String nameOf(String bean) {
        return declaredNames.getOrDefault(bean, bean);
    }

    /** Returns the keys of a queue: the entry of its name, or else the defaults. */
    QueueDeclaration settingsOf(String name) {
        return declarations.queues().getOrDefault(name, declarations.defaults());
    }

    /** Returns the queue that was built for a bean name, unless the user's own bean has that name. */
    Optional<QueueMonitor.Declared> built(String bean) {
        return Optional.ofNullable(created.get(bean));
    }

    /** Returns whether a queue bean is one that was built here, and whose pushes wait for the commit. */
    boolean followsTransactions(String bean) {
        return created.containsKey(bean) && followsTransactions(settingsOf(bean).properties());
    }

    /** An executor's pushes never wait for the commit, since the caller may wait for its task inside the transaction. */
    private static boolean followsTransactions(QueueProperties properties) {
        return properties.transactional() && !properties.executor();
    }

    /** Returns the keys of each declared queue, and the defaults. */
    List<QueueDeclaration> allSettings() {
        return Stream.concat(declarations.queues().values().stream(), Stream.of(declarations.defaults()))
                .toList();
    }

    /** Returns the queues that run tasks. */
    List<QueueDeclaration> executors() {
        return declarations.queues().values().stream()
                .filter(queue -> queue.properties().executor())
                .toList();
    }

    Duration shutdownTimeout() {
        return declarations.shutdownTimeout();
    }

    @Override
    public void postProcessBeanDefinitionRegistry(BeanDefinitionRegistry registry) {
        declarations.queues().values().forEach(this::register);
    }

    @Override
    public void postProcessBeanFactory(ConfigurableListableBeanFactory beanFactory) {
        Set<String> names = declarations.queues().keySet();
        names.forEach(name -> declaredNames.putIfAbsent(beans.canonicalName(name), name));
        Set<String> executors =
                executors().stream().map(DeclaredExecutors::beanName).collect(Collectors.toSet());
        beans.setAutowireCandidateResolver(
                new QueueCandidateResolver(beans.getAutowireCandidateResolver(), beans, executors));
    }

    /** Builds a queue. Bean definitions call this. */
    IQueue<?> create(String name) {
        QueueDeclaration declaration = declarations.queues().get(name);
        if (declaration == null) {
            throw new QueueConfigurationException(
                    "The queue '" + name + "' was declared during AOT processing, but is not declared now.",
                    "Declare it under fastqueue.queues, or build the application again without it.");
        }
        QueueProperties properties = declaration.properties();
        QueueFactory factory = factoryOf(declaration);
        IQueue<Object> queue = factory.create(declaration);
        // From here on it is shut down if the start-up fails.
        created.put(
                name,
                new QueueMonitor.Declared(
                        queue, declaration.key(""), queue.stats().pushed()));
        queue.setRateLimit(properties.rate(), properties.burst());
        long maxBytes = properties.maxBytes().toBytes();
        if (properties.sizer() == null && factory.measuresElements(declaration)) {
            queue.setMaxBytes(maxBytes);
        } else if (properties.sizer() != null || maxBytes > 0) {
            // Without either key the queue gets no size function, since its elements may not be measurable.
            queue.setByteLimit(maxBytes, Sizers.of(declaration, beans));
        }
        producers.govern(queue, followsTransactions(properties), (left, kept) -> handOver(name, left, kept));
        return queue;
    }

    /** Publishes, as leftovers, the pushes that could not enter a queue when their transaction ended. */
    void handOver(String bean, List<Leftover<?>> left, boolean kept) {
        producers.runBlocking(
                () -> LeftoverPublisher.publishUndelivered(Objects.requireNonNull(context), nameOf(bean), left, kept));
    }

    private QueueFactory factoryOf(QueueDeclaration queue) {
        return Objects.requireNonNull(factories.get(queue.properties().implementation()));
    }

    /** Sets what runs once the application's beans are destroyed, and can push no more. */
    void onDestroy(Runnable step) {
        lastStep = step;
    }

    @Override
    public void destroy() {
        for (QueueMonitor.Declared each : created.values()) {
            IQueue<?> queue = each.queue();
            queue.close();
            // After a normal close, the queue is already empty or shut down.
            int left = queue instanceof DurableSource durable
                    ? durable.shutdown(shutdownTimeout()).size()
                    : queue.size();
            if (left > 0) {
                log.warn("Queue '" + queue.name() + "' loses " + left
                        + " element(s): the start-up failed before they could be handled or handed over.");
            }
        }
        lastStep.run();
    }

    /**
     * Registers a queue under its name, with the camel-case form as an alias. If the application has a queue bean of either
     * name, that bean replaces the declared queue.
     */
    private void register(QueueDeclaration queue) {
        List<String> names =
                Stream.of(queue.name(), queue.camelCaseName()).distinct().toList();
        List<String> taken = names.stream().filter(beans::containsLocalBean).toList();
        taken.forEach(name -> requireQueue(name, queue));
        if (taken.isEmpty()) {
            beans.registerBeanDefinition(queue.name(), definition(queue));
        }
        String owner = taken.isEmpty() ? queue.name() : taken.get(0);
        names.stream().filter(name -> !beans.containsLocalBean(name)).forEach(name -> beans.registerAlias(owner, name));
    }

    private void requireQueue(String name, QueueDeclaration queue) {
        Class<?> type = Objects.requireNonNullElse(beans.getType(name, false), Object.class);
        if (!IQueue.class.isAssignableFrom(type)) {
            throw QueueConfigurationException.of(
                    queue.declaredBy(),
                    "The queue '" + queue.name() + "' needs the bean name '" + name + "', which belongs to a "
                            + type.getName() + ".",
                    "Rename the queue or that bean. Only an IQueue bean may have a queue's name, and it replaces the queue.");
        }
    }

    /** The definitions have no instance supplier, which AOT processing could not turn into code. */
    private RootBeanDefinition definition(QueueDeclaration queue) {
        Class<?> queueType = factoryOf(queue).check(queue);
        RootBeanDefinition definition = new RootBeanDefinition();
        definition.getConstructorArgumentValues().addIndexedArgumentValue(0, queue.name());
        ResolvableType type = queue.properties().type();
        if (type == null) {
            definition.setBeanClass(UntypedQueue.class);
            definition.getConstructorArgumentValues().addIndexedArgumentValue(1, new RuntimeBeanReference(BEAN_NAME));
            definition.getConstructorArgumentValues().addIndexedArgumentValue(2, queueType);
            definition.setAttribute(FactoryBean.OBJECT_TYPE_ATTRIBUTE, queueType);
        } else {
            definition.setFactoryBeanName(BEAN_NAME);
            definition.setUniqueFactoryMethodName("create");
            definition.setTargetType(ResolvableType.forClassWithGenerics(queueType, type));
            definition.setDestroyMethodName("");
            // AOT's generated code could not name a type that is not public. The bean is registered at start-up
            // instead.
            definition.setAttribute(BeanRegistrationAotProcessor.IGNORE_REGISTRATION_ATTRIBUTE, true);
        }
        return definition;
    }

    /**
     * A queue without a {@code type}. Spring matches a factory bean's product by its raw class, so it can be injected,
     * mocked and spied on as any {@code IQueue<X>}. For the same reason a queue with a type cannot be one.
     */
    static final class UntypedQueue implements FactoryBean<IQueue<?>>, InitializingBean {

        private final String name;
        private final DeclaredQueues queues;
        private final Class<?> queueType;
        private @Nullable IQueue<?> queue;

        UntypedQueue(String name, DeclaredQueues queues, Class<?> queueType) {
            this.name = name;
            this.queues = queues;
            this.queueType = queueType;
        }

        @Override
        public void afterPropertiesSet() {
            queue = queues.create(name);
        }

        @Override
        public @Nullable IQueue<?> getObject() {
            return queue;
        }

        @Override
        public Class<?> getObjectType() {
            return queueType;
        }
    }
}
