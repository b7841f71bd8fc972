package io.fastqueue.spring.kafka.internal.client;

/**
 * The names that connect a queue to Kafka.
 *
 * @param isGroupNamed whether {@code kafka.group} has named the group, which otherwise has the application's name
 */
public record Route(String queue, String topic, String group, String deadLetterTopic, boolean isGroupNamed) {}
