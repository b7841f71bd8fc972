package io.fastqueue.spring.kafka.internal.deadletter;

import io.fastqueue.spring.kafka.internal.client.AdminClients;
import io.fastqueue.spring.kafka.internal.client.Route;
import io.fastqueue.spring.kafka.internal.consumer.FetchedRecord;
import io.fastqueue.spring.kafka.internal.consumer.Inbox;
import io.fastqueue.spring.kafka.internal.consumer.OffsetTracker;
import io.fastqueue.spring.kafka.internal.format.RecordFormat;
import io.fastqueue.worker.DeadLetters;
import io.fastqueue.worker.internal.deadletter.DeadLetterBounds;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;

/**
 * Gives replayed dead letters to this instance's consumer, straight from the dead-letter topic. Each goes to the
 * instance that consumes its original partition, so that its key is still handled in one place. It is settled only once
 * it is handled or has become a new dead letter, so after a crash or a rebalance the partition's next owner replays it.
 */
public final class Replays {

    private static final int MAX_IN_HAND = DeadLetters.DEFAULT_CAPACITY;
    private static final long MAX_BYTES_IN_HAND = DeadLetterBounds.MAX_HEAP_BYTES / 4;

    private final Route route;
    private final RecordFormat format;
    private final DeadLetterHeaders headers;
    private final OpenDeadLetters open;
    private final Inbox inbox;
    private final DeadLetterTopic deadLetters;
    private final Runnable wake;
    private final Map<TopicDeadLetter, Replay> inHand = new ConcurrentHashMap<>();

    /** A delivery with a tracker of its own, since it holds back no commit. */
    private final class Replay extends FetchedRecord {
        private final Set<String> stages;
        private final OffsetTracker partition;

        Replay(
                @Nullable Object element,
                ConsumerRecord<byte[], byte[]> record,
                TopicDeadLetter deadLetter,
                OffsetTracker partition) {
            super(
                    element,
                    element == null ? null : format.contextOf(record.headers()),
                    record,
                    new OffsetTracker(),
                    Replays.this.deadLetters);
            this.stages = deadLetter.stages();
            this.partition = partition;
        }

        @Override
        public void done() {
            super.done();
            wake.run();
        }

        @Override
        public boolean isStale() {
            return !partition.isOwned();
        }

        @Override
        public boolean isReplay() {
            return true;
        }

        @Override
        public Set<String> remainingStages() {
            return stages;
        }

        boolean isDone() {
            return state() == State.DONE;
        }

        boolean isAbandoned() {
            return (state() == State.DROPPED || isStale()) && !isDone();
        }
    }

    /** {@code wake} asks for a call of {@link #settle} and {@link #deliver}. */
    Replays(
            Route route,
            RecordFormat format,
            OpenDeadLetters open,
            Inbox inbox,
            DeadLetterTopic deadLetters,
            Runnable wake) {
        this.route = route;
        this.format = format;
        this.headers = new DeadLetterHeaders(route);
        this.open = open;
        this.inbox = inbox;
        this.deadLetters = deadLetters;
        this.wake = wake;
    }

    /** Called when this instance has begun to consume more partitions, for which replays may be waiting. */
    public void partitionsAssigned() {
        if (open.hasReplays()) {
            wake.run();
        }
    }

    boolean owns(int partition) {
        return inbox.trackerOf(partition) != null;
    }

    boolean hasUnsettled() {
        return inHand.values().stream().anyMatch(Replay::isDone);
    }

    /** Marks the dead letters whose replay is over. */
    void settle(DeadLetterLog log) {
        List<TopicDeadLetter> replaying = open.replaying();
        inHand.keySet().retainAll(Set.copyOf(replaying));
        List<TopicDeadLetter> done = replaying.stream()
                .filter(deadLetter -> {
                    Replay replay = inHand.get(deadLetter);
                    return replay != null && replay.isDone();
                })
                .toList();
        log.mark(Mark.Kind.SETTLED, done);
        done.forEach(inHand::remove);
    }

    /** Puts the oldest dead letters that wait for this instance in the inbox, as far as there is room. */
    void deliver(DeadLetterLog log) {
        inHand.values().removeIf(Replay::isAbandoned);
        TopicDescription topic = open.hasReplays() && inbox.isFetching()
                ? AdminClients.describe(log.admin(), route.topic(), false)
                : null;
        if (topic == null) {
            return;
        }
        int partitions = topic.partitions().size(); // fewer than before, if the topic was created anew
        List<TopicDeadLetter> waiting = open.replaying().stream()
                .filter(deadLetter -> !inHand.containsKey(deadLetter) && owns(homeOf(deadLetter, partitions)))
                .limit(MAX_IN_HAND - inHand.size())
                .toList();
        long room = MAX_BYTES_IN_HAND
                - inHand.keySet().stream().mapToLong(TopicDeadLetter::bytes).sum();
        List<FetchedRecord> readable = new ArrayList<>();
        try {
            log.fetch(waiting, room).forEach((deadLetter, record) -> {
                OffsetTracker partition = inbox.trackerOf(homeOf(deadLetter, partitions));
                if (partition != null) {
                    read(deadLetter, headers.original(record), partition, readable);
                }
            });
        } finally {
            inbox.addReplays(readable);
        }
        // The fetch has counted those that the topic no longer has as lost. The other instances still wait for them.
        Set<TopicDeadLetter> left = Set.copyOf(open.replaying());
        log.mark(
                Mark.Kind.SETTLED,
                waiting.stream()
                        .filter(deadLetter -> !left.contains(deadLetter))
                        .toList());
    }

    private static int homeOf(TopicDeadLetter deadLetter, int partitions) {
        return Math.floorMod(deadLetter.originalPartition(), partitions);
    }

    private void read(
            TopicDeadLetter deadLetter,
            ConsumerRecord<byte[], byte[]> record,
            OffsetTracker partition,
            List<FetchedRecord> readable) {
        Replay replay;
        try {
            replay = new Replay(format.read(record.value()), record, deadLetter, partition);
            readable.add(replay);
        } catch (RuntimeException | StackOverflowError e) {
            replay = new Replay(null, record, deadLetter, partition);
            deadLetters.addUnreadable(replay, record, e);
        }
        inHand.put(deadLetter, replay);
    }
}
