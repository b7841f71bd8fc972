package io.fastqueue.sample.browser;

import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.worker.QueueConsumer.State;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.openqa.selenium.Keys;
import org.springframework.context.ConfigurableApplicationContext;

/** Dead letters and writes on the live page, with Actuator on a port and paths of its own. */
@Tag("long")
class LivePageActionsTest {

    private static final String IDS = ".letters dl div:first-child dd";
    private static final String PAUSE = "[data-field=control]";

    @RegisterExtension
    static final Browser browser = new Browser();

    private static ConfigurableApplicationContext application;
    private static Webhooks hooks;
    private static String actuator;

    @BeforeAll
    static void start() {
        application = PageApplication.start(
                List.of(
                        PageApplication.WITH_ENDPOINT,
                        PageApplication.WRITABLE,
                        "management.endpoint.fastqueue.show-errors=always",
                        "management.server.port=0",
                        "management.server.address=127.0.0.1",
                        "management.server.base-path=/inner",
                        "management.endpoints.web.base-path=/manage",
                        "management.endpoints.web.path-mapping.fastqueueui=pages/live",
                        "management.endpoints.web.path-mapping.fastqueue=api/queues"),
                Webhooks.class);
        hooks = application.getBean(Webhooks.class);
        actuator = "http://127.0.0.1:" + application.getEnvironment().getRequiredProperty("local.management.port")
                + "/inner/manage/";
    }

    @AfterAll
    static void stop() {
        application.close();
    }

    @BeforeEach
    void openTheDeadLetters() {
        hooks.fail(10, 2);
        browser.open(actuator + "pages/live");
        browser.click(".dead-letters summary");
        browser.eventually(() -> assertThat(browser.texts(IDS)).hasSize(10));
    }

    @Test
    void groupsDeadLettersByErrorAndListsThemInPages() throws IOException {
        assertThat(browser.texts(".groups p"))
                .containsExactly("10 × java.io.IOException", "2 × java.util.concurrent.TimeoutException");
        assertThat(browser.texts(".letters li:first-child dl div"))
                .contains("Attempts1", "Errorjava.io.IOException", "Message" + Webhooks.MESSAGE)
                .anyMatch(text -> text.matches("Time.*\\d\\d:\\d\\d:\\d\\d"));
        assertThat(browser.texts("body").get(0)).doesNotContain(BusyApplication.ELEMENT, "NaN", "undefined");
        List<String> first = browser.texts(IDS);
        browser.screenshot("live-page-dead-letters");

        browser.resize(320, 1400);
        browser.click("[data-field=next]");
        browser.awaitText("[data-field=pageNumber]", "Page 2");
        assertThat(browser.texts(IDS)).hasSize(2).doesNotContainAnyElementsOf(first);
        assertThat(browser.scrollsSideways()).isFalse();
        browser.screenshot("live-page-dead-letters-phone");

        browser.click("[data-field=previous]");
        browser.eventually(() -> assertThat(browser.texts(IDS)).isEqualTo(first));
        browser.assertQuietAndWithin(actuator);
    }

    @Test
    void replaysOneLetterAGroupOrAll() {
        hooks.mended = true;

        browser.click(".letters li:nth-child(2) [data-field=replay]");
        browser.awaitText(".notice p", "Replayed 1 dead letter of hooks.");
        browser.eventually(() -> assertThat(hooks.delivered).containsExactly(BusyApplication.ELEMENT + " 1"));
        browser.awaitText(".groups li:first-child p", "9 ×");
        assertThat(browser.texts(":focus")).singleElement().asString().startsWith("Dead letters");

        browser.click(".groups li:nth-child(2) [data-field=replay]");
        browser.awaitText(".groups p", "9 × java.io.IOException");
        browser.eventually(
                () -> assertThat(hooks.delivered).hasSize(3).last().asString().endsWith("slow"));

        browser.click(".dead-letters > .row [data-field=replay]");
        browser.awaitText(".notice p", "Replayed 9 dead letters of hooks.");
        browser.eventually(() -> assertThat(hooks.delivered).hasSize(12));
        browser.assertQuietAndWithin(actuator);
    }

    @Test
    void discardsOnlyAfterAConfirmation() throws IOException {
        browser.resize(320, 700);
        browser.click(".groups li:nth-child(2) [data-field=discard]");
        browser.awaitText("#question", "2 dead letters of hooks that failed with java.util.concurrent.Timeout");
        browser.screenshot("live-page-confirmation-phone");
        browser.click("dialog [value=discard]");
        browser.awaitText(".notice p", "Discarded 2 dead letters of hooks.");
        browser.awaitText(".groups p", "10 × java.io.IOException");

        for (Keys refusal : List.of(Keys.ESCAPE, Keys.ENTER)) {
            browser.click(".dead-letters > .row [data-field=discard]");
            browser.awaitText("dialog :focus", "Cancel");
            browser.find("dialog :focus").sendKeys(refusal);
        }

        browser.click(".letters li:first-child [data-field=discard]");
        browser.click("dialog [value=discard]");
        browser.awaitText(".notice p", "Discarded 1 dead letter of hooks.");
        assertThat(hooks.listener().stats().deadLetters()).isEqualTo(9);
        assertThat(hooks.delivered).isEmpty();
    }

    @Test
    void pausesAndResumesWithOneButtonThatKeepsTheFocus() {
        browser.click(PAUSE);
        browser.awaitText(":focus", "Resume the listener");
        assertThat(hooks.listener().state()).isEqualTo(State.PAUSED);
        assertThat(browser.texts(".queue .badge")).contains("listener paused");

        browser.find(":focus").sendKeys(Keys.ENTER);
        browser.awaitText(":focus", "Pause the listener");
        assertThat(hooks.listener().state()).isEqualTo(State.RUNNING);
    }
}
