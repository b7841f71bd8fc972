package io.fastqueue.worker;

import static io.fastqueue.testing.Call.FOREVER;
import static io.fastqueue.testing.Call.eventually;
import static io.fastqueue.worker.ListenerFixture.atOnce;
import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.IQueue;
import io.fastqueue.pipeline.Pipeline;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.Test;

/** Timeouts run in real time. The age of a call runs on the clock of the queue. */
class HungCallTest extends ConsumerFixture {

    private static final Duration TIMEOUT = Duration.ofMillis(30);

    @Test
    void aTimeoutInterruptsACallAndShowsWhereItHung() throws Exception {
        push(0, 1);
        long before = System.nanoTime();

        run(options -> options.timeout(TIMEOUT).retry(atOnce(2)), n -> stall());

        assertThat(Duration.ofNanos(System.nanoTime() - before)).isGreaterThanOrEqualTo(TIMEOUT.multipliedBy(2));
        assertThat(letters()).singleElement().satisfies(letter -> {
            assertThat(letter.attempts()).isEqualTo(2);
            assertThat(letter.error())
                    .isInstanceOf(TimeoutException.class)
                    .hasMessageContaining("30 ms")
                    .hasStackTraceContaining("ConsumerFixture.stall");
            assertThat(letter.error().getSuppressed()).hasOnlyElementsOfType(InterruptedException.class);
        });
    }

    @Test
    void aCallThatIgnoresItsTimeoutKeepsItsWorkerAndFailsWhenItReturns() throws Exception {
        Semaphore release = new Semaphore(0);
        List<Boolean> laterCallsInterrupted = new CopyOnWriteArrayList<>();
        push(0, 2);
        start(options -> options.timeout(Duration.ofMillis(200)), n -> {
            if (n == 1) {
                laterCallsInterrupted.add(Thread.currentThread().isInterrupted());
                return;
            }
            try {
                gate.await();
            } catch (InterruptedException e) {
                stalled.countDown();
                release.acquireUninterruptibly();
                Thread.currentThread().interrupt();
            }
        });
        stalled.await();
        assertBusy();
        assertThat(letters()).isEmpty();
        assertThat(laterCallsInterrupted).isEmpty();

        release.release();

        awaitIdle();
        assertThat(letters().get(0).element()).isEqualTo(0);
        assertThat(letters().get(0).error()).isInstanceOf(TimeoutException.class);
        assertThat(laterCallsInterrupted).containsExactly(false);
    }

    @Test
    void aTimeoutStillEndsACallThatAHaltWaitsFor() throws Exception {
        push(0, 1);
        start(options -> options.timeout(Duration.ofMillis(300)), n -> stall());
        stalled.await();

        QueueConsumer.halt(List.of(consumer), FOREVER);

        assertThat(consumer.stop(Duration.ZERO))
                .singleElement()
                .satisfies(left -> assertThat(left.error()).isInstanceOf(TimeoutException.class));
    }

    @Test
    void aCallWithinItsTimeoutIsLeftAlone() throws Exception {
        push(0, 100);

        run(options -> options.timeout(FOREVER), n -> {});

        assertThat(handled).containsExactlyElementsOf(range(0, 100));
        assertThat(letters()).isEmpty();
    }

    @Test
    void aCallThatRunsForAMinuteIsLoggedWithItsStackAndShowsItsAge() throws Exception {
        push(0, 1);
        start(DEFAULTS, n -> stall());
        stalled.await();
        assertThat(longestCall()).isZero();
        clock.advance(Duration.ofSeconds(59));
        lookNow();
        assertThat(longestCall()).hasSeconds(59);

        clock.advance(Duration.ofSeconds(11));
        lookNow();

        assertThat(longestCall()).hasSeconds(70);
        eventually()
                .untilAsserted(() -> assertThat(logs.lines())
                        .singleElement()
                        .asString()
                        .startsWith("WARNING")
                        .contains("'orders'", "in one call for 70 s", "ConsumerFixture.stall"));
        gate.countDown();
        awaitIdle();
        assertThat(longestCall()).isZero();
    }

    @Test
    void anAppenderThatBlocksOnAStuckCallsReportStopsNoOtherConsumersRetries() throws Exception {
        Semaphore appender = new Semaphore(0);
        logs.afterEachLine(() -> {
            logs.afterEachLine(() -> {}); // only the first line blocks, which is that report
            appender.acquireUninterruptibly();
        });
        push(0, 1);
        start(DEFAULTS, n -> stall());
        stalled.await();
        assertThat(longestCall()).isZero();
        clock.advance(Duration.ofSeconds(70));
        lookNow();
        eventually().until(appender::hasQueuedThreads);
        IQueue<Object> others = queue(b -> b);
        Listener<Object> other = Listener.on(others)
                .concurrency(2)
                .retry(new Retry(2, TIMEOUT, TIMEOUT))
                .handle(n -> failIf(Retry.currentAttempt() == 1));
        try {
            other.start();
            others.push(1);
            eventually().until(() -> other.stats().handled() == 1);
        } finally {
            appender.release(Integer.MAX_VALUE);
            other.stop(Duration.ZERO);
        }
    }

    /** Starting a consumer that runs only makes it look at its calls, which it otherwise does once a second. */
    private void lookNow() {
        consumer.start();
    }

    private Duration longestCall() {
        if (consumer instanceof Pipeline pipeline) {
            return pipeline.stats()
                    .stages()
                    .get(pipeline.stageNames().indexOf("store"))
                    .longestCall();
        }
        return ((Listener<Object>) consumer).stats().longestCall();
    }
}
