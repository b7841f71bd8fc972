package io.fastqueue.spring.internal.properties;

import io.fastqueue.pipeline.Pipeline;
import io.fastqueue.spring.internal.MonitoredQueues;
import java.lang.reflect.RecordComponent;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import org.springframework.core.ResolvableType;
import org.springframework.core.env.Environment;
import org.springframework.util.ReflectionUtils;

/**
 * The values in force, as Actuator's {@code configprops} shows them. {@link FastqueueProperties} cannot serve for that,
 * since it is never bound as a whole.
 *
 * @param queues the keys of each queue, with the defaults filled in
 * @param pipelines the keys that are set for each stage
 */
public record PropertiesReport(Map<String, Object> queues, Map<String, Object> pipelines, Duration shutdownTimeout)
        implements ReportedProperties {

    /**
     * Describes the queues and pipelines of a context.
     *
     * @param settings gives the keys of a queue by its name
     * @param isBuilt whether a queue was built from its keys. A user's own bean has only the listener's.
     */
    public static PropertiesReport of(
            MonitoredQueues beans,
            Function<String, QueueDeclaration> settings,
            Predicate<String> isBuilt,
            Duration shutdownTimeout,
            Environment environment) {
        Map<String, Object> queues = new LinkedHashMap<>();
        for (String name : beans.names()) {
            QueueProperties keys = settings.apply(name).properties();
            queues.put(name, isBuilt.test(name) ? values(keys) : Map.of("listener", values(keys.listener())));
        }
        PropertyBinder binder = new PropertyBinder(environment);
        Map<String, Object> pipelines = new LinkedHashMap<>();
        beans.pipelines().forEach((name, pipeline) -> pipelines.put(name, Map.of("stages", stages(pipeline, binder))));
        return new PropertiesReport(queues, pipelines, shutdownTimeout);
    }

    private static Map<String, Object> stages(Pipeline pipeline, PropertyBinder binder) {
        Map<String, Object> stages = new LinkedHashMap<>();
        for (String stage : pipeline.stageNames()) {
            stages.put(
                    stage, values(binder.bind(StageProperties.class, PipelineTuning.keysOf(pipeline, stage, binder))));
        }
        return stages;
    }

    /** Returns the components of a record that have a value. */
    private static Map<String, Object> values(Record group) {
        Map<String, Object> values = new LinkedHashMap<>();
        for (RecordComponent component : group.getClass().getRecordComponents()) {
            Object value = ReflectionUtils.invokeMethod(component.getAccessor(), group);
            if (value instanceof Record nested) {
                values.put(component.getName(), values(nested));
            } else if (value != null) {
                values.put(component.getName(), value instanceof ResolvableType ? value.toString() : value);
            }
        }
        values.values().removeIf(Map.of()::equals);
        return values;
    }
}
