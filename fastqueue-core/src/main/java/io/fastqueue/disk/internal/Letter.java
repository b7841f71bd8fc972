package io.fastqueue.disk.internal;

import java.util.Set;

/** Where the record of a dead letter is: in the backlog at first, and soon in the log of letters. The take lock guards it. */
final class Letter {
    /** The stages that a replay is for, or none for all. */
    final Set<String> stages;

    SegmentFile segment;
    int at;

    /** Whether it has been discarded or its replay is over, so that its record is no longer its own. */
    boolean gone;

    Letter(Set<String> stages, SegmentFile segment, int at) {
        this.stages = stages;
        this.segment = segment;
        this.at = at;
    }
}
