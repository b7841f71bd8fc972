package io.fastqueue.worker.internal.schedule;

import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.internal.Waiters;
import io.fastqueue.testing.FakeClock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

class CircuitBreakerTest {

    private final FakeClock clock = new FakeClock();
    private final AtomicBoolean full = new AtomicBoolean();
    private final CircuitBreaker breaker =
            new CircuitBreaker(full::get, new Waiters(() -> true, () -> 0, () -> 0), clock);

    private void fail(int calls) {
        for (int i = 0; i < calls; i++) {
            breaker.onFailure(0);
        }
    }

    @Test
    void afterAThousandFailuresTheWaitDoublesUpToASecond() {
        fail(999);
        assertThat(breaker.isOpen()).isFalse();
        List<Long> waits = new ArrayList<>();

        for (int i = 0; i < 12; i++) {
            assertThat(breaker.onFailure(0)).as("an outage begins").isEqualTo(i == 0);
            assertThat(breaker.tryPass()).isFalse();
            Duration wait = Duration.ofNanos(breaker.delay());
            waits.add(wait.toMillis());
            clock.advance(wait);
            assertThat(breaker.tryPass()).isTrue();
            assertThat(breaker.tryPass()).as("a second worker passes").isFalse();
        }

        assertThat(waits).containsExactly(1L, 2L, 4L, 8L, 16L, 32L, 64L, 128L, 256L, 512L, 1000L, 1000L);
    }

    @Test
    void aRunThatFillsATenthOfTheStoreIsAnOutage() {
        assertThat(breaker.onFailure(0.09)).isFalse();
        assertThat(breaker.onFailure(0.02)).isTrue();
    }

    @Test
    void aSuccessRestoresFullSpeedAndStartsTheCountAgain() {
        breaker.onFailure(0.5);
        fail(2000);

        breaker.onSuccess();

        assertThat(breaker.delay()).isZero();
        fail(999);
        assertThat(breaker.isOpen()).isFalse();
    }

    @Test
    void badInputLetsTheNextCallPassButDoesNotEndAnOutage() {
        fail(2000);

        breaker.onBadInput();

        assertThat(breaker.tryPass()).isTrue();
        assertThat(Duration.ofNanos(breaker.delay())).hasSeconds(1);
    }

    @Test
    void noTimeAndNoSuccessOpensTheWayWhileTheStoreIsFull() {
        full.set(true);

        breaker.onSuccess();
        clock.advance(Duration.ofDays(1));

        assertThat(breaker.tryPass()).isFalse();
        assertThat(breaker.delay()).isEqualTo(Waiters.FOREVER);
    }
}
