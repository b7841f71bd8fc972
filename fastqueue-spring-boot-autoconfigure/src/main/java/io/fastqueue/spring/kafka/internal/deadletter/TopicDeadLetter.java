package io.fastqueue.spring.kafka.internal.deadletter;

import io.fastqueue.worker.internal.deadletter.DeadLetterIds;
import java.util.Comparator;
import java.util.Set;

/**
 * What is kept in memory of a record on the dead-letter topic.
 *
 * @param stages those that a replay is for, or none for all
 * @param error the name of its error's class
 */
record TopicDeadLetter(
        int partition,
        long offset,
        long timestamp,
        int bytes,
        int originalPartition,
        Set<String> stages,
        String error) {

    static final Comparator<TopicDeadLetter> OLDEST_FIRST =
            Comparator.comparingLong(TopicDeadLetter::timestamp).thenComparingLong(TopicDeadLetter::id);

    static final Comparator<TopicDeadLetter> BY_PLACE =
            Comparator.comparingInt(TopicDeadLetter::partition).thenComparingLong(TopicDeadLetter::offset);

    private static final long MAX_PARTITIONS = 100_000;

    /** Returns a number that is the same on every instance, above the ids of the unsendable elements, and unique in its topic. */
    long id() {
        return DeadLetterIds.LIMIT + offset * MAX_PARTITIONS + partition;
    }
}
