package io.fastqueue.contract;

import static io.fastqueue.testing.Call.FOREVER;
import static io.fastqueue.testing.Call.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;

import io.fastqueue.IQueue;
import io.fastqueue.Overflow;
import io.fastqueue.Refusal;
import io.fastqueue.testing.Calls;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class OrderAndCapacityTest extends QueueContract {

    @Test
    void thePeakIsTheLargestSizeSoFarHoweverBrief() {
        IQueue<Integer> queue = fill(queue(), 5);
        drain(queue);
        fill(queue, 3);
        assertThat(queue.stats().peakSize()).isEqualTo(5);

        queue.tryPushBulk(List.of(1, 2, 3, 4));
        assertThat(queue.stats().peakSize()).isEqualTo(7);

        queue.close();
        queue.tryPush(1);
        assertThat(queue.stats().peakSize()).isEqualTo(7);
    }

    @Test
    void aNewQueueIsEmptyAndOpen() {
        IQueue<Integer> queue = queue();

        assertThat(queue.name()).isEqualTo("test");
        assertThat(queue.isEmpty()).isTrue();
        assertThat(queue.isClosed()).isFalse();
        assertThat(queue.approxFreeSlots()).isEqualTo(CAPACITY);
        assertThat(queue.tryPop()).isNull();
        assertThat(queue.tryPopBulk(10)).isEmpty();
    }

    @Test
    void everyKindOfPushAndPopSharesOneOrder() throws Exception {
        IQueue<Integer> queue = queue();

        assertThat(queue.push(0)).isTrue();
        assertThat(queue.isEmpty()).isFalse();
        assertThat(queue.tryPushBulk(List.of(1, 2))).isEqualTo(2);
        assertThat(queue.tryPush(3)).isTrue();
        assertThat(queue.waitPushBulk(List.of(4, 5), FOREVER)).isEqualTo(2);
        assertThat(queue.waitPush(6, FOREVER)).isTrue();

        assertThat(queue.size()).isEqualTo(7);
        assertThat(queue.tryPopBulk(2)).containsExactly(0, 1);
        assertThat(queue.tryPop()).isEqualTo(2);
        assertThat(queue.waitPopBulk(3, FOREVER)).containsExactly(3, 4, 5);
        assertThat(queue.waitPop(FOREVER)).isEqualTo(6);
    }

    @ParameterizedTest
    @ValueSource(ints = {8192, 8193, 10_000, 81_920, 1 << 20})
    void capacityIsExact(int capacity) {
        if (capacity > 10_000) {
            notInADatabase("so many single commits are too slow");
        }
        IQueue<String> queue = queue(b -> b.capacity(capacity));

        long accepted =
                IntStream.range(0, capacity + 5).filter(i -> queue.tryPush("x")).count();

        assertThat(accepted).isEqualTo(capacity);
        assertThat(queue.capacity()).isEqualTo(capacity);
        assertThat(queue.approxFreeSlots()).isZero();
        assertRefused(queue, Refusal.FULL, 5);
    }

    @ParameterizedTest
    @ValueSource(ints = {Integer.MIN_VALUE, -1, 0, 100, 1024, 8191, (1 << 30) + 1, Integer.MAX_VALUE})
    void capacityOutOfRangeIsRefused(int capacity) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> queue(b -> b.capacity(capacity)))
                .withMessageContainingAll("capacity", "8192", String.valueOf(capacity));
    }

    @Test
    void memoryFollowsDepthSoManyOfTheLargestQueuesFit() {
        for (int i = 0; i < rounds(200, 10); i++) {
            IQueue<Integer> queue = fill(queue(b -> b.capacity(IQueue.MAX_CAPACITY)), 3);

            assertThat(queue.tryPopBulk(Integer.MAX_VALUE)).containsExactly(0, 1, 2);
            assertThat(queue.approxFreeSlots()).isEqualTo(1 << 30);
        }
    }

    @Test
    void aFullQueueHasRoomForExactlyWhatLeftLapAfterLap() {
        IQueue<Integer> queue = fullQueue(Overflow.REJECT);
        int head = 0;

        for (int step = 1; step <= CAPACITY; step += 1 + step / 2) {
            assertThat(queue.tryPopBulk(step)).isEqualTo(range(head, head + step));
            assertThat(queue.tryPushBulk(range(head + CAPACITY, head + CAPACITY + step + 1)))
                    .isEqualTo(step);
            head += step;
        }

        assertThat(drain(queue)).isEqualTo(range(head, head + CAPACITY));
    }

    @Test
    void shortLivedProducersAreNotRefusedBelowCapacity() throws Exception {
        IQueue<Integer> queue = queue();
        int each = 32;

        for (int first = 0; first < CAPACITY; first += each) {
            List<Integer> share = range(first, first + each);
            assertThat(calls.start(() -> share.stream().allMatch(queue::push)).result())
                    .isTrue();
        }

        assertThat(drain(queue)).isEqualTo(range(0, CAPACITY));
    }

    @Test
    void racingProducersFillExactlyTheCapacity() throws Exception {
        int each = rounds(50_000, 5_000);
        int capacity = 2 * each + 3;
        IQueue<Integer> queue = queue(b -> b.capacity(capacity));

        List<Long> accepted = Calls.results(calls.start(
                4, p -> () -> IntStream.range(0, each).filter(queue::tryPush).count()));

        assertThat(accepted.stream().mapToLong(n -> n).sum()).isEqualTo(capacity);
        assertRefused(queue, Refusal.FULL, 4L * each - capacity);
    }

    @ParameterizedTest
    @EnumSource(Overflow.class)
    void nullIsRefusedBeforeAnythingIsEvictedOrAwaited(Overflow overflow) {
        IQueue<Integer> queue = fullQueue(overflow);

        assertThatNullPointerException().isThrownBy(() -> queue.push(null));
        assertThatNullPointerException().isThrownBy(() -> queue.tryPush(null));
        assertThatNullPointerException().isThrownBy(() -> queue.waitPush(null, FOREVER));

        assertThat(drain(queue)).isEqualTo(range(0, CAPACITY));
    }

    @ParameterizedTest
    @ValueSource(longs = {0, 1_000_000})
    void anElementThatLeftIsNoLongerReferenced(long maxBytes) throws Exception {
        onlyInMemory("a copy has another identity");
        IQueue<Object> queue = queue(b -> b.maxBytes(maxBytes, e -> 1).overflow(Overflow.DROP_OLDEST));
        List<WeakReference<Object>> gone = pushFreshObjects(queue, 8);
        for (int i = 0; i < CAPACITY - 6; i++) {
            queue.push("stays");
        }

        queue.tryPop();
        queue.waitPop(FOREVER);
        queue.tryPopBulk(2);
        queue.waitPopBulk(2, FOREVER);

        eventually().until(() -> {
            System.gc();
            return gone.stream().allMatch(element -> element.refersTo(null));
        });
        assertThat(queue.stats().evicted()).isEqualTo(2);
    }

    private static List<WeakReference<Object>> pushFreshObjects(IQueue<Object> queue, int count) {
        List<WeakReference<Object>> references = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            Object element = new Object();
            references.add(new WeakReference<>(element));
            assertThat(i % 2 == 0 ? queue.push(element) : queue.tryPushBulk(List.of(element)) == 1)
                    .isTrue();
        }
        return references;
    }
}
