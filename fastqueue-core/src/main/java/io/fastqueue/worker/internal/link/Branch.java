package io.fastqueue.worker.internal.link;

import java.util.Collections;
import java.util.Set;

/**
 * A stage, as the stage that feeds it sees it.
 *
 * @param stage its name
 * @param link where its elements wait
 * @param related its own name, and those of the stages that lead to it or follow from it
 */
public record Branch(String stage, Link link, Set<String> related) {

    /** Returns whether an element that has failed in some stages, if any, must still pass through this one. */
    boolean isOnTheWayOf(Set<String> failedIn) {
        return failedIn.isEmpty() || !Collections.disjoint(failedIn, related);
    }

    /** Wakes one of the stage's own threads, if there is work for it. */
    void signal() {
        link.consumers().signal();
    }
}
