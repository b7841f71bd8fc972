package io.fastqueue.sample.browser;

import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.IQueue;
import io.fastqueue.QueueBuilder;
import io.fastqueue.pipeline.Pipeline;
import io.fastqueue.spring.listener.QueueListener;
import io.fastqueue.spring.listener.QueueListeners;
import java.io.IOException;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;

/** How the live page shows queues in trouble, beside a read-only endpoint. */
@Tag("long")
class LivePageTroublesTest {

    @RegisterExtension
    static final Browser browser = new Browser();

    private static ConfigurableApplicationContext application;

    static class Backlogs {
        /** Few of its slots are in use, but nearly all of its bytes. */
        @Bean
        static IQueue<String> images() {
            IQueue<String> images = QueueBuilder.<String>named("images")
                    .capacity(8192)
                    .maxBytes(100 * 1024, String::length)
                    .build();
            images.tryPushBulk(Collections.nCopies(99, "x".repeat(1024)));
            return images;
        }

        @Bean
        static IQueue<String> lines() {
            IQueue<String> lines = QueueBuilder.<String>named("lines")
                    .capacity(8192)
                    .rate(5)
                    .burst(1)
                    .build();
            lines.tryPushBulk(Collections.nCopies(8000, BusyApplication.ELEMENT));
            return lines;
        }

        @Bean
        Pipeline logs(IQueue<String> lines) {
            return Pipeline.from("logs", lines).map("parse", String::strip).sink("index", line -> {});
        }

        @QueueListener("mail")
        void send(String mail) {}

        @QueueListener("zones")
        void update(String zone) {
            throw new IllegalStateException();
        }
    }

    @BeforeAll
    static void start() {
        application = PageApplication.start(
                List.of(
                        PageApplication.WITH_ENDPOINT,
                        "fastqueue.shutdown-timeout=100ms",
                        "fastqueue.queues.a.capacity=8192",
                        "fastqueue.queues.b.capacity=8192",
                        "fastqueue.queues.c.capacity=8192",
                        "fastqueue.queues.d.capacity=8192",
                        "fastqueue.queues.mail.capacity=65536",
                        "fastqueue.queues.zones.listener.max-dead-letters=1"),
                Webhooks.class,
                Backlogs.class);
        application.getBean(Webhooks.class).fail(20, 0);
    }

    @AfterAll
    static void stop() {
        application.close();
    }

    @BeforeEach
    void open() {
        browser.open(PageApplication.origin(application) + "/actuator/fastqueueui");
    }

    @Test
    void troubledQueuesComeFirstAndOpenAndFitAPhone() throws IOException {
        browser.awaitText("[data-field=troubled]", "3 of 9");
        assertThat(browser.texts(".queue h3").subList(0, 3)).containsExactlyInAnyOrder("hooks", "images", "lines");
        assertThat(browser.texts(".queue.troubled[open]")).hasSize(3);
        browser.resize(1280, 1400);
        browser.screenshot("live-page-troubles");

        browser.resize(320, 2400);
        browser.eventually(() -> assertThat(browser.scrollsSideways()).isFalse());
        browser.screenshot("live-page-troubles-phone");
        browser.assertQuietAndWithin(PageApplication.origin(application));
    }

    @Test
    void aListenerThatFailsEveryElementIsFailingAndAReadOnlyEndpointOffersNoWrites() {
        String hooks = row("hooks");
        browser.awaitText(hooks + ".badge:first-child", "failing");
        browser.awaitText(hooks + ".troubles li", "every call", "java.io.IOException", "replay");

        browser.click(hooks + ".dead-letters summary");
        browser.awaitText(hooks + ".groups p", "20 × java.io.IOException");
        assertThat(browser.texts("main button")).containsExactly("Refresh", "Previous", "Next");
        assertThat(browser.texts("body").get(0)).doesNotContain(Webhooks.MESSAGE, BusyApplication.ELEMENT);
    }

    @Test
    void aQueueFullByBytesSaysBytesAndShowsThem() {
        String images = row("images");
        browser.awaitText(images + ".badge:first-child", "full by bytes");
        browser.awaitText(images + ".troubles li:first-child", "99% full", "bytes", "max-bytes");
        assertThat(browser.texts(images + ".bytes :is(b, small)")).containsExactly("99\u00a0KB", "of 100\u00a0KB");
        assertThat(browser.find(images + ".meter [data-tone=warn]").getDomAttribute("style"))
                .startsWith("width: 99");
    }

    @Test
    void theRateLimitOfItsQueueIsTheBottleneckOfAnIdlePipeline() {
        browser.awaitText(".throttled", "The bottleneck is the rate limit of its queue, lines.");
        assertThat(browser.texts(".bottleneck")).isEmpty();
        browser.awaitText(row("lines") + ".troubles li:first-child", "rate limit of 5/s");
    }

    @Test
    void aLoweredRateMarksTheRowLongBeforeItIsATrouble() throws IOException {
        String row = row("mail");
        IQueue<String> mail = queue("mail");
        ScheduledExecutorService producer = Executors.newSingleThreadScheduledExecutor();
        Future<?> pushes =
                producer.scheduleAtFixedRate(() -> mail.push(BusyApplication.ELEMENT), 0, 5, TimeUnit.MILLISECONDS);
        try {
            mail.setRate(10);

            browser.awaitText(row + ".badge", "backlog growing");
            browser.click(row + "> summary");
            browser.awaitText(row + ".troubles li", "rate limit of 10/s", "fastqueue.queues.mail.rate");
            assertThat(browser.texts(".queue h3")).containsSubsequence("mail", "a");
            browser.screenshot("live-page-backlog");
        } finally {
            pushes.cancel(false);
            producer.shutdown();
            mail.setRate(0);
            browser.eventually(() -> assertThat(browser.texts(row + ".badge")).isEmpty());
        }
    }

    @Test
    void keepsTheFocusAndTheSelectionWhenARowMovesUpAndDown() {
        String zones = row("zones");
        browser.awaitText("[data-field=troubled]", "3 of 9");
        assertThat(browser.texts(".queue h3")).last().isEqualTo("zones");
        assertThat(browser.texts(zones + ".facts")).as("closed").isEmpty();
        browser.run("document.querySelector(arguments[0]).focus()", zones + "> summary");
        select(zones + "h3", 1, 4);

        queue("zones").tryPushBulk(List.of("a", "b"));
        browser.awaitText(zones + ".troubles li", "is blocked");
        assertThat(browser.texts(".queue h3").subList(0, 4)).contains("zones");
        assertThat(browser.texts(":focus h3")).containsExactly("zones");
        assertThat(selection()).isEqualTo("one");

        browser.eventually(() -> {
            application.getBean(QueueListeners.class).of("zones").deadLetters().discard();
            assertThat(browser.texts(".queue h3")).last().isEqualTo("zones");
        });
        assertThat(browser.texts(":focus h3")).containsExactly("zones");
        assertThat(selection()).isEqualTo("one");
    }

    @Test
    void keepsASelectionInASentenceWhoseFiguresChange() {
        String cause = row("lines") + ".troubles li:first-child b";
        browser.awaitText(cause, "full");
        select(cause, 0, 13);
        List<String> before = browser.texts(cause);

        browser.eventually(() -> assertThat(browser.texts(cause)).isNotEqualTo(before));
        assertThat(selection()).isEqualTo("Queue 'lines'");
    }

    /** Returns the start of a selector for what is in a queue's row. CSS cannot match text, so it gives the row an id. */
    private static String row(String name) {
        browser.eventually(() -> assertThat(browser.texts(".queue h3")).contains(name));
        browser.run("""
                [...document.querySelectorAll('.queue')]
                    .find(row => row.querySelector('h3').textContent === arguments[0]).id = arguments[0]""", name);
        return "#" + name + " ";
    }

    private static void select(String selector, int from, int to) {
        browser.run("""
                const text = document.querySelector(arguments[0]).firstChild;
                getSelection().setBaseAndExtent(text, arguments[1], text, arguments[2])""", selector, from, to);
    }

    private static Object selection() {
        return browser.run("return getSelection().toString()");
    }

    @SuppressWarnings("unchecked")
    private static IQueue<String> queue(String name) {
        return application.getBean(name, IQueue.class);
    }
}
