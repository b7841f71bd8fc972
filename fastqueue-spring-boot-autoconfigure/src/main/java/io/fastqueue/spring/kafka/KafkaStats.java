package io.fastqueue.spring.kafka;

import org.jspecify.annotations.Nullable;

/**
 * A snapshot of a {@link KafkaQueue}'s side of Kafka. All counts but the lag are this instance's.
 *
 * @param topic where the elements go
 * @param group the consumer group
 * @param deadLetterTopic where failed and unreadable records go
 * @param lag records of the topic that the group had not committed at the last look, or null if that is unknown
 * @param unsent elements accepted and not yet acknowledged by the broker
 * @param sent elements acknowledged by the broker
 * @param unsendable elements that are kept in {@link KafkaQueue#unsendable()} now
 * @param partitions how many this instance consumes
 * @param fetched elements that wait here for a consumer
 * @param deadLettered records written to the dead-letter topic
 * @param expired records that the broker deleted before the group had consumed them. It counts their offsets, so it includes any
 *     that compaction or a transaction had left without a record.
 * @param trouble what is wrong between this instance and the broker, or null
 */
public record KafkaStats(
        String topic,
        String group,
        String deadLetterTopic,
        @Nullable Long lag,
        long unsent,
        long sent,
        int unsendable,
        int partitions,
        int fetched,
        long deadLettered,
        long expired,
        @Nullable String trouble) {}
