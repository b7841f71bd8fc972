package io.fastqueue.contract;

import static io.fastqueue.testing.Call.FOREVER;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.fastqueue.IQueue;
import io.fastqueue.Overflow;
import io.fastqueue.Refusal;
import io.fastqueue.testing.Call;
import io.fastqueue.testing.Calls;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class BytesTest extends QueueContract {

    @Test
    void anExactFitIsAcceptedAndAPopFreesItsBytes() {
        IQueue<Integer> queue = budgetQueue(10, Overflow.REJECT);

        assertThat(List.of(queue.push(5), queue.push(5), queue.push(1))).containsExactly(true, true, false);
        queue.tryPop();

        assertThat(queue.push(3)).isTrue();
        assertThat(queue.bytesUsed()).isEqualTo(8);
        assertThat(queue.maxBytes()).isEqualTo(10);
        assertRefused(queue, Refusal.BYTES, 1);
    }

    @Test
    void aBudgetOfZeroIsUnlimitedAndMeasuresNothing() {
        IQueue<Object> queue = queue(b -> b.maxBytes(0));

        assertThat(queue.push(1)).isTrue();
        assertThat(queue.bytesUsed()).isZero();
    }

    @Test
    void aNegativeBudgetIsRefusedAndTheOldOneStays() {
        IQueue<Integer> queue = budgetQueue(10, Overflow.REJECT);

        assertThatIllegalArgumentException()
                .isThrownBy(() -> budgetQueue(-1, Overflow.REJECT))
                .withMessageContaining("-1");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> queue.setByteLimit(-1, e -> 1))
                .withMessageContaining("-1");

        queue.push(7);
        assertThat(queue.bytesUsed()).isEqualTo(7);
        assertThat(queue.maxBytes()).isEqualTo(10);
    }

    @ParameterizedTest
    @EnumSource(Overflow.class)
    void anOversizedElementIsRefusedAtOnceAndEvictsNothing(Overflow overflow) throws Exception {
        IQueue<Integer> queue = budgetQueue(5, overflow, 2);

        assertThat(queue.push(6)).isFalse();
        assertThat(queue.tryPush(6)).isFalse();
        assertThat(queue.waitPush(6, FOREVER)).isFalse();

        assertRefused(queue, Refusal.OVERSIZED, 3);
        assertThat(drain(queue)).containsExactly(2);
    }

    @Test
    void aBatchStopsAtAnOversizedElement() throws Exception {
        IQueue<Integer> queue = budgetQueue(10, Overflow.REJECT);

        assertThat(queue.tryPushBulk(List.of(1, 11, 1))).isOne();
        assertThat(queue.waitPushBulk(List.of(2, 11, 1), FOREVER)).isOne();

        assertRefused(queue, Refusal.OVERSIZED, 4);
        assertThat(drain(queue)).containsExactly(1, 2);
    }

    @Test
    void aBatchStopsAtTheFirstElementThatDoesNotFit() {
        IQueue<Integer> queue = budgetQueue(10, Overflow.REJECT);

        assertThat(queue.tryPushBulk(List.of(4, 5, 2, 1))).isEqualTo(2);

        assertThat(queue.bytesUsed()).isEqualTo(9);
        assertRefused(queue, Refusal.BYTES, 2);
    }

    @Test
    void whatFindsNoSlotIsNotCharged() {
        IQueue<Integer> queue = fill(queue(b -> b.maxBytes(1 << 20, e -> 2)), CAPACITY - 1);

        assertThat(queue.tryPushBulk(List.of(1, 2, 3))).isOne();
        assertThat(queue.push(4)).isFalse();

        assertThat(queue.bytesUsed()).isEqualTo(2L * CAPACITY);
        assertRefused(queue, Refusal.FULL, 3);
    }

    @Test
    void hugeSizesDoNotOverflow() {
        IQueue<Long> queue = queue(b -> b.maxBytes(Long.MAX_VALUE, Long::longValue));
        long most = Long.MAX_VALUE - 1;

        assertThat(queue.tryPushBulk(List.of(most, most, most))).isOne();
        assertThat(queue.push(most)).isFalse();
        assertThat(queue.push(1L)).isTrue();

        assertThat(queue.bytesUsed()).isEqualTo(Long.MAX_VALUE);
    }

    @Test
    void anElementThatGrowsReleasesWhatItWasCharged() {
        onlyInMemory("a copy has another identity");
        IQueue<StringBuilder> queue = queue(b -> b.maxBytes(100));
        StringBuilder text = new StringBuilder("abc");
        queue.push(text);

        text.append("defgh");
        queue.push(text);

        assertThat(queue.tryPop()).isSameAs(text);
        assertThat(queue.bytesUsed()).isEqualTo(8);
        assertThat(queue.tryPopBulk(5)).containsExactly(text);
        assertThat(queue.bytesUsed()).isZero();
    }

    @ParameterizedTest
    @EnumSource(names = {"BLOCK", "DROP_OLDEST"})
    void anElementIsMeasuredOnceHoweverLongItsPushTakes(Overflow overflow) throws Exception {
        AtomicInteger measured = new AtomicInteger();
        IQueue<Integer> queue = queue(b -> b.overflow(overflow).maxBytes(2, e -> {
            measured.incrementAndGet();
            return 1;
        }));
        fill(queue, 2);
        Call<Boolean> single = calls.start(() -> queue.push(1));
        Call<Integer> bulk = calls.parked(() -> queue.waitPushBulk(range(0, 5), FOREVER));

        for (int i = 0; i < 6; i++) {
            queue.waitPop(FOREVER);
        }

        assertThat(single.result()).isTrue();
        assertThat(bulk.result()).isEqualTo(5);
        assertThat(measured).hasValue(8);
    }

    @Test
    void elementsPushedWithoutABudgetCountAsZero() {
        IQueue<Integer> queue = budgetQueue(0, Overflow.REJECT, 100, 200);

        queue.setByteLimit(10, Integer::longValue);
        queue.push(10);
        queue.setByteLimit(0, Integer::longValue);
        queue.push(300);

        assertThat(queue.tryPop()).isEqualTo(100);
        assertThat(queue.bytesUsed()).isEqualTo(10);
        assertThat(queue.tryPopBulk(5)).containsExactly(200, 10, 300);
        assertThat(queue.bytesUsed()).isZero();
    }

    @Test
    void aNewSizeFunctionMeasuresOnlyLaterElements() {
        IQueue<Integer> queue = budgetQueue(10, Overflow.REJECT, 4);

        queue.setByteLimit(10, e -> 1);
        queue.push(4);

        assertThat(queue.bytesUsed()).isEqualTo(5);
        queue.tryPop();
        assertThat(queue.bytesUsed()).isOne();
    }

    @Test
    void loweringTheBudgetEvictsNothingByItself() {
        IQueue<Integer> queue = budgetQueue(10, Overflow.DROP_OLDEST, 3, 3, 3);

        queue.setByteLimit(4, Integer::longValue);

        assertThat(queue.bytesUsed()).isEqualTo(9);
        assertThat(queue.tryPush(1)).isFalse();
        assertThat(queue.push(1)).isTrue();
        assertThat(drain(queue)).containsExactly(3, 1);
    }

    @ParameterizedTest
    @ValueSource(longs = {0, 25})
    void raisingOrRemovingTheBudgetWakesProducers(long maxBytes) throws Exception {
        IQueue<Integer> queue = budgetQueue(10, Overflow.BLOCK, 10);
        Call<Boolean> single = calls.parked(() -> queue.push(5));
        Call<Integer> bulk = calls.parked(() -> queue.waitPushBulk(List.of(5, 5), FOREVER));

        queue.setByteLimit(maxBytes, Integer::longValue);

        assertThat(single.result()).isTrue();
        assertThat(bulk.result()).isEqualTo(2);
    }

    @Test
    void aWaitingElementThatBecomesOversizedIsRefused() throws Exception {
        IQueue<Integer> queue = budgetQueue(10, Overflow.BLOCK, 10);
        Call<Boolean> producer = calls.parked(() -> queue.push(8));

        queue.setByteLimit(5, Integer::longValue);

        assertThat(producer.result()).isFalse();
        assertRefused(queue, Refusal.OVERSIZED, 1);
    }

    @Test
    void aPushThatIsRefusedNeverCausesAnotherToBeRefused() throws Exception {
        IQueue<Integer> queue = budgetQueue(10, Overflow.REJECT, 4);
        calls.start(2, p -> () -> {
            while (!queue.isClosed()) {
                queue.tryPush(7);
                queue.tryPushBulk(List.of(7, 1));
            }
            return null;
        });

        // 4 or 8 bytes are always in use, so 7 never fit and 4 always do.
        for (int i = 0; i < rounds(100_000, 100); i++) {
            assertThat(queue.tryPush(4)).isTrue();
            queue.tryPop();
        }
    }

    @Test
    void pushesThatFindNoSlotNeverMakeTheBudgetLookSpent() throws Exception {
        IQueue<Integer> queue = budgetQueue(10, Overflow.REJECT);
        IntStream.range(0, CAPACITY).forEach(i -> queue.push(0));

        Calls.results(calls.start(
                4,
                p -> () -> IntStream.range(0, 100_000)
                        .filter(i -> queue.tryPush(10))
                        .count()));

        assertRefused(queue, Refusal.FULL, 400_000);
    }
}
