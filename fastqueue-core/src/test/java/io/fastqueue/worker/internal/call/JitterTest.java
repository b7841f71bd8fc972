package io.fastqueue.worker.internal.call;

import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.worker.Retry;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class JitterTest {

    @Test
    void aWaitIsUpToAQuarterLonger() {
        assertSpreadOver(Retry.attempts(9), 1, 100, 125);
        assertSpreadOver(Retry.attempts(9), 3, 400, 500);
    }

    @Test
    void theLongestWaitIsShortenedInstead() {
        assertSpreadOver(Retry.attempts(99), 50, 8000, 10_000);
    }

    @Test
    void aBackOffAboveTheMaximumIsWaitedInFull() {
        Retry retry = new Retry(3, Duration.ofSeconds(30), Retry.NONE.maxBackoff());

        assertThat(retry.backoffAfter(1)).hasSeconds(30);
        assertSpreadOver(retry, 1, 30_000, 37_500);
        assertSpreadOver(retry, 2, 30_000, 37_500);
    }

    /** A thousand draws miss the lowest or highest fifth of the range once in 10^96 runs. */
    private static void assertSpreadOver(Retry retry, int failures, long fromMillis, long toMillis) {
        List<Long> waits = Stream.generate(
                        () -> FailurePolicy.jitteredBackoff(retry, failures).toMillis())
                .limit(1000)
                .toList();
        long fifth = (toMillis - fromMillis) / 5;

        assertThat(Collections.min(waits)).isBetween(fromMillis, fromMillis + fifth);
        assertThat(Collections.max(waits)).isBetween(toMillis - fifth, toMillis);
    }
}
