package io.fastqueue.internal.backend;

import org.jspecify.annotations.Nullable;

/**
 * The calls that one stage has made for an element so far. Failed neighbours in a batch go into the same call only if they
 * have the same instance, so a batch is split by giving each half an instance of its own.
 *
 * @param failed how many calls count against the retry limit
 * @param lastError what the last call threw, or null if none has been made
 * @param since the {@link System#nanoTime()} of the first failure, or of the replay
 * @param dueAt the {@link System#nanoTime()} before which no retry is made
 */
public record Attempts(Kind kind, int failed, @Nullable Throwable lastError, long since, long dueAt) {

    /** How the element has come to the stage. */
    public enum Kind {
        /** From the input. */
        NEW,
        /** It was a dead letter, so the user accepts that it is called again. */
        REPLAYED,
        /** A result of its batch has failed in a later stage, so it gets a call of its own. */
        ALONE,
        /** Processes have died during its calls, so it gets a call of its own, and no other suspect runs meanwhile. */
        SUSPECT,
        /** It fails for good without a call: its key function threw, or it has killed the process too often. */
        DOOMED
    }

    /** Those of an element that has only just come from the input. */
    public static final Attempts NONE = new Attempts(Kind.NEW, 0, null, 0, 0);

    /** Any longer delay is as good as for ever, and could overflow the clock. */
    public static final long MAX_DELAY_NANOS = Long.MAX_VALUE / 4;

    /** An element is a suspect after so many crashes. One proves little, since any call may be running at a kill. */
    private static final int CRASHES_OF_A_SUSPECT = 2;

    /** An element fails for good after so many crashes. */
    public static final int MAX_CRASHES = 4;

    /** Stands for the error of a call of which a durable queue has recorded only the number. It is never thrown. */
    @SuppressWarnings("StaticAssignmentOfThrowable")
    private static final Throwable EARLIER_ERROR = new Throwable("An earlier call failed", null, false, false) {};

    /** Returns those of a dead letter that is being replayed. */
    public static Attempts replayed() {
        long now = System.nanoTime();
        return new Attempts(Kind.REPLAYED, 0, null, now, now);
    }

    /** Returns those of an element that is to get a call of its own. */
    public static Attempts alone() {
        long now = System.nanoTime();
        return new Attempts(Kind.ALONE, 0, null, now, now);
    }

    /** Returns those of an element for which the key function has thrown. */
    public static Attempts unkeyed(Throwable error) {
        long now = System.nanoTime();
        return new Attempts(Kind.DOOMED, 1, error, now, now);
    }

    /**
     * Returns these, of an element that a durable queue has just handed out, together with what that had recorded.
     *
     * @param firstSeenAt the {@link System#nanoTime()} from which the element counts as waiting
     * @param retryAt the {@link System#nanoTime()} at which a recorded retry is due
     */
    public Attempts with(Acknowledgment.History history, long firstSeenAt, long retryAt) {
        int crashes = history.crashes();
        if (crashes >= MAX_CRASHES) {
            String why = "The process has died " + crashes + " times while it handled the element";
            return new Attempts(Kind.DOOMED, crashes, new IllegalStateException(why), firstSeenAt, retryAt);
        }
        Kind restored = crashes >= CRASHES_OF_A_SUSPECT ? Kind.SUSPECT : kind;
        Throwable error = history.dueAtMillis() == 0 ? null : EARLIER_ERROR;
        return new Attempts(restored, history.attempts(), error, firstSeenAt, retryAt);
    }

    /**
     * Returns a new instance for one more call that threw.
     *
     * @param counts whether the call counts against the retry limit
     * @param delayNanos the wait before the next call
     */
    public Attempts after(Throwable error, boolean counts, long delayNanos) {
        long now = System.nanoTime();
        long nextAt = now + Math.min(delayNanos, MAX_DELAY_NANOS);
        return new Attempts(kind, counts ? failed + 1 : failed, error, isFresh() ? now : since, nextAt);
    }

    /** Returns whether the element has only just come from the input. */
    public boolean isFresh() {
        return kind == Kind.NEW && lastError == null;
    }

    /** Returns whether the next call repeats one that threw. */
    public boolean isRetry() {
        return lastError != null;
    }

    /** Returns the class of the last error, or null if there is none, or only an earlier run has seen it. */
    public @Nullable String lastErrorClass() {
        return lastError == null || lastError.equals(EARLIER_ERROR)
                ? null
                : lastError.getClass().getName();
    }

    /** Returns whether an element with these attempts may share a call with one that has {@code other}. */
    @SuppressWarnings("ReferenceEquality")
    boolean goesWith(Attempts other) {
        if (this == other) {
            return true;
        }
        boolean areAlike =
                kind == other.kind && kind != Kind.SUSPECT && kind != Kind.ALONE && lastError == other.lastError;
        return areAlike
                && (lastError == null
                        || (lastError == EARLIER_ERROR && failed == other.failed && dueAt == other.dueAt));
    }
}
