package io.fastqueue.spring.internal;

import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Finds the id of a trace in a captured context. A tracer would tell it only by starting a span. */
public final class TraceIds {

    /** Where Micrometer's tracers keep the id in the MDC. */
    public static final String MDC_KEY = "traceId";

    private record Format(String header, Pattern id) {}

    /** The formats that Spring Boot propagates: W3C, and B3 in one header or several. */
    private static final List<Format> FORMATS = List.of(
            new Format("traceparent", Pattern.compile("[0-9a-f]{2}-([0-9a-f]{32})-")),
            new Format("b3", Pattern.compile("([0-9a-f]{16,32})-")),
            new Format("X-B3-TraceId", Pattern.compile("([0-9a-f]{16,32})$")));

    private TraceIds() {}

    /** Returns the id in the headers of a trace, or null if they have none that is well-formed. */
    public static @Nullable String inHeaders(Map<String, String> headers) {
        for (Format format : FORMATS) {
            Matcher matcher = format.id.matcher(headers.getOrDefault(format.header, ""));
            if (matcher.lookingAt()) {
                return matcher.group(1);
            }
        }
        return null;
    }
}
