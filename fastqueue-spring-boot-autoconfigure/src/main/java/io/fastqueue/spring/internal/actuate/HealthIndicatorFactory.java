package io.fastqueue.spring.internal.actuate;

import io.fastqueue.spring.internal.MonitoredQueues;
import io.fastqueue.spring.internal.monitor.QueueMonitor;
import io.fastqueue.spring.internal.monitor.QueueSnapshot;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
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
        List<QueueSnapshot> snapshots =
                queues.all().stream().map(monitor::snapshot).toList();
        boolean down = snapshots.stream().anyMatch(QueueSnapshot::isDown);
        Object builder = health.getMethod(down ? "down" : "up").invoke(null);
        builder.getClass().getMethod("withDetails", Map.class).invoke(builder, details(queues, snapshots));
        return builder.getClass().getMethod("build").invoke(builder);
    }

    private static JsonObject details(MonitoredQueues queues, List<QueueSnapshot> snapshots) {
        Map<String, JsonObject> byName = new LinkedHashMap<>();
        for (QueueSnapshot queue : snapshots) {
            // Queues that are no beans may share a name. One that makes the health DOWN is then the one to show.
            byName.merge(queue.name(), describe(queue), (first, second) -> queue.isDown() ? second : first);
        }
        queues.listeners()
                .forEach((name, listener) ->
                        byName.computeIfAbsent(name, unused -> new JsonObject()).with("listener", listener.state()));
        JsonObject pipelines = new JsonObject();
        queues.pipelines().forEach((name, pipeline) -> pipelines.with(name, pipeline.state()));
        return new JsonObject().with("queues", byName).with("pipelines", pipelines);
    }

    private static JsonObject describe(QueueSnapshot queue) {
        if (!queue.hasStats()) {
            return new JsonObject().with("troubles", queue.troubles());
        }
        return new JsonObject()
                .with("size", queue.stats().size())
                .with("slotsUsedPercent", queue.slotsUsedPercent())
                .with("bytesUsedPercent", queue.bytesUsedPercent())
                .with("oldestAgeMillis", queue.traffic().oldestAge())
                .with("rejected", queue.stats().rejected())
                .with("evicted", queue.stats().evicted())
                .with("closed", queue.stats().closed())
                .with("troubles", queue.troubles())
                .with(queue.stats().implementation(), queue.storageDetails());
    }
}
