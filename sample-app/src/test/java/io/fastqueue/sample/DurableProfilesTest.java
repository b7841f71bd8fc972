package io.fastqueue.sample;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fastqueue.pipeline.Pipeline;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.SpringApplication;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.web.client.RestClient;
import tools.jackson.databind.JsonNode;

@Tag("long")
class DurableProfilesTest {

    private static final String LINE =
            "Jan  2 03:04:05 web-1 sshd[812]: Failed password for root from 203.0.113.9 port 22 ssh2\n";

    @TempDir
    Path directory;

    @ParameterizedTest
    @CsvSource({"disk, folder, lines", "jdbc, partitions, 32"})
    void aRestartKeepsTheBacklog(String profile, String field, String ending) {
        try (ConfigurableApplicationContext first = start(profile)) {
            assertThat(first.containsBean("dataSource")).isEqualTo(profile.equals("jdbc"));
            first.getBean(Pipeline.class).pause();
            JsonNode answer = client(first)
                    .post()
                    .uri("/events")
                    .body(LINE.repeat(1000))
                    .retrieve()
                    .body(JsonNode.class);
            assertThat(answer.required("state").asString()).isEqualTo("counting");
        }

        try (ConfigurableApplicationContext second = start(profile)) {
            RestClient sample = client(second);
            await().atMost(Duration.ofMinutes(1))
                    .untilAsserted(() -> assertThat(get(sample, "/summary")
                                    .required("failedLogins")
                                    .asLong())
                            .isEqualTo(1000));
            JsonNode upload = get(sample, "/uploads").required(0);
            assertThat(upload.required("failedLogins").asLong()).isEqualTo(1000);
            assertThat(upload.required("error").asString()).contains("before a restart");
            assertThat(get(sample, "/actuator/fastqueue/lines")
                            .required(profile)
                            .required(field)
                            .asString())
                    .endsWith(ending);
            assertThat(sample.get().uri("/actuator/prometheus").retrieve().body(String.class))
                    .contains(
                            "fastqueue_" + profile + "_up{name=\"lines\"} 1",
                            "fastqueue_pushed_total{name=\"lines\"} 0");
        }
    }

    private ConfigurableApplicationContext start(String profile) {
        return SpringApplication.run(
                SampleApplication.class,
                "--spring.profiles.active=" + profile,
                "--fastqueue.queues.lines.disk.directory=" + directory,
                "--sample.database=" + directory.resolve("h2"),
                "--server.port=0",
                "--sample.patience=100ms",
                "--sample.generator.rate=0");
    }

    private static RestClient client(ConfigurableApplicationContext context) {
        return RestClient.create(context.getEnvironment().resolvePlaceholders("http://127.0.0.1:${local.server.port}"));
    }

    private static JsonNode get(RestClient sample, String path) {
        return sample.get().uri(path).retrieve().body(JsonNode.class);
    }
}
