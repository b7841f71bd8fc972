package io.fastqueue.internal.backend;

import java.util.Set;

/**
 * Tells a durable queue what became of an element. Any thread may report one of the two outcomes, once, and no method
 * blocks or throws. An element that is left over at a stop gets no call, or a late one, and is delivered again.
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

    /** Says that the handler, or the whole pipeline, has finished with the element. */
    void done();

    /** Says that every attempt failed. The durable queue keeps the dead letter. */
    void failed(Failure failure);

    /** Returns whether the queue has given the element to another instance, so that it must not be handled here. */
    boolean isStale();

    /** Returns whether the element was a dead letter, so that the user accepts repeated calls for it. */
    default boolean isReplay() {
        return false;
    }

    /** Returns the stages that a replay is for, so that other lines need not get it again. If there are none, it is for all. */
    default Set<String> replayedStages() {
        return Set.of();
    }
}
