package io.fastqueue.spring.internal.monitor;

import io.fastqueue.QueueStats;
import io.fastqueue.Refusal;
import io.fastqueue.spring.internal.monitor.Spell.Lines;
import io.fastqueue.spring.internal.monitor.Trouble.Kind;
import io.fastqueue.worker.internal.DurableSource;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Works out the one list of a queue's troubles from its snapshots, and logs when each begins, goes on and ends.
 *
 * <p>{@link Faults} are read off the snapshot in hand. The others depend on what went before, so they are those of the
 * monitor's latest reading. Each has to last to begin, and to be well over to end, so that it does not flap. Only the
 * monitor's thread observes, and any thread may ask for the list.
 */
final class Troubles {

    private static final int HIGH_PERCENT = 80;
    private static final int LOW_PERCENT = 50;
    private static final Duration HIGH_AGE = Duration.ofMinutes(1);
    private static final Duration LOW_AGE = Duration.ofSeconds(30);
    private static final Duration HOLD = Duration.ofSeconds(5);

    private final String subject;
    private final Keys keys;
    private final List<Loss> losses = new ArrayList<>();
    private final Map<Kind, Spell> faults = new EnumMap<>(Kind.class);
    private final Map<String, FailureWindow> windows = new HashMap<>();
    private final Spell failing;
    private final Spell fullSlots;
    private final Spell fullBytes;
    private final Spell behind;
    private boolean storageLogsRecovery;
    private volatile List<Trouble> lasting = List.of();

    Troubles(String name, Keys keys) {
        this.subject = QueueLog.subject(name);
        this.keys = keys;
        Stream.of(Refusal.values()).forEach(reason -> losses.add(new Loss(subject, keys, reason)));
        losses.add(new Loss(subject, keys, null));
        faults.put(Kind.DEAD, spell("lacked a worker", Duration.ZERO));
        faults.put(Kind.STORAGE, spell("had trouble with its storage", Duration.ZERO));
        faults.put(Kind.BLOCKED, spell("was blocked", Duration.ZERO));
        faults.put(Kind.STUCK, spell("had a stuck call", Duration.ZERO));
        this.failing = spell("was failing", HOLD);
        this.fullSlots = spell("was short of slots", HOLD);
        this.fullBytes = spell("was short of bytes", HOLD);
        this.behind = spell("was behind", HOLD);
    }

    private Spell spell(String condition, Duration onset) {
        return new Spell(subject, condition, new Episode(onset, HOLD));
    }

    /** Returns the list, gravest first. */
    List<Trouble> of(QueueSnapshot snapshot) {
        return Stream.concat(faultsOf(snapshot, Consumption.of(snapshot, keys)).stream(), lasting.stream())
                .sorted(Comparator.comparing(Trouble::kind))
                .toList();
    }

    private List<Trouble> faultsOf(QueueSnapshot snapshot, @Nullable Consumption consumer) {
        DurableSource.Report report = snapshot.durable();
        return Faults.of(subject, report == null ? null : report.trouble(), consumer);
    }

    /** Takes a reading. Returns whether all is calm, so that nothing changes here until the queue is used. */
    boolean observe(long now, QueueSnapshot snapshot) {
        QueueStats stats = snapshot.stats();
        Consumption consumer = Consumption.of(snapshot, keys);
        observeFaults(now, snapshot, consumer);
        Consumption.Stage failingStage = consumer == null ? null : observeFailures(now, stats, consumer);
        Supplier<Holdup> holdup = () -> Holdup.of(snapshot, consumer, failingStage, keys);
        losses.forEach(loss -> loss.observe(now, stats, holdup));
        fullSlots.observe(now, full(Kind.FULL_SLOTS, stats.size(), stats.capacity(), holdup), Lines.ALL);
        fullBytes.observe(now, full(Kind.FULL_BYTES, stats.bytesUsed(), stats.maxBytes(), holdup), Lines.ALL);
        behind.observe(now, behind(snapshot, consumer, failingStage), Lines.ALL);

        List<Spell> spells = List.of(failing, fullSlots, fullBytes, behind);
        lasting = Stream.concat(
                        losses.stream().map(Loss::current), spells.stream().map(Spell::current))
                .filter(Objects::nonNull)
                .toList();
        return lasting.isEmpty()
                && Stream.concat(spells.stream(), faults.values().stream()).allMatch(Spell::isCalm)
                && windows.values().stream().allMatch(window -> window.failures() == 0)
                && (consumer == null || consumer.isIdle());
    }

    /** The workers and the storage log the beginning of theirs. */
    private void observeFaults(long now, QueueSnapshot snapshot, @Nullable Consumption consumer) {
        DurableSource.Report report = snapshot.durable();
        if (report != null && report.trouble() != null) {
            storageLogsRecovery = report.logsRecovery();
        }
        List<Trouble> found = faultsOf(snapshot, consumer);
        faults.forEach((kind, spell) -> spell.observe(
                now,
                found.stream().filter(fault -> fault.kind() == kind).findFirst().orElse(null),
                switch (kind) {
                    case DEAD -> Lines.ALL;
                    case STORAGE -> storageLogsRecovery ? Lines.ONLY_REMINDERS : Lines.NO_FIRST;
                    default -> Lines.NO_FIRST;
                }));
    }

    /** Returns the stage that fails most, if any is failing. The workers keep logging its errors, so it needs no reminder. */
    private Consumption.@Nullable Stage observeFailures(long now, QueueStats stats, Consumption consumer) {
        Consumption.Stage worst = null;
        int worstPercent = 0;
        for (Consumption.Stage stage : consumer.stages()) {
            FailureWindow window = windows.computeIfAbsent(stage.noun(), unused -> new FailureWindow());
            window.add(now, stage);
            int percent = window.troublingPercent(failing.isOpen(), consumer.deadLetters() > 0 || stats.size() > 0);
            if (percent > worstPercent) {
                worst = stage;
                worstPercent = percent;
            }
        }
        failing.observe(now, worst == null ? null : failing(worst, worstPercent), Lines.NO_REMINDERS);
        return worst;
    }

    private Trouble failing(Consumption.Stage stage, int percent) {
        return new Trouble(
                Kind.FAILING,
                subject + "is failing: " + (percent == 100 ? "every call" : percent + "% of the work") + " of its "
                        + stage.noun() + " fails"
                        + (stage.lastError() == null ? "" : ", last with " + stage.lastError())
                        + ".",
                "Mend the cause, which the log shows, and replay any dead letters. For errors that pass, see "
                        + stage.keys() + "retry.max-attempts.");
    }

    private @Nullable Trouble full(Kind kind, long used, long limit, Supplier<Holdup> holdup) {
        boolean slots = kind == Kind.FULL_SLOTS;
        double percent = QueueSnapshot.percent(used, limit);
        if (percent < ((slots ? fullSlots : fullBytes).isOpen() ? LOW_PERCENT : HIGH_PERCENT)) {
            return null;
        }
        Holdup why = holdup.get();
        return new Trouble(
                kind,
                subject + "is " + (int) percent + "% full: " + used + " of " + limit + (slots ? " slots. " : " bytes. ")
                        + why.cause(),
                why.remedy(keys.queue() + (slots ? "capacity" : "max-bytes")));
    }

    /** Goes by the queue's own elements or by its lag, whichever has waited longer. */
    private @Nullable Trouble behind(
            QueueSnapshot snapshot, @Nullable Consumption consumer, Consumption.@Nullable Stage failingStage) {
        DurableSource.Lag lag =
                snapshot.durable() == null ? null : snapshot.durable().lag();
        if (lag != null && lag.oldestAge().compareTo(snapshot.oldestAge()) > 0) {
            return behind(
                    lag.oldestAge(),
                    "a lag of " + lag.size() + " element(s)",
                    () -> Holdup.ofConsumer(snapshot, lag.oldestAge(), consumer, failingStage, keys));
        }
        return behind(
                snapshot.oldestAge(),
                snapshot.stats().size() + " element(s) waiting",
                () -> Holdup.of(snapshot, consumer, failingStage, keys));
    }

    private @Nullable Trouble behind(Duration age, String amount, Supplier<Holdup> holdup) {
        if (age.compareTo(behind.isOpen() ? LOW_AGE : HIGH_AGE) < 0) {
            return null;
        }
        Holdup why = holdup.get();
        return new Trouble(
                Kind.BEHIND,
                subject + "is " + inWords(age) + " behind, with " + amount + ". " + why.cause(),
                why.remedy(null));
    }

    /** Logs the totals that have not been logged yet. */
    void finish() {
        losses.forEach(Loss::finish);
    }

    static String inWords(Duration time) {
        return time.toMinutes() < 2 ? time.toSeconds() + " s" : time.toMinutes() + " min";
    }
}
