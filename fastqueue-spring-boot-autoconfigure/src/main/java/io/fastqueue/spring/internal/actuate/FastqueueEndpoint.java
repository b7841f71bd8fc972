package io.fastqueue.spring.internal.actuate;

import io.fastqueue.pipeline.Pipeline;
import io.fastqueue.spring.internal.MonitoredQueues;
import io.fastqueue.spring.internal.monitor.QueueMonitor;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.OperationResponseBody;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;

/**
 * Shows the settings and counters of every queue and pipeline, and never an element. The operations that take a name are in
 * {@link WebOperations} and {@link JmxOperations}.
 *
 * <p>The answers are ordered maps of plain values, marked for Actuator's own mapper, so that neither the version of
 * Jackson nor the application's settings for it change the JSON.
 */
@Endpoint(id = "fastqueue", defaultAccess = Access.READ_ONLY)
public class FastqueueEndpoint {

    private final MonitoredQueues queues;
    private final QueueMonitor monitor;

    /** Creates an endpoint that shows {@code queues}. */
    public FastqueueEndpoint(MonitoredQueues queues, QueueMonitor monitor) {
        this.queues = queues;
        this.monitor = monitor;
    }

    /** Returns all queues and pipelines by name. */
    @ReadOperation
    public Map<String, Object> all() {
        Map<String, Object> byName = new LinkedHashMap<>();
        for (String name : queues.names()) {
            monitor.snapshot(name).ifPresent(snapshot -> byName.put(name, Descriptions.ofQueue(snapshot)));
        }
        Map<String, Object> pipelines = new LinkedHashMap<>();
        queues.pipelines().forEach((name, pipeline) -> pipelines.put(name, describe(pipeline)));
        return OperationResponseBody.of(Descriptions.sections(byName, pipelines));
    }

    /** Returns the queue of that name, or else the pipeline, or else null. */
    public @Nullable Map<String, @Nullable Object> one(String name) {
        return monitor.snapshot(name)
                .map(Descriptions::ofQueue)
                .or(() -> Optional.ofNullable(queues.pipelines().get(name)).map(this::describe))
                .map(OperationResponseBody::of)
                .orElse(null);
    }

    private Map<String, @Nullable Object> describe(Pipeline pipeline) {
        Map<String, @Nullable Object> fields = Descriptions.of(pipeline.stats());
        fields.put("queue", queues.nameOf(pipeline.queue()));
        return fields;
    }
}
