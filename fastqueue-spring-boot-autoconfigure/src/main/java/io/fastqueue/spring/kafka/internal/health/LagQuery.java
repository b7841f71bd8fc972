package io.fastqueue.spring.kafka.internal.health;

import io.fastqueue.spring.kafka.internal.client.TopicIdentity;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListConsumerGroupOffsetsSpec;
import org.apache.kafka.clients.admin.ListOffsetsResult;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.TopicPartitionInfo;
import org.apache.kafka.common.Uuid;
import org.jspecify.annotations.Nullable;

/**
 * One measurement of a group's lag on a topic. A partition that fails does not spoil the rest: one that has no leader is not
 * asked, and one that gives no answer counts with the offsets that it gave last time.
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

    static final Answer NO_TOPIC = new Answer(false, Uuid.ZERO_UUID, List.of(), List.of(), null);

    private final Admin admin;
    private final Map<Integer, Long> starts = new HashMap<>();
    private final Map<Integer, Long> ends = new HashMap<>();
    private @Nullable Throwable error;

    LagQuery(Admin admin, List<Span> lastKnown) {
        this.admin = admin;
        for (Span span : lastKnown) {
            starts.put(span.partition, span.from);
            ends.put(span.partition, span.end);
        }
    }

    /**
     * Asks for the offsets. The ends are read last, so that a lag of 0 was true at one moment.
     *
     * @param isConsumers whether the group is known to be meant for the topic. Otherwise it has a lag only once it has committed
     *     there, since an application that only pushes has a group that never will.
     */
    Answer measure(TopicDescription topic, String group, boolean isConsumers) throws InterruptedException {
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
        var ofGroup =
                admin.listConsumerGroupOffsets(Map.of(group, new ListConsumerGroupOffsetsSpec().topicPartitions(all)));
        readOffsets(led, OffsetSpec.earliest(), starts);
        Map<TopicPartition, OffsetAndMetadata> committed = orNoteError(ofGroup.partitionsToOffsetAndMetadata());
        readOffsets(led, OffsetSpec.latest(), ends);
        List<Span> spans = committed == null
                        || ends.isEmpty()
                        || (!isConsumers && committed.values().stream().allMatch(Objects::isNull))
                ? List.of()
                : all.stream()
                        .map(each -> span(each.partition(), committed.get(each), topic.topicId()))
                        .toList();
        return new Answer(true, topic.topicId(), spans, leaderless, error);
    }

    private void readOffsets(List<TopicPartition> partitions, OffsetSpec which, Map<Integer, Long> into)
            throws InterruptedException {
        ListOffsetsResult result =
                admin.listOffsets(partitions.stream().collect(Collectors.toMap(key -> key, key -> which)));
        for (TopicPartition partition : partitions) {
            ListOffsetsResult.ListOffsetsResultInfo info = orNoteError(result.partitionResult(partition));
            if (info != null) {
                into.put(partition.partition(), info.offset());
            }
        }
    }

    private <V> @Nullable V orNoteError(Future<V> answer) throws InterruptedException {
        try {
            return answer.get();
        } catch (ExecutionException e) {
            error = e.getCause();
            return null;
        }
    }

    private Span span(int partition, @Nullable OffsetAndMetadata done, Uuid topicId) {
        long position = done == null || TopicIdentity.namesAnotherTopic(done, topicId) ? 0 : done.offset();
        return new Span(
                partition, Math.max(starts.getOrDefault(partition, 0L), position), ends.getOrDefault(partition, 0L));
    }
}
