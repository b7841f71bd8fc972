package io.fastqueue.spring.kafka.internal.deadletter;

import java.util.Comparator;
import java.util.Set;

/**
 * What is kept in memory of a record on the dead-letter topic.
 *
 * @param stages those that a replay is for, or none for all
 * @param error the name of its error's class
 */
record Letter(
        int partition,
        long offset,
        long timestamp,
        int bytes,
        int originalPartition,
        Set<String> stages,
        String error) {

    /** The ids below this one are left to unsendable elements. */
    static final long FIRST_ID = 1_000_000_000_000L;

    static final Comparator<Letter> OLDEST_FIRST =
            Comparator.comparingLong(Letter::timestamp).thenComparingLong(Letter::id);

    static final Comparator<Letter> BY_PLACE =
            Comparator.comparingInt(Letter::partition).thenComparingLong(Letter::offset);

    private static final long MAX_PARTITIONS = 100_000;

    /** Returns an id that is the same on every instance. Its last five digits are the partition. */
    long id() {
        return FIRST_ID + offset * MAX_PARTITIONS + partition;
    }

    /** Returns the first offset of a partition whose id is above {@code id}, which is not negative. */
    static long firstOffsetAfter(long id, int partition) {
        return Math.max(0, Math.floorDiv(id - FIRST_ID - partition, MAX_PARTITIONS) + 1);
    }
}
