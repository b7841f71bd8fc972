package io.fastqueue.spring.internal.codec;

import io.fastqueue.ContextCodec;
import io.fastqueue.PushContext;
import io.fastqueue.spring.internal.TraceIds;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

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
    public PushContext restore(Map<String, String> captured) {
        return new Restored(outer.restore(captured), inner.restore(captured), captured);
    }

    private record Restored(PushContext outer, PushContext inner, Map<String, String> captured) implements PushContext {

        @Override
        @SuppressWarnings("try")
        public AutoCloseable enter() {
            AutoCloseable outerScope = outer.enter();
            AutoCloseable innerScope;
            try {
                innerScope = inner.enter();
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
        }

        /** Another program's element has only the headers, and one from an application without a tracer only the MDC. */
        @Override
        public @Nullable String traceId() {
            String id = TraceIds.inHeaders(captured);
            return id != null ? id : captured.get(MdcCodec.PREFIX + TraceIds.MDC_KEY);
        }

        /** Leaves out what was captured, as a logged leftover would show it. */
        @Override
        public String toString() {
            return "PushContext[traceId=" + traceId() + "]";
        }
    }
}
