package io.fastqueue.limit;

import static io.fastqueue.testing.Call.FOREVER;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofNanos;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fastqueue.testing.Call;
import io.fastqueue.testing.Calls;
import io.fastqueue.testing.FakeClock;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RateLimiterTest {

    private final FakeClock clock = new FakeClock();

    @AutoClose
    private final Calls calls = new Calls();

    @Test
    void aChangedLimitStaysShortOfTheTokensThatWereSpent() {
        RateLimiter limiter = new RateLimiter(1, 10, () -> 0);
        limiter.tryAcquire(4);

        limiter.setLimit(5, 20);

        assertThat(limiter.rate()).isEqualTo(5);
        assertThat(limiter.tryAcquireUpTo(100)).isEqualTo(16);
    }

    @Test
    void aRequestIsGrantedWholeOrCostsNothing() {
        RateLimiter limiter = new RateLimiter(100, 50, clock);

        assertThat(List.of(30, 30, 20, 1).stream().map(limiter::tryAcquire)).containsExactly(true, false, true, false);
        assertThat(limiter.tryAcquire(0)).isTrue();
    }

    @Test
    void aRateOfZeroGrantsEverything() throws Exception {
        RateLimiter limiter = new RateLimiter(0, 5, clock);

        assertThat(limiter.tryAcquire(Long.MAX_VALUE)).isTrue();
        assertThat(limiter.waitAcquire(Long.MAX_VALUE, Duration.ZERO)).isTrue();
    }

    @ParameterizedTest
    @CsvSource({"-0.1, 0, rate", "NaN, 0, rate", "Infinity, 0, rate", "1, -1, burst"})
    void invalidSettingsAreRefusedByName(double rate, long burst, String culprit) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> new RateLimiter(rate, burst))
                .withMessageContaining(culprit);
    }

    @Test
    void aNegativeRequestIsRefused() {
        RateLimiter limiter = new RateLimiter(1, 1, clock);

        assertThatIllegalArgumentException().isThrownBy(() -> limiter.tryAcquire(-1));
        assertThatIllegalArgumentException().isThrownBy(() -> limiter.waitAcquire(-1, FOREVER));
    }

    @ParameterizedTest
    @CsvSource({"0.001, 1000000000000", "0.5, 2000000000", "3, 333333334", "1000, 1000000", "3e8, 4"})
    void aTokenArrivesAtTheNanosecondWhenItIsDue(double rate, long nanos) {
        RateLimiter limiter = emptied(rate, 1);

        clock.advance(ofNanos(nanos - 1));
        assertThat(limiter.tryAcquire(1)).isFalse();
        clock.advance(ofNanos(1));
        assertThat(limiter.tryAcquire(1)).isTrue();
    }

    @ParameterizedTest
    @ValueSource(doubles = {0.7, 3, 7001, 333_333.3, 3e8, 7e9})
    void noErrorBuildsUpWhenTheIntervalIsNoWholeNumberOfNanoseconds(double rate) {
        RateLimiter limiter = emptied(rate, (long) rate + 2);
        long granted = 0;

        for (int i = 0; i < 10_000; i++) {
            clock.advance(ofMillis(10));
            granted += limiter.tryAcquireUpTo(Long.MAX_VALUE);
        }

        assertThat(granted).isEqualTo(Math.round(rate * 100));
    }

    @ParameterizedTest
    @ValueSource(longs = {12, 24 * 365 * 10})
    void aLongIdleTimeLeavesExactlyTheBurst(long hours) {
        RateLimiter limiter = emptied(1_000_000, 1000);

        clock.advance(ofHours(hours));

        assertThat(IntStream.range(0, 2000).filter(i -> limiter.tryAcquire(1))).hasSize(1000);
    }

    @ParameterizedTest
    @CsvSource({"4.9e-324, 1", "1e-9, 9223372036854775807", "1.7e308, 0", "1.7e308, 1"})
    void extremeSettingsStillStartFull(double rate, long burst) {
        RateLimiter limiter = new RateLimiter(rate, burst, clock);
        clock.advance(ofDays(365));

        assertThat(limiter.tryAcquire(limiter.burst())).isTrue();
        assertThat(limiter.burst()).isPositive();
    }

    @Test
    void noWindowHoldsMoreThanTheBurstAndItsShareOfTheRate() {
        RateLimiter limiter = new RateLimiter(1000, 20, clock);
        Random random = new Random(5);
        long level = 0; // in millionths of a token: what the worst window that ends now holds above its share

        for (int i = 0; i < 50_000; i++) {
            long nanos = random.nextInt(random.nextInt(100) == 0 ? 50_000_000 : 2_000_000);
            int wanted = 1 + random.nextInt(5);
            clock.advance(ofNanos(nanos));
            level = Math.max(0, level - nanos);
            boolean fits = level + wanted * 1_000_000L <= 20_000_000;

            assertThat(limiter.tryAcquire(wanted)).isEqualTo(fits);
            level += fits ? wanted * 1_000_000L : 0;
        }
    }

    @Test
    void racingThreadsShareExactlyTheTokens() throws Exception {
        RateLimiter limiter = new RateLimiter(7, 300_000, clock);

        List<Long> granted = Calls.results(calls.start(
                4,
                t -> () -> IntStream.range(0, 100_000)
                        .filter(i -> limiter.tryAcquire(1))
                        .count()));

        assertThat(granted.stream().mapToLong(n -> n).sum()).isEqualTo(300_000);
    }

    @Test
    void racingRefundsLoseNoToken() throws Exception {
        RateLimiter limiter = emptied(1, 1_000_000);

        Calls.results(calls.start(4, t -> () -> {
            IntStream.range(0, 200_000).forEach(i -> limiter.refund(1));
            return null;
        }));

        assertThat(limiter.tryAcquireUpTo(1_000_000)).isEqualTo(800_000);
    }

    @Test
    void aRefundNeverOverfillsTheBucket() {
        RateLimiter limiter = emptied(1, 10);

        limiter.refund(3);
        assertThat(limiter.tryAcquireUpTo(100)).isEqualTo(3);
        clock.advance(ofSeconds(9));
        limiter.refund(3);

        assertThat(limiter.tryAcquireUpTo(100)).isEqualTo(10);
        assertThat(limiter.tryAcquire(1)).isFalse();
    }

    @Test
    void moreThanTheBurstIsRefusedAndCostsNothing() throws Exception {
        RateLimiter limiter = new RateLimiter(1000, 10, clock);

        assertThat(limiter.tryAcquire(11)).isFalse();
        assertWaitsItsTimeoutOut(limiter, 11);
        assertThat(limiter.tryAcquire(10)).isTrue();
    }

    @Test
    void aWaitThatCannotSucceedInTimeLastsItsTimeoutAndCostsNothing() throws Exception {
        RateLimiter limiter = emptied(0.0001, 1);

        assertWaitsItsTimeoutOut(limiter, 1);
        assertThat(limiter.waitAcquire(1, Duration.ZERO)).isFalse();
        assertThat(limiter.waitAcquire(1, ofSeconds(Long.MIN_VALUE))).isFalse();

        clock.advance(ofSeconds(10_000));
        assertThat(limiter.waitAcquire(1, Duration.ZERO)).isTrue();
    }

    @Test
    void aWaitOnTheSystemClockEndsWithItsTokensAndNoSooner() throws Exception {
        long start = System.nanoTime();
        RateLimiter limiter = new RateLimiter(1000, 20);
        limiter.tryAcquire(20);

        assertThat(limiter.waitAcquire(20, ChronoUnit.FOREVER.getDuration())).isTrue();

        assertThat(ofNanos(System.nanoTime() - start)).isGreaterThanOrEqualTo(ofMillis(20));
    }

    @Test
    void anInterruptEndsAWaitAndCostsNothing() {
        RateLimiter limiter = emptied(0.001, 1);
        Call<Boolean> waiter = calls.parked(() -> limiter.waitAcquire(1, FOREVER));

        waiter.interrupt();

        assertThatThrownBy(waiter::result).isInstanceOf(InterruptedException.class);
        clock.advance(ofSeconds(1000));
        assertThat(limiter.tryAcquire(1)).isTrue();
    }

    private static void assertWaitsItsTimeoutOut(RateLimiter limiter, long tokens) throws InterruptedException {
        long start = System.nanoTime();
        assertThat(limiter.waitAcquire(tokens, ofMillis(20))).isFalse();
        assertThat(ofNanos(System.nanoTime() - start)).isGreaterThanOrEqualTo(ofMillis(20));
    }

    private RateLimiter emptied(double rate, long burst) {
        RateLimiter limiter = new RateLimiter(rate, burst, clock);
        assertThat(limiter.tryAcquire(burst)).isTrue();
        return limiter;
    }
}
