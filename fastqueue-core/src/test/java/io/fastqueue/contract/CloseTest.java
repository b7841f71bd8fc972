package io.fastqueue.contract;

import static io.fastqueue.testing.Call.FOREVER;
import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.IQueue;
import io.fastqueue.Overflow;
import io.fastqueue.Refusal;
import io.fastqueue.testing.Call;
import io.fastqueue.testing.Calls;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class CloseTest extends QueueContract {

    @ParameterizedTest
    @EnumSource(Overflow.class)
    void aClosedQueueRefusesEveryPushAsClosedAndEvictsNothing(Overflow overflow) throws Exception {
        for (IQueue<Integer> queue : List.of(this.<Integer>queue(), fullQueue(overflow), budgetQueue(5, overflow, 5))) {
            int size = queue.size();
            queue.close();

            assertThat(queue.push(1)).isFalse();
            assertThat(queue.tryPush(1)).isFalse();
            assertThat(queue.waitPush(1, FOREVER)).isFalse();
            assertThat(queue.tryPushBulk(List.of(1, 2))).isZero();
            assertThat(queue.waitPushBulk(List.of(1, 2), FOREVER)).isZero();

            assertRefused(queue, Refusal.CLOSED, 7);
            assertThat(queue.size()).isEqualTo(size);
        }
    }

    @Test
    void whatIsQueuedStaysPoppableAndThenPopsReturnAtOnce() throws Exception {
        IQueue<Integer> queue = fill(queue(), 4);

        queue.close();

        assertThat(queue.tryPop()).isEqualTo(0);
        assertThat(queue.waitPop(FOREVER)).isEqualTo(1);
        assertThat(queue.tryPopBulk(1)).containsExactly(2);
        assertThat(queue.waitPopBulk(5, FOREVER)).containsExactly(3);
        assertThat(queue.waitPop(FOREVER)).isNull();
        assertThat(queue.waitPopBulk(5, FOREVER)).isEmpty();
    }

    @Test
    void closingAgainDoesNothing() {
        IQueue<Integer> queue = fill(queue(), 2);
        queue.close();
        var once = queue.stats();

        queue.close();

        assertThat(queue.isClosed()).isTrue();
        assertThat(once.closed()).isTrue();
        assertThat(queue.stats()).isEqualTo(once);
    }

    @ParameterizedTest
    @ValueSource(doubles = {0, 0.001})
    void closeWakesEveryConsumerWithOrWithoutTokens(double rate) throws Exception {
        IQueue<Integer> queue = rateQueue(rate, 1, 1);
        queue.tryPop();
        List<Call<Integer>> single = calls.parked(4, () -> queue.waitPop(FOREVER));
        List<Call<List<Integer>>> bulk = calls.parked(4, () -> queue.waitPopBulk(5, FOREVER));

        queue.close();

        assertThat(Calls.results(single)).containsOnlyNulls();
        assertThat(Calls.results(bulk)).allMatch(List::isEmpty);
    }

    @Test
    void closeWakesEveryProducer() throws Exception {
        for (IQueue<Integer> queue : List.of(fullQueue(Overflow.BLOCK), budgetQueue(5, Overflow.BLOCK, 5))) {
            List<Call<Boolean>> blocked = calls.parked(3, () -> queue.push(1));
            List<Call<Boolean>> timed = calls.parked(3, () -> queue.waitPush(1, FOREVER));
            Call<Integer> bulk = calls.parked(() -> queue.waitPushBulk(List.of(1, 2), FOREVER));

            queue.close();

            assertThat(Calls.results(blocked)).containsOnly(false);
            assertThat(Calls.results(timed)).containsOnly(false);
            assertThat(bulk.result()).isZero();
            assertRefused(queue, Refusal.CLOSED, 8);
        }
    }

    @Test
    void waitPushBulkReturnsItsCountOnClose() throws Exception {
        IQueue<Integer> queue = fill(queue(), CAPACITY - 2);
        Call<Integer> producer = calls.parked(() -> queue.waitPushBulk(range(0, 5), FOREVER));

        queue.close();

        assertThat(producer.result()).isEqualTo(2);
        assertRefused(queue, Refusal.CLOSED, 3);
    }

    @Test
    void aClosedQueueDrainsUnderItsRateLimit() throws Exception {
        IQueue<Integer> queue = rateQueue(1000, 1, 2);
        queue.close();
        assertThat(drain(queue)).containsExactly(0);
        Call<Integer> consumer = calls.parked(() -> queue.waitPop(FOREVER));

        clock.advance(Duration.ofMillis(1));

        assertThat(consumer.result()).isOne();
    }

    @ParameterizedTest
    @ValueSource(longs = {0, 100})
    void producersThatRaceCloseAreRefusedOrDelivered(long maxBytes) throws Exception {
        notInADatabase("a push that has its room at the close is still stored");
        for (int round = 0; round < 60; round++) {
            IQueue<Integer> queue = budgetQueue(maxBytes, Overflow.BLOCK);
            List<Call<Integer>> producers = calls.start(4, p -> () -> pushUntilRefused(queue, p % 2 == 0));
            List<Call<Integer>> consumers = calls.start(2, c -> () -> popUntilClosed(queue));

            int delivered = queue.waitPopBulk(1, FOREVER).size();
            queue.close();
            long pushedAtClose = queue.stats().pushed();

            assertThat(delivered + sum(consumers)).isEqualTo(sum(producers)).isEqualTo(pushedAtClose);
        }
    }

    @Test
    void anElementPushedJustBeforeCloseIsAlwaysDelivered() throws Exception {
        for (int round = 0; round < rounds(300, 15); round++) {
            IQueue<Integer> queue = queue();
            Call<Integer> consumer = calls.start(() -> popUntilClosed(queue));

            queue.push(1);
            queue.close();

            assertThat(consumer.result()).isOne();
        }
    }

    private static int pushUntilRefused(IQueue<Integer> queue, boolean bulk) throws InterruptedException {
        int total = 0;
        int accepted;
        do {
            accepted = bulk ? queue.waitPushBulk(List.of(1, 1, 1), FOREVER) : queue.push(1) ? 1 : 0;
            total += accepted;
        } while (accepted > 0);
        return total;
    }

    private static int popUntilClosed(IQueue<Integer> queue) throws InterruptedException {
        int total = 0;
        while (queue.waitPop(FOREVER) != null) {
            total++;
        }
        return total;
    }

    private static long sum(List<Call<Integer>> counts) throws Exception {
        return Calls.results(counts).stream().mapToLong(n -> n).sum();
    }

    @Test
    void takingTheLastElementOfAClosedQueueReleasesConsumersThatWaitForAToken() throws Exception {
        IQueue<Integer> queue = rateQueue(0.001, 1, 2);
        queue.tryPop();
        queue.close();
        List<Call<Integer>> consumers = calls.parked(3, () -> queue.waitPop(FOREVER));

        clock.advance(Duration.ofSeconds(1000));
        queue.tryPop();

        assertThat(Calls.results(consumers)).containsNull();
        assertThat(queue.isEmpty()).isTrue();
    }
}
