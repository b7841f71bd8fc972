package io.fastqueue.contract;

import static io.fastqueue.testing.Call.FOREVER;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;

import io.fastqueue.IQueue;
import io.fastqueue.Overflow;
import io.fastqueue.Refusal;
import io.fastqueue.testing.Call;
import io.fastqueue.testing.Calls;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BulkTest extends QueueContract {

    @Test
    void aPoppedListCanBeSortedAlsoUnderAByteLimit() {
        IQueue<String> queue = queue(b -> b.maxBytes(100));
        queue.tryPushBulk(List.of("c", "a", "b"));

        List<String> popped = queue.tryPopBulk(10);
        popped.sort(null);

        assertThat(popped).isEqualTo(List.of("a", "b", "c")).isInstanceOf(Serializable.class);
    }

    @Test
    void tryPushBulkTakesThePrefixThatFitsAndCountsTheRest() {
        IQueue<Integer> queue = fill(queue(), CAPACITY - 3);

        assertThat(queue.tryPushBulk(range(CAPACITY - 3, CAPACITY + 7))).isEqualTo(3);

        assertRefused(queue, Refusal.FULL, 7);
        assertThat(queue.tryPopBulk(Integer.MAX_VALUE)).isEqualTo(range(0, CAPACITY));
    }

    @Test
    void anEmptyBatchNeitherWaitsNorCounts() throws Exception {
        IQueue<Integer> queue = fullQueue(Overflow.BLOCK);

        assertThat(queue.tryPushBulk(List.of())).isZero();
        assertThat(queue.waitPushBulk(List.of(), FOREVER)).isZero();

        assertThat(queue.stats().rejected()).isZero();
    }

    @ParameterizedTest
    @ValueSource(ints = {0, CAPACITY - 1})
    void aBatchWithANullInItAddsNothingEvenIfTheNullWouldNotFit(int queued) {
        IQueue<Integer> queue = fill(queue(), queued);
        List<Integer> batch = Arrays.asList(1, 2, null, 3);

        assertThatNullPointerException().isThrownBy(() -> queue.tryPushBulk(batch));
        assertThatNullPointerException().isThrownBy(() -> queue.waitPushBulk(batch, FOREVER));

        assertThat(queue.stats().pushed()).isEqualTo(queued);
    }

    @ParameterizedTest
    @ValueSource(longs = {0, 100})
    void theCallersListIsNeitherKeptNorChanged(long maxBytes) {
        IQueue<Integer> queue = budgetQueue(maxBytes, Overflow.REJECT);
        Integer[] batch = {1, 2, 3};

        queue.tryPushBulk(Arrays.asList(batch));
        assertThat(batch).containsExactly(1, 2, 3);
        Arrays.fill(batch, 9);

        assertThat(drain(queue)).containsExactly(1, 2, 3);
    }

    @Test
    void aPoppedListBelongsToTheCaller() throws Exception {
        IQueue<Integer> queue = fill(queue(), 6);

        List<Integer> first = queue.tryPopBulk(2);
        List<Integer> second = queue.waitPopBulk(2, FOREVER);
        Collections.reverse(first);
        Collections.reverse(second);

        assertThat(queue.tryPopBulk(5)).containsExactly(4, 5);
        assertThat(first).containsExactly(1, 0);
        assertThat(second).containsExactly(3, 2);
    }

    @Test
    void aMaxOfZeroReturnsNothingAtOnce() throws Exception {
        IQueue<Integer> queue = queue();
        assertThat(queue.waitPopBulk(0, FOREVER)).isEmpty();

        queue.push(1);
        assertThat(queue.tryPopBulk(0)).isEmpty();
        assertThat(queue.waitPopBulk(0, FOREVER)).isEmpty();
        assertThat(queue.size()).isOne();
    }

    @Test
    void aNegativeMaxIsRefused() {
        IQueue<Integer> queue = queue();

        assertThatIllegalArgumentException()
                .isThrownBy(() -> queue.tryPopBulk(-1))
                .withMessageContaining("-1");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> queue.waitPopBulk(-1, FOREVER))
                .withMessageContaining("-1");
    }

    @Test
    void waitPopBulkReturnsAsSoonAsOneElementMayGo() throws Exception {
        IQueue<Integer> queue = queue();
        Call<List<Integer>> consumer = calls.parked(() -> queue.waitPopBulk(100, FOREVER));

        queue.push(7);

        assertThat(consumer.result()).containsExactly(7);
    }

    @Test
    void waitPushBulkFeedsABatchLargerThanTheQueueToAParkedConsumer() throws Exception {
        IQueue<Integer> queue = queue();
        List<Integer> batch = range(0, 3 * CAPACITY + 1);
        Call<List<Integer>> consumer = calls.parked(() -> {
            List<Integer> received = new ArrayList<>();
            while (received.size() < batch.size()) {
                received.addAll(queue.waitPopBulk(1000, FOREVER));
            }
            return received;
        });

        assertThat(queue.waitPushBulk(batch, FOREVER)).isEqualTo(batch.size());

        assertThat(consumer.result()).isEqualTo(batch);
        assertThat(queue.stats().rejected()).isZero();
    }

    @Test
    void waitPushBulkReturnsItsCountWhenTimeIsUp() throws Exception {
        IQueue<Integer> queue = fill(queue(), CAPACITY - 2);

        assertThat(queue.waitPushBulk(range(0, 5), BRIEFLY)).isEqualTo(2);

        assertRefused(queue, Refusal.FULL, 3);
    }

    @ParameterizedTest
    @ValueSource(longs = {0, Long.MAX_VALUE})
    void noOtherProducerGetsBetweenTheElementsOfATriedBatch(long maxBytes) throws Exception {
        notInADatabase("the rows of concurrent pushes may interleave");
        int length = 37;
        int batches = 1000;
        IQueue<Integer> queue = queue(b -> b.capacity(1 << 20).maxBytes(maxBytes, e -> 1));

        Calls.results(calls.start(4, producer -> () -> {
            for (int i = 0; i < batches; i++) {
                queue.tryPushBulk(Collections.nCopies(length, producer * batches + i));
            }
            return null;
        }));

        for (int i = 0; i < 4 * batches; i++) {
            List<Integer> batch = queue.tryPopBulk(length);
            assertThat(batch).isEqualTo(Collections.nCopies(length, batch.get(0)));
        }
    }
}
