package io.fastqueue.spring.internal.monitor;

import io.fastqueue.QueueStats;
import io.fastqueue.spring.internal.monitor.Trouble.Kind;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.ToLongFunction;

/**
 * One row of {@link TroubleRules}: how to find a trouble in a snapshot, and how a {@link Debouncer} times and logs it.
 *
 * @param summary what the line of recovery says after "It", as in "was behind". That of a loss has {@code %s} for the
 *     number of elements.
 * @param unlogged the lines that the monitor leaves out, because the queue or its workers write them
 * @param losses the counter that a {@link Timing#LOSS} rule follows
 */
record TroubleRule(
        Kind kind,
        Timing timing,
        String summary,
        Set<LogLine> unlogged,
        ToLongFunction<QueueStats> losses,
        Condition condition) {

    /** How long a condition must hold for its trouble to begin, and how long it must be absent for the trouble to end. */
    enum Timing {
        /** A state, such as a dead worker. It is listed exactly while it holds, and only its recovery is logged late. */
        STATE(0, 5),
        /** A level that may swing, such as how full the queue is. */
        LEVEL(5, 5),
        /** Lost elements. The condition holds at each reading that finds the rule's counter higher. */
        LOSS(0, 30);

        final Duration onset;
        final Duration recovery;

        Timing(int onsetSeconds, int recoverySeconds) {
            this.onset = Duration.ofSeconds(onsetSeconds);
            this.recovery = Duration.ofSeconds(recoverySeconds);
        }
    }

    /** The lines that are logged in the course of a trouble. */
    enum LogLine {
        FIRST,
        REMINDER,
        RECOVERY
    }

    /**
     * What a rule has found, in whole sentences.
     *
     * @param cause goes on from the queue's name, as in "is 80% full." That of a loss follows the summary, and may be empty.
     */
    record Finding(String cause, String remedy) {}

    /** Looks for a trouble. It keeps no state, since any thread may call it. */
    interface Condition {

        /** Returns what is wrong. While the trouble is {@code active}, a lower threshold keeps it from flapping. */
        Optional<Finding> find(QueueSnapshot queue, boolean active);
    }

    static TroubleRule state(
            Kind kind, String summary, Function<QueueSnapshot, Optional<Finding>> find, LogLine... unlogged) {
        Condition condition = (queue, active) -> find.apply(queue);
        return new TroubleRule(kind, Timing.STATE, summary, Set.of(unlogged), stats -> 0, condition);
    }

    static TroubleRule level(Kind kind, String summary, Condition condition, LogLine... unlogged) {
        return new TroubleRule(kind, Timing.LEVEL, summary, Set.of(unlogged), stats -> 0, condition);
    }

    static TroubleRule loss(
            Kind kind, String summary, ToLongFunction<QueueStats> losses, Function<QueueSnapshot, Finding> explain) {
        Condition condition = (queue, active) -> Optional.of(explain.apply(queue));
        return new TroubleRule(kind, Timing.LOSS, summary, Set.of(), losses, condition);
    }
}
