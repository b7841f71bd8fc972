package io.fastqueue.spring.kafka.internal.health;

import io.fastqueue.spring.kafka.internal.client.TopicIdentity;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListConsumerGroupOffsetsSpec;
import org.apache.kafka.clients.admin.ListOffsetsResult;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.TopicPartitionInfo;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NestedExceptionUtils;

/**
 * Asks a cluster for a group's lag on a topic, without blocking and one time after another. Partitions fail apart: one
 * that has no leader is not asked, and one that gives no answer counts with the offsets that it last gave.
 */
final class LagQuery {

    /** The offsets of a partition that the group has not committed, from one to before another. */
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

        /** Returns null if it is unknown. */
        @Nullable
        Long lag() {
            if (topicExists && spans.isEmpty()) {
                return null;
            }
            return spans.stream()
                    .mapToLong(span -> Math.max(0, span.end - span.from))
                    .sum();
        }

        /** Returns whether the lag is that of all partitions, as they are now. */
        boolean isComplete() {
            return leaderless.isEmpty() && error == null;
        }
    }

    private final String topic;
    private final String group;
    private final Map<TopicPartition, Long> starts = new ConcurrentHashMap<>();
    private final Map<TopicPartition, Long> ends = new ConcurrentHashMap<>();

    LagQuery(String topic, String group) {
        this.topic = topic;
        this.group = group;
    }

    /** The result fails only if the cluster does not describe the topic. It completes on the client's thread. */
    CompletableFuture<Answer> ask(Admin admin) {
        return future(admin.describeTopics(List.of(topic)).allTopicNames())
                .thenCompose(
                        topics -> new Round(admin, topics.values().iterator().next()).run())
                .exceptionallyCompose(error -> cause(error) instanceof UnknownTopicOrPartitionException
                        ? CompletableFuture.completedFuture(
                                new Answer(false, Uuid.ZERO_UUID, List.of(), List.of(), null))
                        : CompletableFuture.failedFuture(cause(error)));
    }

    private static <V> CompletableFuture<V> future(KafkaFuture<V> result) {
        return result.toCompletionStage().toCompletableFuture();
    }

    private static Throwable cause(Throwable error) {
        return NestedExceptionUtils.getMostSpecificCause(error);
    }

    /** The requests that follow one description of the topic. */
    private final class Round {

        private final Admin admin;
        private final Uuid topicId;
        private final List<TopicPartition> all = new ArrayList<>();
        private final List<TopicPartition> led = new ArrayList<>();
        private final List<Integer> leaderless = new ArrayList<>();
        private volatile @Nullable Map<TopicPartition, OffsetAndMetadata> committed;
        private volatile @Nullable Throwable error;

        Round(Admin admin, TopicDescription description) {
            this.admin = admin;
            this.topicId = description.topicId();
            for (TopicPartitionInfo info : description.partitions()) {
                TopicPartition partition = new TopicPartition(topic, info.partition());
                all.add(partition);
                Node leader = info.leader();
                if (leader == null || leader.isEmpty()) {
                    leaderless.add(info.partition());
                } else {
                    led.add(partition);
                }
            }
        }

        /** The ends are read last, so that a lag of 0 was true at one moment. */
        CompletableFuture<Answer> run() {
            return CompletableFuture.allOf(readOffsets(OffsetSpec.earliest(), starts), readCommitted())
                    .thenCompose(done -> readOffsets(OffsetSpec.latest(), ends))
                    .thenApply(done -> new Answer(true, topicId, spans(), leaderless, error));
        }

        private CompletableFuture<Void> readCommitted() {
            Map<String, ListConsumerGroupOffsetsSpec> query =
                    Map.of(group, new ListConsumerGroupOffsetsSpec().topicPartitions(all));
            return read(admin.listConsumerGroupOffsets(query).partitionsToOffsetAndMetadata(), offsets -> {
                committed = offsets;
            });
        }

        private CompletableFuture<Void> readOffsets(OffsetSpec which, Map<TopicPartition, Long> into) {
            ListOffsetsResult result =
                    admin.listOffsets(led.stream().collect(Collectors.toMap(key -> key, key -> which)));
            return CompletableFuture.allOf(led.stream()
                    .map(partition ->
                            read(result.partitionResult(partition), info -> into.put(partition, info.offset())))
                    .toArray(CompletableFuture<?>[]::new));
        }

        private <V> CompletableFuture<Void> read(KafkaFuture<V> result, Consumer<V> reader) {
            return future(result).thenAccept(reader).exceptionally(failure -> {
                error = cause(failure);
                return null;
            });
        }

        private List<Span> spans() {
            Map<TopicPartition, OffsetAndMetadata> offsets = committed;
            if (offsets == null || all.stream().noneMatch(ends::containsKey)) {
                return List.of();
            }
            List<Span> spans = new ArrayList<>();
            for (TopicPartition partition : all) {
                OffsetAndMetadata done = offsets.get(partition);
                long position = done == null || TopicIdentity.namesAnotherTopic(done, topicId) ? 0 : done.offset();
                long from = Math.max(starts.getOrDefault(partition, 0L), position);
                spans.add(new Span(partition.partition(), from, ends.getOrDefault(partition, 0L)));
            }
            return spans;
        }
    }
}
