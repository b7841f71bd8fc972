package io.fastqueue.spring.autoconfigure;

import io.fastqueue.IQueue;
import io.fastqueue.spring.internal.MonitoredQueues;
import io.fastqueue.spring.internal.properties.QueueDeclaration;
import io.fastqueue.spring.internal.properties.QueueProperties;
import io.fastqueue.spring.internal.properties.WorkerTuning;
import io.fastqueue.worker.Listener;
import io.fastqueue.worker.QueueExecutor;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.aot.BeanRegistrationAotProcessor;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.BeanDefinitionRegistryPostProcessor;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.boot.task.ThreadPoolTaskExecutorBuilder;
import org.springframework.core.env.Environment;
import org.springframework.core.task.AsyncTaskExecutor;
import org.springframework.core.task.SimpleAsyncTaskExecutor;
import org.springframework.core.task.TaskDecorator;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;

/**
 * Registers an executor bean for each queue with {@code executor: true}, and builds the executors.
 *
 * <p>The beans are no default candidates, so Boot's own executor does not back off, and only their names select them.
 * An executor runs as soon as its bean exists, as a thread pool does, since a bean may wait for a task while it is
 * initialised. From then on its listener is a consumer like any other.
 */
final class DeclaredExecutors implements BeanDefinitionRegistryPostProcessor, DisposableBean {

    /**
     * The name of an executor that nothing uses. A plain {@code @Async} takes a context's only {@code TaskExecutor}, even
     * one that is no default candidate. With two it takes neither, and falls back as it would without fastqueue.
     */
    private static final String UNUSED_BEAN_NAME = "fastqueueUnusedExecutor";

    private static final Log log = LogFactory.getLog(DeclaredExecutors.class);

    private final List<QueueDeclaration> declarations;
    private final ConfigurableListableBeanFactory beans;
    private final WorkerTuning tuning;
    private final Map<String, QueueExecutor> created = new ConcurrentHashMap<>();

    DeclaredExecutors(List<QueueDeclaration> queues, ConfigurableListableBeanFactory beans, Environment environment) {
        this.declarations = queues;
        this.beans = beans;
        this.tuning = new WorkerTuning(environment, beans);
    }

    @Override
    public void postProcessBeanDefinitionRegistry(BeanDefinitionRegistry registry) {
        declarations.forEach(this::check);
        List<QueueDeclaration> ours =
                declarations.stream().filter(queue -> !isReplaced(queue)).toList();
        for (QueueDeclaration queue : ours) {
            registry.registerBeanDefinition(
                    beanName(queue), definition(() -> new QueueTaskExecutor(create(queue), decorator())));
        }
        if (!ours.isEmpty()) {
            RootBeanDefinition unused = definition(SimpleAsyncTaskExecutor::new);
            unused.setRole(BeanDefinition.ROLE_INFRASTRUCTURE);
            registry.registerBeanDefinition(UNUSED_BEAN_NAME, unused);
        }
    }

    static String beanName(QueueDeclaration queue) {
        return queue.camelCaseName() + "Executor";
    }

    private void check(QueueDeclaration queue) {
        QueueProperties properties = queue.properties();
        String subject = "The queue '" + queue.name() + "' is an executor, ";
        if (properties.implementation().isDurable()) {
            throw queue.invalid(
                    "implementation",
                    subject + "and tasks cannot be stored outside the JVM.",
                    "Use cqueue or stdqueue. For durable work, push data to a queue that has a @QueueListener.");
        }
        if (properties.type() != null && queue.elementClass() != Runnable.class) {
            throw queue.invalid(
                    "type",
                    subject + "so its elements are Runnables.",
                    "Remove the key, or set it to java.lang.Runnable.");
        }
        if (properties.maxBytes().toBytes() > 0 && properties.sizer() == null) {
            throw queue.invalid(
                    "max-bytes",
                    subject + "and the size of a task is unknown.",
                    "Set " + queue.key("max-bytes") + " to 0, or " + queue.key("sizer")
                            + " to the name of a ToLongFunction<Runnable> bean.");
        }
        if (beans.containsLocalBean(beanName(queue)) && !beans.isTypeMatch(beanName(queue), Executor.class)) {
            throw queue.invalid(
                    "executor",
                    subject + "and needs the bean name '" + beanName(queue) + "', which is taken.",
                    "Rename the queue or that bean. Only an Executor may have the name, and it replaces the queue's.");
        }
    }

    private boolean isReplaced(QueueDeclaration queue) {
        boolean replaced = beans.containsLocalBean(beanName(queue));
        if (replaced) {
            log.warn("Queue '" + queue.name() + "' gets no tasks: the application's own bean '" + beanName(queue)
                    + "' replaces its executor.");
        }
        return replaced;
    }

    /** Returns what Boot gives its own pool, by having its builder configure one that never starts. */
    private @Nullable TaskDecorator decorator() {
        AtomicReference<TaskDecorator> given =
                new AtomicReference<>(beans.getBeanProvider(TaskDecorator.class).getIfUnique());
        beans.getBeanProvider(ThreadPoolTaskExecutorBuilder.class)
                .ifUnique(builder -> builder.configure(new ThreadPoolTaskExecutor() {
                    private static final long serialVersionUID = 1L;

                    @Override
                    public void setTaskDecorator(TaskDecorator decorator) {
                        given.set(decorator);
                    }
                }));
        return given.get();
    }

    /** AOT processing skips these definitions, which are registered again at start-up. */
    private static RootBeanDefinition definition(Supplier<AsyncTaskExecutor> instance) {
        RootBeanDefinition definition = new RootBeanDefinition(AsyncTaskExecutor.class, instance);
        definition.setDefaultCandidate(false);
        definition.setLazyInit(true); // listeners() creates those that nothing has asked for.
        definition.setAttribute(BeanRegistrationAotProcessor.IGNORE_REGISTRATION_ATTRIBUTE, true);
        return definition;
    }

    @SuppressWarnings("unchecked")
    private Executor create(QueueDeclaration declaration) {
        IQueue<Runnable> queue = beans.getBean(declaration.name(), IQueue.class);
        if (!beans.getBean(MonitoredQueues.class).isUsable(queue)) {
            return queue::push; // a test's stand-in, which gets the tasks and has no consumer
        }
        tuning.refuseLimitsPerKey(declaration, "an executor", "Remove it.");
        QueueExecutor executor =
                QueueExecutor.start(queue, options -> tuning.applyToListener(declaration, queue.name(), options));
        created.put(declaration.name(), executor);
        return executor;
    }

    /** Creates the beans that nothing has asked for yet, and returns the executors' listeners by the names of their queues. */
    Map<String, Listener<Runnable>> listeners() {
        declarations.forEach(queue -> beans.getBean(beanName(queue)));
        return created.entrySet().stream()
                .collect(Collectors.toMap(
                        Map.Entry::getKey, entry -> entry.getValue().listener()));
    }

    /** Ends the executors of a start-up that failed too early for the usual shutdown. Others are empty and stopped by now. */
    @Override
    public void destroy() {
        created.forEach((name, executor) -> {
            int left = executor.shutdownNow().size();
            if (left > 0) {
                log.warn("Queue '" + name + "' loses " + left + " task(s): the start-up failed before they could run.");
            }
        });
    }
}
