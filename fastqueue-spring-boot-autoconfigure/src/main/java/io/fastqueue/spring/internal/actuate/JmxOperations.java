package io.fastqueue.spring.internal.actuate;

import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.SecurityContext;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.boot.actuate.endpoint.jmx.annotation.EndpointJmxExtension;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;

/** The {@link WebOperations} for JMX, where a name is a plain argument. */
@EndpointJmxExtension(endpoint = FastqueueEndpoint.class)
@SuppressWarnings("deprecation") // Boot 3.5 knows an optional parameter only by Spring's own annotation.
public class JmxOperations {

    private final QueueRequests requests;

    public JmxOperations(QueueRequests requests) {
        this.requests = requests;
    }

    /** Returns the queue of that name, or else the pipeline, or else null. */
    @ReadOperation
    public @Nullable Map<String, @Nullable Object> one(String name) {
        return requests.describe(name).getBody();
    }

    /** Returns a page of dead letters. Actuator knows no user here, so only {@code show-errors: always} shows messages. */
    @ReadOperation
    public WebEndpointResponse<Map<String, @Nullable Object>> deadLetters(
            String name,
            @org.springframework.lang.Nullable String after,
            @org.springframework.lang.Nullable String limit) {
        return requests.deadLetters(name, after, limit, SecurityContext.NONE);
    }

    /** Returns the keys with the most waiting. Only {@code show-keys: always} shows their text. */
    @ReadOperation
    public WebEndpointResponse<Map<String, @Nullable Object>> keys(
            String name, @org.springframework.lang.Nullable String limit) {
        return requests.keys(name, limit, SecurityContext.NONE);
    }

    /** Makes a {@link Change}. A client may leave out the last arguments, so new ones go at the end. */
    @WriteOperation
    public WebEndpointResponse<Map<String, @Nullable Object>> change(
            String name,
            @org.springframework.lang.Nullable String rate,
            @org.springframework.lang.Nullable String burst,
            @org.springframework.lang.Nullable String maxBytes,
            @org.springframework.lang.Nullable String action,
            @org.springframework.lang.Nullable String ids,
            @org.springframework.lang.Nullable String error,
            @org.springframework.lang.Nullable String all,
            @org.springframework.lang.Nullable String key) {
        return requests.change(name, () -> Change.parse(rate, burst, maxBytes, action, ids, error, all, key));
    }
}
