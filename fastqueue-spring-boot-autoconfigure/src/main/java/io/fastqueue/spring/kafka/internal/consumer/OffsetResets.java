package io.fastqueue.spring.kafka.internal.consumer;

import io.fastqueue.spring.kafka.internal.client.KafkaTroubles;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.LogTruncationException;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;

/**
 * Does what {@code auto.offset.reset=earliest} would, and counts and logs the records that this skips. Only a position before
 * the start of the log is a loss: the gaps that compaction and transactions leave within it never come here.
 */
public final class OffsetResets {

    private static final Duration PATIENCE = Duration.ofSeconds(5);

    private final String queue;
    private final AtomicLong expired = new AtomicLong();

    public OffsetResets(String queue) {
        this.queue = queue;
    }

    /** Moves each partition that the error names, and that this consumer owns, to an offset that exists. */
    public void reset(Consumer<?, ?> consumer, OffsetOutOfRangeException error, Set<TopicPartition> owned) {
        Map<TopicPartition, Long> positions = new HashMap<>(error.offsetOutOfRangePartitions());
        positions.keySet().retainAll(owned);
        if (error instanceof LogTruncationException truncation) {
            truncation.divergentOffsets().forEach((partition, offset) -> {
                if (positions.remove(partition) != null) {
                    consumer.seek(partition, offset);
                    KafkaTroubles.log.warn("Queue '" + queue + "' finds that the broker has truncated " + partition
                            + " to offset " + offset.offset() + ", and goes on from there.");
                }
            });
        }
        try {
            consumer.beginningOffsets(positions.keySet(), PATIENCE).forEach((partition, start) -> {
                consumer.seek(partition, start);
                countSkipped(partition, positions.getOrDefault(partition, start), start);
            });
        } catch (TimeoutException outage) {
            // The positions stay, so a later poll fails in the same way.
        }
    }

    private void countSkipped(TopicPartition partition, long from, long start) {
        if (from < start) {
            expired.addAndGet(start - from);
            KafkaTroubles.log.error("Queue '" + queue + "' has lost up to " + (start - from)
                    + " record(s): the offsets "
                    + from + " to " + (start - 1) + " of " + partition + " were deleted before its group consumed them."
                    + " Raise the topic's retention, or consume sooner.");
        }
    }

    /** Returns how many offsets were skipped. Some may have held no record. */
    public long expired() {
        return expired.get();
    }
}
