package io.fastqueue.worker.internal;

import org.jspecify.annotations.Nullable;

/**
 * The calls that one stage has made for an element so far. Neighbours in a batch that have failed go into the same call only if
 * they have the same instance, so a batch is split by giving its halves one each.
 *
 * @param failed how many calls count against the retry limit
 * @param lastError what the last call threw, or null if none has been made
 * @param since the {@link System#nanoTime()} of the first failure, or of the replay
 */
record Attempts(Kind kind, int failed, @Nullable Throwable lastError, long since) {

    enum Kind {
        /** It has come from the input. */
        NEW,
        /** It was a dead letter, so the user accepts that it is called again. */
        REPLAYED,
        /** The key function threw for it, so it becomes a dead letter without a call. */
        UNKEYED
    }

    static final Attempts NONE = new Attempts(Kind.NEW, 0, null, 0);

    static Attempts replayed() {
        return new Attempts(Kind.REPLAYED, 0, null, System.nanoTime());
    }

    /** Returns whether an element with these attempts may share a call with one that has {@code other}. */
    @SuppressWarnings("ReferenceEquality")
    boolean goesWith(Attempts other) {
        return this == other || (lastError == null && other.lastError == null && kind == other.kind);
    }

    /** Returns a new instance for one more call that threw, which {@code counts} against the retry limit or not. */
    Attempts after(Throwable error, boolean counts) {
        return new Attempts(kind, counts ? failed + 1 : failed, error, isFresh() ? System.nanoTime() : since);
    }

    /** Returns whether the element has only just come from the input. */
    boolean isFresh() {
        return kind == Kind.NEW && lastError == null;
    }
}
