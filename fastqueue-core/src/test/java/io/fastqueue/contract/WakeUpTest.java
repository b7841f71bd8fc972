package io.fastqueue.contract;

import static io.fastqueue.testing.Call.FOREVER;
import static io.fastqueue.testing.Call.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.IQueue;
import io.fastqueue.Overflow;
import io.fastqueue.testing.Call;
import io.fastqueue.testing.Calls;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** No wake-up is lost. Nothing here has a timeout that would hide one. */
class WakeUpTest extends QueueContract {

    @Test
    void everyKindOfPushWakesAConsumer() throws Exception {
        IQueue<Integer> queue = queue();
        List<Call<Integer>> consumers = calls.parked(5, () -> queue.waitPop(FOREVER));

        queue.push(0);
        queue.tryPush(1);
        queue.waitPush(2, FOREVER);
        queue.tryPushBulk(List.of(3));
        queue.waitPushBulk(List.of(4), FOREVER);

        assertThat(Calls.results(consumers)).containsExactlyInAnyOrder(0, 1, 2, 3, 4);
    }

    @Test
    void everyKindOfPopWakesAProducer() throws Exception {
        IQueue<Integer> queue = fullQueue(Overflow.REJECT);
        List<Runnable> pops = List.of(
                queue::tryPop,
                () -> queue.tryPopBulk(1),
                () -> calls.start(() -> queue.waitPop(FOREVER)),
                () -> calls.start(() -> queue.waitPopBulk(1, FOREVER)));

        for (Runnable pop : pops) {
            Call<Boolean> producer = calls.parked(() -> queue.waitPush(1, FOREVER));
            pop.run();
            assertThat(producer.result()).isTrue();
        }
    }

    @Test
    void oneBatchWakesAsManyConsumersAsItCanServe() throws Exception {
        IQueue<Integer> queue = queue();
        List<Call<Integer>> consumers = calls.parked(8, () -> queue.waitPop(FOREVER));

        fill(queue, 8);

        assertThat(Calls.results(consumers)).containsExactlyInAnyOrderElementsOf(range(0, 8));
    }

    @Test
    void oneBulkPopWakesAsManyProducersAsItMadeRoomFor() throws Exception {
        IQueue<Integer> queue = fullQueue(Overflow.BLOCK);
        List<Call<Boolean>> producers = calls.parked(8, () -> queue.push(1));

        queue.tryPopBulk(8);

        assertThat(Calls.results(producers)).containsOnly(true);
    }

    @Test
    void oneLargeElementLeavingWakesEveryProducerThatNowFits() throws Exception {
        IQueue<Integer> queue = budgetQueue(8, Overflow.BLOCK, 8);
        List<Call<Boolean>> producers = calls.parked(8, () -> queue.push(1));

        queue.tryPop();

        assertThat(Calls.results(producers)).containsOnly(true);
    }

    @Test
    void aProducerThatFitsIsWokenAmongOnesThatDoNot() throws Exception {
        IQueue<Integer> queue = budgetQueue(10, Overflow.BLOCK, 2, 8);
        Call<Boolean> before = calls.parked(() -> queue.push(9));
        Call<Boolean> small = calls.parked(() -> queue.push(2));
        Call<Boolean> after = calls.parked(() -> queue.push(9));

        queue.tryPop();

        assertThat(small.result()).isTrue();
        assertThat(List.of(before, after)).noneMatch(Call::isDone);
    }

    @Test
    void bytesLeftOverFromAnEvictionWakeAProducer() throws Exception {
        IQueue<Integer> queue = budgetQueue(10, Overflow.DROP_OLDEST, 10);
        Call<Boolean> producer = calls.parked(() -> queue.waitPush(5, FOREVER));

        queue.push(1);

        assertThat(producer.result()).isTrue();
    }

    @Test
    void aConsumerThatIsInterruptedAsItIsWokenPassesTheWakeUpOn() throws Exception {
        IQueue<Integer> queue = queue();
        for (int round = 0; round < 50; round++) {
            List<Call<Integer>> consumers =
                    List.of(calls.parked(() -> queue.waitPop(FOREVER)), calls.parked(() -> queue.waitPop(FOREVER)));

            consumers.get(round % 2).interrupt();
            queue.push(round);

            eventually().until(queue::isEmpty);
            consumers.forEach(Call::interrupt);
            eventually().until(() -> consumers.stream().allMatch(Call::isDone));
        }
        assertThat(queue.stats().popped()).isEqualTo(50);
    }

    @Test
    void aWaiterThatTimedOutTakesNoLaterWakeUp() throws Exception {
        IQueue<Integer> queue = queue();
        assertThat(queue.waitPop(BRIEFLY)).isNull();
        Call<Integer> patient = calls.parked(() -> queue.waitPop(FOREVER));
        assertThat(queue.waitPop(BRIEFLY)).isNull();

        queue.push(7);

        assertThat(patient.result()).isEqualTo(7);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 3})
    void anElementThatArrivesAtAnyStageOfAWaitIsSeen(int consumers) throws Exception {
        IQueue<Integer> requests = queue();
        IQueue<Integer> replies = queue();
        calls.start(consumers, c -> () -> {
            for (Integer next = requests.waitPop(FOREVER); next != null; next = requests.waitPop(FOREVER)) {
                replies.push(next);
            }
            return null;
        });
        Random random = new Random(1);

        for (int round = 0; round < rounds(3000, 30); round++) {
            dawdle(random);
            requests.push(round);
            assertThat(replies.waitPop(FOREVER)).isEqualTo(round);
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 3})
    void bytesThatAreFreedAtAnyStageOfAWaitAreSeen(int producers) throws Exception {
        IQueue<Integer> queue = budgetQueue(1, Overflow.BLOCK);
        calls.start(producers, p -> () -> range(0, rounds(3000, 30)).stream().allMatch(i -> queue.push(1)));
        Random random = new Random(2);

        for (int round = 0; round < rounds(3000, 30); round++) {
            dawdle(random);
            assertThat(queue.waitPop(FOREVER)).isOne();
        }
    }

    /** Spins for up to 130 µs, spread over all scales, to meet the other side as it spins, yields or parks. */
    private static void dawdle(Random random) {
        long end = System.nanoTime() + random.nextInt(1 << (8 + random.nextInt(10)));
        while (end - System.nanoTime() > 0) {
            Thread.onSpinWait();
        }
    }
}
