package io.fastqueue.spring.internal.actuate;

import static io.fastqueue.spring.internal.actuate.RequestFields.refused;

import io.fastqueue.IQueue;
import io.fastqueue.internal.backend.KeyBacklog;
import io.fastqueue.pipeline.Pipeline;
import io.fastqueue.spring.internal.MonitoredQueues;
import io.fastqueue.worker.QueueConsumer;
import io.fastqueue.worker.internal.deadletter.DeadLetterCatalog;
import io.fastqueue.worker.internal.deadletter.DeadLetterCatalog.Page;
import io.fastqueue.worker.internal.durable.DurableSource;
import io.fastqueue.worker.internal.stats.Timed;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.InvalidEndpointRequestException;
import org.springframework.boot.actuate.endpoint.OperationResponseBody;
import org.springframework.boot.actuate.endpoint.SecurityContext;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;

/**
 * Carries out the requests to one queue, whether they came over HTTP or JMX. A pipeline's name stands for its queue, and an
 * unknown one gets 404. A bad value gets 400 and an {@code error}, and then nothing has changed. If the broker that has the
 * dead letters fails, or a consumer cannot start now, the answer is 503 and an {@code error}.
 */
public final class QueueRequests {

    private static final Log log = LogFactory.getLog(FastqueueEndpoint.class);

    private final FastqueueEndpoint endpoint;
    private final MonitoredQueues queues;
    private final EndpointProperties properties;
    private final Predicate<QueueConsumer<?>> tryStart;

    /** Keeps two changes of limits apart, since one reads the rate and then sets it. */
    private final Object limitsLock = new Object();

    /** Takes what starts a consumer, and returns false if the application is stopping. */
    public QueueRequests(
            FastqueueEndpoint endpoint,
            MonitoredQueues queues,
            EndpointProperties properties,
            Predicate<QueueConsumer<?>> tryStart) {
        this.endpoint = endpoint;
        this.queues = queues;
        this.properties = properties;
        this.tryStart = tryStart;
    }

    /** Answers the queue of that name, or else the pipeline. */
    WebEndpointResponse<Map<String, @Nullable Object>> describe(String name) {
        return answer(name, queue -> endpoint.one(name));
    }

    /** Answers a page of dead letters. A queue that has no consumer and is not durable has none. */
    WebEndpointResponse<Map<String, @Nullable Object>> deadLetters(
            String name, @Nullable String after, @Nullable String limit, SecurityContext user) {
        return answer(name, queue -> {
            long afterId = DeadLetterPages.after(after);
            int count = DeadLetterPages.limit(limit);
            Page page = endpoint.deadLettersOf(queue)
                    .map(letters -> letters.page(afterId, count))
                    .orElse(Page.EMPTY);
            return DeadLetterPages.describe(page, properties.showErrors().isShown(user, properties.roles()));
        });
    }

    /** Answers the keys with the most waiting. */
    WebEndpointResponse<Map<String, @Nullable Object>> keys(String name, @Nullable String limit, SecurityContext user) {
        return answer(
                name,
                queue -> KeyPages.describe(
                        keysOf(queue).largest(DeadLetterPages.limit(limit)),
                        properties.showKeys().isShown(user, properties.roles())));
    }

    private KeyBacklog keysOf(IQueue<?> queue) {
        return Optional.ofNullable(KeyBacklog.ofBackend(queue))
                .or(() -> queues.consumerOf(queue).map(Timed::keysOf))
                .orElseThrow(() -> refused("This queue has no listener or pipeline with a key."));
    }

    private static int discardKey(KeyBacklog keys, String named) {
        try {
            return keys.discard(KeyPages.resolve(named, keys));
        } catch (UnsupportedOperationException e) {
            throw refused(e.getMessage() + ".");
        }
    }

    /** Makes the change that {@code parser} returns, and answers the queue or pipeline as it is then. */
    WebEndpointResponse<Map<String, @Nullable Object>> change(String name, Supplier<Change> parser) {
        return answer(name, queue -> {
            Change change = parser.get();
            JsonObject body = new JsonObject();
            Runnable act = prepare(change, queue, body);
            Class<?> elementType = queues.elementType(queues.nameOf(queue)).toClass();
            synchronized (limitsLock) {
                change.limit(queue, elementType);
            }
            act.run();
            log.info("The endpoint has changed '" + name + "': " + change + ".");
            body.putAll(Objects.requireNonNull(endpoint.one(name)));
            return body;
        });
    }

    private WebEndpointResponse<Map<String, @Nullable Object>> answer(
            String name, Function<IQueue<?>, @Nullable Map<String, @Nullable Object>> request) {
        Pipeline pipeline = queues.pipelines().get(name);
        IQueue<?> queue = queues.queue(name).orElse(pipeline == null ? null : pipeline.queue());
        try {
            Map<String, @Nullable Object> body = queue == null ? null : request.apply(queue);
            return body == null
                    ? new WebEndpointResponse<>(WebEndpointResponse.STATUS_NOT_FOUND)
                    : new WebEndpointResponse<>(OperationResponseBody.of(body));
        } catch (InvalidEndpointRequestException e) {
            return badRequest(e.getReason());
        } catch (DurableSource.UnavailableException e) {
            return error(WebEndpointResponse.STATUS_SERVICE_UNAVAILABLE, e.getMessage());
        }
    }

    static WebEndpointResponse<Map<String, @Nullable Object>> badRequest(@Nullable String reason) {
        return error(WebEndpointResponse.STATUS_BAD_REQUEST, reason);
    }

    private static WebEndpointResponse<Map<String, @Nullable Object>> error(int status, @Nullable String reason) {
        return new WebEndpointResponse<>(OperationResponseBody.of(new JsonObject().with("error", reason)), status);
    }

    /** Finds the target of an action, so that one without a target is refused before any limit has changed. */
    private Runnable prepare(Change change, IQueue<?> queue, JsonObject answer) {
        Change.Action action = change.action();
        if (action == null) {
            return () -> {};
        }
        return switch (action) {
            case START -> {
                QueueConsumer<?> consumer = required(queues.consumerOf(queue));
                yield () -> start(consumer);
            }
            case PAUSE -> required(queues.consumerOf(queue))::pause;
            case RESUME -> required(queues.consumerOf(queue))::resume;
            case REPLAY -> {
                DeadLetterCatalog dead = required(endpoint.deadLettersOf(queue));
                yield () -> answer.put("replayed", dead.replay(change.selection()));
            }
            case DISCARD_KEY -> {
                KeyBacklog keys = keysOf(queue);
                yield () -> answer.put("discarded", discardKey(keys, Objects.requireNonNull(change.key())));
            }
            case DISCARD -> {
                DeadLetterCatalog dead = required(endpoint.deadLettersOf(queue));
                yield () -> answer.put("discarded", dead.discard(change.selection()));
            }
        };
    }

    private void start(QueueConsumer<?> consumer) {
        if (!tryStart.test(consumer)) {
            String reason = "The application is starting, paused or stopping, so a consumer cannot be started now.";
            throw new DurableSource.UnavailableException(reason, null);
        }
    }

    private static <V> V required(Optional<V> ofConsumer) {
        return ofConsumer.orElseThrow(() -> refused("This queue has no listener or pipeline."));
    }
}
