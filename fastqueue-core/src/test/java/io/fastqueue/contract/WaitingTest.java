package io.fastqueue.contract;

import static io.fastqueue.testing.Call.FOREVER;
import static io.fastqueue.testing.Call.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fastqueue.IQueue;
import io.fastqueue.Overflow;
import io.fastqueue.Refusal;
import io.fastqueue.testing.Call;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;

/** Timeouts, interrupts and parking. */
class WaitingTest extends QueueContract {

    static final List<Duration> NO_TIME =
            List.of(Duration.ZERO, Duration.ofNanos(-1), Duration.ofSeconds(Long.MIN_VALUE));
    static final List<Duration> HUGE = List.of(
            Duration.ofNanos(Long.MAX_VALUE), Duration.ofMillis(Long.MAX_VALUE), ChronoUnit.FOREVER.getDuration());

    @ParameterizedTest
    @FieldSource("NO_TIME")
    void aZeroOrNegativeTimeoutIsOneAttempt(Duration timeout) throws Exception {
        IQueue<Integer> queue = fill(queue(), CAPACITY - 2);

        assertThat(queue.waitPush(1, timeout)).isTrue();
        assertThat(queue.waitPushBulk(List.of(2, 3), timeout)).isOne();
        assertThat(queue.waitPush(4, timeout)).isFalse();
        assertThat(queue.waitPop(timeout)).isZero();
        assertThat(queue.waitPopBulk(CAPACITY, timeout)).hasSize(CAPACITY - 1);
        assertThat(queue.waitPop(timeout)).isNull();
        assertThat(queue.waitPopBulk(1, timeout)).isEmpty();
    }

    @ParameterizedTest
    @FieldSource("HUGE")
    void aHugeTimeoutWaits(Duration timeout) throws Exception {
        IQueue<Integer> empty = queue();
        IQueue<Integer> full = fullQueue(Overflow.REJECT);
        Call<Integer> pop = calls.parked(() -> empty.waitPop(timeout));
        Call<List<Integer>> popBulk = calls.parked(() -> empty.waitPopBulk(1, timeout));
        Call<Boolean> push = calls.parked(() -> full.waitPush(1, timeout));
        Call<Integer> pushBulk = calls.parked(() -> full.waitPushBulk(List.of(1, 2), timeout));

        empty.tryPushBulk(List.of(7, 7));
        full.tryPopBulk(3);

        assertThat(pop.result()).isEqualTo(7);
        assertThat(popBulk.result()).containsExactly(7);
        assertThat(push.result()).isTrue();
        assertThat(pushBulk.result()).isEqualTo(2);
    }

    @Test
    void aCallGivesUpOnlyAfterItsWholeTimeout() throws Exception {
        for (Callable<?> wait : everyKindOfWait(BRIEFLY)) {
            long start = System.nanoTime();

            assertThat(wait.call()).isIn(null, false, 0, List.of());

            assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThanOrEqualTo(BRIEFLY);
        }
    }

    @Test
    void anInterruptEndsAWaitAndClearsTheFlag() throws Exception {
        for (Callable<?> wait : everyKindOfWait(FOREVER)) {
            Call<Boolean> stillInterrupted = calls.parked(() -> {
                assertThatThrownBy(wait::call).isInstanceOf(InterruptedException.class);
                return Thread.interrupted();
            });

            stillInterrupted.interrupt();

            assertThat(stillInterrupted.result()).isFalse();
        }
    }

    @Test
    void aThreadThatIsAlreadyInterruptedDoesNotWait() {
        for (Callable<?> wait : everyKindOfWait(FOREVER)) {
            Thread.currentThread().interrupt();

            assertThatThrownBy(wait::call).isInstanceOf(InterruptedException.class);
        }
    }

    @Test
    void aCallThatNeedNotWaitIgnoresAnInterruptAndKeepsTheFlag() throws Exception {
        IQueue<Integer> queue = queue(b -> b.overflow(Overflow.BLOCK));
        Thread.currentThread().interrupt();

        assertThat(queue.push(1)).isTrue();
        assertThat(queue.waitPush(2, FOREVER)).isTrue();
        assertThat(queue.waitPushBulk(List.of(3), FOREVER)).isOne();
        assertThat(queue.waitPop(FOREVER)).isOne();
        assertThat(queue.waitPopBulk(5, FOREVER)).containsExactly(2, 3);
        assertThat(queue.waitPop(Duration.ZERO)).isNull();

        assertThat(Thread.interrupted()).isTrue();
    }

    @Test
    void waitPushBulkInterruptedAfterTakingSomeReturnsTheirCountWithTheFlagSet() throws Exception {
        IQueue<Integer> queue = fill(queue(), CAPACITY - 2);
        Call<List<Object>> producer =
                calls.parked(() -> List.of(queue.waitPushBulk(range(0, 5), FOREVER), Thread.interrupted()));

        producer.interrupt();

        assertThat(producer.result()).containsExactly(2, true);
        assertRefused(queue, Refusal.FULL, 3);
    }

    @Test
    void whatAnInterruptedPushLeavesIsCountedAsRefused() {
        IQueue<Integer> queue = fullQueue(Overflow.REJECT);

        Thread.currentThread().interrupt();
        assertThatThrownBy(() -> queue.waitPush(1, FOREVER)).isInstanceOf(InterruptedException.class);
        Thread.currentThread().interrupt();
        assertThatThrownBy(() -> queue.waitPushBulk(List.of(1, 2), FOREVER)).isInstanceOf(InterruptedException.class);

        assertRefused(queue, Refusal.FULL, 3);
    }

    @Test
    void idleThreadsUseNoProcessorTime() {
        notInADatabase("it waits by polling");
        IQueue<Integer> empty = queue();
        IQueue<Integer> full = fullQueue(Overflow.BLOCK);
        List<Call<?>> idle = new ArrayList<>();
        idle.addAll(calls.parked(15, () -> empty.waitPop(FOREVER)));
        idle.addAll(calls.parked(64, () -> full.push(1)));
        everyKindOfWait(FOREVER).forEach(wait -> idle.add(calls.parked(wait)));
        AtomicLong previous = new AtomicLong(-1);

        eventually().during(Duration.ofMillis(250)).until(() -> {
            long used = idle.stream().mapToLong(WaitingTest::processorTime).sum();
            return previous.getAndSet(used) == used;
        });

        assertThat(previous).hasPositiveValue();
        assertThat(idle).noneMatch(Call::isDone);
    }

    @SuppressWarnings("deprecation") // Thread.threadId() needs JDK 19.
    private static long processorTime(Call<?> call) {
        return ManagementFactory.getThreadMXBean()
                .getThreadCpuTime(call.thread().getId());
    }

    /** Returns single and bulk calls that wait in vain for an element, a token, a slot and bytes. */
    private List<Callable<?>> everyKindOfWait(Duration timeout) {
        IQueue<Integer> throttled = rateQueue(0.001, 1, 2);
        throttled.tryPop();
        List<Callable<?>> waits = new ArrayList<>();
        for (IQueue<Integer> queue : List.of(this.<Integer>queue(), throttled)) {
            waits.add(() -> queue.waitPop(timeout));
            waits.add(() -> queue.waitPopBulk(2, timeout));
        }
        for (IQueue<Integer> queue : List.of(fullQueue(Overflow.REJECT), budgetQueue(5, Overflow.REJECT, 5))) {
            waits.add(() -> queue.waitPush(1, timeout));
            waits.add(() -> queue.waitPushBulk(List.of(1, 2), timeout));
        }
        return waits;
    }
}
