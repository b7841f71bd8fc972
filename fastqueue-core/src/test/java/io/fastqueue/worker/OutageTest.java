package io.fastqueue.worker;

import static io.fastqueue.testing.Call.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.CyclicBarrier;
import org.junit.jupiter.api.Test;

/** A run of failures slows a consumer. {@code CircuitBreakerTest} has the exact waits, on a fake clock. */
class OutageTest extends ConsumerFixture {

    private static final String SLOWED = "fails on every call";

    /** When each call of the outage, and the first after it, began. */
    private final List<Long> times = Collections.synchronizedList(new ArrayList<>());

    private void failFirst(int calls) throws IOException {
        if (times.size() <= calls) {
            times.add(System.nanoTime());
            failIf(times.size() <= calls);
        }
    }

    private void assertWaitsDoubleAfter(int calls) {
        for (int i = calls; i < times.size(); i++) {
            assertThat(Duration.ofNanos(times.get(i) - times.get(i - 1)))
                    .isGreaterThanOrEqualTo(Duration.ofMillis(1L << (i - calls)));
        }
        assertThat(linesWith(SLOWED)).singleElement().asString().contains("retry.not-on");
    }

    @Test
    void anOutageSlowsTheCallsLosesNothingAndEndsByItself() throws Exception {
        push(0, 100_000);

        run(DEFAULTS, n -> failFirst(1005));

        assertWaitsDoubleAfter(1000);
        assertThat(deadElements()).isEqualTo(range(0, 1005));
        assertThat(List.copyOf(handled)).isEqualTo(range(1005, 100_000));
    }

    @Test
    void batchesThatFillATenthOfTheStoreGoOnOneElementAtATime() throws Exception {
        push(0, 5000);

        runBatches(options -> options.batchSize(512), batch -> failFirst(6));

        assertWaitsDoubleAfter(2);
        assertThat(deadElements()).isEqualTo(range(0, 2 * 512 + 4));
        assertThat(List.copyOf(handled)).isEqualTo(range(2 * 512 + 4, 5000));
    }

    @Test
    void theFirstSuccessSetsEveryWorkerGoingAgain() throws Exception {
        deadLetterCapacity = 50;
        push(0, 8);
        CyclicBarrier together = new CyclicBarrier(3);
        run(options -> options.workers(3).batchSize(1), n -> {
            failIf(n < 8);
            if (n > 8) {
                together.await();
            }
        });
        assertThat(linesWith(SLOWED)).hasSize(1);

        push(8, 12);

        awaitIdle();
        assertThat(handled).containsExactlyInAnyOrder(8, 9, 10, 11);
    }

    @Test
    void retriesThatAreAlwaysDueLeaveANewElementItsTurn() throws Exception {
        Retry endless = new Retry(Integer.MAX_VALUE, Duration.ZERO, Duration.ZERO);
        CountDownLatch allTaken = new CountDownLatch(2);
        push(0, 2);
        start(options -> options.workers(2).batchSize(1).retry(endless), n -> {
            allTaken.countDown();
            allTaken.await();
            failIf(n < 2);
        });
        eventually().until(() -> !linesWith(SLOWED).isEmpty());

        push(2, 3);

        eventually().until(() -> handled.contains(2));
    }

    @Test
    void aSuccessBreaksTheRun() throws Exception {
        deadLetterCapacity = 1000;
        push(0, 500);

        run(DEFAULTS, n -> failIf(n % 90 != 0));

        assertThat(letters()).hasSize(494);
        assertThat(linesWith(SLOWED)).isEmpty();
    }

    @Test
    void errorsThatAreNotRetriedAreNeverSlowed() throws Exception {
        push(0, 1200);

        run(options -> options.retry(Retry.NONE.notOn(IOException.class)), n -> failIf(true));

        assertThat(letters()).hasSize(1200);
        assertThat(linesWith(SLOWED)).isEmpty();
    }

    /** At the 128 ms that the wait has reached, they would take two minutes. */
    @Test
    void errorsThatAreNotRetriedAreNotSlowedByAnOutageBeforeThem() throws Exception {
        push(0, 2007);

        run(options -> options.retry(Retry.NONE.notOn(IllegalArgumentException.class)), n -> {
            failIf(n < 1007);
            throw new IllegalArgumentException();
        });

        assertThat(letters()).hasSize(2007);
    }

    @Test
    void aConsumerThatMayDropIsNeverSlowed() throws Exception {
        deadLetterCapacity = 10;
        push(0, 1200);

        run(options -> options.deadLetterOverflow(DeadLetterOverflow.DROP_OLDEST), n -> failIf(true));

        assertThat(consumer.deadLetters().lost()).isEqualTo(1190);
        assertThat(linesWith(SLOWED)).isEmpty();
    }
}
