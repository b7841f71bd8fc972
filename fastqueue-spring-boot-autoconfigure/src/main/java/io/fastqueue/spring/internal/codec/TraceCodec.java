package io.fastqueue.spring.internal.codec;

import io.fastqueue.ContextCodec;
import io.fastqueue.PushContext;
import io.micrometer.tracing.Span;
import io.micrometer.tracing.TraceContext;
import io.micrometer.tracing.Tracer;
import io.micrometer.tracing.propagation.Propagator;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;

/**
 * Carries the trace and its baggage, under the header names of the application's propagator. A span cannot be resumed from
 * text, so the handler runs in a new one, whose parent is that of the push.
 */
record TraceCodec(String spanName, Tracer tracer, Propagator propagator) implements ContextCodec {

    /** Returns the codec of a queue, or null unless the application has a tracer and a propagator. */
    static @Nullable ContextCodec of(String queue, BeanFactory beans) {
        Tracer tracer = beans.getBeanProvider(Tracer.class).getIfAvailable();
        Propagator propagator = beans.getBeanProvider(Propagator.class).getIfAvailable();
        return tracer == null || propagator == null ? null : new TraceCodec(queue + " process", tracer, propagator);
    }

    @Override
    public Map<String, String> capture() {
        TraceContext context = tracer.currentTraceContext().context();
        if (context == null) {
            return Map.of();
        }
        Map<String, String> headers = new HashMap<>();
        propagator.inject(context, headers, (carrier, name, value) -> headers.put(name, value));
        headers.values().removeIf(Objects::isNull);
        return headers;
    }

    @Override
    @SuppressWarnings("MustBeClosedChecker")
    public PushContext restore(Map<String, String> captured) {
        if (propagator.fields().stream().noneMatch(captured::containsKey)) {
            return () -> tracer.withSpan(null);
        }
        return () -> {
            Span span = propagator
                    .extract(captured, (carrier, name) -> captured.get(name))
                    .name(spanName)
                    .kind(Span.Kind.CONSUMER)
                    .start();
            Tracer.SpanInScope scope = tracer.withSpan(span);
            return () -> {
                try {
                    scope.close();
                } finally {
                    span.end();
                }
            };
        };
    }
}
