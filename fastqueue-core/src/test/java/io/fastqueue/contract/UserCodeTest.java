package io.fastqueue.contract;

import static io.fastqueue.testing.Call.FOREVER;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fastqueue.IQueue;
import io.fastqueue.Overflow;
import io.fastqueue.QueueStats;
import io.fastqueue.Sizes;
import io.fastqueue.testing.Call;
import java.util.AbstractList;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.IntUnaryOperator;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** No size function, list or clock can break a queue, whether it throws, stalls or calls back. */
class UserCodeTest extends QueueContract {

    private static final int BAD = -1;

    private final Semaphore gate = new Semaphore(0);

    @AfterEach
    void openTheGate() {
        gate.release();
    }

    @ParameterizedTest
    @EnumSource(Overflow.class)
    void aSizeFunctionThatThrowsLeavesTheQueueUnchanged(Overflow overflow) {
        IQueue<Integer> queue = budgetQueue(10, overflow, 4, 5);
        queue.setByteLimit(10, UserCodeTest::throwIfBad);

        assertEveryPushThrowsAndChangesNothing(queue, ArithmeticException.class);
    }

    @ParameterizedTest
    @EnumSource(Overflow.class)
    void aNegativeSizeLeavesTheQueueUnchanged(Overflow overflow) {
        assertEveryPushThrowsAndChangesNothing(budgetQueue(10, overflow, 4, 5), IllegalArgumentException.class);
    }

    @Test
    void anElementWithoutABuiltInSizeIsAnErrorThatNamesItsType() {
        onlyInMemory("on disk every element has the size of its encoding");
        IQueue<Object> queue = queue(b -> b.maxBytes(10));

        assertThatThrownBy(() -> queue.push(1))
                .isInstanceOf(Sizes.UnknownSizeException.class)
                .hasMessageContaining("java.lang.Integer");
    }

    @Test
    void aListThatThrowsLeavesTheQueueUnchanged() {
        IQueue<Integer> queue = queue();

        assertThatThrownBy(() -> queue.tryPushBulk(computed(i -> throwIfBad(1 - i))))
                .isInstanceOf(ArithmeticException.class);

        assertThat(queue.stats().pushed()).isZero();
        assertOthersCanWork(queue);
    }

    @Test
    void aStalledSizeFunctionHoldsUpNobodyElse() throws Exception {
        IQueue<Integer> queue = queue(b -> b.maxBytes(100, e -> e == 2 ? stall(e) : e));
        Call<Boolean> single = calls.parked(() -> queue.push(2));
        Call<Integer> bulk = calls.parked(() -> queue.tryPushBulk(List.of(1, 2)));

        assertOthersCanWork(queue);

        gate.release();
        assertThat(single.result()).isTrue();
        assertThat(bulk.result()).isEqualTo(2);
    }

    @Test
    void aStalledListHoldsUpNobodyElse() throws Exception {
        IQueue<Integer> queue = queue();
        Call<Integer> bulk = calls.parked(() -> queue.tryPushBulk(computed(i -> i == 2 ? stall(i) : i)));

        assertOthersCanWork(queue);

        gate.release();
        assertThat(bulk.result()).isEqualTo(3);
    }

    @Test
    void aStalledClockHoldsUpNobodyElse() throws Exception {
        notInADatabase("the thread that polls reads the clock too");
        AtomicBoolean stallNext = new AtomicBoolean();
        IQueue<Integer> queue = queue(b -> b.rate(100).clock(() -> stallNext.getAndSet(false) ? stall(0) : 0));
        queue.push(7);
        stallNext.set(true);
        Call<Integer> consumer = calls.parked(queue::tryPop);

        assertThat(queue.tryPop()).isEqualTo(7);

        gate.release();
        assertThat(consumer.result()).isNull();
    }

    @Test
    void aSizeFunctionMayUseItsOwnQueue() {
        IQueue<Integer> queue = queue();
        queue.setByteLimit(100, e -> e > 1 && queue.push(e - 1) ? e : 1);

        assertThat(queue.push(3)).isTrue();

        assertThat(queue.bytesUsed()).isEqualTo(6);
        assertThat(drain(queue)).containsExactly(1, 2, 3);
    }

    @Test
    void theSizesOfABulkPushSurviveASizeFunctionThatMakesAnother() {
        IQueue<Integer> queue = budgetQueue(1000, Overflow.REJECT, 1, 2, 3); // leaves this thread an array to reuse
        queue.setByteLimit(1000, e -> {
            if (e == 30) {
                queue.tryPushBulk(List.of(4, 5, 6));
            }
            return e;
        });

        assertThat(queue.tryPushBulk(List.of(10, 20, 30))).isEqualTo(3);

        for (int element : List.of(1, 2, 3, 4, 5, 6, 10, 20, 30)) {
            long before = queue.bytesUsed();
            assertThat(queue.tryPop()).isEqualTo(element);
            assertThat(before - queue.bytesUsed()).as("bytes released").isEqualTo(element);
        }
    }

    private static void assertEveryPushThrowsAndChangesNothing(IQueue<Integer> queue, Class<?> thrown) {
        QueueStats before = queue.stats();

        assertThatThrownBy(() -> queue.push(BAD)).isInstanceOf(thrown);
        assertThatThrownBy(() -> queue.tryPush(BAD)).isInstanceOf(thrown);
        assertThatThrownBy(() -> queue.waitPush(BAD, FOREVER)).isInstanceOf(thrown);
        assertThatThrownBy(() -> queue.tryPushBulk(List.of(1, 1, BAD))).isInstanceOf(thrown);
        assertThatThrownBy(() -> queue.waitPushBulk(List.of(1, 1, BAD), FOREVER))
                .isInstanceOf(thrown);

        assertThat(queue.stats()).isEqualTo(before);
    }

    private static void assertOthersCanWork(IQueue<Integer> queue) {
        assertThat(queue.push(7)).isTrue();
        assertThat(drain(queue)).containsExactly(7);
    }

    private static int throwIfBad(int value) {
        if (value == BAD) {
            throw new ArithmeticException();
        }
        return value;
    }

    private int stall(int value) {
        gate.acquireUninterruptibly();
        gate.release();
        return value;
    }

    /** Returns a list of three elements, which runs {@code element} whenever one is read. */
    private static List<Integer> computed(IntUnaryOperator element) {
        return new AbstractList<>() {
            @Override
            public Integer get(int index) {
                return element.applyAsInt(index);
            }

            @Override
            public int size() {
                return 3;
            }
        };
    }
}
