package io.fastqueue.spring.internal.codec;

import io.fastqueue.ContextCodec;
import io.fastqueue.PushContext;
import java.util.LinkedHashMap;
import java.util.Map;

/** Two context codecs as one. The MDC is the outer, because a tracer writes to it when its scope opens and closes. */
record ContextCodecs(ContextCodec outer, ContextCodec inner) implements ContextCodec {

    /** Stands for a library that the application does not use. */
    static final ContextCodec NONE = new ContextCodec() {
        @Override
        public Map<String, String> capture() {
            return Map.of();
        }

        @Override
        public PushContext restore(Map<String, String> captured) {
            return () -> () -> {};
        }
    };

    @Override
    public Map<String, String> capture() {
        Map<String, String> captured = new LinkedHashMap<>(outer.capture());
        captured.putAll(inner.capture());
        return captured;
    }

    @Override
    @SuppressWarnings("try")
    public PushContext restore(Map<String, String> captured) {
        PushContext first = outer.restore(captured);
        PushContext second = inner.restore(captured);
        return () -> {
            AutoCloseable outerScope = first.enter();
            AutoCloseable innerScope;
            try {
                innerScope = second.enter();
            } catch (RuntimeException | Error failure) {
                try {
                    outerScope.close();
                } catch (Exception e) {
                    failure.addSuppressed(e);
                }
                throw failure;
            }
            return () -> {
                try (outerScope) {
                    innerScope.close();
                }
            };
        };
    }
}
