package io.fastqueue.worker;

import static io.fastqueue.testing.Call.FOREVER;
import static io.fastqueue.testing.Call.eventually;
import static io.fastqueue.worker.ListenerFixture.atOnce;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

class RetryTest extends ConsumerFixture {

    private final List<Integer> attempts = new CopyOnWriteArrayList<>();

    @Test
    void anErrorIsNotRetriedIfNotOnNamesItOrAnyOfItsCauses() throws Exception {
        List<Exception> errors = List.of(
                new NumberFormatException(),
                new IllegalStateException(new IOException(new IllegalArgumentException())),
                new IllegalStateException(new IOException()));
        push(0, 3);

        run(options -> options.retry(atOnce(3).notOn(IllegalArgumentException.class)), n -> {
            throw errors.get(n);
        });

        assertThat(letters()).extracting(DeadLetter::attempts).containsExactly(1, 1, 3);
    }

    @Test
    void causesThatRunInACircleAreRetriedAsUsual() throws Exception {
        IOException error = new IOException();
        error.initCause(new IOException(error));
        push(0, 1);

        run(options -> options.retry(atOnce(2).notOn(IllegalArgumentException.class)), n -> {
            throw error;
        });

        assertThat(letters()).extracting(DeadLetter::attempts).containsExactly(2);
    }

    @Test
    void retryLaterWaitsItsDelayAlsoAsACause() throws Exception {
        Duration delay = Duration.ofMillis(20);
        List<Long> times = new CopyOnWriteArrayList<>();
        push(0, 1);

        run(options -> options.workers(2), n -> {
            times.add(System.nanoTime());
            if (times.size() == 1) {
                throw new IOException(new RetryLaterException(delay));
            }
        });

        assertThat(handled).containsExactly(0);
        assertThat(Duration.ofNanos(times.get(1) - times.get(0))).isGreaterThanOrEqualTo(delay);
    }

    @Test
    void retryLaterCostsNoAttemptAndIsNoOutage() throws Exception {
        push(0, 2);

        run(DEFAULTS, n -> {
            attempts.add(Retry.currentAttempt());
            if (attempts.size() < 1200) {
                throw new RetryLaterException(Duration.ZERO);
            }
        });

        assertThat(handled).containsExactly(0, 1);
        assertThat(attempts).containsOnly(1);
        assertThat(logs.lines()).isEmpty();
    }

    @Test
    void aWaitingRetryHoldsNoWorker() {
        push(0, 3);

        start(options -> options.workers(2).retry(new Retry(3, FOREVER, FOREVER)), n -> {
            attempts.add(Retry.currentAttempt());
            failIf(n < 2);
        });

        eventually().until(() -> handled.contains(2) && attempts.size() == 3);
        assertThat(describe(consumer.stop(Duration.ZERO))).contains("0 INTERRUPTED", "1 INTERRUPTED");
        assertThat(attempts).containsExactly(1, 1, 1);
    }

    @Test
    void withOneWorkerAWaitingRetryHoldsUpWhatFollows() throws Exception {
        push(0, 2);

        start(DEFAULTS, n -> {
            stalled.countDown();
            throw new RetryLaterException(FOREVER);
        });

        stalled.await();
        assertBusy();
        assertThat(describe(consumer.stop(Duration.ZERO))).containsExactly("0 INTERRUPTED", "1 BACKLOG");
    }

    @Test
    void aHandlerLearnsItsAttemptWhichStartsAgainForTheNextElementAndForAReplay() throws Exception {
        push(0, 2);
        run(options -> options.retry(atOnce(3)), n -> {
            attempts.add(Retry.currentAttempt());
            failIf(n == 0);
        });

        consumer.deadLetters().replay();

        awaitIdle();
        assertThat(attempts).containsExactly(1, 2, 3, 1, 1, 2, 3);
    }
}
