package io.fastqueue.spring.internal.actuate;

import io.fastqueue.IQueue;
import io.fastqueue.pipeline.Pipeline;
import io.fastqueue.spring.internal.MonitoredQueues;
import io.fastqueue.spring.internal.monitor.QueueMonitor;
import io.fastqueue.spring.internal.monitor.QueueSnapshot;
import io.fastqueue.worker.DeadLetters;
import io.fastqueue.worker.internal.deadletter.DeadLetterCatalog;
import io.fastqueue.worker.internal.durable.DurableSource;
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
    public Map<String, @Nullable Object> all() {
        JsonObject byName = new JsonObject();
        queues.names().forEach(name -> monitor.snapshot(name).ifPresent(queue -> byName.put(name, describe(queue))));
        JsonObject pipelines = new JsonObject();
        queues.pipelines().forEach((name, pipeline) -> pipelines.put(name, describe(pipeline)));
        return OperationResponseBody.of(new JsonObject().with("queues", byName).with("pipelines", pipelines));
    }

    /** Returns the queue of that name, or else the pipeline, or else null. */
    public @Nullable Map<String, @Nullable Object> one(String name) {
        return monitor.snapshot(name)
                .map(this::describe)
                .or(() -> Optional.ofNullable(queues.pipelines().get(name)).map(this::describe))
                .orElse(null);
    }

    private JsonObject describe(QueueSnapshot queue) {
        JsonObject stats = JsonObject.of(queue.stats());
        stats.remove("heldAge"); // the oldest age covers it
        Optional<DeadLetterCatalog> deadLetters = queues.queue(queue.name()).flatMap(this::deadLettersOf);
        return stats.with("freeSlots", queue.stats().freeSlots())
                .with("slotsUsedPercent", queue.slotsUsedPercent())
                .with("bytesUsedPercent", queue.bytesUsedPercent())
                .with("pushedPerSecond", queue.traffic().pushedPerSecond())
                .with("poppedPerSecond", queue.traffic().poppedPerSecond())
                .with("oldestAgeMillis", queue.traffic().oldestAge())
                .with("waitMillis", queue.traffic().waitTime())
                .with("deadLetters", deadLetters.map(DeadLetters::size).orElse(0))
                .with("troubles", queue.troubles())
                .with("backlog", queue.backlog())
                .with(queue.stats().implementation(), queue.storageDetails())
                .with("keyed", queue.isKeyed() ? true : null)
                .with("listener", queue.listener());
    }

    /** Returns the dead letters of a queue that is durable or has a consumer. */
    Optional<DeadLetterCatalog> deadLettersOf(IQueue<?> queue) {
        return queue instanceof DurableSource durable
                ? Optional.of(DeadLetterCatalog.of(durable.deadLetters()))
                : queues.consumerOf(queue).map(consumer -> DeadLetterCatalog.of(consumer.deadLetters()));
    }

    private JsonObject describe(Pipeline pipeline) {
        return JsonObject.of(pipeline.stats()).with("queue", queues.nameOf(pipeline.queue()));
    }
}
