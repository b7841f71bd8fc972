package io.fastqueue.contract;

import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.IQueue;
import io.fastqueue.Overflow;
import io.fastqueue.Refusal;
import io.fastqueue.testing.Call;
import io.fastqueue.testing.Calls;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class OverflowTest extends QueueContract {

    @Test
    void rejectReturnsFalseAndKeepsWhatIsQueued() {
        IQueue<Integer> queue = fullQueue(Overflow.REJECT);

        assertThat(queue.push(-1)).isFalse();

        assertRefused(queue, Refusal.FULL, 1);
        assertThat(drain(queue)).isEqualTo(range(0, CAPACITY));
    }

    @ParameterizedTest
    @EnumSource(Overflow.class)
    void onlyPushFollowsThePolicyWhenSlotsRunOut(Overflow overflow) throws Exception {
        assertOtherPushesAreRefused(fullQueue(overflow), Refusal.FULL);
    }

    @ParameterizedTest
    @EnumSource(Overflow.class)
    void onlyPushFollowsThePolicyWhenBytesRunOut(Overflow overflow) throws Exception {
        assertOtherPushesAreRefused(budgetQueue(10, overflow, 10), Refusal.BYTES);
    }

    private static void assertOtherPushesAreRefused(IQueue<Integer> queue, Refusal reason) throws Exception {
        assertThat(queue.tryPush(1)).isFalse();
        assertThat(queue.waitPush(1, BRIEFLY)).isFalse();
        assertThat(queue.tryPushBulk(List.of(1, 2))).isZero();
        assertThat(queue.waitPushBulk(List.of(1, 2), BRIEFLY)).isZero();

        assertRefused(queue, reason, 6);
        assertThat(queue.stats().evicted()).isZero();
    }

    @Test
    void blockWaitsForASlotAndCountsNoRefusal() throws Exception {
        IQueue<Integer> queue = fullQueue(Overflow.BLOCK);
        Call<Boolean> producer = calls.parked(() -> queue.push(CAPACITY));

        queue.tryPop();

        assertThat(producer.result()).isTrue();
        assertThat(queue.stats().rejected()).isZero();
        assertThat(drain(queue)).isEqualTo(range(1, CAPACITY + 1));
    }

    @Test
    void blockWaitsForBytes() throws Exception {
        IQueue<Integer> queue = budgetQueue(10, Overflow.BLOCK, 4, 6);
        Call<Boolean> producer = calls.parked(() -> queue.push(3));

        queue.tryPop();

        assertThat(producer.result()).isTrue();
        assertThat(drain(queue)).containsExactly(6, 3);
    }

    @Test
    void blockReturnsFalseOnAnInterruptAndKeepsTheFlag() throws Exception {
        IQueue<Integer> queue = fullQueue(Overflow.BLOCK);
        Call<List<Boolean>> producer = calls.parked(() -> List.of(queue.push(-1), Thread.interrupted()));

        producer.interrupt();

        assertThat(producer.result()).containsExactly(false, true);
        assertRefused(queue, Refusal.FULL, 1);
    }

    @Test
    void dropOldestEvictsOneElementForASlot() {
        IQueue<Integer> queue = fullQueue(Overflow.DROP_OLDEST);

        assertThat(range(CAPACITY, CAPACITY + 3)).allMatch(queue::push);

        assertThat(queue.stats().evicted()).isEqualTo(3);
        assertThat(queue.stats().popped()).isZero();
        assertThat(queue.stats().rejected()).isZero();
        assertThat(drain(queue)).isEqualTo(range(3, CAPACITY + 3));
    }

    @Test
    void dropOldestEvictsAsManyAsTheNewElementNeedsAndNoMore() {
        IQueue<Integer> queue = budgetQueue(10, Overflow.DROP_OLDEST, 1, 2, 3, 4);

        assertThat(queue.push(6)).isTrue();

        assertThat(queue.stats().evicted()).isEqualTo(3);
        assertThat(queue.bytesUsed()).isEqualTo(10);
        assertThat(drain(queue)).containsExactly(4, 6);
    }

    @Test
    void evictionNeedsAndCostsNoTokens() {
        IQueue<Integer> queue =
                fill(queue(b -> b.overflow(Overflow.DROP_OLDEST).rate(1).burst(2)), CAPACITY);

        assertThat(range(0, 10)).allMatch(queue::push);
        assertThat(drain(queue)).containsExactly(10, 11);
        assertThat(range(0, 10)).allMatch(queue::push);

        assertThat(queue.stats().evicted()).isEqualTo(18);
    }

    @Test
    void racingDropOldestPushesAllSucceedAndEvictOneEach() throws Exception {
        IQueue<Integer> queue = fullQueue(Overflow.DROP_OLDEST);

        List<Boolean> allAccepted = Calls.results(
                calls.start(4, p -> () -> IntStream.range(0, 50_000).allMatch(queue::push)));

        assertThat(allAccepted).containsOnly(true);
        assertThat(queue.size()).isEqualTo(CAPACITY);
        assertThat(queue.stats().evicted()).isEqualTo(200_000);
    }

    @Test
    void refusalsAreCountedByReason() {
        IQueue<Integer> queue = budgetQueue(10, Overflow.REJECT, 9);

        queue.push(11);
        queue.tryPushBulk(List.of(2, 2));
        IntStream.range(0, CAPACITY + 2).forEach(i -> queue.push(0));
        queue.close();
        queue.tryPushBulk(List.of(0, 0, 0, 0));

        assertThat(queue.stats().rejected(Refusal.OVERSIZED)).isEqualTo(1);
        assertThat(queue.stats().rejected(Refusal.BYTES)).isEqualTo(2);
        assertThat(queue.stats().rejected(Refusal.FULL)).isEqualTo(3);
        assertThat(queue.stats().rejected(Refusal.CLOSED)).isEqualTo(4);
        assertThat(queue.stats().rejected()).isEqualTo(10);
    }

    @Test
    @Timeout(300)
    @Tag("long")
    void nothingIsEvictedForBytesThatAConsumerHasJustTaken() throws Exception {
        IQueue<Integer> queue = budgetQueue(2, Overflow.DROP_OLDEST, 1, 1);
        calls.start(() -> {
            while (!queue.isClosed()) {
                if (isSoon(() -> queue.size() == 2)) {
                    queue.tryPop();
                }
            }
            return null;
        });

        // Where size() locks both sides, a round may sleep on those locks.
        int rounds = kind == Kind.CQUEUE ? 200_000 : kind == Kind.DISK ? 10_000 : 40_000;
        for (int pushed = 0; pushed < rounds; ) {
            if (isSoon(() -> queue.size() < 2)) {
                queue.push(1);
                pushed++;
            }
        }

        assertThat(queue.stats().evicted()).isZero();
    }

    /** Polls for a moment, and sleeps if that was in vain. On a busy machine, each yield would cost a time slice. */
    private static boolean isSoon(BooleanSupplier condition) {
        for (int poll = 0; poll < 200; poll++) {
            if (condition.getAsBoolean()) {
                return true;
            }
            Thread.onSpinWait();
        }
        LockSupport.parkNanos(1);
        return false;
    }
}
