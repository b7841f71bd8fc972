package io.fastqueue.sample;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fastqueue.broker.LocalBroker;
import java.time.Duration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.boot.SpringApplication;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.web.client.RestClient;
import tools.jackson.databind.JsonNode;

@Tag("long")
class KafkaProfileTest {

    private static final String LINE =
            "Jan  2 03:04:05 web-1 sshd[812]: Failed password for root from 203.0.113.9 port 22 ssh2\n";

    @Test
    void aLogPassesThroughTheBrokerWithExactCounts() {
        try (LocalBroker broker = new LocalBroker("-XX:TieredStopAtLevel=1");
                ConfigurableApplicationContext context = SpringApplication.run(
                        SampleApplication.class,
                        "--spring.profiles.active=kafka",
                        "--spring.kafka.bootstrap-servers=" + broker.address(),
                        "--server.port=0",
                        "--sample.patience=2m",
                        "--sample.generator.rate=0")) {
            RestClient sample = RestClient.create(
                    context.getEnvironment().resolvePlaceholders("http://127.0.0.1:${local.server.port}"));

            JsonNode answer = sample.post()
                    .uri("/events")
                    .body(LINE.repeat(1000))
                    .retrieve()
                    .body(JsonNode.class);

            assertThat(answer.required("state").asString()).isEqualTo("done");
            assertThat(answer.required("failedLogins").asLong()).isEqualTo(1000);
            await().atMost(Duration.ofMinutes(2)).untilAsserted(() -> {
                JsonNode kafka = get(sample, "/actuator/fastqueue/lines").required("kafka");
                assertThat(kafka.required("sent").asLong()).isEqualTo(1000);
                assertThat(get(sample, "/summary").required("failedLogins").asLong())
                        .isEqualTo(1000);
            });
            assertThat(sample.get().uri("/actuator/prometheus").retrieve().body(String.class))
                    .contains("fastqueue_kafka_sent_total{name=\"lines\"} 1000");
        }
    }

    private static JsonNode get(RestClient sample, String path) {
        return sample.get().uri(path).retrieve().body(JsonNode.class);
    }
}
