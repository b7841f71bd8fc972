package io.fastqueue.spring.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.kafka.annotation.EnableKafkaStreams;

class KafkaStreamsTest extends KafkaFixture {

    @EnableKafkaStreams
    static class Streams {}

    private ApplicationContextRunner withStreams(String... properties) {
        return application(KEYS + "kafka.group=")
                .withPropertyValues(properties)
                .withPropertyValues("spring.kafka.streams.auto-startup=false")
                .withUserConfiguration(Streams.class);
    }

    @Test
    void aQueueInTheGroupOfKafkaStreamsFailsTheStart() {
        assertThat(Contexts.failure(withStreams())).contains("Kafka Streams", KEYS + "kafka.group");
        assertThat(Contexts.failure(withStreams(KEYS + "kafka.group=both", "spring.kafka.streams.application-id=both")))
                .contains("'both'", KEYS + "kafka.group");
    }

    @ParameterizedTest
    @ValueSource(strings = {KEYS + "kafka.group=other", "spring.kafka.streams.application-id=other"})
    void eitherMayHaveAnotherGroup(String property) {
        withStreams(property).run(context -> assertThat(context).hasNotFailed());
    }
}
