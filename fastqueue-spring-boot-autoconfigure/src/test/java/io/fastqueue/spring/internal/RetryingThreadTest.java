package io.fastqueue.spring.internal;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Queue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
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

    @Test
    void aSuspendedTaskRunsAgainAtTheNextStartAndAnAbortedOneDoesNot() throws InterruptedException {
        BlockingQueue<Thread> runs = new LinkedBlockingQueue<>();
        Queue<Throwable> failures = new ConcurrentLinkedQueue<>();
        RetryingThread thread = new RetryingThread(
                "suspended",
                () -> {
                    runs.add(Thread.currentThread());
                    new CountDownLatch(1).await();
                },
                failures::add);

        thread.start();
        Thread first = runs.take();
        thread.suspend();
        first.join();
        thread.start();
        Thread second = runs.take();
        thread.abort();
        second.join();
        thread.start();

        assertThat(Thread.getAllStackTraces().keySet())
                .noneMatch(each -> each.getName().startsWith("fastqueue-suspended"));
        assertThat(failures).isEmpty();
    }
}
