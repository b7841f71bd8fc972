package io.fastqueue.spring.internal.actuate;

import io.fastqueue.spring.internal.Labels;
import io.fastqueue.spring.internal.monitor.QueueSnapshot;
import io.fastqueue.spring.internal.monitor.Trouble;
import java.lang.reflect.RecordComponent;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.StringUtils;

/**
 * Turns records of statistics into ordered maps of plain values, whose JSON is the same under every version of Jackson.
 * Each component becomes a field, so one that is added to such a record appears in the endpoint with no change here.
 */
final class Descriptions {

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
                    "implementation overflow closed capacity size freeSlots bytesUsed maxBytes rate burst pushed popped evicted rejected",
            "PipelineStats", "state queue bottleneck throttled latencyMillis deadLetters deadLettersLost traces",
            "Trace", "sequence totalMillis");

    private Descriptions() {}

    /** Returns the fields of a queue: its statistics, what is derived from those, its storage and its listener. */
    static Map<String, @Nullable Object> ofQueue(QueueSnapshot snapshot) {
        Map<String, @Nullable Object> queue = of(snapshot.stats());
        queue.put("freeSlots", snapshot.stats().freeSlots());
        queue.put("slotsUsedPercent", snapshot.slotsUsedPercent());
        queue.put("bytesUsedPercent", snapshot.bytesUsedPercent());
        queue.remove("heldAge"); // the oldest age covers it
        queue.put("pushedPerSecond", snapshot.pushedPerSecond());
        queue.put("poppedPerSecond", snapshot.poppedPerSecond());
        queue.put("oldestAgeMillis", millis(snapshot.oldestAge()));
        queue.put("waitMillis", of(snapshot.waitTime()));
        queue.put("troubles", of(snapshot.troubles()));
        if (snapshot.durable() != null) {
            queue.put(snapshot.stats().implementation(), of(snapshot.durable().details()));
        }
        if (snapshot.listener() != null) {
            queue.put("listener", of(snapshot.listener()));
        }
        return queue;
    }

    static Object of(List<Trouble> troubles) {
        return plain(troubles, false);
    }

    /** Returns the two sections that the endpoint's overview and the health details have. */
    static Map<String, Object> sections(Map<String, ?> queues, Map<String, ?> pipelines) {
        Map<String, Object> sections = new LinkedHashMap<>();
        sections.put("queues", queues);
        sections.put("pipelines", pipelines);
        return sections;
    }

    static Map<String, @Nullable Object> of(Record record) {
        return fields(record, false);
    }

    private static Map<String, @Nullable Object> fields(Record record, boolean nanos) {
        Map<String, @Nullable Object> fields = new LinkedHashMap<>();
        String type = record.getClass().getSimpleName();
        for (String first : StringUtils.tokenizeToStringArray(ORDER.get(type), " ")) {
            fields.put(first, null); // a later put keeps this position
        }
        for (RecordComponent component : record.getClass().getRecordComponents()) {
            String name = RENAMED.getOrDefault(type + "." + component.getName(), component.getName());
            Object value = ReflectionUtils.invokeMethod(component.getAccessor(), record);
            fields.put(name, value == null ? null : plain(value, nanos || name.endsWith("Nanos")));
        }
        return fields;
    }

    private static Object plain(Object value, boolean nanos) {
        if (value instanceof Duration time) {
            return nanos ? (Object) time.toNanos() : (Object) millis(time);
        } else if (value instanceof Record record) {
            return fields(record, nanos);
        } else if (value instanceof List<?> list) {
            return list.stream().map(each -> plain(each, nanos)).toList();
        } else if (value instanceof Map<?, ?> map) {
            Map<Object, Object> entries = new LinkedHashMap<>();
            map.forEach((key, each) -> entries.put(plain(key, nanos), plain(each, nanos)));
            return entries;
        }
        return value instanceof Enum<?> constant ? Labels.of(constant) : value;
    }

    static double millis(Duration time) {
        return (double) time.toNanos() / 1e6;
    }
}
