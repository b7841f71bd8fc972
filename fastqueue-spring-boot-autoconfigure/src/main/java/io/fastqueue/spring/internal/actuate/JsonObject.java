package io.fastqueue.spring.internal.actuate;

import io.fastqueue.spring.internal.Labels;
import java.lang.reflect.RecordComponent;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.StringUtils;

/**
 * Part of an answer, as an ordered map of plain values, whose JSON is the same under every version of Jackson. A record
 * becomes an object with a field for each component, so a figure that is added to a record of statistics appears in the
 * endpoint with no change here.
 */
final class JsonObject extends LinkedHashMap<String, @Nullable Object> {

    private static final long serialVersionUID = 1L;

    /** The components whose field has another name. A duration is in milliseconds, unless that name ends in Nanos. */
    private static final Map<String, String> RENAMED = Map.ofEntries(
            Map.entry("QueueStats.rejectedByReason", "rejected"),
            Map.entry("ListenerStats.handlerTime", "handlerNanos"),
            Map.entry("ListenerStats.longestCall", "longestCallMillis"),
            Map.entry("StageStats.longestCall", "longestCallMillis"),
            Map.entry("PipelineStats.latency", "latencyMillis"),
            Map.entry("StageStats.processingTime", "processingMillis"),
            Map.entry("Trace.total", "totalMillis"),
            Map.entry("Trace.stages", "stageMillis"));

    /** The first fields of the records whose documented order is not that of their components. */
    private static final Map<String, String> ORDER = Map.of(
            "QueueStats",
                    "implementation overflow closed capacity size delayed freeSlots bytesUsed maxBytes rate burst pushed popped evicted rejected",
            "PipelineStats", "state queue bottleneck throttled latencyMillis deadLetters deadLettersLost traces",
            "Trace", "sequence totalMillis");

    /** Returns all the components of a record, null ones too. */
    static JsonObject of(Record record) {
        return of(record, false);
    }

    /** Adds a field, unless its value is null. */
    JsonObject with(String name, @Nullable Object value) {
        if (value != null) {
            put(name, plain(value, false));
        }
        return this;
    }

    private static JsonObject of(Record record, boolean nanos) {
        JsonObject fields = new JsonObject();
        String type = record.getClass().getSimpleName();
        for (String first : StringUtils.tokenizeToStringArray(ORDER.get(type), " ")) {
            fields.put(first, null); // a later put keeps this position
        }
        for (RecordComponent component : record.getClass().getRecordComponents()) {
            String name = RENAMED.getOrDefault(type + "." + component.getName(), component.getName());
            Object value = ReflectionUtils.invokeMethod(component.getAccessor(), record);
            fields.put(name, plain(value, nanos || name.endsWith("Nanos")));
        }
        return fields;
    }

    private static @Nullable Object plain(@Nullable Object value, boolean nanos) {
        if (value instanceof Duration time) {
            return nanos ? (Object) time.toNanos() : (Object) ((double) time.toNanos() / 1e6);
        } else if (value instanceof Record record) {
            return of(record, nanos);
        } else if (value instanceof List<?> list) {
            return list.stream().map(each -> plain(each, nanos)).toList();
        } else if (value instanceof Map<?, ?> map) {
            JsonObject entries = new JsonObject();
            map.forEach((key, each) -> entries.put(String.valueOf(plain(key, nanos)), plain(each, nanos)));
            return entries;
        }
        return value instanceof Enum<?> constant ? Labels.of(constant) : value;
    }
}
