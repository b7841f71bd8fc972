package io.fastqueue.spring.internal.monitor;

import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.time.Duration;

/** Decides when a spell of trouble is worth a line: at its onset, once a minute, and when it has been over for a while. */
final class Episode {

    /** What an observation has changed. */
    enum Transition {
        NOTHING,
        BEGAN,
        GOES_ON,
        ENDED
    }

    private static final long REMINDER = MINUTES.toNanos(1);

    private final long onset;
    private final long recovery;
    private boolean open;
    private boolean troubled;
    private long changedAt;
    private long beganAt;
    private long loggedAt;

    /** Creates one that begins after {@code onset} of unbroken trouble, and ends after {@code recovery} without any. */
    Episode(Duration onset, Duration recovery) {
        this.onset = onset.toNanos();
        this.recovery = recovery.toNanos();
    }

    Transition observe(long now, boolean trouble) {
        if (trouble != troubled) {
            troubled = trouble;
            changedAt = now;
        }
        if (open != trouble && now - changedAt >= (trouble ? onset : recovery)) {
            open = trouble;
            beganAt = open ? changedAt : beganAt;
            loggedAt = now;
            return open ? Transition.BEGAN : Transition.ENDED;
        }
        if (open && trouble && now - loggedAt >= REMINDER) {
            loggedAt = now;
            return Transition.GOES_ON;
        }
        return Transition.NOTHING;
    }

    boolean isOpen() {
        return open;
    }

    /** Returns whether it is neither open nor about to begin. */
    boolean isCalm() {
        return !open && !troubled;
    }

    /** Returns how long the latest episode has lasted, without the quiet at its end. */
    long seconds(long now) {
        return NANOSECONDS.toSeconds((troubled ? now : changedAt) - beganAt);
    }
}
