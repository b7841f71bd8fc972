package io.fastqueue.spring.internal.monitor;

import io.fastqueue.QueueStats;
import io.fastqueue.Refusal;
import io.fastqueue.pipeline.Pipeline;
import io.fastqueue.pipeline.StageStats;
import io.fastqueue.spring.internal.Labels;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** Logs a queue's settings, and its spells of refusing, evicting and being nearly full, in a few lines however long they last. */
final class QueueLog {

    /** The documented logger of the monitor. */
    static final Log log = LogFactory.getLog("io.fastqueue.spring.monitor");

    private static final int HIGH_PERCENT = 80;
    private static final int LOW_PERCENT = 50;
    private static final Duration LEVEL_HOLD = Duration.ofSeconds(5);
    private static final Duration LOSS_RECOVERY = Duration.ofSeconds(30);

    private final String subject;
    private final UnaryOperator<String> setting;
    private final @Nullable String advice;
    private final List<Loss> losses = new ArrayList<>();
    private final Episode highWater = new Episode(LEVEL_HOLD, LEVEL_HOLD);

    /**
     * Creates the log of a queue.
     *
     * @param setting says where a key such as {@code capacity} is changed
     * @param advice what to do about a full queue, or null if that is to consume faster
     */
    QueueLog(String name, UnaryOperator<String> setting, @Nullable String advice) {
        this.subject = "Queue '" + name + "' ";
        this.setting = setting;
        this.advice = advice;
        Stream.of(Refusal.values()).forEach(reason -> losses.add(new Loss(reason)));
        losses.add(new Loss(null));
    }

    void started(QueueStats stats, String consumer) {
        log.info(subject + "is ready: " + stats.implementation() + ", capacity " + stats.capacity()
                + (stats.maxBytes() == 0 ? "" : ", max-bytes " + stats.maxBytes())
                + (stats.rate() == 0 ? "" : ", rate " + stats.rate() + "/s, burst " + stats.burst())
                + ", overflow " + Labels.of(stats.overflow()) + ", " + consumer + ".");
    }

    /** Returns a pipeline's name and stages, as in {@code pipeline 'logs': parse -> [archive | select -> alert]}. */
    static String describe(Pipeline pipeline) {
        List<StageStats> stages = pipeline.stats().stages();
        return "pipeline '" + pipeline.name() + "': " + treeFrom(stages.get(0), stages);
    }

    private static String treeFrom(StageStats first, List<StageStats> stages) {
        List<String> lines = stages.stream()
                .filter(stage -> first.name().equals(stage.after()))
                .map(stage -> treeFrom(stage, stages))
                .toList();
        String head = first.name() + (first.rate() == 0 ? "" : " (rate " + first.rate() + "/s)");
        return switch (lines.size()) {
            case 0 -> head;
            case 1 -> head + " -> " + lines.get(0);
            default -> head + " -> [" + String.join(" | ", lines) + "]";
        };
    }

    void observe(long now, QueueStats stats) {
        losses.forEach(loss -> loss.observe(now, stats));
        double percent = Math.max(
                QueueSnapshot.percent(stats.size(), stats.capacity()),
                QueueSnapshot.percent(stats.bytesUsed(), stats.maxBytes()));
        switch (highWater.observe(now, percent >= (highWater.isOpen() ? LOW_PERCENT : HIGH_PERCENT))) {
            case BEGAN ->
                log.warn(subject + "is " + (int) percent + "% full, and has been above " + HIGH_PERCENT + "% for "
                        + highWater.seconds(now) + " s. " + remedy(stats, fullestLimit(stats)));
            case GOES_ON ->
                log.warn(subject + "is still " + (int) percent + "% full after " + highWater.seconds(now) + " s.");
            case ENDED ->
                log.info(subject + "is back below " + LOW_PERCENT + "% after " + highWater.seconds(now) + " s.");
            case NOTHING -> {}
        }
    }

    /** Logs the totals that have not been logged yet. */
    void finish() {
        losses.forEach(Loss::finish);
    }

    private static String fullestLimit(QueueStats stats) {
        return QueueSnapshot.percent(stats.bytesUsed(), stats.maxBytes())
                        > QueueSnapshot.percent(stats.size(), stats.capacity())
                ? "max-bytes"
                : "capacity";
    }

    private String remedy(QueueStats stats, String limit) {
        String orRate = advice == null && stats.rate() != 0 ? " or " + setting.apply("rate") : "";
        return Objects.requireNonNullElse(advice, "Consume faster") + ", or raise " + setting.apply(limit) + orRate
                + ".";
    }

    /** Refusals for one reason or, without a reason, evictions. */
    private final class Loss {

        private final @Nullable Refusal reason;

        private final Episode episode = new Episode(Duration.ZERO, LOSS_RECOVERY);
        private long seen;
        private long inEpisode;
        private long logged;

        Loss(@Nullable Refusal reason) {
            this.reason = reason;
        }

        void observe(long now, QueueStats stats) {
            long fresh = (reason == null ? stats.evicted() : stats.rejected(reason)) - seen;
            seen += fresh;
            inEpisode += fresh;
            switch (episode.observe(now, fresh > 0)) {
                case BEGAN -> warn(". " + advice(stats));
                case GOES_ON -> warn(" in the last " + episode.seconds(now) + " s, and goes on.");
                case ENDED -> {
                    log.info(subject + "has recovered. It " + total() + " in " + episode.seconds(now)
                            + " s, and none for " + LOSS_RECOVERY.toSeconds() + " s.");
                    inEpisode = 0;
                    logged = 0;
                }
                case NOTHING -> {}
            }
        }

        void finish() {
            if (inEpisode > logged) {
                warn(" up to the stop.");
            }
        }

        private void warn(String rest) {
            logged = inEpisode;
            log.warn(subject + total() + rest);
        }

        private String total() {
            return reason == null
                    ? "evicted " + inEpisode + " element(s) (drop-oldest)"
                    : "refused " + inEpisode + " element(s) (" + Labels.of(reason) + ")";
        }

        private String advice(QueueStats stats) {
            if (reason == null) {
                // The backlog may be gone by now, so the peak size has to tell which limit was reached.
                boolean slots = stats.peakSize() == stats.capacity();
                return remedy(stats, stats.maxBytes() == 0 ? "capacity" : slots ? fullestLimit(stats) : "max-bytes");
            }
            return switch (reason) {
                case FULL -> remedy(stats, "capacity");
                case BYTES -> remedy(stats, "max-bytes");
                case OVERSIZED -> "Push smaller elements, or raise " + setting.apply("max-bytes") + ".";
                case STORAGE ->
                    "Free some disk space or, if its files are at their limit, raise " + setting.apply("max-bytes")
                            + ".";
                case CLOSED -> "Stop the producers before the queue closes.";
            };
        }
    }
}
