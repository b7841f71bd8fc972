package io.fastqueue.worker.internal.link;

import io.fastqueue.internal.backend.Acknowledgment;
import java.util.Collections;
import java.util.Set;

/**
 * A stage, as the stage that feeds it sees it.
 *
 * @param stage its name
 * @param link where its elements wait
 * @param related its own name, and those of the stages that lead to it or follow from it
 * @param all the names of all the pipeline's stages
 */
public record Branch(String stage, Link link, Set<String> related, Set<String> all) {

    /**
     * Returns whether an element with some {@linkplain Acknowledgment#remainingStages remaining stages} must pass through this
     * one. A stage that the pipeline no longer has may have become any other.
     */
    boolean isOnTheWayOf(Set<String> remaining) {
        return remaining.isEmpty() || !Collections.disjoint(remaining, related) || !all.containsAll(remaining);
    }

    /** Wakes one of the stage's own threads, if there is work for it. */
    void signal() {
        link.consumers().signal();
    }
}
