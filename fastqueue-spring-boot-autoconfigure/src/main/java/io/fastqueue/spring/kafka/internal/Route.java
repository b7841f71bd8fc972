package io.fastqueue.spring.kafka.internal;

/** The names that connect a queue to Kafka. */
record Route(String queue, String topic, String group, String deadLetterTopic) {}
