package io.fastqueue.spring.internal.codec;

import io.fastqueue.ContextCodec;
import io.fastqueue.PushContext;
import io.fastqueue.spring.internal.TraceIds;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.MDC;

/**
 * Carries the MDC and the trace of a push to a durable queue.
 *
 * @param hasMdc whether the application has SLF4J
 * @param trace null unless it has a tracer
 */
public record MdcAndTrace(boolean hasMdc, @Nullable ContextCodec trace) implements ContextCodec {

    /** Keeps the keys of the MDC apart from the headers of a trace. */
    private static final String MDC_PREFIX = "fastqueue.mdc.";

    @Override
    public Map<String, String> capture() {
        Map<String, String> captured = new LinkedHashMap<>();
        copyOfMdc().forEach((key, value) -> captured.put(MDC_PREFIX + key, value));
        captured.values().removeIf(Objects::isNull);
        if (trace != null) {
            captured.putAll(trace.capture());
        }
        return captured;
    }

    @Override
    public PushContext restore(Map<String, String> captured) {
        return new Restored(this, captured);
    }

    private Map<String, String> copyOfMdc() {
        return Objects.requireNonNullElse(hasMdc ? MDC.getCopyOfContextMap() : null, Map.of());
    }

    /** Replaces the MDC with the entries whose names have a prefix, which it takes off. */
    private void setMdc(Map<String, String> entries, String prefix) {
        if (hasMdc) {
            MDC.clear();
            entries.forEach((name, value) -> {
                if (name.startsWith(prefix)) {
                    MDC.put(name.substring(prefix.length()), value);
                }
            });
        }
    }

    /** A context that keeps the text that it was restored from. */
    public record Restored(MdcAndTrace codec, Map<String, String> captured) implements PushContext {

        /** The MDC is set first and restored last, because a tracer writes to it when its scope opens and closes. */
        @Override
        public AutoCloseable enter() {
            Map<String, String> previous = codec.copyOfMdc();
            codec.setMdc(captured, MDC_PREFIX);
            try {
                AutoCloseable span = codec.trace == null
                        ? () -> {}
                        : codec.trace.restore(captured).enter();
                return () -> {
                    try {
                        span.close();
                    } finally {
                        codec.setMdc(previous, "");
                    }
                };
            } catch (RuntimeException | Error failure) {
                codec.setMdc(previous, "");
                throw failure;
            }
        }

        /** Another program's element has only the headers, and one from an application without a tracer only the MDC. */
        @Override
        public @Nullable String traceId() {
            String id = TraceIds.inHeaders(captured);
            return id != null ? id : captured.get(MDC_PREFIX + TraceIds.MDC_KEY);
        }

        /** Leaves out what was captured, as a logged leftover would show it. */
        @Override
        public String toString() {
            return "PushContext[traceId=" + traceId() + "]";
        }
    }
}
