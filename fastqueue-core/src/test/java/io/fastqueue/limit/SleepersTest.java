package io.fastqueue.limit;

import static io.fastqueue.testing.Call.FOREVER;
import static io.fastqueue.testing.Call.eventually;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.testing.Call;
import io.fastqueue.testing.Calls;
import io.fastqueue.testing.FakeClock;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** How a call that sleeps in {@link RateLimiter#waitAcquire} learns of a change. None would wake by itself in time. */
class SleepersTest {

    /** A token in eleven days. */
    private static final double TRICKLE = 1e-6;

    private final FakeClock clock = new FakeClock();
    private final AtomicInteger readings = new AtomicInteger();
    private volatile Runnable atEachReading = readings::incrementAndGet;
    private final RateLimiter limiter = new RateLimiter(TRICKLE, 3, () -> {
        atEachReading.run();
        return clock.getAsLong();
    });

    @AutoClose
    private final Calls calls = new Calls();

    @Test
    void aRaisedRateShortensTheSleep() throws Exception {
        limiter.tryAcquire(3);
        Call<Boolean> sleeper = calls.parked(() -> limiter.waitAcquire(1, FOREVER));

        limiter.setLimit(1000, 3);
        clock.advance(ofSeconds(1));

        assertThat(sleeper.result()).isTrue();
    }

    @Test
    void aRaisedBurstServesARequestThatWasTooLarge() throws Exception {
        Call<Boolean> sleeper = calls.parked(() -> limiter.waitAcquire(4, ChronoUnit.FOREVER.getDuration()));

        limiter.setLimit(TRICKLE, 4);

        assertThat(sleeper.result()).isTrue();
        assertThat(limiter.tryAcquire(1)).isFalse();
    }

    @Test
    void liftingTheLimitWakesEverySleeper() throws Exception {
        List<Call<Boolean>> sleepers = calls.parked(4, () -> limiter.waitAcquire(4, FOREVER));

        limiter.setLimit(0, 0);

        assertThat(Calls.results(sleepers)).containsOnly(true);
    }

    @Test
    void aRefundReachesASmallRequestBehindALargeOneWhichSleepsOn() throws Exception {
        limiter.tryAcquire(3);
        Call<Boolean> large = calls.parked(() -> limiter.waitAcquire(3, FOREVER));
        Call<Boolean> small = calls.parked(() -> limiter.waitAcquire(1, FOREVER));

        limiter.refund(1);
        assertThat(small.result()).isTrue();
        large.awaitParked();

        limiter.refund(3);
        assertThat(large.result()).isTrue();
    }

    @Test
    void aWakeUpThatBringsTooLittleIsFollowedBySleepAndNotByPolling() {
        limiter.tryAcquire(3);
        Call<Boolean> sleeper = calls.parked(() -> limiter.waitAcquire(3, FOREVER));
        readings.set(0);

        limiter.refund(1);

        eventually().until(() -> readings.get() >= 2);
        sleeper.awaitParked();
        assertThat(readings).hasValueLessThan(10); // two for each wake-up, and a park may end for no reason
    }

    /** The clock is read after the bucket's state: first before the call registers, then just before it sleeps. */
    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void aRefundOnTheWayToSleepIsNotMissed(int reading) throws Exception {
        limiter.tryAcquire(3);
        readings.set(0);
        atEachReading = () -> {
            if (readings.incrementAndGet() == reading) {
                limiter.refund(1);
                LockSupport.parkNanos(1); // uses up the thread's permit, as a clock that takes a lock may
            }
        };

        assertThat(calls.start(() -> limiter.waitAcquire(1, FOREVER)).result()).isTrue();
    }

    @Test
    void twoThreadsHandTokensBackAndForthWithoutLosingAWakeUp() throws Exception {
        List<RateLimiter> turns = List.of(new RateLimiter(TRICKLE, 1, clock), new RateLimiter(TRICKLE, 1, clock));
        turns.get(1).tryAcquire(1);

        Calls.results(calls.start(2, t -> () -> {
            for (int i = 0; i < 5_000; i++) {
                assertThat(turns.get(t).waitAcquire(1, FOREVER)).isTrue();
                turns.get(1 - t).refund(1);
            }
            return null;
        }));
    }
}
