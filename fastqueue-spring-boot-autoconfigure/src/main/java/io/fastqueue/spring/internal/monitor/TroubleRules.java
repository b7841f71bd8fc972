package io.fastqueue.spring.internal.monitor;

import static io.fastqueue.spring.internal.monitor.TroubleRule.level;
import static io.fastqueue.spring.internal.monitor.TroubleRule.loss;
import static io.fastqueue.spring.internal.monitor.TroubleRule.state;

import io.fastqueue.QueueStats;
import io.fastqueue.Refusal;
import io.fastqueue.spring.internal.Labels;
import io.fastqueue.spring.internal.monitor.ConsumerSnapshot.StageStatus;
import io.fastqueue.spring.internal.monitor.Trouble.Kind;
import io.fastqueue.spring.internal.monitor.TroubleRule.Finding;
import io.fastqueue.spring.internal.monitor.TroubleRule.LogLine;
import io.fastqueue.worker.QueueConsumer.State;
import io.fastqueue.worker.internal.durable.DurableSource;
import java.time.Duration;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The table of troubles. To add one, give it a {@link Kind}, and a row with the method that finds it. The log, health, the
 * endpoint and the meters then show it.
 */
final class TroubleRules {

    // A level's trouble begins at its high mark, and ends below its low one.
    private static final int HIGH_PERCENT = 80;
    private static final int LOW_PERCENT = 50;
    private static final Duration HIGH_AGE = Duration.ofMinutes(1);
    private static final Duration LOW_AGE = Duration.ofSeconds(30);

    /** The age from which a snapshot shows a {@linkplain QueueSnapshot#backlog backlog}. */
    static final Duration BACKLOG_AGE = Duration.ofSeconds(3);

    private static final String STORAGE_SUMMARY = "had trouble with its storage";

    private static final List<TroubleRule> TABLE = List.of(
            state(Kind.DEAD, "lacked a worker", TroubleRules::dead),
            // Every storage logs the beginning of its trouble itself. The second row is for those that log the end too.
            state(Kind.STORAGE, STORAGE_SUMMARY, queue -> storage(queue, false), LogLine.FIRST),
            state(Kind.STORAGE, STORAGE_SUMMARY, queue -> storage(queue, true), LogLine.FIRST, LogLine.RECOVERY),
            state(Kind.BLOCKED, "was blocked", TroubleRules::blocked, LogLine.FIRST),
            loss(Kind.EVICTING, "evicted %s element(s) (drop-oldest)", QueueStats::evicted, TroubleRules::evicting),
            level(Kind.FAILING, "was failing", (queue, active) -> failing(queue), LogLine.REMINDER),
            state(Kind.STUCK, "had a stuck call", TroubleRules::stuck, LogLine.FIRST),
            level(Kind.SATURATED, "was held up by waiting elements", (queue, active) -> saturated(queue)),
            level(Kind.FULL_SLOTS, "was short of slots", TroubleRules::fullSlots),
            level(Kind.FULL_BYTES, "was short of bytes", TroubleRules::fullBytes),
            level(Kind.BEHIND, "was behind", (queue, active) -> behind(queue, active ? LOW_AGE : HIGH_AGE)));

    /** The table, and a rule for each reason of refusal, gravest first. */
    static final List<TroubleRule> ALL = Stream.concat(
                    TABLE.stream(), Stream.of(Refusal.values()).map(TroubleRules::refusalRule))
            .sorted(Comparator.comparing(TroubleRule::kind))
            .toList();

    private TroubleRules() {}

    private static Optional<Finding> dead(QueueSnapshot queue) {
        return Optional.of(queue.consumer())
                .filter(consumer -> consumer.state() == State.DEAD)
                .map(consumer -> new Finding(
                        "has lost a worker of its " + consumer.noun() + ", whose thread has ended.",
                        "Look in the log for what ended it, and restart the application."));
    }

    private static Optional<Finding> storage(QueueSnapshot queue, boolean logsRecovery) {
        return Optional.ofNullable(queue.durable())
                .filter(report -> report.logsRecovery() == logsRecovery)
                .map(DurableSource.Report::trouble)
                .map(trouble -> new Finding(trouble.cause() + ".", trouble.remedy() + "."));
    }

    private static Optional<Finding> blocked(QueueSnapshot queue) {
        ConsumerSnapshot consumer = queue.consumer();
        if (consumer.state() != State.BLOCKED) {
            return Optional.empty();
        }
        // A failure is counted a moment after its dead letter, so the errors break a tie.
        StageStatus worst = Collections.max(
                consumer.stages(),
                Comparator.comparingLong(StageStatus::failed).thenComparingLong(StageStatus::errors));
        String error =
                worst.lastError() == null ? "" : " Its " + worst.noun() + " last threw " + worst.lastError() + ".";
        return Optional.of(new Finding(
                "is blocked: " + consumer.deadLetters() + " dead letter(s) of its " + consumer.noun()
                        + " fill their store." + error,
                "Replay or discard them. To lose the oldest instead, set " + worst.keyPrefix()
                        + "dead-letter-overflow to drop-oldest."));
    }

    private static TroubleRule refusalRule(Refusal reason) {
        String summary = "refused %s element(s) (" + Labels.of(reason) + ")";
        return loss(Kind.REFUSING, summary, stats -> stats.rejected(reason), queue -> refusing(queue, reason));
    }

    private static Finding refusing(QueueSnapshot queue, Refusal reason) {
        String maxBytes = queue.keyPrefix() + "max-bytes";
        return switch (reason) {
            case FULL -> BacklogCause.ofLackOfSlots(queue).explain("", queue.keyPrefix() + "capacity");
            case BYTES -> BacklogCause.of(queue).explain("", maxBytes);
            case OVERSIZED -> new Finding("", "Push smaller elements, or raise " + maxBytes + ".");
            case STORAGE ->
                new Finding("", "Free some disk space or, if its files are at their limit, raise " + maxBytes + ".");
            case KEY ->
                new Finding(
                        queue.consumer().largestKey().map(BacklogCause::inWords).orElse(""),
                        "Fix what holds that key up, discard its elements, or raise " + queue.keyPrefix()
                                + "max-per-key.");
            case CLOSED -> new Finding("", "Stop the producers before the queue closes.");
        };
    }

    /** The backlog may be gone by now, so the peak size has to tell which limit was reached. */
    private static Finding evicting(QueueSnapshot queue) {
        QueueStats stats = queue.stats();
        boolean byBytes = stats.maxBytes() != 0
                && (stats.peakSize() < stats.capacity() || queue.bytesUsedPercent() > queue.slotsUsedPercent());
        return BacklogCause.of(queue).explain("", queue.keyPrefix() + (byBytes ? "max-bytes" : "capacity"));
    }

    private static Optional<Finding> failing(QueueSnapshot queue) {
        return Optional.ofNullable(queue.failing()).map(failing -> {
            StageStatus stage = failing.stage();
            String share = failing.percent() == 100 ? "every call" : failing.percent() + "% of the work";
            String error = stage.lastError() == null ? "" : ", most recently with " + stage.lastError();
            return new Finding(
                    "is failing: " + share + " of its " + stage.noun() + " fails" + error + ".",
                    "Fix the cause, which the log shows. If elements have become dead letters, replay them, and"
                            + " consider a higher " + stage.keyPrefix() + "retry.max-attempts.");
        });
    }

    private static Optional<Finding> stuck(QueueSnapshot queue) {
        return queue.consumer()
                .stuckStage()
                .map(stage -> new Finding(
                        "is stuck: a call of its " + stage.noun() + " has been running for "
                                + inWords(stage.longestCall()) + ".",
                        "Look at its stack in the log, and set " + stage.keyPrefix() + "timeout."));
    }

    /** A first stage that holds the whole queue keeps nothing from its workers. That queue is simply full. */
    private static Optional<Finding> saturated(QueueSnapshot queue) {
        ConsumerSnapshot consumer = queue.consumer();
        boolean isFull = queue.stats().size() >= queue.stats().capacity();
        return Optional.ofNullable(consumer.saturated())
                .filter(stage -> consumer.state() == State.RUNNING)
                .filter(stage -> !(isFull && stage.equals(consumer.stages().get(0))))
                .map(stage -> BacklogCause.ofSaturated(stage)
                        .explain("is held up: it has idle workers, but cannot give them its backlog. "));
    }

    private static Optional<Finding> fullSlots(QueueSnapshot queue, boolean active) {
        return full(queue, active, queue.stats().size(), queue.stats().capacity(), "slots", "capacity");
    }

    private static Optional<Finding> fullBytes(QueueSnapshot queue, boolean active) {
        return full(queue, active, queue.stats().bytesUsed(), queue.stats().maxBytes(), "bytes", "max-bytes");
    }

    private static Optional<Finding> full(
            QueueSnapshot queue, boolean active, long used, long limit, String unit, String limitKey) {
        int percent = (int) QueueSnapshot.percent(used, limit);
        if (percent < (active ? LOW_PERCENT : HIGH_PERCENT)) {
            return Optional.empty();
        }
        String symptom = "is " + percent + "% full: " + used + " of " + limit + " " + unit + ". ";
        return Optional.of(BacklogCause.of(queue).explain(symptom, queue.keyPrefix() + limitKey));
    }

    /** Goes by the queue's own elements or by its lag in the storage, whichever has waited longer. */
    static Optional<Finding> behind(QueueSnapshot queue, Duration threshold) {
        Duration ownAge = queue.traffic().oldestAge();
        Optional<DurableSource.Lag> lag = Optional.ofNullable(queue.durable())
                .map(DurableSource.Report::lag)
                .filter(stored -> stored.oldestAge().compareTo(ownAge) > 0);
        Duration age = lag.map(DurableSource.Lag::oldestAge).orElse(ownAge);
        if (age.compareTo(threshold) < 0) {
            return Optional.empty();
        }
        String amount = lag.map(stored -> "a lag of " + stored.size() + " element(s)")
                .orElse(queue.stats().size() - queue.stats().delayed() + " element(s) waiting");
        BacklogCause cause = lag.isPresent() ? BacklogCause.inConsumer(queue, age) : BacklogCause.ofLine(queue);
        return Optional.of(cause.explain("is " + inWords(age) + " behind, with " + amount + ". "));
    }

    private static String inWords(Duration time) {
        return time.toMinutes() < 2 ? time.toSeconds() + " s" : time.toMinutes() + " min";
    }
}
