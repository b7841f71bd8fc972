package io.fastqueue.spring.internal.properties;

import org.jspecify.annotations.Nullable;

/**
 * The keys of a queue on Kafka. Other queues ignore them, so that a profile can switch the implementation alone.
 *
 * @param topic Topic that holds the elements. Defaults to the queue's name.
 * @param group Consumer group whose instances share the elements. Defaults to spring.application.name.
 * @param key SpEL expression on an element, such as accountId. Equal keys keep their order. Defaults to the queue's key.
 * @param deadLetterTopic Topic for records that fail or cannot be read. Defaults to the topic's name followed by -dlt.
 * @param mapper Name of a Jackson mapper bean that writes and reads the elements. Defaults to the queue's mapper.
 */
public record KafkaQueueProperties(
        @Nullable String topic,
        @Nullable String group,
        @Nullable String key,
        @Nullable String deadLetterTopic,
        @Nullable String mapper) {}
