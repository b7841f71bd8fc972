package io.fastqueue.spring.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.common.config.ConfigResource;
import org.junit.jupiter.api.Test;

class KafkaLetterReplicasTest extends KafkaClusterFixture {

    @Test
    void theDeadLetterTopicAndItsStateTopicAreAsSafeAsTheQueuesOwn() throws Exception {
        createReplicatedTopic(1, Map.of("min.insync.replicas", "2"));
        write(List.of(record("unreadable")));

        listening(id -> {}).run(context -> {
            awaitIdle(context);
            assertThat(Contexts.listeners(context).of("orders").deadLetters().discard())
                    .isOne();
        });

        for (String name : List.of(topic + "-dlt", topic + "-dlt-state")) {
            assertThat(partitionsOf(name).get(0).replicas()).as(name).hasSize(2);
            assertThat(setting(name, "min.insync.replicas")).as(name).isEqualTo("2");
        }
        assertThat(setting(topic + "-dlt-state", "cleanup.policy")).isEqualTo("compact");
    }

    private String setting(String name, String key) throws Exception {
        ConfigResource resource = new ConfigResource(ConfigResource.Type.TOPIC, name);
        Config config = admin.describeConfigs(List.of(resource)).all().get().get(resource);
        return config.get(key).value();
    }
}
