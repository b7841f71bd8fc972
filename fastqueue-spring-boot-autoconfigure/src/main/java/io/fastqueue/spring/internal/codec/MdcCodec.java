package io.fastqueue.spring.internal.codec;

import io.fastqueue.ContextCodec;
import io.fastqueue.PushContext;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.MDC;

/** Carries the MDC. Its keys get a prefix, which keeps them apart from the headers of a trace. */
final class MdcCodec implements ContextCodec {

    static final String PREFIX = "fastqueue.mdc.";

    @Override
    public Map<String, String> capture() {
        Map<String, String> entries = MDC.getCopyOfContextMap();
        if (entries == null) {
            return Map.of();
        }
        Map<String, String> captured = new HashMap<>();
        entries.forEach((key, value) -> {
            if (value != null) {
                captured.put(PREFIX + key, value);
            }
        });
        return captured;
    }

    @Override
    public PushContext restore(Map<String, String> captured) {
        Map<String, String> entries = new HashMap<>();
        captured.forEach((name, value) -> {
            if (name.startsWith(PREFIX)) {
                entries.put(name.substring(PREFIX.length()), value);
            }
        });
        return () -> {
            Map<String, String> previous = MDC.getCopyOfContextMap();
            set(entries);
            return () -> set(previous);
        };
    }

    private static void set(@Nullable Map<String, String> entries) {
        if (entries == null || entries.isEmpty()) {
            MDC.clear();
        } else {
            MDC.setContextMap(entries);
        }
    }
}
