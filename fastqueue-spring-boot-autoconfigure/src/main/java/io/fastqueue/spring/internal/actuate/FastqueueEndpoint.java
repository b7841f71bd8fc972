package io.fastqueue.spring.internal.actuate;

import io.fastqueue.IQueue;
import io.fastqueue.pipeline.Pipeline;
import io.fastqueue.spring.internal.MonitoredQueues;
import io.fastqueue.spring.internal.monitor.QueueMonitor;
import io.fastqueue.worker.DeadLetters;
import io.fastqueue.worker.QueueConsumer;
import io.fastqueue.worker.internal.DurableSource;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.InvalidEndpointRequestException;
import org.springframework.boot.actuate.endpoint.OperationResponseBody;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;

/**
 * Shows the settings and counters of every queue and pipeline, and never an element. It changes them only where
 * {@code management.endpoint.fastqueue.access} is {@code unrestricted}.
 *
 * <p>The answers are ordered maps of plain values, marked for Actuator's own mapper, so that neither the version of
 * Jackson nor the application's settings for it change the JSON.
 */
@Endpoint(id = "fastqueue", defaultAccess = Access.READ_ONLY)
public class FastqueueEndpoint {

    private static final Log log = LogFactory.getLog(FastqueueEndpoint.class);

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

    /** Returns the queue of that name, or else the pipeline, or else null, which is a 404 over HTTP. */
    @ReadOperation
    public @Nullable Map<String, @Nullable Object> one(@Selector String name) {
        return monitor.snapshot(name)
                .map(Descriptions::ofQueue)
                .or(() -> Optional.ofNullable(queues.pipelines().get(name)).map(this::describe))
                .map(OperationResponseBody::of)
                .orElse(null);
    }

    /**
     * Changes the limits of a queue, pauses or resumes its listener or pipeline, and replays or discards dead letters. A
     * pipeline's name stands for its queue. It answers as {@link #one} does, or with 400 and an {@code error}, and then
     * nothing has changed. If the broker that has the dead letters fails the action, it answers 503 and an {@code error}.
     *
     * <p>The values are text, so that they are parsed here and a mistake gets its reason.
     */
    @WriteOperation
    @SuppressWarnings("deprecation") // Boot 3.5 knows an optional parameter only by Spring's own annotation.
    public synchronized WebEndpointResponse<Map<String, @Nullable Object>> change(
            @Selector String name,
            @org.springframework.lang.Nullable String rate,
            @org.springframework.lang.Nullable String burst,
            @org.springframework.lang.Nullable String maxBytes,
            @org.springframework.lang.Nullable String action,
            @org.springframework.lang.Nullable String ids) {
        Pipeline pipeline = queues.pipelines().get(name);
        IQueue<?> queue = queues.queue(name).orElse(pipeline == null ? null : pipeline.queue());
        if (queue == null) {
            return new WebEndpointResponse<>(WebEndpointResponse.STATUS_NOT_FOUND);
        }
        Map<String, @Nullable Object> body = new LinkedHashMap<>();
        try {
            Change change = Change.parse(rate, burst, maxBytes, action, ids);
            Runnable act = change.action() == null ? () -> {} : prepare(change.action(), change.ids(), queue, body);
            change.limit(queue, queues.elementType(queues.nameOf(queue)).toClass());
            act.run();
            log.info("The endpoint has changed '" + name + "': " + change + ".");
            body.putAll(Objects.requireNonNull(one(name)));
            return new WebEndpointResponse<>(OperationResponseBody.of(body));
        } catch (InvalidEndpointRequestException e) {
            body.put("error", e.getReason());
            return new WebEndpointResponse<>(OperationResponseBody.of(body), WebEndpointResponse.STATUS_BAD_REQUEST);
        } catch (DurableSource.UnavailableException e) {
            body.put("error", e.getMessage());
            return new WebEndpointResponse<>(
                    OperationResponseBody.of(body), WebEndpointResponse.STATUS_SERVICE_UNAVAILABLE);
        }
    }

    /** Finds the target of an action, so that one without a target is refused before any limit has changed. */
    private Runnable prepare(
            Change.Action action, @Nullable List<Long> ids, IQueue<?> queue, Map<String, @Nullable Object> answer) {
        return switch (action) {
            case PAUSE -> consumerOf(queue)::pause;
            case RESUME -> consumerOf(queue)::resume;
            case REPLAY -> {
                DeadLetters<?> dead = deadLettersOf(queue);
                yield () -> answer.put("replayed", ids == null ? dead.replay() : dead.replay(ids));
            }
            case DISCARD -> {
                DeadLetters<?> dead = deadLettersOf(queue);
                yield () -> answer.put("discarded", ids == null ? dead.discard() : dead.discard(ids));
            }
        };
    }

    private DeadLetters<?> deadLettersOf(IQueue<?> queue) {
        return queue instanceof DurableSource durable
                ? durable.deadLetters()
                : consumerOf(queue).deadLetters();
    }

    private QueueConsumer<?> consumerOf(IQueue<?> queue) {
        return queues.consumerOf(queue).orElseThrow(() -> Change.refused("This queue has no listener or pipeline."));
    }

    private Map<String, @Nullable Object> describe(Pipeline pipeline) {
        Map<String, @Nullable Object> fields = Descriptions.of(pipeline.stats());
        fields.put("queue", queues.nameOf(pipeline.queue()));
        return fields;
    }
}
