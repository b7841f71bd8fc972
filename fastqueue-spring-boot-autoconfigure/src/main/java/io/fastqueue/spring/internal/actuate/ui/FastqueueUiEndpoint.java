package io.fastqueue.spring.internal.actuate.ui;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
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

    private static final Map<String, String> TYPES_BY_ENDING =
            Map.of("html", HTML, "css", CSS, "js", SCRIPT, "svg", SVG, "LICENSE", TEXT);

    /** A file beside this class, or one of uPlot's, which the build unpacks from its WebJar. No name can leave those folders. */
    private static final Pattern FILE = Pattern.compile("(?:uplot/)?[\\w.-]*?(html|css|js|svg|LICENSE)");

    /** Tells the page that the counters are another run's, so that it computes no rate from the difference. */
    private final String run = UUID.randomUUID().toString();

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
            return new WebEndpointResponse<>(pageData(), MimeTypeUtils.APPLICATION_JSON);
        }
        if (name.equals("csrf.json")
                && find("fastqueue").filter(FastqueueUiEndpoint::isWritable).isPresent()) {
            return new WebEndpointResponse<>(csrf.headers(), MimeTypeUtils.APPLICATION_JSON);
        }
        Matcher served = FILE.matcher(name);
        String type = served.matches() ? TYPES_BY_ENDING.get(served.group(1)) : null;
        ClassPathResource resource = new ClassPathResource(name, FastqueueUiEndpoint.class);
        return type != null && resource.exists()
                ? new WebEndpointResponse<>(resource, MimeType.valueOf(type))
                : new WebEndpointResponse<>(WebEndpointResponse.STATUS_NOT_FOUND);
    }

    /** Adds when and in which run the counters were read, and where the page finds the {@code fastqueue} endpoint, if that is exposed over HTTP. */
    private Map<String, Object> pageData() {
        Map<String, Object> answer = new LinkedHashMap<>(data.get());
        answer.put("clockMillis", TimeUnit.NANOSECONDS.toMillis(System.nanoTime()));
        answer.put("run", run);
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
