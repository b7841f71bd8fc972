package io.fastqueue.spring.kafka.internal.client;

/** The names that connect a queue to Kafka. */
public record Route(String queue, String topic, String group, String deadLetterTopic) {}
