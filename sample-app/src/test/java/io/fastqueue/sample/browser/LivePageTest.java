package io.fastqueue.sample.browser;

import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.IQueue;
import io.fastqueue.QueueBuilder;
import io.fastqueue.pipeline.Pipeline;
import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;

/** The page at {@code /actuator/fastqueueui}, in a browser. */
class LivePageTest {

    private static final String MARKUP = "<img src=x onerror=alert(1)>";

    @RegisterExtension
    static final Browser browser = new Browser();

    private ConfigurableApplicationContext application;
    private String address;

    /** Sets strict security headers, and turns every request away while its status is not 200. */
    static class Gate implements Filter {
        volatile int status = 200;

        @Override
        public void doFilter(ServletRequest request, ServletResponse response, FilterChain chain)
                throws IOException, ServletException {
            HttpServletResponse http = (HttpServletResponse) response;
            http.setHeader("Content-Security-Policy", "default-src 'self'");
            http.setHeader("X-Content-Type-Options", "nosniff");
            http.setStatus(status);
            if (http.getStatus() == 200) {
                chain.doFilter(request, response);
            }
        }
    }

    static class MarkupInNames {
        @Bean(MARKUP)
        IQueue<String> queue() {
            return QueueBuilder.<String>named(MARKUP).build();
        }

        @Bean
        Pipeline pipeline(@Qualifier(MARKUP) IQueue<String> queue) {
            return Pipeline.from("<i>pipeline</i>", queue).sink("<i>stage</i>", element -> {});
        }
    }

    /** Its rate lets one element into the pager, and holds the others back. */
    static class Branches {
        @Bean
        IQueue<String> lines() {
            IQueue<String> lines = QueueBuilder.<String>named("lines").build();
            lines.tryPushBulk(List.of("error a", "error b", "info c"));
            return lines;
        }

        @Bean
        Pipeline logs(IQueue<String> lines) {
            return Pipeline.from("logs", lines)
                    .traceEvery(1)
                    .map("parse", String::strip)
                    .branch(side -> side.filter("errors", line -> line.startsWith("error"))
                            .branch(nested -> nested.sink("pager", line -> {}, stage -> stage.rate(0.001, 1)))
                            .sink("count", line -> {}))
                    .map("enrich", String::strip)
                    .branch(side -> side.sink("archive", line -> {}))
                    .sink("index", line -> {});
        }
    }

    @AfterEach
    void stop() {
        if (application != null) {
            application.close();
        }
    }

    @Test
    void showsMovingNumbersTheBottleneckAndNamesAsText() throws IOException {
        start(List.of(), BusyApplication.class, BusyApplication.Traffic.class, MarkupInNames.class);
        browser.open(address);

        browser.eventually(() ->
                assertThat(browser.texts(".queue h3")).containsExactlyInAnyOrder("orders", "audit", "lines", MARKUP));
        assertThat(browser.texts(".pipeline h3")).containsExactlyInAnyOrder("logs", "<i>pipeline</i>");
        assertThat(browser.texts(".stage h4"))
                .containsSequence("parse", "select", "enrich", "alert")
                .contains("<i>stage</i>");

        long handled = handled();
        browser.eventually(() -> {
            assertThat(handled()).isGreaterThan(handled);
            assertThat(browser.texts(".totals [data-field=in]").get(0)).matches("[1-9][\\d.]*K?/s");
            assertThat(browser.texts(".stage .title:has([data-field=mark]:not([hidden])) h4"))
                    .containsExactly("enrich");
            assertThat(browser.texts(".queue .badge")).contains("evicting", "full by slots");
            assertThat(browser.texts(".queue .facts div"))
                    .contains("Peak depth8,192")
                    .anyMatch(text -> text.matches("Wait .*s"));
            assertThat(browser.texts("[data-field=oldest]")).anyMatch(text -> text.endsWith("s"));
            assertThat(browser.texts(".u-value")).anyMatch(value -> value.matches("[1-9][\\d.]*K?/s"));
        });
        assertThat(browser.texts(".chart canvas")).hasSize(4 * 3);
        assertThat(browser.texts(".queue button"))
                .as("buttons without the endpoint")
                .isEmpty();
        assertThat(browser.texts("body").get(0)).doesNotContain(BusyApplication.ELEMENT, "NaN", "undefined");
        browser.screenshot("live-page-light");

        browser.find("[data-field=hideHealthy]").click();
        assertThat(browser.texts(".queue h3")).contains("audit").doesNotContain(MARKUP);
        browser.find("[data-field=hideHealthy]").click();

        String light = browser.find("body").getCssValue("background-color");
        browser.prefer("dark");
        assertThat(browser.find("body").getCssValue("background-color")).isNotEqualTo(light);
        browser.resize(360, 900);
        browser.eventually(() -> assertThat(browser.scrollsSideways()).isFalse());
        browser.screenshot("live-page-dark-phone");
        browser.assertQuietAndWithin(address);
    }

    @Test
    void drawsEachBranchBelowTheLineThatItLeaves() throws IOException {
        start(List.of("fastqueue.shutdown-timeout=100ms"), Branches.class);
        browser.open(address);

        browser.awaitText(".bottleneck h4", "pager");
        String main = ".tree > .line";
        String side = main + " > .sides > .line";
        String nested = side + " > .sides > .line";
        assertThat(browser.texts(main + " > .stages h4")).containsExactly("parse", "enrich", "index");
        assertThat(browser.texts(side + " > .stages h4")).containsExactly("errors", "count", "archive");
        assertThat(browser.texts(nested + " > .stages h4")).containsExactly("pager");
        assertThat(browser.texts(".line > .label"))
                .containsExactly("Branch after parse", "Branch after errors", "Branch after enrich");
        browser.eventually(() -> {
            assertThat(browser.texts(".bottleneck dl div")).contains("Rate limit0.001/s, reached");
            assertThat(browser.texts(".pipeline > .facts div")).contains("Completed by the main line3");
            assertThat(browser.texts(".traces summary")).isNotEmpty();
        });

        browser.find(".traces summary").click();
        assertThat(browser.texts(".traces th"))
                .containsExactly(
                        "Element",
                        "parse",
                        "↳ errors",
                        "↳ pager",
                        "↳ count",
                        "enrich",
                        "↳ archive",
                        "index",
                        "With waits");
        browser.eventually(
                () -> assertThat(browser.texts(".traces td:first-child")).containsExactlyInAnyOrder("#0", "#2"));
        browser.resize(1280, 1200);
        browser.screenshot("live-page-branches");
        browser.resize(320, 2000);
        browser.eventually(() -> assertThat(browser.scrollsSideways()).isFalse());
        browser.screenshot("live-page-branches-phone");
        browser.assertQuietAndWithin(address);
    }

    @Test
    @Tag("long")
    void chartsOnlyTheOpenOnesOfManyQueuesAndFindsOneByName() {
        start(queues(200));
        browser.open(address);
        browser.eventually(() -> assertThat(browser.texts(".queue h3")).hasSize(200));
        browser.eventually(() -> assertThat(browser.texts(".chart canvas")).hasSize(4 * 3));

        browser.find("[data-field=filter]").sendKeys("Tenant-177");
        assertThat(browser.texts(".queue h3")).containsExactly("tenant-177");
        assertThat(browser.texts(".chart canvas")).isEmpty();
        browser.find(".queue:not([hidden]) summary").click();
        browser.eventually(() ->
                assertThat(browser.texts(".chart figcaption")).containsExactly("Depth", "Throughput", "Refusals"));

        browser.find("[data-field=filter]").sendKeys("x");
        assertThat(browser.texts(".empty")).containsExactly("No queue matches.");
        browser.assertQuietAndWithin(address);
    }

    @Test
    @Tag("long")
    void saysWhenThereAreNoQueuesAndWhenTheApplicationStopsAnswering() {
        start(queues(0));
        browser.open(address);
        browser.awaitText(".empty", "has no queues");
        browser.assertQuietAndWithin(address);

        Gate gate = application.getBean(Gate.class);
        gate.status = 401;
        browser.awaitText(".outage", "sign in again");
        assertThat(browser.texts(".status")).containsExactly("Signed out");
        gate.status = 503;
        browser.awaitText(".outage", "status 503");
        gate.status = 200;
        browser.awaitText(".status", "Live");
        assertThat(browser.texts(".outage")).isEmpty();

        application.close();
        browser.awaitText(".outage", "is not answering");
        assertThat(browser.texts(".status")).containsExactly("Offline");
    }

    @Test
    @Tag("long")
    void showsTroubleWithKafka() throws IOException {
        // A port of our own that never answers.
        try (ServerSocket silent = new ServerSocket(0, 50, InetAddress.getLoopbackAddress())) {
            start(List.of(
                    "spring.kafka.bootstrap-servers=127.0.0.1:" + silent.getLocalPort(),
                    "fastqueue.queues.orders.implementation=kafka",
                    "fastqueue.queues.orders.type=java.lang.String",
                    "fastqueue.queues.orders.kafka.group=" + MARKUP));
            browser.open(address);

            browser.awaitText(".queue .badge", "storage trouble");
            assertThat(browser.texts(".queue .facts div"))
                    .contains("Topicorders", "Group" + MARKUP, "Dead letter topicorders-dlt", "Unsent0")
                    .anyMatch(text -> text.startsWith("Troublecannot reach Kafka"));
            browser.screenshot("live-page-kafka");
            application.close();
        }
    }

    @Test
    @Tag("long")
    void showsTheFilesOfADiskQueue(@TempDir Path directory) {
        start(List.of(
                "fastqueue.queues.orders.implementation=disk",
                "fastqueue.queues.orders.type=java.lang.String",
                "fastqueue.queues.orders.disk.directory=" + directory));
        browser.open(address);

        browser.eventually(() -> assertThat(browser.texts(".queue .facts div"))
                .contains("Kinddisk, reject", "Damaged0")
                .anyMatch(text -> text.matches("Max file bytes4.GB"))
                .anyMatch(text -> text.startsWith("Folder") && text.endsWith("orders")));
        assertThat(browser.texts(".queue .badge")).isEmpty();
        application.close();
    }

    private static long handled() {
        String fact = browser.texts(".queue .facts div").stream()
                .filter(text -> text.startsWith("Handled"))
                .findFirst()
                .orElseThrow();
        return Long.parseLong(fact.replaceAll("\\D", ""));
    }

    private static List<String> queues(int count) {
        return IntStream.range(0, count)
                .mapToObj(i -> "fastqueue.queues.tenant-" + i + ".capacity=8192")
                .toList();
    }

    /** Starts an application that exposes the page alone. */
    private void start(List<String> properties, Class<?>... sources) {
        application = PageApplication.start(
                properties,
                Stream.concat(Stream.of(Gate.class), Stream.of(sources)).toArray(Class<?>[]::new));
        address = PageApplication.origin(application) + "/actuator/fastqueueui";
    }
}
