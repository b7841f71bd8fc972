package io.fastqueue.spring.kafka.internal;

import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.apache.kafka.clients.consumer.CommitFailedException;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RebalanceInProgressException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.StaleMemberEpochException;
import org.apache.kafka.common.errors.TimeoutException;

/**
 * The partitions of one Kafka consumer: it commits what their ledgers allow, and hands them over at a rebalance. All of it
 * runs on the fetcher's thread, as do Kafka's callbacks.
 */
final class Assignment implements ConsumerRebalanceListener {

    /** The most records from the oldest unfinished ones on, which bounds what a stuck record makes us repeat. */
    private static final int MAX_UNCOMMITTED = 131_072;

    private static final long MAX_BYTES = 32L << 20;
    private static final Duration HANDOVER_WAIT = Duration.ofSeconds(5);
    static final Duration COMMIT_WAIT = Duration.ofSeconds(5);
    private static final long LOOK_NANOS = 2_000_000;

    private final Consumer<?, ?> consumer;
    private final Inbox inbox;
    private final Trouble trouble;
    private final String queue;
    private final long handoverNanos;
    private final BooleanSupplier consumersGone;
    private final Map<TopicPartition, Ledger> ledgers = new HashMap<>();
    private boolean committing;

    Assignment(Consumer<?, ?> consumer, Clients clients, Inbox inbox, Trouble trouble, BooleanSupplier consumersGone) {
        this.consumer = consumer;
        this.inbox = inbox;
        this.trouble = trouble;
        this.queue = clients.route.queue();
        // The wait is within a poll, and so counts against the interval between two.
        this.handoverNanos =
                Math.min(HANDOVER_WAIT.toNanos(), clients.maxPollInterval().toNanos() / 2);
        this.consumersGone = consumersGone;
    }

    Ledger ledgerOf(TopicPartition partition) {
        return ledgers.computeIfAbsent(partition, unused -> new Ledger());
    }

    Set<TopicPartition> partitions() {
        return Set.copyOf(ledgers.keySet());
    }

    /** Returns whether any record may still be finished. */
    boolean isBusy() {
        return ledgers.values().stream().anyMatch(this::isBusy);
    }

    boolean isCommitted() {
        return uncommitted(ledgers).isEmpty();
    }

    boolean isFull() {
        long records = 0;
        long bytes = 0;
        for (Ledger ledger : ledgers.values()) {
            records += ledger.advance();
            bytes += ledger.bytes();
        }
        return records >= MAX_UNCOMMITTED || bytes >= MAX_BYTES;
    }

    /** Starts a commit, unless one is under way. Call it only when every record that was polled is in its ledger. */
    void commit() {
        if (committing) {
            return;
        }
        ledgers.forEach((partition, ledger) -> {
            try {
                if (ledger.advance() == 0) {
                    ledger.skipTo(consumer.position(partition, Duration.ZERO));
                }
            } catch (TimeoutException expected) {
                // The consumer has yet to learn where it starts.
            }
        });
        Map<TopicPartition, Ledger> asked = Map.copyOf(ledgers);
        Map<TopicPartition, OffsetAndMetadata> offsets = uncommitted(asked);
        if (offsets.isEmpty()) {
            trouble.clear(Trouble.Kind.COMMITTING);
            return;
        }
        committing = true;
        consumer.commitAsync(offsets, (unused, error) -> {
            committing = false;
            if (error == null) {
                asked.forEach((partition, ledger) -> {
                    OffsetAndMetadata offset = offsets.get(partition);
                    if (offset != null) {
                        ledger.committed(offset.offset());
                    }
                });
                trouble.clear(Trouble.Kind.COMMITTING);
            } else if (!isTransient(error)) {
                trouble.report(Trouble.Kind.COMMITTING, error);
            }
        });
    }

    /** The next commit, or the next owner, makes up for these. An outage shows as trouble of its own. */
    private static boolean isTransient(Exception error) {
        return error instanceof RetriableException
                || error instanceof RebalanceInProgressException
                || error instanceof StaleMemberEpochException
                || error instanceof CommitFailedException;
    }

    private static Map<TopicPartition, OffsetAndMetadata> uncommitted(Map<TopicPartition, Ledger> ledgers) {
        Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>();
        ledgers.forEach((partition, ledger) -> {
            ledger.advance();
            if (!ledger.isCommitted()) {
                offsets.put(partition, new OffsetAndMetadata(ledger.finished()));
            }
        });
        return offsets;
    }

    @Override
    public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
        partitions.forEach(this::ledgerOf);
        trouble.clear(Trouble.Kind.FETCHING);
    }

    /** Gives the work in hand a moment to finish, so that the next owner neither repeats nor overtakes it. */
    @Override
    public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
        Map<TopicPartition, Ledger> leaving = remove(partitions);
        long start = System.nanoTime();
        while (leaving.values().stream().anyMatch(this::isBusy) && System.nanoTime() - start < handoverNanos) {
            LockSupport.parkNanos(LOOK_NANOS);
        }
        leaving.values().forEach(Ledger::disown);
        Map<TopicPartition, OffsetAndMetadata> offsets = uncommitted(leaving);
        try {
            if (!offsets.isEmpty()) {
                consumer.commitSync(offsets, COMMIT_WAIT);
            }
        } catch (KafkaException e) {
            warnOfRepeats(offsets);
        }
    }

    private void warnOfRepeats(Map<TopicPartition, OffsetAndMetadata> uncommitted) {
        if (!uncommitted.isEmpty()) {
            Trouble.log.warn("Queue '" + queue + "' gave up " + uncommitted.keySet()
                    + " without a last commit, so some records will be handled again.");
        }
    }

    private boolean isBusy(Ledger ledger) {
        return ledger.has(Delivery.State.BURYING) || (!consumersGone.getAsBoolean() && ledger.has(Delivery.State.OPEN));
    }

    /** Another member may own them already, so there is nothing to wait for or to commit. */
    @Override
    public void onPartitionsLost(Collection<TopicPartition> partitions) {
        Map<TopicPartition, Ledger> lost = remove(partitions);
        lost.values().forEach(Ledger::disown);
        warnOfRepeats(uncommitted(lost));
    }

    /** Gives up all partitions at once, before the consumer closes. */
    void abandon() {
        onPartitionsLost(partitions());
    }

    private Map<TopicPartition, Ledger> remove(Collection<TopicPartition> partitions) {
        Map<TopicPartition, Ledger> removed = new HashMap<>(ledgers);
        removed.keySet().retainAll(partitions);
        ledgers.keySet().removeAll(removed.keySet());
        if (!removed.isEmpty()) {
            inbox.purge(delivery -> removed.containsValue(delivery.ledger));
        }
        return removed;
    }
}
