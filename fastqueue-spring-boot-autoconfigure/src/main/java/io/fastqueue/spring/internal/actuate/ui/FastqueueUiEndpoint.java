package io.fastqueue.spring.internal.actuate.ui;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.EndpointId;
import org.springframework.boot.actuate.endpoint.OperationResponseBody;
import org.springframework.boot.actuate.endpoint.OperationType;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.web.ExposableWebEndpoint;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.boot.actuate.endpoint.web.WebEndpointsSupplier;
import org.springframework.boot.actuate.endpoint.web.annotation.WebEndpoint;
import org.springframework.core.io.ClassPathResource;
import org.springframework.lang.Nullable;
import org.springframework.util.MimeType;
import org.springframework.util.MimeTypeUtils;
import org.springframework.util.StringUtils;

/**
 * Serves the live page, its files and its data.
 *
 * <p>All of them have one path and differ in the query. The page's links, such as {@code ?file=page.css}, therefore
 * hold wherever Actuator or a proxy puts it, and a security rule for that path covers the data too.
 *
 * <p>It serves no dead letters and takes no writes. For those the browser calls the {@code fastqueue} endpoint, so that
 * endpoint's exposure, access level, security rules and {@code show-errors} all apply.
 */
@WebEndpoint(id = FastqueueUiEndpoint.ID, defaultAccess = Access.READ_ONLY)
public class FastqueueUiEndpoint {

    static final String ID = "fastqueueui";

    private static final String HTML = "text/html;charset=UTF-8";
    private static final String CSS = "text/css;charset=UTF-8";
    private static final String SCRIPT = "text/javascript;charset=UTF-8";
    private static final String SVG = "image/svg+xml";
    private static final String TEXT = "text/plain;charset=UTF-8";

    /** The only files that are served, with their types. The build unpacks uPlot's from its WebJar. */
    private static final Map<String, String> FILES = Map.ofEntries(
            Map.entry("page.html", HTML),
            Map.entry("page.css", CSS),
            Map.entry("icon.svg", SVG),
            Map.entry("view.js", SCRIPT),
            Map.entry("charts.js", SCRIPT),
            Map.entry("server.js", SCRIPT),
            Map.entry("actions.js", SCRIPT),
            Map.entry("dead-letters.js", SCRIPT),
            Map.entry("queues.js", SCRIPT),
            Map.entry("pipelines.js", SCRIPT),
            Map.entry("page.js", SCRIPT),
            Map.entry("uplot/uPlot.iife.min.js", SCRIPT),
            Map.entry("uplot/uPlot.min.css", CSS),
            Map.entry("uplot/LICENSE", TEXT));

    private final Supplier<Map<String, ?>> data;
    private final WebEndpointsSupplier exposed;
    private final CsrfTokens csrf;

    /** Creates a page that shows {@code data}, which has the shape of the {@code fastqueue} endpoint's answer. */
    public FastqueueUiEndpoint(Supplier<Map<String, ?>> data, WebEndpointsSupplier exposed, CsrfTokens csrf) {
        this.data = data;
        this.exposed = exposed;
        this.csrf = csrf;
    }

    /**
     * Returns the page, or with {@code file} one of its files, {@code data.json}, or where writes are granted
     * {@code csrf.json}. Any other name is a 404.
     */
    @ReadOperation(produces = {HTML, CSS, SCRIPT, SVG, TEXT, MimeTypeUtils.APPLICATION_JSON_VALUE})
    @SuppressWarnings("deprecation") // Boot 3.5 knows an optional parameter only by Spring's own @Nullable.
    public WebEndpointResponse<Object> read(@Nullable String file) {
        String name = file == null ? "page.html" : file;
        if (name.equals("data.json")) {
            return new WebEndpointResponse<>(dataWithLink(), MimeTypeUtils.APPLICATION_JSON);
        }
        if (name.equals("csrf.json")
                && find("fastqueue").filter(FastqueueUiEndpoint::isWritable).isPresent()) {
            return new WebEndpointResponse<>(csrf.headers(), MimeTypeUtils.APPLICATION_JSON);
        }
        String type = FILES.get(name);
        if (type == null) {
            return new WebEndpointResponse<>(WebEndpointResponse.STATUS_NOT_FOUND);
        }
        return new WebEndpointResponse<>(
                new ClassPathResource(name, FastqueueUiEndpoint.class), MimeType.valueOf(type));
    }

    /** Adds where the page finds the {@code fastqueue} endpoint, if that is exposed over HTTP. */
    private Map<String, Object> dataWithLink() {
        Map<String, Object> answer = new LinkedHashMap<>(data.get());
        find("fastqueue").ifPresent(endpoint -> {
            // Relative to the page, so that it holds under any port, context path, base path or proxy.
            String up = "../".repeat(Math.max(0, segments(find(ID).orElseThrow()).length - 1));
            String path = "./" + up + String.join("/", segments(endpoint));
            answer.put("endpoint", Map.of("path", path, "writable", isWritable(endpoint)));
        });
        return OperationResponseBody.of(answer);
    }

    /** Actuator leaves out the operations that the access level does not permit. Security rules may still refuse a write. */
    private static boolean isWritable(ExposableWebEndpoint endpoint) {
        return endpoint.getOperations().stream().anyMatch(operation -> operation.getType() == OperationType.WRITE);
    }

    private Optional<ExposableWebEndpoint> find(String id) {
        return exposed.getEndpoints().stream()
                .filter(endpoint -> endpoint.getEndpointId().equals(EndpointId.of(id)))
                .findFirst();
    }

    private static String[] segments(ExposableWebEndpoint endpoint) {
        return StringUtils.tokenizeToStringArray(endpoint.getRootPath(), "/");
    }
}
