package io.fastqueue.spring.listener.internal;

import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.spring.listener.LeftoverEvent;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ApplicationListener;
import org.springframework.context.support.GenericApplicationContext;

@ExtendWith(OutputCaptureExtension.class)
class LeftoverPublisherTest {

    @Test
    void aListenerThatNeverReturnsIsLoggedAndInterruptedInTheEnd(CapturedOutput output) throws InterruptedException {
        CountDownLatch interrupted = new CountDownLatch(2);
        try (GenericApplicationContext context = new GenericApplicationContext()) {
            context.refresh();
            context.addApplicationListener(ApplicationListener.forPayload((Object event) -> {
                try {
                    new CountDownLatch(1).await();
                } catch (InterruptedException e) {
                    interrupted.countDown();
                }
            }));
            LeftoverPublisher publisher = new LeftoverPublisher(context, Duration.ofMillis(10));

            publisher.publish(new LeftoverEvent("a", List.of()));
            publisher.publish(new LeftoverEvent("b", List.of()));
            publisher.awaitSlowCalls(Duration.ofMillis(10));
        }

        assertThat(interrupted.await(60, TimeUnit.SECONDS)).isTrue();
        assertThat(output).contains("queue 'a' may not have been saved", "queue 'b' may not have been saved");
    }
}
