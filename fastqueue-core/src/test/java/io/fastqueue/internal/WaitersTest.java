package io.fastqueue.internal;

import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.testing.Call;
import io.fastqueue.testing.Calls;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Interleavings of the wake-up protocol that are too narrow to meet through a queue. */
class WaitersTest {

    private Waiters waiters = new Waiters(() -> true, () -> 0, () -> 0);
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
    void waitersThatNapAreAllWokenByOneSignal() throws Exception {
        AtomicLong position = new AtomicLong();
        waiters = new Waiters(() -> true, () -> position.addAndGet(1000), () -> 1L << 30);
        List<Call<Boolean>> napping = Stream.generate(() -> calls.parked(() -> await(1, () -> free.get() >= 1)))
                .limit(3)
                .toList();

        free.set(1);
        waiters.signal();

        for (Call<Boolean> call : napping) {
            assertThat(call.result()).isTrue();
        }
    }

    private boolean await(int needed, BooleanSupplier attempt) throws InterruptedException {
        return waiters.begin(Waiters.FOREVER, () -> free.get() >= needed ? 0 : Waiters.FOREVER)
                .retry(attempt);
    }
}
