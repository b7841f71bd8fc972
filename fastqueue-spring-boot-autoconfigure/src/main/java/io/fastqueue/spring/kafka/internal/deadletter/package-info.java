/**
 * Dead letters on Kafka: their topic, the topic that records what became of them, and replays.
 *
 * <p>{@code DeadLetterTopic} writes failed records to the dead-letter topic. On the thread of {@code DeadLetterKeeper},
 * {@code DeadLetterLog} reads both topics into {@code OpenDeadLetters}, which keeps the core's {@code DeadLetterService} up
 * to date. An operator's request goes from that service through {@code TopicDeadLetterStore}, which writes {@code Mark}s.
 * {@code Replays} gives the dead letters that are marked for a replay to this instance's consumer.
 */
@NullMarked
package io.fastqueue.spring.kafka.internal.deadletter;

import org.jspecify.annotations.NullMarked;
