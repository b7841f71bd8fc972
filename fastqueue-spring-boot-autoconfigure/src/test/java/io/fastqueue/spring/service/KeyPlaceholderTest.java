package io.fastqueue.spring.service;

import static io.fastqueue.spring.service.ListenerFixture.assertStartFails;
import static io.fastqueue.spring.service.ListenerFixture.handled;
import static io.fastqueue.spring.service.ListenerFixture.mail;
import static io.fastqueue.spring.service.ListenerFixture.mailWith;
import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.spring.listener.QueueListener;
import io.fastqueue.spring.service.ListenerFixture.Recorder;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;
import org.springframework.context.support.PropertySourcesPlaceholderConfigurer;

class KeyPlaceholderTest {

    record Mail(String tenant, int number) {}

    static class Keyed extends Recorder {
        private final CountDownLatch otherTenantDone = new CountDownLatch(1);

        @QueueListener(value = "mail", key = "${app.key}")
        void send(Mail mail) throws InterruptedException {
            if (mail.number() == 1) {
                otherTenantDone.await();
            }
            seen().add(mail.number());
            if (mail.number() == 3) {
                otherTenantDone.countDown();
            }
        }
    }

    @Test
    void aKeyComesFromAProperty() {
        mailWith("listener.concurrency=2")
                .withPropertyValues("app.key=tenant")
                .withBean(Keyed.class)
                .run(context -> {
                    mail(context).tryPushBulk(List.of(new Mail("a", 1), new Mail("a", 2), new Mail("b", 3)));
                    assertThat(handled(context)).containsExactly(3, 1, 2);
                });
    }

    @Test
    void aMissingOrWrongPropertyStopsTheStart() {
        assertStartFails(mailWith().withBean(Keyed.class), "Keyed.send", "${app.key}");
        assertStartFails(
                mailWith().withBean(PropertySourcesPlaceholderConfigurer.class).withBean(Keyed.class),
                "Keyed.send",
                "Could not resolve placeholder 'app.key'");
        assertStartFails(
                mailWith().withPropertyValues("app.key=tennant").withBean(Keyed.class), "no public property 'tennant'");
    }
}
