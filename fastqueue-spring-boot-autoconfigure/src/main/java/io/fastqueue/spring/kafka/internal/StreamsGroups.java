package io.fastqueue.spring.kafka.internal;

import org.springframework.beans.factory.BeanFactory;
import org.springframework.kafka.config.KafkaStreamsConfiguration;

/** The consumer groups of the application's Kafka Streams, which can share a group with no other kind of consumer. */
final class StreamsGroups {

    private StreamsGroups() {}

    static boolean contains(BeanFactory beans, String group) {
        return beans.getBeanProvider(KafkaStreamsConfiguration.class).stream()
                .anyMatch(streams -> group.equals(streams.asProperties().get("application.id")));
    }
}
