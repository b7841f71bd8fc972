package io.fastqueue.sample.logs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fastqueue.pipeline.Pipeline;
import java.io.Writer;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublisher;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.context.SpringBootTest.WebEnvironment;
import org.springframework.boot.test.web.server.LocalServerPort;
import org.springframework.test.annotation.DirtiesContext;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

@SpringBootTest(
        webEnvironment = WebEnvironment.RANDOM_PORT,
        properties = {"sample.generator.rate=0", "sample.patience=2s"})
@DirtiesContext
class IngestionTest {

    private static final String FORM = "application/x-www-form-urlencoded";
    private static final String OTHER = "Jan  2 03:04:05 web-1 CRON[4]: pam_unix(cron:session): session closed\n";

    private final HttpClient http = HttpClient.newHttpClient();

    @LocalServerPort
    int port;

    @Autowired
    Pipeline logs;

    private JsonNode before;

    @BeforeEach
    void noteTheCounts() throws Exception {
        before = summary();
    }

    @ParameterizedTest
    @ValueSource(strings = {FORM, "text/plain", "application/json", "multipart/form-data"})
    void aFileAsPeopleSaveItIsCountedWhateverItsContentType(String type) throws Exception {
        String file = "\uFEFF" + failure("192.0.2.1").replace("\n", "\r\n") + "\r\n100% a&b=c\n"
                + failure("192.0.2.1").strip();

        assertAnswer(post(type, BodyPublishers.ofString(file)), 202, 4);

        assertGrowth(3, 1, 2);
    }

    @Test
    void aLineOverTheLimitIsSkippedAndTheOthersAreKept() throws Exception {
        String longest = "x".repeat(LogReader.MAX_LINE_LENGTH);

        assertAnswer(post(OTHER + longest + "\r\n" + longest), 202, 3);
        assertAnswer(post(OTHER + longest + "x\n" + OTHER), 202, 3);
        assertAnswer(post(OTHER + longest.repeat(100)), 202, 2);

        assertGrowth(6, 2, 0);
    }

    @Test
    void aFullPipelineSaysWhereToResume() throws Exception {
        int lines = 200_000;
        logs.pause();
        HttpResponse<String> refused;
        try {
            refused = post(failure("192.0.2.2").repeat(lines));
        } finally {
            logs.resume();
        }
        assertThat(refused.statusCode()).isEqualTo(429);
        assertThat(refused.headers().firstValue("Retry-After")).hasValue("1");

        int rest = lines - json(refused).required("accepted").asInt();
        assertAnswer(post(failure("192.0.2.2").repeat(rest)), 202, rest);

        assertGrowth(lines, 0, lines);
    }

    @Test
    void fiveFailuresFromOneSourceRaiseAnAlert() throws Exception {
        post(failure("2001:db8::5").repeat(5));

        await().atMost(Duration.ofMinutes(1))
                .untilAsserted(() ->
                        assertThat(get("/alerts").findValuesAsString("address")).contains("2001:db8::5"));
    }

    /** With {@code -Dlog.megabytes=1024} this is the measurement in docs/performance.md. */
    @Test
    void aLargeLogIsCountedExactly(@TempDir Path folder) throws Exception {
        Path file = folder.resolve("auth.log");
        long bytes = Long.getLong("log.megabytes", 8) << 20;
        long rounds = 0;
        try (Writer out = Files.newBufferedWriter(file)) {
            for (long written = 0; written < bytes; rounds++) {
                String tenLines = failure("198.51.100.1")
                        + failure(
                                "2001:db8::" + Long.toHexString(rounds >> 16) + ":" + Long.toHexString(rounds & 0xffff))
                        + "-- Boot 8a5c --\n"
                        + OTHER.repeat(7);
                out.write(tenLines);
                written += tenLines.length();
            }
        }

        long start = System.nanoTime();
        assertAnswer(post(FORM, BodyPublishers.ofFile(file)), 202, 10 * rounds);
        assertGrowth(10 * rounds, rounds, 2 * rounds);
        double seconds = (System.nanoTime() - start) / 1e9;

        assertThat(get("/uploads").required(0).required("topSources"))
                .contains(JsonMapper.shared().readTree("{\"address\":\"198.51.100.1\",\"count\":" + rounds + "}"));
        System.out.printf(
                "%,d lines in %.1f s: %,.0f lines a second, heap limit %d MB%n",
                10 * rounds,
                seconds,
                10 * rounds / seconds,
                Runtime.getRuntime().maxMemory() >> 20);
    }

    private static String failure(String source) {
        return "Jan  2 03:04:05 web-1 sshd[812]: Failed password for root from " + source + " port 50022 ssh2\n";
    }

    private static void assertAnswer(HttpResponse<String> answer, int status, long accepted) {
        assertThat(answer.statusCode()).isEqualTo(status);
        assertThat(json(answer).required("accepted").asLong()).isEqualTo(accepted);
    }

    private void assertGrowth(long lines, long unparsed, long failedLogins) throws Exception {
        JsonNode now = summary();
        assertThat(new String[] {"lines", "unparsed", "failedLogins"})
                .extracting(
                        key -> now.required(key).asLong() - before.required(key).asLong())
                .containsExactly(lines, unparsed, failedLogins);
    }

    private JsonNode summary() throws Exception {
        assertThat(logs.awaitIdle(Duration.ofMinutes(1))).isTrue();
        return get("/summary");
    }

    private JsonNode get(String path) throws Exception {
        return json(http.send(request(path).build(), BodyHandlers.ofString()));
    }

    private HttpResponse<String> post(String text) throws Exception {
        return post(FORM, BodyPublishers.ofString(text));
    }

    private HttpResponse<String> post(String type, BodyPublisher body) throws Exception {
        return http.send(
                request("/events").header("Content-Type", type).POST(body).build(), BodyHandlers.ofString());
    }

    private HttpRequest.Builder request(String path) {
        return HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path));
    }

    private static JsonNode json(HttpResponse<String> response) {
        return JsonMapper.shared().readTree(response.body());
    }
}
