package io.fastqueue.sample.benchmarks;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.context.SpringBootTest.WebEnvironment;
import org.springframework.boot.test.web.server.LocalServerPort;
import org.springframework.http.MediaType;
import org.springframework.http.ResponseEntity;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.web.client.RestClient;
import tools.jackson.databind.JsonNode;

@SpringBootTest(webEnvironment = WebEnvironment.RANDOM_PORT, properties = "sample.generator.rate=0")
@DirtiesContext
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
@Tag("long")
class BenchmarksTest {

    private static final List<String> QUEUES = List.of("CQueue", "StdQueue", "ArrayBlockingQueue", "JCTools");

    private final RestClient http = RestClient.builder()
            .defaultStatusHandler(status -> true, (request, response) -> {})
            .build();

    @LocalServerPort
    int port;

    @Autowired
    BenchmarksController controller;

    @Test
    void everyScenarioMeasuresEveryQueue() {
        JsonNode run = outcome(post("{\"threads\": 3, \"millis\": 10}"));

        assertThat(run.required("state").asString()).as("%s", run).isEqualTo("done");
        assertThat(run.required("completed")).isEqualTo(run.required("total"));
        List<JsonNode> results = run.required("results").valueStream().toList();
        assertThat(results.stream()
                        .map(result -> "%s %d %d %s"
                                .formatted(
                                        result.required("scenario").asString(),
                                        result.required("producers").asInt(),
                                        result.required("consumers").asInt(),
                                        result.required("queue").asString())))
                .containsExactlyElementsOf(Stream.of(
                                "spsc 1 1",
                                "mpsc 3 1",
                                "spmc 1 3",
                                "mpmc 3 3",
                                "bulk 3 3",
                                "high-contention 12 12",
                                "rate-limited 1 3",
                                "pipeline 1 1",
                                "memory 1 1")
                        .flatMap(scenario -> QUEUES.stream().map(queue -> scenario + " " + queue))
                        .toList());
        assertThat(results).allSatisfy(result -> {
            assertThat(result.required("elements").asLong()).isPositive();
            assertThat(result.required("elementsPerSecond").asLong()).isPositive();
        });
        assertThat(run.findValues("memory")).hasSize(4).allSatisfy(memory -> {
            assertThat(memory.required("allocatedBytesPerElement").asDouble()).isNotNegative();
            // The producer and the consumer each hold one more.
            assertThat(memory.required("peakInFlight").asLong()).isBetween(0L, 131_072L + 2);
            assertThat(memory.required("emptyQueueBytes").asLong()).isPositive();
        });
        long arrayBlockingQueue = results.get(34).at("/memory/emptyQueueBytes").asLong();
        assertThat(arrayBlockingQueue).as("a reference a slot").isBetween(4 * 131_072L, 9 * 131_072L);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            {"threads": 1}           | threads must be from 2 to 8, but is 1
            {"threads": 9}           | threads must be from 2 to 8, but is 9
            {"threads": 2.5}         | 2.5
            {"millis": 9}            | millis must be from 10 to 5000, but is 9
            {"millis": 5001}         | millis must be from 10 to 5000, but is 5001
            {"scenarios": []}        | scenarios must not be empty
            {"scenarios": ["fast"]}  | There is no scenario 'fast'; choose from [spsc, mpsc,
            {"scenarios": [null]}    | There is no scenario 'null'
            {"seconds": 1}           | seconds
            {                        | end-of-input
            """)
    void aBadPlanIsRefusedWithTheReason(String plan, String reason) {
        ResponseEntity<JsonNode> answer = post(plan);

        assertThat(answer.getStatusCode().value()).isEqualTo(400);
        assertThat(answer.getBody().required("error").asString()).contains(reason);
    }

    @Test
    void onlyTheLatestRunsAreKeptAndAScenarioRunsOnce() {
        String plan = "{\"scenarios\": [\"spsc\", \"spsc\"], \"millis\": 10}";
        ResponseEntity<JsonNode> oldest = post(plan);
        assertThat(outcome(oldest).required("total").asInt()).isEqualTo(QUEUES.size());
        for (int i = 1; i < BenchmarksController.KEPT; i++) {
            outcome(post(plan));
        }
        assertThat(follow(oldest).getStatusCode().value()).isEqualTo(200);

        outcome(post(plan));

        assertThat(follow(oldest).getStatusCode().value()).isEqualTo(404);
    }

    @Test
    @Order(Integer.MAX_VALUE) // It closes the controller.
    void aSecondRunIsRefusedAndShutdownEndsTheFirst() {
        ResponseEntity<JsonNode> first = http.post().uri(address()).retrieve().toEntity(JsonNode.class);
        ResponseEntity<JsonNode> second = post("{}");

        assertThat(first.getBody().required("total").asInt()).isEqualTo(36);
        assertThat(second.getStatusCode().value()).isEqualTo(409);
        assertThat(second.getHeaders().getLocation())
                .isEqualTo(first.getHeaders().getLocation());
        await().atMost(Duration.ofMinutes(1))
                .until(() -> follow(first).getBody().required("completed").asInt() > 0);
        assertThat(follow(first).getBody().required("state").asString()).isEqualTo("running");

        controller.close();

        JsonNode ended = outcome(first);
        assertThat(ended.required("state").asString()).isEqualTo("failed");
        assertThat(ended.required("error").asString()).contains("shutting down");
    }

    private String address() {
        return "http://127.0.0.1:" + port + "/benchmarks";
    }

    private ResponseEntity<JsonNode> post(String plan) {
        return http.post()
                .uri(address())
                .contentType(MediaType.APPLICATION_JSON)
                .body(plan)
                .retrieve()
                .toEntity(JsonNode.class);
    }

    private ResponseEntity<JsonNode> follow(ResponseEntity<JsonNode> started) {
        return http.get().uri(started.getHeaders().getLocation()).retrieve().toEntity(JsonNode.class);
    }

    private JsonNode outcome(ResponseEntity<JsonNode> started) {
        assertThat(started.getStatusCode().value()).as("%s", started).isEqualTo(202);
        return await().pollInterval(Duration.ofMillis(25))
                .atMost(Duration.ofMinutes(2))
                .until(
                        () -> follow(started).getBody(),
                        run -> !run.required("state").asString().equals("running"));
    }
}
