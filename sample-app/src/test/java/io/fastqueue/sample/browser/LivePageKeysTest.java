package io.fastqueue.sample.browser;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fastqueue.IQueue;
import io.fastqueue.QueueBuilder;
import io.fastqueue.spring.listener.QueueListener;
import io.fastqueue.worker.RetryLaterException;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;

@Tag("long")
class LivePageKeysTest {
    private static final String KEY = "<img src=x onerror=alert(1)>";

    @RegisterExtension
    static final Browser browser = new Browser();

    static class DeadTenant {
        @Bean
        static IQueue<String> hooks() {
            return QueueBuilder.<String>named("hooks").key(hook -> hook).build();
        }

        @QueueListener("hooks")
        void deliver(String hook) {
            throw new RetryLaterException(Duration.ofHours(1));
        }
    }

    @Test
    @SuppressWarnings("unchecked")
    void listsKeysAsTextAndDiscardsOneAfterAConfirmation() throws IOException {
        List<String> properties = List.of(
                PageApplication.WITH_ENDPOINT,
                PageApplication.WRITABLE,
                "management.endpoint.fastqueue.show-keys=always",
                "fastqueue.shutdown-timeout=0");
        try (ConfigurableApplicationContext application = PageApplication.start(properties, DeadTenant.class)) {
            IQueue<String> hooks = application.getBean("hooks", IQueue.class);
            hooks.tryPushBulk(List.of(KEY, KEY, KEY));
            hooks.pushAfter("later", Duration.ofHours(1));
            await().until(() -> !hooks.stats().heldAge().isZero());
            String actuator = PageApplication.origin(application) + "/actuator/";
            browser.open(actuator + "fastqueueui");

            browser.click(".keys summary");

            browser.awaitText(".keys li:first-child", KEY, "Waiting", "3", "Next due", "RetryLaterException");
            browser.awaitText(".queue .facts", "Delayed");
            browser.screenshot("live-page-keys");
            browser.resize(320, 1400);
            assertThat(browser.scrollsSideways()).isFalse();
            browser.click(".keys li:first-child [data-field=discard]");
            browser.awaitText("#question", KEY, "3 when listed");
            browser.click("dialog [value=discard]");
            browser.awaitText(".notice p", "Discarded 3 under the key " + KEY);
            browser.awaitText(".keys li", "later");
            assertThat(hooks.size()).isEqualTo(1);
            browser.assertQuietAndWithin(actuator);
        }
    }
}
