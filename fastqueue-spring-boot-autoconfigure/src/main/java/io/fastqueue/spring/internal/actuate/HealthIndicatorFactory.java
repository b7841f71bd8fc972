package io.fastqueue.spring.internal.actuate;

import io.fastqueue.spring.internal.Labels;
import io.fastqueue.spring.internal.MonitoredQueues;
import io.fastqueue.spring.internal.monitor.QueueMonitor;
import io.fastqueue.spring.internal.monitor.QueueSnapshot;
import io.fastqueue.spring.internal.monitor.Trouble;
import io.fastqueue.worker.QueueConsumer;
import io.fastqueue.worker.internal.DurableSource;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.FactoryBean;

/**
 * Makes the {@code HealthIndicator} of the queues. Boot 3.5 and 4 have that interface and its {@code Health} in different
 * packages, and no class path has both, so it is implemented by a proxy.
 *
 * @param <T> the interface
 */
public final class HealthIndicatorFactory<T> implements FactoryBean<T> {

    private final Class<T> indicator;
    private final BeanFactory beans;

    /** Creates the factory. It takes its beans only when asked for health, since Spring creates factories early. */
    public HealthIndicatorFactory(Class<T> indicator, BeanFactory beans) {
        this.indicator = indicator;
        this.beans = beans;
    }

    @Override
    public Class<T> getObjectType() {
        return indicator;
    }

    @Override
    public T getObject() {
        return indicator.cast(
                Proxy.newProxyInstance(indicator.getClassLoader(), new Class<?>[] {indicator}, this::invoke));
    }

    @SuppressWarnings("ReferenceEquality")
    private Object invoke(Object proxy, Method method, @Nullable Object[] arguments) throws Throwable {
        if (method.isDefault()) {
            return InvocationHandler.invokeDefault(proxy, method, arguments);
        }
        return switch (method.getName()) {
            case "equals" -> proxy == arguments[0];
            case "hashCode" -> System.identityHashCode(proxy);
            case "toString" -> "The health of fastqueue";
            default -> health(method.getReturnType());
        };
    }

    /** Runs {@code Health.up().withDetails(details).build()}, or the same with {@code down}. */
    private Object health(Class<?> health) throws ReflectiveOperationException {
        MonitoredQueues queues = beans.getBean(MonitoredQueues.class);
        QueueMonitor monitor = beans.getBean(QueueMonitor.class);
        List<Trouble> all = new ArrayList<>();
        Map<String, Map<String, Object>> byName = new LinkedHashMap<>();
        List<QueueConsumer<?>> unwatched = new ArrayList<>(queues.consumers());
        for (String name : queues.names()) {
            monitor.snapshot(name).ifPresent(snapshot -> {
                all.addAll(snapshot.troubles());
                byName.put(name, describe(snapshot));
                queues.queue(name).flatMap(queues::consumerOf).ifPresent(unwatched::remove);
            });
        }
        for (QueueConsumer<?> consumer : unwatched) {
            List<Trouble> troubles = monitor.troublesOf(consumer);
            if (all.addAll(troubles)) {
                byName.computeIfAbsent(queues.nameOf(consumer.queue()), unused -> new LinkedHashMap<>())
                        .putIfAbsent("troubles", Descriptions.of(troubles));
            }
        }
        boolean up = all.stream().noneMatch(trouble -> trouble.kind().isDown());
        queues.listeners()
                .forEach((name, listener) -> byName.computeIfAbsent(name, unused -> new LinkedHashMap<>())
                        .put("listener", Labels.of(listener.state())));
        Map<String, String> pipelines = new LinkedHashMap<>();
        queues.pipelines().forEach((name, pipeline) -> pipelines.put(name, Labels.of(pipeline.state())));

        Object builder = health.getMethod(up ? "up" : "down").invoke(null);
        builder.getClass()
                .getMethod("withDetails", Map.class)
                .invoke(builder, Descriptions.sections(byName, pipelines));
        return builder.getClass().getMethod("build").invoke(builder);
    }

    private static Map<String, Object> describe(QueueSnapshot snapshot) {
        Map<String, Object> queue = new LinkedHashMap<>();
        queue.put("size", snapshot.stats().size());
        queue.put("slotsUsedPercent", snapshot.slotsUsedPercent());
        queue.put("bytesUsedPercent", snapshot.bytesUsedPercent());
        queue.put("oldestAgeMillis", Descriptions.millis(snapshot.oldestAge()));
        queue.put("rejected", snapshot.stats().rejected());
        queue.put("evicted", snapshot.stats().evicted());
        queue.put("closed", snapshot.stats().closed());
        queue.put("troubles", Descriptions.of(snapshot.troubles()));
        DurableSource.Report report = snapshot.durable();
        if (report != null) {
            queue.put(snapshot.stats().implementation(), Descriptions.of(report.details()));
        }
        return queue;
    }
}
