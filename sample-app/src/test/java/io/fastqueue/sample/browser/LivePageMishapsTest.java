package io.fastqueue.sample.browser;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fastqueue.IQueue;
import io.fastqueue.worker.DeadLetter;
import io.fastqueue.worker.QueueConsumer.State;
import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.context.ConfigurableApplicationContext;

/** The live page when things change under the operator's hands: restarts, new dead letters, double clicks and proxies. */
@Tag("long")
class LivePageMishapsTest {

    private static final String IDS = ".letters dl div:first-child dd";
    private static final String LIST = ".dead-letters:not([hidden]) summary";
    private static final String FIRST = ".letters li:first-child ";
    private static final String ALL = ".dead-letters > .row ";
    private static final String NOTICE = ".notice p";

    @RegisterExtension
    static final Browser browser = new Browser();

    private static ConfigurableApplicationContext application;
    private static Webhooks hooks;
    private static Proxy proxy;

    /** Stands for a proxy, which may give up on a write, or let no poll through. */
    static class Proxy implements Filter {
        final AtomicInteger writes = new AtomicInteger();
        volatile boolean givesUp;
        volatile boolean passesPolls = true;

        @Override
        public void doFilter(ServletRequest request, ServletResponse response, FilterChain chain)
                throws IOException, ServletException {
            boolean isWrite = ((HttpServletRequest) request).getMethod().equals("POST");
            if (isWrite) {
                writes.incrementAndGet();
            }
            if (isWrite ? givesUp : !passesPolls && "data.json".equals(request.getParameter("file"))) {
                ((HttpServletResponse) response).setStatus(504);
            } else {
                chain.doFilter(request, response);
            }
        }
    }

    @BeforeAll
    static void start() {
        start(0);
    }

    private static void start(int port) {
        application = PageApplication.start(
                List.of(
                        PageApplication.WITH_ENDPOINT,
                        PageApplication.WRITABLE,
                        "server.port=" + port,
                        "logging.level.io.fastqueue.worker=off",
                        "management.endpoint.fastqueue.show-errors=always",
                        "fastqueue.queues.a.capacity=8192",
                        "fastqueue.queues.b.capacity=8192"),
                Webhooks.class,
                Proxy.class);
        hooks = application.getBean(Webhooks.class);
        proxy = application.getBean(Proxy.class);
    }

    @AfterAll
    static void stop() {
        application.close();
    }

    @BeforeEach
    void resetTheProxy() {
        proxy.givesUp = false;
        proxy.passesPolls = true;
        proxy.writes.set(0);
    }

    private static void open() {
        browser.open(PageApplication.origin(application) + "/actuator/fastqueueui");
        browser.awaitText(".status", "Live");
    }

    private static void openWith(int ioExceptions, int timeouts) {
        hooks.fail(ioExceptions, timeouts);
        open();
        browser.click(LIST);
        awaitListed(ioExceptions + timeouts);
    }

    private static void awaitListed(int count) {
        browser.eventually(() -> assertThat(browser.texts(ALL + "p"))
                .singleElement()
                .asString()
                .startsWith(String.format(Locale.ENGLISH, "%,d listed", count)));
    }

    /** Leaves the page with what it shows now. */
    private static void stopThePolls() {
        proxy.passesPolls = false;
        browser.awaitText(".status", "Offline");
    }

    /** Waits until the page has shown an answer that it asked for after this call began. */
    private static void awaitNextPoll() {
        browser.run("""
                const data = server.data;
                return new Promise(resolve => server.data = () => (server.data = data)().finally(() => setTimeout(resolve)))""");
    }

    private static List<String> keptIds() {
        return hooks.listener().deadLetters().list().stream()
                .map(DeadLetter::id)
                .map(String::valueOf)
                .toList();
    }

    /** Outweighs the failures of earlier tests, so that the trouble {@code failing} ends. */
    private static void succeed(int count) {
        hooks.queue().tryPushBulk(Collections.nCopies(count, "fine"));
    }

    /** Has a quarter of the calls fail, which is too few for the trouble {@code failing}. */
    private static void failAQuarter(int deadLetters) {
        hooks.fail(0, 0);
        for (int i = 0; i < deadLetters; i++) {
            hooks.queue().tryPushBulk(List.of("fine", "fine", "fine", "bad"));
        }
        succeed(200);
        await().atMost(Duration.ofSeconds(60))
                .until(() -> hooks.listener().stats().deadLetters() == deadLetters);
    }

    @Test
    void aListThatStaysOpenOverARestartDiscardsNothingUnseenAndIsReadAgain() {
        openWith(2, 0);
        browser.click(".letters li:nth-child(2) [data-field=discard]");

        int port = URI.create(PageApplication.origin(application)).getPort();
        application.close();
        start(port);
        hooks.fail(2, 0);
        browser.eventually(() -> assertThat(browser.texts(IDS)).isEqualTo(keptIds()));
        browser.click("dialog [value=discard]");

        browser.awaitText(NOTICE + "[data-tone=warn]", "Nothing to discard: hooks no longer has those dead letters.");
        assertThat(keptIds()).hasSize(2);
    }

    @Test
    void aDoubleClickReplaysOneRowAndNotTheNext() {
        openWith(3, 0);
        hooks.mended = true;

        browser.doubleClick(FIRST + "[data-field=replay]", () -> awaitListed(2));
        assertThat(browser.texts(".letters [data-field=replay]:hover"))
                .as("the next row's button")
                .hasSize(1);
        awaitNextPoll();

        assertThat(proxy.writes).hasValue(1);
        assertThat(keptIds()).hasSize(2);
    }

    @Test
    void discardAllTakesOnlyThoseThatWereListedAndCounted() {
        openWith(2, 0);
        List<String> seen = keptIds();
        stopThePolls();
        hooks.failMore(1, 0);

        browser.click(ALL + "[data-field=discard]");
        browser.awaitText("#question", "Discard 2 dead letters of hooks?");
        hooks.failMore(1, 0);
        browser.click("dialog [value=discard]");

        browser.awaitText(NOTICE, "Discarded 2 dead letters of hooks.");
        assertThat(keptIds()).hasSize(2).doesNotContainAnyElementsOf(seen);
    }

    @Test
    void manyDeadLettersShowOnTheRowAndInTheTotalsAndGoWithOneClick() throws IOException {
        failAQuarter(2002);
        open();

        browser.awaitText(".queue .badge", "2,002 dead letters");
        assertThat(browser.texts(".totals [data-field=deadLetters]")).containsExactly("2,002");
        assertThat(browser.texts(".queue h3")).first().isEqualTo("hooks");
        browser.screenshot("live-page-dead-letter-mark");

        browser.click(LIST);
        browser.click(ALL + "[data-field=discard]");
        browser.awaitText("#question", "Discard 2,002 dead letters of hooks?");
        browser.click("dialog [value=discard]");
        browser.awaitText(NOTICE, "Discarded 2,002 dead letters of hooks.");
        assertThat(keptIds()).isEmpty();
    }

    @Test
    void aRowStaysWhereItIsWhileItsListIsOpen() {
        openWith(2, 0);
        hooks.mended = true;
        IQueue<String> other = queue("a");
        other.tryPushBulk(Collections.nCopies(100, "waiting"));
        try {
            browser.click(".groups [data-field=replay]");
            awaitListed(0);
            succeed(200);
            browser.eventually(() -> assertThat(browser.texts(".badge"))
                    .anyMatch(text -> text.startsWith("backlog"))
                    .doesNotContain("failing"));
            assertThat(browser.texts(".queue h3")).first().isEqualTo("hooks");

            browser.click(LIST);
            browser.eventually(
                    () -> assertThat(browser.texts(".queue h3")).first().isEqualTo("a"));
        } finally {
            other.tryPopBulk(100);
        }
    }

    @Test
    void deadLettersThatFailAgainReturnToTheList() {
        openWith(2, 0);
        hooks.listener().pause();
        try {
            browser.click(ALL + "[data-field=replay]");
            awaitListed(0);
        } finally {
            hooks.listener().resume();
        }

        awaitListed(2);
        assertThat(browser.texts(IDS)).isEqualTo(keptIds());
    }

    @Test
    void aWrappedErrorShowsItsRootCause() throws IOException {
        openWith(1, 0);

        hooks.queue().push("wrapped");

        browser.eventually(() -> assertThat(browser.texts(".letters dl div"))
                .contains("MessageNot sent", "Root causejava.io.IOException: " + Webhooks.MESSAGE));
        browser.screenshot("live-page-root-cause");
    }

    @Test
    void aReplayOfNoneAndAProxysTimeoutEachGetATrueMessage() {
        openWith(2, 0);
        stopThePolls();
        hooks.listener().deadLetters().discard(List.of(Long.valueOf(keptIds().get(0))));

        browser.click(FIRST + "[data-field=replay]");
        browser.awaitText(NOTICE + "[data-tone=warn]", "Nothing to replay");
        awaitListed(1);

        proxy.givesUp = true;
        browser.click(FIRST + "[data-field=replay]");
        browser.awaitText(NOTICE, "The request to replay hooks may or may not have been carried out.", "status 504");
    }

    @Test
    void aStoppedListenerHasAStartButton() {
        hooks.listener().stop(Duration.ofSeconds(10));
        open();

        browser.awaitText("[data-field=control]", "Start the listener");
        browser.click(".controls:not([hidden]) button");

        browser.awaitText(NOTICE, "Started hooks.");
        assertThat(hooks.listener().state()).isEqualTo(State.RUNNING);
    }

    /** The answers are the application's own, with the counter and the clock of a steady 100 pushes a second. */
    @Test
    void neitherALateAnswerNorARestartDrawsASpike() {
        open();

        Object rates = browser.run("""
                const first = await server.data();
                const rateAt = (seconds, pushed, run = first.run) => {
                  const answer = structuredClone({...first, run, clockMillis: first.clockMillis + 1000 * seconds});
                  answer.queues.b.pushed = pushed;
                  show(answer);
                  return document.querySelector('.totals [data-field=in]').textContent;
                };
                rateAt(0, 0);
                return [rateAt(1, 100), rateAt(5, 500), rateAt(6, 9000, 'next'), rateAt(7, 9100, 'next')]""");

        assertThat(rates).isEqualTo(List.of("100/s", "100/s", "–", "100/s"));
    }

    @SuppressWarnings("unchecked")
    private static IQueue<String> queue(String name) {
        return application.getBean(name, IQueue.class);
    }
}
