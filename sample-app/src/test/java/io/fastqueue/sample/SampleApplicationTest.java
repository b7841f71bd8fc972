package io.fastqueue.sample;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.context.SpringBootTest.WebEnvironment;
import org.springframework.boot.test.web.server.LocalServerPort;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.web.client.RestClient;
import tools.jackson.databind.JsonNode;

@SpringBootTest(
        webEnvironment = WebEnvironment.RANDOM_PORT,
        properties = {
            "sample.generator.rate=5000",
            // So that the meters of a disk queue and a jdbc queue are there too.
            "spring.autoconfigure.exclude=",
            "fastqueue.queues.shared.implementation=jdbc",
            "fastqueue.queues.shared.type=java.lang.Long",
            "fastqueue.queues.kept.implementation=disk",
            "fastqueue.queues.kept.type=java.lang.Long",
            "fastqueue.queues.kept.disk.directory=target/queues/${random.uuid}"
        })
@DirtiesContext
class SampleApplicationTest {

    @LocalServerPort
    int port;

    @ParameterizedTest
    @CsvSource({"lines, cqueue", "alerts, stdqueue"})
    void theEndpointShowsTheCountersMoving(String name, String implementation) {
        JsonNode before = queue(name);

        assertThat(before.required("implementation").asString()).isEqualTo(implementation);
        await().atMost(Duration.ofMinutes(1)).untilAsserted(() -> {
            JsonNode now = queue(name);
            assertThat(now.required("pushed").asLong())
                    .isGreaterThan(before.required("pushed").asLong());
            assertThat(now.required("popped").asLong())
                    .isGreaterThan(before.required("popped").asLong());
        });
    }

    @Test
    void prometheusShowsExactlyTheDocumentedMeters() throws IOException {
        String manual = Files.readString(Path.of("../docs/meters.md"));
        List<String> documented = firstGroups("(?m)^\\| (`fastqueue\\..*? \\| \\w+) \\|", manual).stream()
                .flatMap(row -> {
                    List<String> endings = switch (row.substring(row.lastIndexOf(' ') + 1)) {
                        case "counter" -> List.of("_total");
                        case "time" -> List.of("_seconds");
                        case "timer" -> List.of("_seconds_bucket", "_seconds_count", "_seconds_sum", "_seconds_max");
                        default -> List.of("");
                    };
                    return firstGroups("`(fastqueue[\\w.]+)", row).stream()
                            .flatMap(name -> endings.stream().map(name.replace('.', '_')::concat));
                })
                .toList();
        String scrape = RestClient.create()
                .get()
                .uri("http://127.0.0.1:{port}/actuator/prometheus", port)
                .retrieve()
                .body(String.class);

        assertThat(firstGroups("(?m)^(fastqueue_\\w+)\\{", scrape)).isNotEmpty().hasSameElementsAs(documented);
    }

    private static List<String> firstGroups(String pattern, String text) {
        return Pattern.compile(pattern)
                .matcher(text)
                .results()
                .map(match -> match.group(1))
                .toList();
    }

    private JsonNode queue(String name) {
        return RestClient.create()
                .get()
                .uri("http://127.0.0.1:{port}/actuator/fastqueue", port)
                .retrieve()
                .body(JsonNode.class)
                .required("queues")
                .required(name);
    }
}
