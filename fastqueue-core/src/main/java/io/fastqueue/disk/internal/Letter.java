package io.fastqueue.disk.internal;

import java.util.Set;

/** Where the record of a dead letter is: in the backlog at first, and soon in the log of letters. The take lock guards it. */
final class Letter {
    /** The stages that a replay is for, or none for all. */
    final Set<String> stages;

    SegmentFile segment;
    int at;

    /** Whether it has been replayed or discarded, so that it must stay where it is. */
    boolean gone;

    Letter(Set<String> stages, SegmentFile segment, int at) {
        this.stages = stages;
        this.segment = segment;
        this.at = at;
    }
}
