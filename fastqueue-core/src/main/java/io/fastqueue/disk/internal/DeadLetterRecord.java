package io.fastqueue.disk.internal;

import java.util.Set;

/**
 * Where the record of a dead letter is: in the backlog or the {@link TransactionLog} at first, and soon in the log of dead letters. The take lock
 * guards it.
 */
final class DeadLetterRecord {
    /** The stages that a replay is for, or none for all. */
    final Set<String> stages;

    /** What the element counts against the byte budget. */
    final long size;

    /** The bytes that the record took when it was found. */
    final int footprint;

    /** The attributes that it had then. */
    final byte[] attributes;

    SegmentFile segment;
    int at;

    /** Whether it is new and has yet to be copied, so that its segment must not be compacted. */
    boolean uncopied;

    /** Whether it has been discarded or its replay is over, so that its record is no longer its own. */
    boolean gone;

    DeadLetterRecord(Set<String> stages, SegmentFile segment, int at) {
        this.stages = stages;
        this.size = segment.size(at);
        this.footprint = segment.after(at) - at;
        this.attributes = segment.attributes(at);
        this.segment = segment;
        this.at = at;
    }
}
