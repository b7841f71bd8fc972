package io.fastqueue.spring.kafka.internal.health;

import io.fastqueue.spring.kafka.internal.client.Route;
import io.fastqueue.spring.kafka.internal.client.TopicIdentity;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.DescribeTopicsOptions;
import org.apache.kafka.clients.admin.ListConsumerGroupOffsetsSpec;
import org.apache.kafka.clients.admin.ListOffsetsResult;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.TopicPartitionInfo;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NestedExceptionUtils;

/**
 * One measurement of a group's lag on a topic, made without blocking. A partition that fails does not spoil the rest: one that
 * has no leader is not asked, and one that gives no answer counts with the offsets that it gave last time.
 */
final class LagQuery {

    /** The offsets of a partition that the group has not committed: {@code from} inclusive, {@code end} exclusive. */
    record Span(int partition, long from, long end) {}

    /**
     * What the cluster said.
     *
     * @param topicId zero if the topic does not exist
     * @param spans one for each partition, or none if the offsets of the group, or of all partitions, are unknown
     * @param leaderless the partitions without a leader
     * @param error why the group's offsets or those of a partition that has a leader are missing
     */
    record Answer(
            boolean topicExists,
            Uuid topicId,
            List<Span> spans,
            List<Integer> leaderless,
            @Nullable Throwable error) {

        /** Returns the lag of all partitions together, or null if it is unknown. */
        @Nullable
        Long lag() {
            if (topicExists && spans.isEmpty()) {
                return null;
            }
            return spans.stream()
                    .mapToLong(span -> Math.max(0, span.end - span.from))
                    .sum();
        }

        /** Returns whether every partition has given its present offsets. */
        boolean isComplete() {
            return leaderless.isEmpty() && error == null;
        }
    }

    private static final Answer NO_TOPIC = new Answer(false, Uuid.ZERO_UUID, List.of(), List.of(), null);

    private final Admin admin;
    private final Route route;
    private final Map<Integer, Long> starts = new ConcurrentHashMap<>();
    private final Map<Integer, Long> ends = new ConcurrentHashMap<>();
    private volatile @Nullable Map<TopicPartition, OffsetAndMetadata> committed;
    private volatile @Nullable Throwable error;

    LagQuery(Admin admin, Route route, List<Span> lastKnown) {
        this.admin = admin;
        this.route = route;
        for (Span span : lastKnown) {
            starts.put(span.partition, span.from);
            ends.put(span.partition, span.end);
        }
    }

    /** Asks for the topic's description, with the client's rights to it if those are wanted. */
    CompletableFuture<TopicDescription> describe(boolean withRights) {
        DescribeTopicsOptions options = new DescribeTopicsOptions().includeAuthorizedOperations(withRights);
        return future(admin.describeTopics(List.of(route.topic()), options).allTopicNames())
                .thenApply(topics -> topics.values().iterator().next());
    }

    /** Asks for the offsets once the topic is described. The result fails only if the description does. */
    CompletableFuture<Answer> measure(CompletableFuture<TopicDescription> description) {
        return description
                .thenCompose(this::readAllOffsets)
                .exceptionallyCompose(failure -> cause(failure) instanceof UnknownTopicOrPartitionException
                        ? CompletableFuture.completedFuture(NO_TOPIC)
                        : CompletableFuture.failedFuture(cause(failure)));
    }

    /** The ends are read last, so that a lag of 0 was true at one moment. */
    private CompletableFuture<Answer> readAllOffsets(TopicDescription topic) {
        List<TopicPartition> all = new ArrayList<>();
        List<TopicPartition> led = new ArrayList<>();
        List<Integer> leaderless = new ArrayList<>();
        for (TopicPartitionInfo info : topic.partitions()) {
            TopicPartition partition = new TopicPartition(topic.name(), info.partition());
            all.add(partition);
            if (info.leader() == null || info.leader().isEmpty()) {
                leaderless.add(info.partition());
            } else {
                led.add(partition);
            }
        }
        return CompletableFuture.allOf(readOffsets(led, OffsetSpec.earliest(), starts), readCommitted(all))
                .thenCompose(done -> readOffsets(led, OffsetSpec.latest(), ends))
                .thenApply(done -> new Answer(true, topic.topicId(), spans(all, topic.topicId()), leaderless, error));
    }

    private CompletableFuture<Void> readCommitted(List<TopicPartition> partitions) {
        var query = Map.of(route.group(), new ListConsumerGroupOffsetsSpec().topicPartitions(partitions));
        return future(admin.listConsumerGroupOffsets(query).partitionsToOffsetAndMetadata())
                .thenAccept(offsets -> committed = offsets)
                .exceptionally(this::noteError);
    }

    private CompletableFuture<Void> readOffsets(
            List<TopicPartition> partitions, OffsetSpec which, Map<Integer, Long> into) {
        ListOffsetsResult result =
                admin.listOffsets(partitions.stream().collect(Collectors.toMap(key -> key, key -> which)));
        return CompletableFuture.allOf(partitions.stream()
                .map(partition -> future(result.partitionResult(partition))
                        .thenAccept(info -> into.put(partition.partition(), info.offset()))
                        .exceptionally(this::noteError))
                .toArray(CompletableFuture<?>[]::new));
    }

    private @Nullable Void noteError(Throwable failure) {
        error = cause(failure);
        return null;
    }

    private List<Span> spans(List<TopicPartition> partitions, Uuid topicId) {
        Map<TopicPartition, OffsetAndMetadata> offsets = committed;
        if (offsets == null || ends.isEmpty()) {
            return List.of();
        }
        List<Span> spans = new ArrayList<>();
        for (TopicPartition partition : partitions) {
            int number = partition.partition();
            OffsetAndMetadata done = offsets.get(partition);
            long position = done == null || TopicIdentity.namesAnotherTopic(done, topicId) ? 0 : done.offset();
            spans.add(new Span(
                    number, Math.max(starts.getOrDefault(number, 0L), position), ends.getOrDefault(number, 0L)));
        }
        return spans;
    }

    static <V> CompletableFuture<V> future(KafkaFuture<V> result) {
        return result.toCompletionStage().toCompletableFuture();
    }

    private static Throwable cause(Throwable failure) {
        return NestedExceptionUtils.getMostSpecificCause(failure);
    }
}
