package io.fastqueue.internal.backend;

import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A worker's handle on an element of a durable queue, through which it records what becomes of the element. Any thread may
 * report one of the two final outcomes, {@link #done} and {@link #failed}, once. No method blocks or throws, and none has any
 * effect on an element that {@link #isStale is stale}. An element that is left over at a stop is delivered again.
 */
public interface Acknowledgment {
    /**
     * Why an element is a dead letter.
     *
     * @param stage where it failed first
     * @param stages every stage where it did, which is more than one only after a branch
     * @param mayDrop whether the letter may make way for newer ones
     */
    record Failure(String stage, Set<String> stages, int attempts, Throwable error, boolean mayDrop) {}

    /**
     * What had been recorded of an element when it was handed out.
     *
     * @param crashes how many processes have died during a call for it
     * @param attempts how many of one stage's calls have counted against its retry limit
     * @param dueAtMillis the time since 1970 before which that stage must not retry it, or 0 if it has made no call
     */
    record History(int crashes, int attempts, long dueAtMillis) {}

    /** Returns the element's history in a stage, or null if it has none, as nearly all have. */
    default @Nullable History historyIn(String stage) {
        return null;
    }

    /**
     * Says that the user's code is about to be called for the element, which a crash is blamed on until {@link #endCall}.
     * The calls of several branches may overlap.
     */
    default void beginCall() {}

    /** Says that such a call has returned or thrown. */
    default void endCall() {}

    /** Says what the call threw that is about to be {@linkplain #defer deferred}, for a queue that shows it. */
    default void threw(Throwable error) {}

    /** Records that a stage is to retry the element. It outlasts a stop or a crash, as the next {@link #historyIn}. */
    default void defer(String stage, int attempts, long dueAtMillis) {}

    /** Records at a stop that only some stages have yet to finish with the element: the next {@link #remainingStages}. */
    default void leaveTo(Set<String> stages) {}

    /** Says that the handler, or the whole pipeline, has finished with the element. */
    void done();

    /** Says that every attempt failed. The durable queue keeps the dead letter. */
    void failed(Failure failure);

    /** Returns false for a result whose source is unknown, so that {@link #failed} has the possible ones tried again. */
    default boolean isFailureFinal() {
        return true;
    }

    /** Returns whether the queue has given the element to another instance, so that it must not be handled here. */
    boolean isStale();

    /** Returns whether the element was a dead letter, so that the user accepts repeated calls for it. */
    default boolean isReplay() {
        return false;
    }

    /**
     * Returns the stages that failed with a replayed element, or had not finished with one at a stop, so that other branches
     * need not get it again. If there are none, it is for all.
     */
    default Set<String> remainingStages() {
        return Set.of();
    }
}
