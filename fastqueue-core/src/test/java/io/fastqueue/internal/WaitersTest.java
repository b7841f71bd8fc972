package io.fastqueue.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fastqueue.testing.Call;
import io.fastqueue.testing.Calls;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Interleavings of the wake-up protocol that are too narrow to meet through a queue. */
class WaitersTest {

    private final Waiters waiters = new Waiters(() -> true, () -> 0, () -> 0);
    private final AtomicInteger free = new AtomicInteger();

    @AutoClose
    private final Calls calls = new Calls();

    @Test
    void aLeaderThatIsOvertakenTwicePassesTheWakeUpOn() throws Exception {
        AtomicInteger overtaken = new AtomicInteger();
        calls.parked(() -> await(5, () -> {
            if (free.get() == 5) {
                // First a newcomer takes all and a pop frees it again. Then a newcomer takes all but 1.
                free.set(overtaken.incrementAndGet() == 1 ? 5 : 1);
                if (overtaken.get() == 1) {
                    waiters.signal();
                }
            }
            return false;
        }));
        Call<Boolean> small = calls.parked(() -> await(1, () -> free.get() >= 1));

        free.set(5);
        waiters.signal();

        assertThat(small.result()).isTrue();
    }

    @Test
    void aWakeUpIsSeenAlthoughALockUsedUpThePermit() throws Exception {
        LongSupplier overtaken = () -> {
            waiters.wakeAll();
            LockSupport.parkNanos(1); // as a contended lock does
            return Waiters.FOREVER;
        };

        Waiter[] waiter = new Waiter[1];
        Call<Boolean> call = calls.start(() -> {
            waiter[0] = waiters.begin(Waiters.FOREVER, overtaken);
            return waiter[0].retry(waiter[0]::hasParked);
        });

        assertThat(call.result()).isTrue();
    }

    @Test
    void atMostTwoThreadsNap() {
        assertThat(waiters.beginNap()).isTrue();
        assertThat(waiters.beginNap()).isTrue();
        assertThat(waiters.beginNap()).isFalse();

        waiters.endNap();

        assertThat(waiters.beginNap()).isTrue();
        assertThat(waiters.beginNap()).isFalse();
    }

    @Test
    void signalsAreHeldBackUntilTheLastNapEnds() {
        Waiter parked = listedWaiter();
        waiters.beginNap();
        free.set(1);
        waiters.signal();
        assertThat(parked.woken).as("during one nap").isFalse();

        waiters.beginNap();
        waiters.endNap();
        waiters.signal();
        assertThat(parked.woken).as("after one of two naps").isFalse();

        waiters.endNap();
        assertThat(parked.woken).as("after both").isTrue();
    }

    @Test
    void aNapDoesNotHoldBackAChangeToTheRules() {
        Waiter parked = listedWaiter();
        waiters.beginNap();

        waiters.wakeAll();

        assertThat(parked.woken).isTrue();
    }

    @Test
    void oneSignalDuringTwoNapsReachesAllWhoHadToPark() throws Exception {
        CompletableFuture<Boolean> napsEnd = new CompletableFuture<>();
        List<Call<Boolean>> all = new ArrayList<>();
        try {
            // A nap lasts until the attempt after it has ended.
            all.addAll(calls.parked(2, () -> napper().retry(napsEnd::join)));
            Call.eventually().until(() -> napsEnd.getNumberOfDependents() == 2);
            List<Call<Boolean>> parked = calls.parked(3, () -> {
                Waiter waiter = napper();
                return waiter.retry(() -> free.get() >= 1 && waiter.hasParked());
            });
            Call.eventually().until(() -> parked.stream().allMatch(this::awaitsASignal));
            all.addAll(parked);
            assertThat(waiters.beginNap()).as("room for a third nap").isFalse();

            free.set(1);
            waiters.signal();
        } finally {
            napsEnd.complete(true);
        }

        assertThat(Calls.results(all)).containsOnly(true);
    }

    @Test
    void aWaitNapsOnceAndThenParks() throws Exception {
        Call<Boolean> call = calls.start(() -> napper().retry(() -> free.get() >= 1));
        Call.eventually().until(() -> awaitsASignal(call));
        assertNobodyNaps();

        free.set(1);
        waiters.signal();

        assertThat(call.result()).isTrue();
    }

    @Test
    void aNapEndsWithAnAttemptThatSucceeds() throws Exception {
        assertThat(napper().retry(() -> true)).isTrue();

        assertNobodyNaps();
    }

    @Test
    void aNapEndsWithAnAttemptThatThrows() {
        assertThatThrownBy(() -> napper().retry(() -> {
                    throw new OutOfMemoryError();
                }))
                .isInstanceOf(OutOfMemoryError.class);

        assertNobodyNaps();
    }

    @Test
    void aNapEndsWithAnInterrupt() {
        assertThatThrownBy(() -> napper().retry(() -> {
                    Thread.currentThread().interrupt();
                    return false;
                }))
                .isInstanceOf(InterruptedException.class);

        assertNobodyNaps();
    }

    @Test
    void aNapEndsWithACancellation() throws Exception {
        Waiter waiter = napper().until(() -> free.get() > 0);

        assertThat(waiter.retry(() -> free.incrementAndGet() < 0)).isFalse();

        assertNobodyNaps();
    }

    private void assertNobodyNaps() {
        assertThat(waiters.beginNap()).as("room for a nap").isTrue();
        assertThat(waiters.beginNap()).as("room for a second nap").isTrue();
        waiters.endNap();
        waiters.endNap();
    }

    private boolean awaitsASignal(Call<?> call) {
        return call.thread().getState() == Thread.State.WAITING && LockSupport.getBlocker(call.thread()) == waiters;
    }

    /** Returns a waiter that is listed as parked, while its thread goes on with the test. */
    private Waiter listedWaiter() {
        Waiter waiter = waiters.begin(Waiters.FOREVER, () -> delay(1));
        waiters.park(waiter, 1);
        return waiter;
    }

    private Waiter napper() {
        return new Waiter(waiters, Strategies.napping(), Waiters.FOREVER, () -> delay(1));
    }

    private long delay(int needed) {
        return free.get() >= needed ? 0 : Waiters.FOREVER;
    }

    private boolean await(int needed, BooleanSupplier attempt) throws InterruptedException {
        return waiters.begin(Waiters.FOREVER, () -> delay(needed)).retry(attempt);
    }
}
