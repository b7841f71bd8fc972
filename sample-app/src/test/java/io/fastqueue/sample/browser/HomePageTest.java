package io.fastqueue.sample.browser;

import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.pipeline.Pipeline;
import io.fastqueue.sample.SampleApplication;
import java.awt.image.BufferedImage;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import javax.imageio.ImageIO;
import org.apache.catalina.connector.Connector;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.context.SpringBootTest.WebEnvironment;
import org.springframework.boot.test.web.server.LocalServerPort;
import org.springframework.boot.tomcat.TomcatWebServer;
import org.springframework.boot.web.server.context.WebServerApplicationContext;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.web.client.RestClient;
import tools.jackson.databind.JsonNode;

/** The sample's home page, in a browser. The generator is on, and none of its lines may show. */
@SpringBootTest(
        classes = SampleApplication.class,
        webEnvironment = WebEnvironment.RANDOM_PORT,
        properties = {"sample.patience=300ms", "fastqueue.queues.lines.capacity=8192"})
@DirtiesContext
class HomePageTest {

    private static final String MARKUP = "<img/src=x>";

    @RegisterExtension
    static final Browser browser = new Browser();

    @LocalServerPort
    int port;

    @Autowired
    Pipeline logs;

    @TempDir
    Path directory;

    private String address;

    @BeforeEach
    void open() {
        address = "http://127.0.0.1:" + port + "/";
        browser.open(address);
    }

    @Test
    void countsAFileRunsABenchmarkAndLinksToTheLivePage() throws IOException {
        upload(failure(MARKUP).repeat(7) + "not syslog\n"
                + failure("2001:db8::7").strip());
        awaitText("#uploadStatus", "auth.log: counted 9 lines.");
        assertThat(browser.texts(".totals dd")).containsExactly("9", "8", "1");
        assertThat(browser.texts("#sources td")).containsExactly(MARKUP, "7", "2001:db8::7", "1");
        browser.eventually(() -> assertThat(browser.texts("#alerts td")).containsSequence(MARKUP, "5"));
        assertThat(text("#alerts")).doesNotContain("203.0.113.");

        assertThat(text("main")).contains("figures vary");
        assertThat(browser.texts("#shapes dt"))
                .isEqualTo(browser.run(
                        "return [...document.querySelectorAll('option')].slice(1).map(option => option.text)"));
        startBenchmark("", 10);
        awaitText("#runStatus", "Done.");
        assertThat(focused()).isEqualTo("run");
        assertThat(browser.find("#completed").getDomProperty("position")).isEqualTo("1");
        assertThat(browser.texts("#charts figure:has(canvas) h3")).hasSize(11).contains("Bulk", "Empty queue");
        assertThat(browser.find("#charts [role=img]").getDomAttribute("aria-label"))
                .matches("CQueue \\d.*, StdQueue \\d.*, ArrayBlockingQueue \\d.*, JCTools \\d.*");
        browser.resize(1280, 1500);
        browser.screenshot("home-page-light");

        String light = browser.find("body").getCssValue("background-color");
        browser.prefer("dark");
        assertThat(browser.find("body").getCssValue("background-color")).isNotEqualTo(light);
        browser.resize(320, 2000);
        browser.eventually(() -> assertThat(browser.scrollsSideways()).isFalse());
        browser.screenshot("home-page-dark-phone");

        browser.find("#live").click();
        browser.eventually(() -> assertThat(browser.texts(".queue h3")).contains("lines", "alerts"));
        browser.assertQuietAndWithin(address);
    }

    @Test
    @Tag("long")
    void resumesWhereAFullPipelineStoppedAndNamesALineThatIsTooLong() throws IOException {
        String half = failure("192.0.2.9").replace("root", "jürgen").repeat(30_000);
        Path file = directory.resolve("auth log #2.gz");
        try (OutputStream out = new GZIPOutputStream(Files.newOutputStream(file))) {
            out.write((half + "x".repeat(70_000) + "\n" + half).getBytes(UTF_8));
        }
        browser.run("document.getElementById('file').focus()");
        logs.pause();
        try {
            browser.find("#file").sendKeys(file.toString());
            awaitText("#uploadStatus", "the pipeline is full");
        } finally {
            logs.resume();
        }

        awaitText("#uploadStatus", "auth log #2.gz: counted 60,000 lines. Skipped 1 line as too long: line 30001.");
        assertThat(browser.texts("#sources td")).containsExactly("192.0.2.9", "60,000");
        assertThat(focused()).isEqualTo("file");
    }

    @Test
    @Tag("long")
    void showsWhyAFileIsRefusedAndNoFiguresForIt() throws IOException {
        Path image = directory.resolve("photo.png");
        ImageIO.write(new BufferedImage(8, 8, BufferedImage.TYPE_INT_RGB), "png", image.toFile());
        upload(failure("192.0.2.7"));
        awaitText("#uploadStatus", "counted 1 line.");

        browser.find("#file").sendKeys(image.toString());
        awaitText("#uploadStatus", "photo.png: no result. The file is binary data");
        assertThat(browser.texts(".totals dd, #sources td")).containsExactly("–", "–", "–");

        Path unmarked = Files.writeString(directory.resolve("wide.log"), failure("192.0.2.7"), UTF_16LE);
        browser.find("#file").sendKeys(unmarked.toString());
        awaitText("#uploadStatus", "wide.log: no result. The file seems to be UTF-16 without a byte order mark.");

        upload("");
        awaitText("#uploadStatus", "auth.log: no result. The file is empty.");
    }

    @Test
    @Tag("long")
    void countsInteractiveLoginsAndWarnsIfMostLinesAreUnparsed() throws IOException {
        String interactive = failure("192.0.2.5").replace("password", "keyboard-interactive/pam");
        upload(interactive.repeat(3));
        awaitText("#uploadStatus[data-tone=good]", "counted 3 lines.");
        assertThat(browser.texts("#sources td")).containsExactly("192.0.2.5", "3");

        upload(interactive + "another format\n".repeat(9));
        awaitText("#uploadStatus[data-tone=warn]", "counted 10 lines. Could not parse 9 of them");
    }

    @Test
    @Tag("long")
    void runWhileAnotherRunGoesOnShowsTheSettingsThatRan() {
        awaitEarlierRun();
        RestClient.create()
                .post()
                .uri(address + "benchmarks")
                .body(Map.of("scenarios", List.of("rate-limited"), "threads", 3, "millis", 700))
                .retrieve()
                .toBodilessEntity();

        browser.find("#run").click();

        awaitText("#runStatus", "It ran with N = 3, for 700 ms a trial.");
        assertThat(Stream.of("scenario", "threads", "millis"))
                .map(name -> browser.find("[name=" + name + "]").getDomProperty("value"))
                .containsExactly("rate-limited", "3", "700");
    }

    @Test
    @Tag("long")
    void warnsBeforeLeavingAnUploadAndThenSaysThatOnlyPartIsCounted() throws IOException {
        assertThat(asksBeforeLeaving()).isFalse();
        logs.pause();
        try {
            upload(failure("192.0.2.8").repeat(20_000));
            awaitText("#uploadStatus", "the pipeline is full");
            assertThat(asksBeforeLeaving()).isTrue();

            browser.open(address); // The driver answers the browser's question with "Leave".
            awaitText("#uploadStatus", "auth.log: only part of it is counted.");
            assertThat(browser.texts("#files td")).startsWith("auth.log", "partial");
        } finally {
            logs.resume();
        }
    }

    @Test
    @Tag("long")
    void showsTheRunningBenchmarkAfterAReload() {
        startBenchmark("rate-limited", 600);
        awaitText("#runStatus", "Running: trial");

        browser.open(address);

        // On a slow machine the run may be over by now; the page shows it either way.
        browser.eventually(() -> assertThat(text("#runStatus")).containsPattern("Running: trial . of 4|Done"));
        assertThat(browser.find("[name=scenario]").getDomProperty("value")).isEqualTo("rate-limited");
        awaitText("#runStatus", "Done.");
        assertThat(browser.texts("#charts h3")).containsExactly("Rate-limited");
    }

    @Test
    @Tag("long")
    void saysWhenTheApplicationIsAwayAndRecovers(@Autowired WebServerApplicationContext context) throws Exception {
        Connector connector =
                ((TomcatWebServer) context.getWebServer()).getTomcat().getConnector();
        connector.setPort(port);
        browser.resize(320, 700);
        connector.stop();
        try {
            awaitText("#outage", "The application is not answering");
            upload(failure("192.0.2.6"));
            awaitText("#uploadStatus", "no result. The application did not answer");
            assertThat(browser.scrollsSideways()).isFalse();
            browser.screenshot("home-page-away-phone");
        } finally {
            connector.start();
        }

        browser.eventually(() -> assertThat(browser.texts("#outage")).isEmpty());
    }

    /** Waits until the page shows any earlier run, which fills in the form. */
    private void awaitEarlierRun() {
        if (RestClient.create()
                .get()
                .uri(address + "benchmarks")
                .retrieve()
                .body(JsonNode.class)
                .has(0)) {
            awaitText("#runStatus", "Done.");
        }
    }

    private void startBenchmark(String scenario, int millis) {
        awaitEarlierRun();
        browser.find("option[value='" + scenario + "']").click();
        browser.find("[name=millis]").clear();
        browser.find("[name=millis]").sendKeys(String.valueOf(millis));
        browser.find("#run").click();
    }

    private void upload(String content) throws IOException {
        browser.find("#file")
                .sendKeys(Files.writeString(directory.resolve("auth.log"), content)
                        .toString());
    }

    private static boolean asksBeforeLeaving() {
        return (Boolean) browser.run("return !dispatchEvent(new Event('beforeunload', {cancelable: true}))");
    }

    private static Object focused() {
        return browser.run("return document.activeElement.id");
    }

    private static String failure(String source) {
        return "Jan  2 03:04:05 web-1 sshd[7]: Failed password for root from " + source + " port 50000 ssh2\n";
    }

    private static String text(String selector) {
        return browser.find(selector).getText();
    }

    private static void awaitText(String selector, String part) {
        browser.awaitText(selector, part);
    }
}
