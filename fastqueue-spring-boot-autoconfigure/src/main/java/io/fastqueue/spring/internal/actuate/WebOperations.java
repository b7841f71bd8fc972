package io.fastqueue.spring.internal.actuate;

import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.SecurityContext;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.boot.actuate.endpoint.web.annotation.EndpointWebExtension;

/**
 * What is under {@code /actuator/fastqueue/}.
 *
 * <p>Actuator puts the path's variables, the query and the body into one map of arguments, where a field replaces a plain
 * selector of its name. A request to one queue's path could then change another queue. So the selector here is the rest of
 * the path, which Boot 4.2 lets nothing replace. Boot 3.5 does, but only the path itself arrives as an array, which the
 * type {@code Object} keeps apart from a field's text or list.
 */
@EndpointWebExtension(endpoint = FastqueueEndpoint.class)
@SuppressWarnings("deprecation") // Boot 3.5 knows an optional parameter only by Spring's own annotation.
public class WebOperations {

    private final QueueRequests requests;

    public WebOperations(QueueRequests requests) {
        this.requests = requests;
    }

    /** Answers {@code NAME} with that queue or pipeline, and {@code NAME/dead-letters} and {@code NAME/keys} with those lists. */
    @ReadOperation
    public WebEndpointResponse<Map<String, @Nullable Object>> read(
            SecurityContext user,
            @Selector(match = Selector.Match.ALL_REMAINING) Object path,
            @org.springframework.lang.Nullable String after,
            @org.springframework.lang.Nullable String limit) {
        if (!(path instanceof String[] segments)) {
            return pathIsReplaced();
        }
        if (segments.length == 2 && segments[1].equals("keys")) {
            return requests.keys(segments[0], limit, user);
        }
        return segments.length == 2 && segments[1].equals("dead-letters")
                ? requests.deadLetters(segments[0], after, limit, user)
                : requests.describe(String.join("/", segments));
    }

    /** Makes a {@link Change} to {@code NAME}. */
    @WriteOperation
    public WebEndpointResponse<Map<String, @Nullable Object>> change(
            @Selector(match = Selector.Match.ALL_REMAINING) Object path,
            @org.springframework.lang.Nullable String rate,
            @org.springframework.lang.Nullable String burst,
            @org.springframework.lang.Nullable String maxBytes,
            @org.springframework.lang.Nullable String action,
            @org.springframework.lang.Nullable String ids,
            @org.springframework.lang.Nullable String error,
            @org.springframework.lang.Nullable String all,
            @org.springframework.lang.Nullable String key) {
        if (!(path instanceof String[] segments)) {
            return pathIsReplaced();
        }
        return requests.change(
                String.join("/", segments), () -> Change.parse(rate, burst, maxBytes, action, ids, error, all, key));
    }

    private static WebEndpointResponse<Map<String, @Nullable Object>> pathIsReplaced() {
        return QueueRequests.badRequest("Name the queue in the URL, and send no field named path.");
    }
}
