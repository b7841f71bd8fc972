package io.fastqueue.spring.kafka.internal.consumer;

import io.fastqueue.spring.kafka.internal.client.KafkaTroubles;
import io.fastqueue.spring.kafka.internal.client.KafkaTroubles.Kind;
import io.fastqueue.spring.kafka.internal.client.TopicIdentity;
import io.fastqueue.spring.kafka.internal.health.TopicAccess;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiFunction;
import java.util.function.BooleanSupplier;
import org.apache.kafka.clients.consumer.CommitFailedException;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RebalanceInProgressException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.StaleMemberEpochException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.TopicAuthorizationException;

/**
 * The partitions of one Kafka consumer, each with its {@link OffsetTracker}. It commits what the trackers allow, and hands the
 * partitions over at a rebalance. All of it runs on the fetcher's thread, as do Kafka's callbacks.
 *
 * <p>A new partition is <em>unchecked</em>: it stays paused, and has no tracker, until the {@link TopicIdentity} shows whether
 * its committed offset belongs to this topic or to an earlier one of the same name. The consumer never resets a position by
 * itself, so that {@link OffsetResets} can report the records that a reset skips.
 */
final class Assignment implements ConsumerRebalanceListener {

    /** Fetching pauses at this many uncommitted records, which bounds what a crash repeats behind a stuck one. */
    private static final int MAX_UNCOMMITTED = 131_072;

    /** The budget for decoded records. Each takes at least twice its size: as it was fetched, and as an element. */
    private static final long MAX_BYTES =
            Math.min(32L << 20, Runtime.getRuntime().maxMemory() / 16);

    private static final Duration HANDOVER_WAIT = Duration.ofSeconds(5);
    static final Duration COMMIT_WAIT = Duration.ofSeconds(5);
    private static final long POLL_NANOS = 2_000_000;

    private final Consumer<byte[], byte[]> consumer;
    private final TopicAccess topic;
    private final Fetcher.Parts parts;
    private final KafkaTroubles troubles;
    private final long handoverNanos;
    private final BooleanSupplier workersStopped;
    private final Map<TopicPartition, OffsetTracker> trackers = new HashMap<>();
    private final Set<TopicPartition> unchecked = new HashSet<>();
    private boolean committing;

    Assignment(
            Consumer<byte[], byte[]> consumer, TopicAccess topic, Fetcher.Parts parts, BooleanSupplier workersStopped) {
        this.consumer = consumer;
        this.topic = topic;
        this.parts = parts;
        this.troubles = parts.troubles();
        // The wait at a rebalance happens inside poll(), so it must stay well below max.poll.interval.ms.
        this.handoverNanos = Math.min(
                HANDOVER_WAIT.toNanos(), parts.clients().maxPollInterval().toNanos() / 2);
        this.workersStopped = workersStopped;
    }

    boolean hasUnchecked() {
        return !unchecked.isEmpty();
    }

    /** Checks and resumes the new partitions. One whose offset belongs to an earlier topic starts from the beginning. */
    void startUnchecked() {
        TopicIdentity identity = topic.identity();
        if (unchecked.isEmpty() || topic.isRefused()) {
            return;
        }
        if (identity == null) {
            parts.monitor().hurry();
            return;
        }
        Map<TopicPartition, OffsetAndMetadata> offsets;
        try {
            offsets = consumer.committed(unchecked, COMMIT_WAIT);
        } catch (TimeoutException outage) {
            return;
        }
        for (TopicPartition partition : unchecked) {
            OffsetAndMetadata committed = offsets.get(partition);
            if (committed != null && !identity.isOfAnotherTopic(committed)) {
                consumer.seek(partition, committed);
            }
            OffsetTracker tracker = new OffsetTracker();
            trackers.put(partition, tracker);
            parts.inbox().assigned(partition.partition(), tracker);
        }
        consumer.resume(Set.copyOf(unchecked));
        unchecked.clear();
        parts.onAssigned().run();
    }

    /** Polls, and gives the records to their trackers. */
    void poll(Duration timeout) {
        try {
            ConsumerRecords<byte[], byte[]> records = consumer.poll(timeout);
            for (TopicPartition partition : records.partitions()) {
                Objects.requireNonNull(trackers.get(partition)).addPolled(records.records(partition));
            }
        } catch (OffsetOutOfRangeException e) {
            parts.resets().reset(consumer, e, partitions());
        }
    }

    /** Decodes as many polled records as the byte budget allows. One poll can return many times that budget. */
    void decode(BiFunction<ConsumerRecord<byte[], byte[]>, OffsetTracker, FetchedRecord> decoder) {
        long room = MAX_BYTES;
        for (OffsetTracker tracker : trackers.values()) {
            room -= tracker.bytes();
        }
        for (OffsetTracker tracker : trackers.values()) {
            room = tracker.decode(room, record -> decoder.apply(record, tracker));
        }
    }

    /** Returns the partitions that are checked. */
    Set<TopicPartition> partitions() {
        return Set.copyOf(trackers.keySet());
    }

    /** Returns whether any record is still being handled, or written to the dead-letter topic. */
    boolean isBusy() {
        return trackers.values().stream().anyMatch(this::isBusy);
    }

    boolean isCommitted() {
        return uncommitted(trackers).isEmpty();
    }

    boolean isFull() {
        long records = 0;
        long bytes = 0;
        boolean undecoded = false;
        for (OffsetTracker tracker : trackers.values()) {
            records += tracker.advance();
            bytes += tracker.bytes();
            undecoded |= tracker.hasUndecoded();
        }
        return undecoded || records >= MAX_UNCOMMITTED || bytes >= MAX_BYTES;
    }

    /** Starts a commit, unless one is under way. Call it only when every record that was polled is in its tracker. */
    void commit() {
        if (committing || topic.isRefused()) {
            return;
        }
        trackers.forEach((partition, tracker) -> {
            try {
                if (tracker.advance() == 0) {
                    tracker.skipTo(consumer.position(partition, Duration.ZERO));
                }
            } catch (TimeoutException expected) {
                // The consumer has yet to learn where it starts.
            } catch (OffsetOutOfRangeException e) {
                parts.resets().reset(consumer, e, partitions());
            }
        });
        Map<TopicPartition, OffsetTracker> asked = Map.copyOf(trackers);
        Map<TopicPartition, OffsetAndMetadata> offsets = uncommitted(asked);
        if (offsets.isEmpty()) {
            troubles.clear(Kind.COMMITTING);
            return;
        }
        committing = true;
        consumer.commitAsync(offsets, (unused, error) -> {
            committing = false;
            if (error == null) {
                offsets.forEach((partition, offset) ->
                        Objects.requireNonNull(asked.get(partition)).committed(offset.offset()));
                troubles.clear(Kind.COMMITTING);
            } else if (error instanceof TopicAuthorizationException refusal) {
                topic.refuse(refusal);
            } else if (!isTransient(error)) {
                troubles.report(Kind.COMMITTING, error);
            }
        });
    }

    /** These need no report: a later commit or the partition's next owner makes up for them, and the monitor reports an outage. */
    private static boolean isTransient(Exception error) {
        return error instanceof RetriableException
                || error instanceof RebalanceInProgressException
                || error instanceof StaleMemberEpochException
                || error instanceof CommitFailedException;
    }

    private Map<TopicPartition, OffsetAndMetadata> uncommitted(Map<TopicPartition, OffsetTracker> trackers) {
        Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>();
        trackers.forEach((partition, tracker) -> {
            tracker.advance();
            if (!tracker.isCommitted()) {
                offsets.put(partition, Objects.requireNonNull(topic.identity()).offset(tracker.finished()));
            }
        });
        return offsets;
    }

    @Override
    public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
        consumer.pause(partitions);
        if (!partitions.isEmpty()) { // to Kafka, an empty list means all partitions
            consumer.seekToBeginning(partitions); // unless the check finds an offset
        }
        unchecked.addAll(partitions);
        troubles.clear(Kind.FETCHING);
    }

    /** Gives the records that are being handled a moment to finish, so that the next owner neither repeats nor overtakes them. */
    @Override
    public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
        Map<TopicPartition, OffsetTracker> leaving = remove(partitions);
        long start = System.nanoTime();
        while (leaving.values().stream().anyMatch(this::isBusy) && System.nanoTime() - start < handoverNanos) {
            LockSupport.parkNanos(POLL_NANOS);
        }
        leaving.values().forEach(OffsetTracker::markRevoked);
        Map<TopicPartition, OffsetAndMetadata> offsets = uncommitted(leaving);
        try {
            if (!offsets.isEmpty()) {
                consumer.commitSync(offsets, COMMIT_WAIT);
            }
        } catch (KafkaException e) {
            warnOfRepeats(leaving);
        }
    }

    private void warnOfRepeats(Map<TopicPartition, OffsetTracker> gone) {
        Set<TopicPartition> repeating = uncommitted(gone).keySet();
        if (!repeating.isEmpty()) {
            KafkaTroubles.log.warn("Queue '" + parts.clients().route().queue() + "' gave up the partitions " + repeating
                    + " before it could commit their offsets, so some records may be handled again.");
        }
    }

    private boolean isBusy(OffsetTracker tracker) {
        return tracker.has(FetchedRecord.State.DEAD_LETTERING)
                || (!workersStopped.getAsBoolean() && tracker.has(FetchedRecord.State.OPEN));
    }

    /** Another member may own them already, so there is nothing to wait for or to commit. */
    @Override
    public void onPartitionsLost(Collection<TopicPartition> partitions) {
        Map<TopicPartition, OffsetTracker> lost = remove(partitions);
        lost.values().forEach(OffsetTracker::markRevoked);
        warnOfRepeats(lost);
    }

    /** Gives up all partitions at once, before the consumer closes. */
    void abandon() {
        onPartitionsLost(partitions());
    }

    private Map<TopicPartition, OffsetTracker> remove(Collection<TopicPartition> partitions) {
        unchecked.removeAll(partitions);
        Map<TopicPartition, OffsetTracker> removed = new HashMap<>(trackers);
        removed.keySet().retainAll(partitions);
        trackers.keySet().removeAll(removed.keySet());
        if (!removed.isEmpty()) {
            parts.inbox().purge(fetched -> removed.containsValue(fetched.tracker));
        }
        return removed;
    }
}
