package io.fastqueue.spring.kafka.internal;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class RetryingThreadTest {

    @Test
    void itGoesOnWhenBothItsTaskAndTheReportRunOutOfMemory() throws InterruptedException {
        CountDownLatch runs = new CountDownLatch(2);
        RetryingThread thread = new RetryingThread(
                "full-heap",
                () -> {
                    runs.countDown();
                    throw new OutOfMemoryError();
                },
                error -> {
                    throw new OutOfMemoryError();
                });

        thread.start();
        boolean ranAgain = runs.await(60, TimeUnit.SECONDS);
        thread.abort();

        assertThat(ranAgain).isTrue();
    }
}
