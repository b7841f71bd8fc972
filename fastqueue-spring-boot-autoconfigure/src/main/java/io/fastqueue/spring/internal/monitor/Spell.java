package io.fastqueue.spring.internal.monitor;

import org.jspecify.annotations.Nullable;

/** One kind of trouble of one queue over time: whether it is on the list, and its lines in the log. */
final class Spell {

    /** Which lines are the monitor's to write. The others come from where the trouble arises, with an error or a stack. */
    enum Lines {
        ALL,
        NO_FIRST,
        NO_REMINDERS,
        ONLY_REMINDERS
    }

    private final String subject;
    private final String condition;
    private final Episode episode;
    private @Nullable Trouble latest;

    /** Creates a spell, whose {@code condition} goes on from "It", as in "was behind". */
    Spell(String subject, String condition, Episode episode) {
        this.subject = subject;
        this.condition = condition;
        this.episode = episode;
    }

    /** Takes what a reading has found, which is null if all is well. */
    void observe(long now, @Nullable Trouble found, Lines lines) {
        Episode.Transition transition = episode.observe(now, found != null);
        if (found != null) {
            latest = found;
            if (transition == Episode.Transition.BEGAN && (lines == Lines.ALL || lines == Lines.NO_REMINDERS)) {
                QueueLog.log.warn(found.cause() + " " + found.remedy());
            } else if (transition == Episode.Transition.GOES_ON && lines != Lines.NO_REMINDERS) {
                QueueLog.log.warn(found.cause() + " This has gone on for " + episode.seconds(now) + " s.");
            }
        } else if (transition == Episode.Transition.ENDED && lines != Lines.ONLY_REMINDERS) {
            QueueLog.log.info(subject + "has recovered. It " + condition + " for " + episode.seconds(now) + " s.");
        }
    }

    /** Returns the trouble as it was last found, while the spell lasts. */
    @Nullable
    Trouble current() {
        return episode.isOpen() ? latest : null;
    }

    boolean isOpen() {
        return episode.isOpen();
    }

    boolean isCalm() {
        return episode.isCalm();
    }
}
