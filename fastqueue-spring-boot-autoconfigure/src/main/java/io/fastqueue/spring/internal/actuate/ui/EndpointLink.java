package io.fastqueue.spring.internal.actuate.ui;

import java.util.List;
import java.util.Optional;
import org.springframework.boot.actuate.endpoint.EndpointId;
import org.springframework.boot.actuate.endpoint.OperationType;
import org.springframework.boot.actuate.endpoint.web.ExposableWebEndpoint;
import org.springframework.boot.actuate.endpoint.web.WebEndpointsSupplier;
import org.springframework.util.StringUtils;

/**
 * Where the page finds the {@code fastqueue} endpoint.
 *
 * @param path relative to the page, so that it holds under any port, context path, base path or proxy
 * @param writable whether Actuator grants writes; the application's security rules may still refuse them
 */
record EndpointLink(String path, boolean writable) {

    /** Returns the link, or nothing if that endpoint is not exposed over HTTP. */
    static Optional<EndpointLink> among(WebEndpointsSupplier exposed) {
        return find(exposed, FastqueueUiEndpoint.ID)
                .flatMap(page -> find(exposed, "fastqueue").map(endpoint -> between(page, endpoint)));
    }

    private static EndpointLink between(ExposableWebEndpoint page, ExposableWebEndpoint endpoint) {
        String up = "../".repeat(Math.max(0, segments(page).size() - 1));
        // Actuator leaves out the operations that the endpoint's access level does not permit.
        boolean writable =
                endpoint.getOperations().stream().anyMatch(operation -> operation.getType() == OperationType.WRITE);
        return new EndpointLink("./" + up + String.join("/", segments(endpoint)), writable);
    }

    private static Optional<ExposableWebEndpoint> find(WebEndpointsSupplier exposed, String id) {
        return exposed.getEndpoints().stream()
                .filter(endpoint -> endpoint.getEndpointId().equals(EndpointId.of(id)))
                .findFirst();
    }

    private static List<String> segments(ExposableWebEndpoint endpoint) {
        return List.of(StringUtils.tokenizeToStringArray(endpoint.getRootPath(), "/"));
    }
}
