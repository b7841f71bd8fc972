package io.fastqueue.spring.internal.monitor;

import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.fastqueue.spring.internal.monitor.TroubleRule.Finding;
import io.fastqueue.spring.internal.monitor.TroubleRule.LogLine;
import io.fastqueue.spring.internal.monitor.TroubleRule.Timing;
import org.jspecify.annotations.Nullable;

/**
 * Follows one rule for one queue over time. The trouble begins once the rule's condition has held without a break for its
 * onset, and ends once the condition has been absent for its time of recovery. The log gets a warning at the beginning, a
 * reminder every minute, and a line at the end.
 *
 * <p>Only the monitor's thread updates it. Any thread may ask for the {@linkplain #trouble trouble}.
 */
final class Debouncer {

    private static final long REMINDER_INTERVAL = MINUTES.toNanos(1);

    private final String subject;
    private final TroubleRule rule;
    private final boolean isLoss;

    /** The trouble as it was last found, from its beginning to its end. */
    private volatile @Nullable Trouble active;

    private boolean conditionHolds;
    private long conditionChangedAt;
    private long beganAt;
    private long loggedAt;

    // The rule's counter of losses: at the latest reading, before the present trouble, and at the latest log line.
    private long lost;
    private long lostBefore;
    private long lostWhenLogged;

    Debouncer(String queueName, TroubleRule rule) {
        this.subject = QueueLog.subject(queueName);
        this.rule = rule;
        this.isLoss = rule.timing() == Timing.LOSS;
    }

    /** Takes the monitor's next reading. */
    void update(long now, QueueSnapshot queue) {
        long lostEarlier = lost;
        lost = rule.losses().applyAsLong(queue.stats());
        Trouble found = isLoss && lost == lostEarlier ? null : find(queue);
        if (conditionHolds != (found != null)) {
            conditionHolds = found != null;
            conditionChangedAt = now;
        }
        long steadyFor = now - conditionChangedAt;
        if (found != null && active != null) {
            active = found;
            remindIfDue(now, found);
        } else if (found != null && steadyFor >= rule.timing().onset.toNanos()) {
            active = found;
            beganAt = conditionChangedAt;
            warn(now, LogLine.FIRST, found.cause() + " " + found.remedy());
        } else if (active != null && steadyFor >= rule.timing().recovery.toNanos()) {
            active = null;
            logRecovery();
            lostBefore = lost;
            lostWhenLogged = lost;
        }
    }

    /** Returns the trouble to list now. A state is read off {@code queue}, and any other is that of the latest reading. */
    @Nullable
    Trouble trouble(QueueSnapshot queue) {
        return rule.timing() == Timing.STATE ? find(queue) : active;
    }

    boolean isActive(Trouble.Kind kind) {
        return active != null && rule.kind() == kind;
    }

    /** Returns whether the trouble is neither active nor about to begin. */
    boolean isCalm() {
        return active == null && !conditionHolds;
    }

    /** Logs the total of lost elements, if it has grown since the last line. */
    void logFinalLosses(long now) {
        if (lost > lostWhenLogged) {
            warn(now, LogLine.REMINDER, subject + summary() + " before the application stopped.");
        }
    }

    private @Nullable Trouble find(QueueSnapshot queue) {
        Finding found = rule.condition().find(queue, active != null).orElse(null);
        if (found == null) {
            return null;
        }
        String cause = isLoss ? summary() + ". " + found.cause() : found.cause();
        return new Trouble(rule.kind(), subject + cause.strip(), found.remedy());
    }

    private void remindIfDue(long now, Trouble trouble) {
        if (now - loggedAt >= REMINDER_INTERVAL) {
            long seconds = NANOSECONDS.toSeconds(now - beganAt);
            String line = isLoss
                    ? subject + summary() + " in the last " + seconds + " s, and the trouble continues."
                    : trouble.cause() + " This has gone on for " + seconds + " s.";
            warn(now, LogLine.REMINDER, line);
        }
    }

    private void logRecovery() {
        long seconds = NANOSECONDS.toSeconds(conditionChangedAt - beganAt);
        long quiet = rule.timing().recovery.toSeconds();
        String duration =
                isLoss ? " in " + seconds + " s, and none in the last " + quiet + " s." : " for " + seconds + " s.";
        if (!rule.unlogged().contains(LogLine.RECOVERY)) {
            QueueLog.log.info(subject + "has recovered. It " + summary() + duration);
        }
    }

    private void warn(long now, LogLine line, String text) {
        loggedAt = now;
        lostWhenLogged = lost;
        if (!rule.unlogged().contains(line)) {
            QueueLog.log.warn(text);
        }
    }

    private String summary() {
        return rule.summary().formatted(lost - lostBefore);
    }
}
