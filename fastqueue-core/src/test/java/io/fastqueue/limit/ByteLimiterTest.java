package io.fastqueue.limit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.fastqueue.testing.Calls;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ByteLimiterTest {

    private final ByteLimiter limiter = new ByteLimiter(10);

    @AutoClose
    private final Calls calls = new Calls();

    @Test
    void anExactFitIsGrantedAndARefusalTakesNothing() {
        assertThat(List.of(11, 5, 6, 5, 1).stream().map(limiter::tryAcquire))
                .containsExactly(false, true, false, true, false);

        limiter.release(5);

        assertThat(limiter.tryAcquire(3)).isTrue();
        assertThat(limiter.used()).isEqualTo(8);
        assertThat(limiter.available()).isEqualTo(2);
    }

    @Test
    void aBudgetOfZeroGrantsEverythingAndStillCounts() {
        limiter.setMaxBytes(0);

        assertThat(limiter.tryAcquire(1L << 60)).isTrue();
        assertThat(limiter.used()).isEqualTo(1L << 60);
        assertThat(limiter.maxBytes()).isZero();
    }

    @Test
    void whatIsHeldStaysHeldAboveALoweredBudget() {
        limiter.tryAcquire(9);

        limiter.setMaxBytes(4);

        assertThat(limiter.available()).isEqualTo(-5);
        assertThat(limiter.tryAcquire(1)).isFalse();
        limiter.release(6);
        assertThat(limiter.tryAcquire(1)).isTrue();
    }

    @ParameterizedTest
    @CsvSource({"5, 5", "3, 3", "6, 0", "0, 9223372036854775807", "9223372036854775807, 9223372036854775807"})
    void releasingMoreThanIsHeldLeavesTheBudgetAsItWas(long first, long second) {
        for (int lap = 0; lap < 3; lap++) {
            assertThat(limiter.tryAcquire(5)).isTrue();

            limiter.release(first);
            limiter.release(second);

            assertThat(limiter.used()).isZero();
            assertThat(limiter.tryAcquire(11)).isFalse();
        }
        assertThat(limiter.tryAcquire(10)).isTrue();
        assertThat(limiter.tryAcquire(1)).isFalse();
    }

    @Test
    void aReleaseCoversBytesThatWereAcquiredSinceTheLastOne() {
        limiter.tryAcquire(4);
        limiter.release(1);
        limiter.tryAcquire(6);

        limiter.release(8);

        assertThat(limiter.used()).isEqualTo(1);
    }

    @Test
    void racingReleasesOfTooMuchNeverEnlargeTheBudget() throws Exception {
        Calls.results(calls.start(4, t -> () -> {
            for (int i = 0; i < 200_000; i++) {
                limiter.tryAcquire(1 + t);
                limiter.release(2 + t);
                assertThat(limiter.used()).isBetween(0L, 10L);
            }
            return null;
        }));

        assertThat(limiter.used()).isZero();
        assertThat(limiter.tryAcquire(11)).isFalse();
        assertThat(limiter.tryAcquire(10)).isTrue();
    }

    @Test
    void negativeNumbersAreRefused() {
        assertThatIllegalArgumentException().isThrownBy(() -> new ByteLimiter(-1));
        assertThatIllegalArgumentException().isThrownBy(() -> limiter.setMaxBytes(-1));
        assertThatIllegalArgumentException().isThrownBy(() -> limiter.tryAcquire(-1));
        assertThatIllegalArgumentException().isThrownBy(() -> limiter.release(-1));

        assertThat(limiter.available()).isEqualTo(10);
    }

    @Test
    void theCountStaysExactAfterMoreBytesThanALongHolds() {
        limiter.setMaxBytes(Long.MAX_VALUE);
        long most = Long.MAX_VALUE - 3;

        for (int lap = 0; lap < 10; lap++) {
            assertThat(limiter.tryAcquire(most)).isTrue();
            assertThat(limiter.tryAcquire(most)).isFalse();
            assertThat(limiter.tryAcquire(4)).isFalse();
            assertThat(limiter.used()).isEqualTo(most);
            limiter.release(most);
        }
    }

    @Test
    void racingThreadsNeverHoldMoreThanTheBudget() throws Exception {
        AtomicLong held = new AtomicLong();

        Calls.results(calls.start(4, t -> () -> {
            for (int i = 0; i < 100_000; i++) {
                if (limiter.tryAcquire(4 + t)) {
                    assertThat(held.addAndGet(4 + t)).isLessThanOrEqualTo(10);
                    held.addAndGet(-4 - t);
                    limiter.release(4 + t);
                }
            }
            return null;
        }));

        assertThat(limiter.used()).isZero();
    }

    @Test
    void aRefusedRequestNeverCausesAnotherToBeRefused() throws Exception {
        limiter.tryAcquire(4);
        var greedy = calls.start(() -> IntStream.range(0, 2_000_000).anyMatch(i -> limiter.tryAcquire(7)));

        do {
            assertThat(limiter.tryAcquire(6)).isTrue();
            limiter.release(6);
        } while (!greedy.isDone());

        assertThat(greedy.result()).isFalse();
    }
}
