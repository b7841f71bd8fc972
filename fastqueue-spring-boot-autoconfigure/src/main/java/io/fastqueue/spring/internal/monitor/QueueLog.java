package io.fastqueue.spring.internal.monitor;

import io.fastqueue.QueueStats;
import io.fastqueue.pipeline.Pipeline;
import io.fastqueue.pipeline.StageStats;
import io.fastqueue.spring.internal.Labels;
import io.fastqueue.worker.QueueConsumer;
import java.util.List;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** The monitor's logger, and the line with a queue's settings. */
final class QueueLog {

    /** The documented logger of the monitor. */
    static final Log log = LogFactory.getLog("io.fastqueue.spring.monitor");

    private QueueLog() {}

    /** Returns the words with which each line about a queue begins. */
    static String subject(String name) {
        return "Queue '" + name + "' ";
    }

    static void started(String name, QueueStats stats, @Nullable QueueConsumer<?> consumer) {
        log.info(subject(name) + "is ready: " + stats.implementation() + ", capacity " + stats.capacity()
                + (stats.maxBytes() == 0 ? "" : ", max-bytes " + stats.maxBytes())
                + (stats.rate() == 0 ? "" : ", rate " + stats.rate() + "/s, burst " + stats.burst())
                + ", overflow " + Labels.of(stats.overflow()) + ", " + describe(consumer) + ".");
    }

    /** Names a pipeline with its stages, as in {@code pipeline 'logs': parse -> [archive | select -> alert]}. */
    private static String describe(@Nullable QueueConsumer<?> consumer) {
        if (!(consumer instanceof Pipeline pipeline)) {
            return consumer == null ? "no listener or pipeline" : "a listener";
        }
        List<StageStats> stages = pipeline.stats().stages();
        return "pipeline '" + pipeline.name() + "': " + treeFrom(stages.get(0), stages);
    }

    private static String treeFrom(StageStats first, List<StageStats> stages) {
        List<String> branches = stages.stream()
                .filter(stage -> first.name().equals(stage.after()))
                .map(stage -> treeFrom(stage, stages))
                .toList();
        String head = first.name() + (first.rate() == 0 ? "" : " (rate " + first.rate() + "/s)");
        return switch (branches.size()) {
            case 0 -> head;
            case 1 -> head + " -> " + branches.get(0);
            default -> head + " -> [" + String.join(" | ", branches) + "]";
        };
    }
}
