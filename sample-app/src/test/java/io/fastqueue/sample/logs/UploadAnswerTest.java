package io.fastqueue.sample.logs;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import io.fastqueue.IQueue;
import java.awt.image.BufferedImage;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.Arrays;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import javax.imageio.ImageIO;
import org.apache.commons.io.IOUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.context.SpringBootTest.WebEnvironment;
import org.springframework.boot.test.web.server.LocalServerPort;
import org.springframework.http.MediaType;
import org.springframework.http.ResponseEntity;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.util.unit.DataSize;
import org.springframework.web.client.RestClient;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** What the sender of a file is told, while the generator is on. */
@SpringBootTest(
        webEnvironment = WebEnvironment.RANDOM_PORT,
        properties = {"sample.patience=1m", "sample.max-size=4MB", "sample.max-lines=100000"})
@DirtiesContext
class UploadAnswerTest {

    private static final String OTHER = "2027-01-02T03:04:05Z web-1 CRON[4]: session closed for user jürgen\n";

    /** The generator uses the first of these addresses too. */
    private static final String LOG =
            (failure("203.0.113.1") + OTHER).repeat(500) + failure("192.0.2.2").repeat(28);

    private static final String FIGURES = """
            {"state": "done", "lines": 1028, "unparsed": 0, "failedLogins": 528,
             "topSources": [{"address": "203.0.113.1", "count": 500}, {"address": "192.0.2.2", "count": 28}]}""";

    private final RestClient http = RestClient.builder()
            .defaultStatusHandler(status -> true, (request, response) -> {})
            .build();

    @LocalServerPort
    int port;

    static Stream<Arguments> savedFiles() throws IOException {
        byte[] utf16 = ("\uFEFF" + LOG.replace("\n", "\r\n")).getBytes(UTF_16LE);
        return Stream.of(
                argumentSet("clean", utf8(LOG)),
                argumentSet("gzip", gzip(utf8(LOG))),
                argumentSet("gzip members", join(gzip(utf8(LOG.substring(0, 999))), gzip(utf8(LOG.substring(999))))),
                argumentSet("UTF-8 with a BOM", utf8("\uFEFF" + LOG)),
                argumentSet("UTF-16LE", utf16),
                argumentSet("UTF-16BE", ("\uFEFF" + LOG).getBytes(UTF_16BE)),
                argumentSet("gzipped UTF-16", gzip(utf16)),
                argumentSet("Latin-1", LOG.getBytes(ISO_8859_1)),
                argumentSet("CR", utf8(LOG.replace('\n', '\r'))),
                argumentSet("CRLF", utf8(LOG.replace("\n", "\r\n"))),
                argumentSet("no last newline", utf8(LOG.strip())),
                argumentSet("a stray byte", join(utf8(LOG.substring(0, 8)), new byte[] {-1}, utf8(LOG.substring(8)))),
                argumentSet("zeros from a crash", utf8(LOG.replace(OTHER, OTHER + "\0\0\0"))));
    }

    @ParameterizedTest
    @MethodSource("savedFiles")
    void aFileGetsItsOwnFiguresHoweverItWasSaved(byte[] file) {
        ResponseEntity<JsonNode> answer = post("/events", file);

        assertThat(answer.getStatusCode().value()).isEqualTo(202);
        assertHas(answer.getBody(), FIGURES);
        assertHas(answer.getBody(), "{\"accepted\": 1028, \"skipped\": 0}");
    }

    static Stream<Arguments> otherFiles() throws IOException {
        ByteArrayOutputStream image = new ByteArrayOutputStream();
        ImageIO.write(new BufferedImage(8, 8, BufferedImage.TYPE_INT_RGB), "png", image);
        return Stream.of(
                argumentSet("an image", image.toByteArray(), 415, "binary data"),
                argumentSet("a tar file", utf8("auth.log" + "\0".repeat(504) + LOG), 415, "binary data"),
                argumentSet("UTF-16LE without a mark", LOG.getBytes(UTF_16LE), 415, "without a byte order mark"),
                argumentSet("UTF-16BE without a mark", LOG.getBytes(UTF_16BE), 415, "without a byte order mark"),
                argumentSet("empty", new byte[0], 400, "empty"),
                argumentSet("empty and gzipped", gzip(new byte[0]), 400, "empty"),
                argumentSet("prose", utf8("Dear diary,\nnothing happened.\n"), 415, "no syslog line."),
                argumentSet("as curl -d sends it", utf8(LOG.replace("\n", "")), 415, "--data-binary"),
                argumentSet("a short one, so sent", utf8(OTHER.strip().repeat(2)), 415, "--data-binary"),
                argumentSet("a gzip of zeros", gzip(new byte[8 << 20]), 415, "first million characters"),
                argumentSet("a gzip header", Arrays.copyOf(gzip(utf8(LOG)), 6), 400, "cut off"));
    }

    @ParameterizedTest
    @MethodSource("otherFiles")
    void whatIsNoLogIsRefusedWithTheCauseAndCountsNowhere(byte[] file, int status, String cause) {
        JsonNode before = get("/summary");

        ResponseEntity<JsonNode> answer = post("/events", file);

        assertRefused(answer, status, cause);
        assertHas(answer.getBody(), "{\"state\": \"refused\", \"accepted\": 0}");
        assertThat(answer.getBody().has("failedLogins")).isFalse();
        assertThat(get("/summary")).isEqualTo(before);
    }

    @Test
    void madeUpLinesReachNeitherTheSummaryNorTheAlerts(@Autowired IQueue<Alert> alerts) {
        post("/events", utf8(LOG));
        JsonNode before = get("/summary");
        long delivered = alerts.stats().popped();

        await().atMost(Duration.ofMinutes(1)).until(() -> alerts.stats().popped() > delivered + 7);

        assertThat(get("/summary")).isEqualTo(before);
        assertThat(get("/alerts").findValuesAsString("address"))
                .allMatch(address -> address.equals("203.0.113.1") || address.startsWith("192.0.2."));
    }

    @Test
    void aLineOf70KilobytesIsSkippedAndReported() {
        JsonNode answer = post("/events", utf8(LOG.replaceFirst("\n", "\n" + "x".repeat(70_000) + "\n")))
                .getBody();

        assertHas(answer, FIGURES);
        assertHas(answer, "{\"skipped\": 1, \"skippedLines\": [2]}");
    }

    @Test
    void aCutOffGzipIsAnErrorAndCanBeResumed() throws IOException {
        byte[] whole = gzip(utf8(LOG));

        ResponseEntity<JsonNode> cutOff = post("/events", Arrays.copyOf(whole, whole.length - 20));

        assertRefused(cutOff, 400, "The gzip file is cut off");
        assertHas(cutOff.getBody(), "{\"state\": \"partial\"}");
        String upload = "/uploads/" + cutOff.getBody().required("id").asString();
        assertRefused(post(upload, utf8(OTHER)), 400, "shorter than before");
        assertHas(post(upload, whole).getBody(), FIGURES);
        assertHas(get(upload), FIGURES);
        assertRefused(post(upload, whole), 409, "not waiting to be resumed");
    }

    @Test
    void aGzipThatExpandsBeyondALimitIsStopped() throws IOException {
        assertRefused(post("/events", gzip(utf8(OTHER + "x".repeat(5 << 20)))), 413, "sample.max-size");
        assertRefused(post("/events", gzip(utf8(OTHER + "\n".repeat(100_000)))), 413, "sample.max-lines");
    }

    @Test
    void aGzipThatExpandsAsNoLogDoesIsStoppedLongBeforeTheSizeLimit() throws IOException {
        LogDecoder decoder = new LogDecoder(DataSize.ofGigabytes(2));
        byte[] monotonous = gzip(utf8(OTHER.repeat(500_000)));
        byte[] bomb = gzip(new byte[32 << 20]);

        assertThat(IOUtils.consume(decoder.open(new ByteArrayInputStream(monotonous), -1)))
                .isEqualTo(500_000L * OTHER.length());
        assertThatThrownBy(() -> IOUtils.consume(decoder.open(new ByteArrayInputStream(bomb), -1)))
                .hasMessageContaining("expands more than 500 times");
    }

    @Test
    void aBodyThatIsDeclaredTooLargeIsRefusedBeforeItIsSent() throws IOException {
        try (Socket sender = beginUpload("huge", 5 << 20)) {
            assertThat(new String(sender.getInputStream().readNBytes(12), UTF_8))
                    .isEqualTo("HTTP/1.1 413");
        }
    }

    @Test
    void twoUploadsAtOnceKeepTheirOwnFigures() throws IOException {
        byte[] other = utf8(failure("192.0.2.2").repeat(10));
        try (Socket sender = beginUpload("slow", 2 * other.length)) {
            sender.getOutputStream().write(other);
            awaitUpload("slow", "{\"state\": \"receiving\", \"lines\": 10}");

            assertHas(post("/events", utf8(LOG)).getBody(), FIGURES);

            sender.getOutputStream().write(other);
            awaitUpload("slow", "{\"state\": \"done\", \"topSources\": [{\"address\": \"192.0.2.2\", \"count\": 20}]}");
        }
    }

    @Test
    void halfAFileIsMarkedAsPartial() throws IOException {
        long before = get("/summary").required("incompleteFiles").asLong();

        try (Socket sender = beginUpload("half", 1 << 20)) {
            sender.getOutputStream().write(utf8(OTHER + OTHER + "Jan  2 03:0"));
            awaitUpload("half", "{\"lines\": 2}");
        }

        awaitUpload("half", """
                {"state": "partial", "lines": 2, "error": "The connection ended before the file did."}""");
        assertThat(get("/summary").required("incompleteFiles").asLong()).isEqualTo(before + 1);
    }

    private Socket beginUpload(String name, int length) throws IOException {
        Socket socket = new Socket(InetAddress.getLoopbackAddress(), port);
        socket.setSoTimeout(60_000);
        socket.getOutputStream()
                .write(utf8("POST /events/" + name + " HTTP/1.1\r\nHost: x\r\nContent-Length: " + length + "\r\n\r\n"));
        return socket;
    }

    private void awaitUpload(String name, String fields) {
        await().atMost(Duration.ofMinutes(1))
                .untilAsserted(() -> assertThat(get("/uploads"))
                        .filteredOn(upload -> upload.path("name").asString().equals(name))
                        .singleElement()
                        .satisfies(upload -> assertHas(upload, fields)));
    }

    private static void assertHas(JsonNode answer, String fields) {
        assertThat(answer.properties())
                .containsAll(JsonMapper.shared().readTree(fields).properties());
    }

    private static void assertRefused(ResponseEntity<JsonNode> answer, int status, String cause) {
        assertThat(answer.getBody().required("error").asString()).contains(cause);
        assertThat(answer.getStatusCode().value()).isEqualTo(status);
    }

    /** Sends a file with the content type that curl gives it. */
    private ResponseEntity<JsonNode> post(String path, byte[] file) {
        return http.post()
                .uri("http://127.0.0.1:" + port + path)
                .contentType(MediaType.APPLICATION_FORM_URLENCODED)
                .body(file)
                .retrieve()
                .toEntity(JsonNode.class);
    }

    private JsonNode get(String path) {
        return http.get().uri("http://127.0.0.1:" + port + path).retrieve().body(JsonNode.class);
    }

    private static String failure(String source) {
        return "Jan  2 03:04:05 web-1 sshd[812]: Failed password for root from " + source + " port 50022 ssh2\n";
    }

    private static byte[] utf8(String text) {
        return text.getBytes(UTF_8);
    }

    private static byte[] gzip(byte[] bytes) throws IOException {
        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        try (OutputStream out = new GZIPOutputStream(packed)) {
            out.write(bytes);
        }
        return packed.toByteArray();
    }

    private static byte[] join(byte[]... parts) {
        ByteArrayOutputStream joined = new ByteArrayOutputStream();
        Stream.of(parts).forEach(joined::writeBytes);
        return joined.toByteArray();
    }
}
