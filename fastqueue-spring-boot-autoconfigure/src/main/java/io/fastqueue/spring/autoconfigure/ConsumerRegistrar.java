package io.fastqueue.spring.autoconfigure;

import io.fastqueue.IQueue;
import io.fastqueue.internal.backend.KeyBacklog;
import io.fastqueue.pipeline.Pipeline;
import io.fastqueue.spring.internal.MonitoredQueues;
import io.fastqueue.spring.internal.QueueConfigurationException;
import io.fastqueue.spring.internal.properties.PipelineTuning;
import io.fastqueue.spring.internal.properties.PropertyKeys;
import io.fastqueue.spring.internal.properties.QueueDeclaration;
import io.fastqueue.spring.internal.properties.WorkerTuning;
import io.fastqueue.spring.listener.QueueListeners;
import io.fastqueue.spring.listener.internal.ListenerMethod;
import io.fastqueue.spring.listener.internal.ListenerScanner;
import io.fastqueue.spring.listener.internal.Modulith;
import io.fastqueue.worker.Listener;
import io.fastqueue.worker.QueueConsumer;
import io.fastqueue.worker.internal.durable.DurableSource;
import java.time.Duration;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.env.Environment;
import org.springframework.util.Assert;

/**
 * Gathers the consumers of a context once its singletons exist: a listener for each executor and annotated method, and the {@link
 * Listener} and {@link Pipeline} beans, lazy ones too. It applies their properties, and checks that no queue has two.
 */
final class ConsumerRegistrar implements QueueListeners, SmartInitializingSingleton {

    private static final Log log = LogFactory.getLog(ConsumerRegistrar.class);

    private final DeclaredQueues declared;
    private final MonitoredQueues queues;
    private final ConfigurableListableBeanFactory beans;
    private final Environment environment;
    private final WorkerTuning workers;
    private final PipelineTuning pipelines;
    private final IdentityHashMap<IQueue<?>, ListenerMethod> methods = new IdentityHashMap<>();
    private final Map<Pipeline, String> pipelineBeans = new LinkedHashMap<>();

    ConsumerRegistrar(
            DeclaredQueues declared,
            MonitoredQueues queues,
            ConfigurableListableBeanFactory beans,
            Environment environment) {
        this.declared = declared;
        this.queues = queues;
        this.beans = beans;
        this.environment = environment;
        this.workers = new WorkerTuning(environment, beans);
        this.pipelines = new PipelineTuning(environment, workers);
    }

    @Override
    public void afterSingletonsInstantiated() {
        beans.getBean(DeclaredExecutors.class).listeners().forEach(queues::add);
        ListenerScanner.scan(beans).forEach(this::addMethod);
        beans.getBeansOfType(Listener.class, false, true).forEach(this::addBean);
        Map<String, Pipeline> found = beans.getBeansOfType(Pipeline.class, false, true);
        found.forEach(this::addBean);
        // Names are checked only if all pipelines are here. A test may have mocked one's queue, or be a slice.
        if (pipelineBeans.keySet().containsAll(found.values()) && !TestSlice.isActive(beans)) {
            pipelines.checkNames(pipelineBeans.keySet());
        }
        pipelineBeans.keySet().forEach(pipelines::apply);
        if (!TestSlice.isActive(beans)) {
            queues.names()
                    .forEach(name -> declared.built(name)
                            .filter(built -> built.queue().equals(beans.getBean(name)) && !hasKey(built.queue()))
                            .ifPresent(built -> workers.refuseMaxPerKey(declared.settingsOf(name))));
        }
        queues.endRegistration();
    }

    private boolean hasKey(IQueue<?> queue) {
        return KeyBacklog.keyOf(queue) != null
                || queues.consumerOf(queue).map(QueueConsumer::key).isPresent();
    }

    private void addMethod(ListenerMethod method) {
        String written = Objects.requireNonNullElse(
                beans.resolveEmbeddedValue(method.annotation().value()), "");
        String name = queues.resolve(written);
        if (!queues.names().contains(name)) {
            throw method.invalid(
                    "There is no queue named '" + written + "'.",
                    "Declare it under fastqueue.queues, or name one of " + queues.names() + ".");
        }
        if (isExecutor(name)) {
            throw method.invalid(
                    "The queue '" + name + "' is an executor, which runs its tasks itself.",
                    "Give the listener a queue of its own, or set "
                            + declared.settingsOf(name).key("executor") + " to false.");
        }
        IQueue<?> queue = beans.getBean(name, IQueue.class);
        ListenerMethod rival = methods.put(queue, method);
        if (rival != null) {
            throw method.invalid(
                    "The queue '" + name + "' already has the listener " + rival + ".",
                    "Keep one of them, since each element is delivered once. For more workers, set listener.concurrency.");
        }
        if (queues.isUsable(queue)) {
            register(name, listener(method, name, queue), method::invalid);
        } else {
            log.info("Leaving out the listener " + method + ", because the queue '" + name
                    + "' is a mock, or has a capacity of 0.");
        }
    }

    /** The defaults may say {@code executor: true}, but only a queue with an entry of its own becomes one. */
    private boolean isExecutor(String name) {
        QueueDeclaration settings = declared.settingsOf(name);
        return settings.name().equals(name) && settings.properties().executor();
    }

    private <T> Listener<T> listener(ListenerMethod method, String name, IQueue<T> queue) {
        ListenerMethod.Call call = method.bind(name, queues.elementType(name));
        if (call.takesBatches() || queue instanceof DurableSource) {
            Modulith.requireUntracked(method, environment);
        }
        Listener.Builder<T> builder = Listener.on(queue);
        QueueDeclaration settings = declared.settingsOf(name);
        String key = beans.resolveEmbeddedValue(method.annotation().key());
        if (!builder.hasKey() || !Objects.equals(key, settings.properties().key())) { // or else it has the queue's own
            call.key().ifPresent(builder::key);
        }
        if (!builder.hasKey()) {
            workers.refuseLimitsPerKey(
                    settings, "the listener " + method, "Give its @QueueListener a key, such as key = \"tenant\".");
        }
        workers.applyToListener(settings, queue.name(), builder);
        if (queue instanceof DurableSource durable) {
            durable.prepareListener(method.bean(), method.method());
        }
        return call.takesBatches() ? builder.handleBatches(call.handler()) : builder.handle(call.handler());
    }

    private void addBean(String bean, QueueConsumer<?> consumer) {
        IQueue<?> queue = consumer.queue();
        if (!queues.isUsable(queue)) {
            log.info("Leaving out the bean '" + bean
                    + "', because its queue is missing or has a capacity of 0, as a mock has.");
        } else if (!queues.consumers().contains(consumer)) { // one object may be two beans
            queues.consumerOf(queue).ifPresent(rival -> {
                throw secondConsumer(bean, consumer, rival);
            });
            String name = queues.find(queue).orElse(bean);
            if (consumer instanceof Pipeline pipeline) {
                check(bean, pipeline);
                pipelineBeans.put(pipeline, bean);
            } else {
                queues.markListenerBean(name);
            }
            register(
                    name,
                    consumer,
                    (problem, action) -> new QueueConfigurationException(problem + culprit(bean, consumer), action));
        }
    }

    /** Adds a consumer, and gives its key to a durable queue, which would otherwise store a key's elements in no order. */
    private void register(
            String name, QueueConsumer<?> consumer, BiFunction<String, String, QueueConfigurationException> invalid) {
        IQueue<?> queue = consumer.queue();
        Function<Object, ? extends @Nullable Object> key = consumer.key();
        boolean isQueuesKey = Objects.equals(key, KeyBacklog.keyOf(queue));
        if (key != null && !isQueuesKey && queue instanceof DurableSource durable && !durable.keyBy(key)) {
            throw invalid.apply(
                    "The queue '" + name + "' began to send during the start-up, before this consumer's key was known.",
                    "Set " + declared.settingsOf(name).key("key") + " to an expression for the same key.");
        }
        queues.add(name, consumer);
    }

    private QueueConfigurationException secondConsumer(String bean, QueueConsumer<?> consumer, QueueConsumer<?> rival) {
        String name = queues.nameOf(consumer.queue());
        String conflict;
        if (rival instanceof Pipeline other) {
            conflict = "already has the pipeline '" + other.name() + "'.";
        } else if (isExecutor(name)) {
            conflict = "is an executor, which runs its tasks itself.";
        } else {
            conflict = consumer instanceof Pipeline ? "has both a listener and a pipeline." : "already has a listener.";
        }
        return new QueueConfigurationException(
                "The queue '" + name + "' " + conflict + culprit(bean, consumer),
                "Keep one of them, since each element is delivered once, or give each a queue of its own.");
    }

    private void check(String bean, Pipeline pipeline) {
        if (pipeline.state() != QueueConsumer.State.STOPPED) {
            throw new QueueConfigurationException(
                    "The pipeline was started before it could be tuned." + culprit(bean, pipeline),
                    "Remove the call to start(). Pipeline beans start with the application.");
        }
        pipelineBeans.forEach((other, otherBean) -> {
            if (PropertyKeys.isSame(other.name(), pipeline.name())) {
                String problem = "The bean '" + otherBean + "' is already a pipeline named '" + other.name() + "'.";
                throw new QueueConfigurationException(
                        problem + culprit(bean, pipeline), "Give each pipeline a name of its own in Pipeline.from.");
            }
        });
    }

    private static String culprit(String bean, QueueConsumer<?> consumer) {
        String kind = consumer instanceof Pipeline pipeline ? "Pipeline: '" + pipeline.name() + "' of" : "Listener:";
        return "\n\n    " + kind + " bean '" + bean + "'";
    }

    @Override
    @SuppressWarnings("unchecked")
    public <T> Listener<T> of(String queue) {
        Listener<?> listener = all().get(queues.resolve(queue));
        if (listener == null) {
            throw new IllegalArgumentException("There is no listener on a queue named '" + queue
                    + "'. The queues with listeners are " + all().keySet());
        }
        return (Listener<T>) listener;
    }

    @Override
    public Map<String, Listener<?>> all() {
        return registered().listeners();
    }

    @Override
    public boolean awaitIdle(Duration timeout) throws InterruptedException {
        return QueueConsumer.awaitIdle(registered().consumers(), timeout);
    }

    private MonitoredQueues registered() {
        Assert.state(
                queues.isRegistered(),
                "Listeners are available only after all singletons have been created."
                        + " Ask for them later, such as on ContextRefreshedEvent.");
        return queues;
    }
}
