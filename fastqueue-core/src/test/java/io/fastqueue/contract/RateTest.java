package io.fastqueue.contract;

import static io.fastqueue.testing.Call.FOREVER;
import static io.fastqueue.testing.Call.eventually;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.fastqueue.IQueue;
import io.fastqueue.QueueStats;
import io.fastqueue.testing.Call;
import io.fastqueue.testing.Calls;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RateTest extends QueueContract {

    @Test
    void theRateLimitsPopsAndNeverPushes() throws Exception {
        IQueue<Integer> queue = rateQueue(1, 1, 0);

        assertThat(range(0, 1000)).allMatch(queue::push);

        assertThat(queue.tryPop()).isZero();
        assertThat(queue.waitPop(ofMillis(100))).isNull();
    }

    @ParameterizedTest
    @CsvSource({"50, 0, 50", "0.5, 0, 1", "2.1, 0, 3", "1, 70, 70", "1000, 3, 3"})
    void theBucketStartsFullAndABurstOfZeroIsTheRateRoundedUp(double rate, long burst, int inForce) {
        IQueue<Integer> queue = rateQueue(rate, burst, 100);

        assertThat(drain(queue)).isEqualTo(range(0, inForce));
        assertThat(queue.stats().rate()).isEqualTo(rate);
        assertThat(queue.stats().burst()).isEqualTo(inForce);
    }

    @Test
    void aBurstWithoutARateHasNoEffect() {
        IQueue<Integer> queue = rateQueue(0, 5, 100);

        assertThat(queue.tryPopBulk(100)).hasSize(100);
        assertThat(queue.stats().burst()).isZero();
    }

    @Test
    void aFractionalRateIsNotTruncated() {
        IQueue<Integer> queue = rateQueue(0.5, 0, 10);
        queue.tryPop();

        clock.advance(ofMillis(1999));
        assertThat(drain(queue)).isEmpty();
        clock.advance(ofMillis(1));
        assertThat(drain(queue)).containsExactly(1);
    }

    @ParameterizedTest
    @CsvSource({"-1, 0, rate", "NaN, 0, rate", "Infinity, 0, rate", "-Infinity, 0, rate", "1, -1, burst", "0, -1, burst"
    })
    void anInvalidLimitIsRefusedAndTheOldOneStays(double rate, long burst, String culprit) {
        IQueue<Integer> queue = rateQueue(5, 2, 10);
        QueueStats before = queue.stats();

        assertThatIllegalArgumentException()
                .isThrownBy(() -> rateQueue(rate, burst, 0))
                .withMessageContaining(culprit);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> queue.setRateLimit(rate, burst))
                .withMessageContaining(culprit);

        assertThat(queue.stats()).isEqualTo(before);
    }

    @Test
    void tryPopBulkIsAllOrNothing() {
        IQueue<Integer> queue = rateQueue(100, 50, 100);

        assertThat(queue.tryPopBulk(30)).isEqualTo(range(0, 30));
        assertThat(queue.tryPopBulk(30)).isEmpty();
        assertThat(queue.tryPopBulk(10)).isEqualTo(range(30, 40));
    }

    @Test
    void tryPopBulkWantsNoMoreThanTheBurst() {
        assertThat(rateQueue(10, 10, 50).tryPopBulk(100)).isEqualTo(range(0, 10));
    }

    @Test
    void tryPopBulkWantsAndPaysForNoMoreThanIsQueued() {
        IQueue<Integer> queue = rateQueue(10, 10, 4);

        assertThat(queue.tryPopBulk(100)).hasSize(4);
        assertThat(fill(queue, 6).tryPopBulk(100)).hasSize(6);
        assertThat(fill(queue, 1).tryPopBulk(100)).isEmpty();
    }

    @Test
    void waitPopBulkTakesAsManyAsThereAreTokensFor() throws Exception {
        IQueue<Integer> queue = rateQueue(1000, 10, 100);
        queue.tryPopBulk(7);
        assertThat(queue.waitPopBulk(10, FOREVER)).containsExactly(7, 8, 9);
        Call<List<Integer>> consumer = calls.parked(() -> queue.waitPopBulk(10, FOREVER));

        clock.advance(ofMillis(1));

        assertThat(consumer.result()).containsExactly(10);
    }

    @Test
    void popsThatDeliverNothingCostNoTokens() throws Exception {
        IQueue<Integer> queue = rateQueue(10, 10, 0);

        for (int i = 0; i < 100; i++) {
            queue.tryPop();
            queue.tryPopBulk(5);
        }
        queue.waitPop(BRIEFLY);
        queue.waitPopBulk(5, BRIEFLY);

        assertThat(drain(fill(queue, 20))).hasSize(10);
    }

    @Test
    void aConsumerThatLosesTheRaceForAnElementKeepsNoToken() throws Exception {
        int burst = rounds(50_000, 1000);
        IQueue<Integer> queue = rateQueue(1, burst, 0);
        List<Call<Object>> consumers = calls.start(4, c -> () -> {
            while (!queue.isClosed() || !queue.isEmpty()) {
                if (c % 2 == 0 ? queue.tryPop() == null : queue.tryPopBulk(3).isEmpty()) {
                    Call.giveWay();
                }
            }
            return null;
        });

        for (int i = 0; i < burst; i++) {
            queue.waitPush(i, FOREVER);
        }
        queue.close();

        Calls.results(consumers);
        assertThat(queue.stats().popped()).isEqualTo(burst);
    }

    @Test
    void aLongIdleTimeLeavesExactlyTheBurst() {
        IQueue<Integer> queue = rateQueue(1_000_000, 500, 2000);
        drain(queue);

        clock.advance(ofHours(12));

        assertThat(drain(queue)).hasSize(500);
    }

    @Test
    void waitingConsumersShareOneRate() {
        IQueue<Integer> queue = rateQueue(1000, 100, 2000);
        calls.start(8, c -> () -> {
            while (!Thread.interrupted()) {
                if (c % 2 == 0) {
                    queue.waitPop(FOREVER);
                } else {
                    queue.waitPopBulk(7, FOREVER);
                }
            }
            return null;
        });

        for (int tenths = 0; tenths <= 10; tenths++) {
            clock.advance(ofMillis(tenths == 0 ? 0 : 100));
            long allowed = 100 + 100L * tenths;
            eventually().until(() -> queue.stats().popped() >= allowed);
            assertThat(queue.stats().popped()).isEqualTo(allowed);
        }
    }

    @Test
    void consumersThatWaitedOnAnEmptyQueueHaveNoTokensSavedUp() {
        IQueue<Integer> queue = rateQueue(1000, 2, 0);
        calls.parked(8, () -> queue.waitPop(FOREVER));
        clock.advance(ofSeconds(10));

        fill(queue, 8);

        eventually().during(ofMillis(30)).until(() -> queue.stats().popped() == 2);
    }

    @Test
    void everyWaitingConsumerIsServedAsTokensArriveInRealTime() throws Exception {
        IQueue<Integer> queue = queue(b -> b.clock(System::nanoTime).rate(200).burst(1));
        List<Call<Integer>> consumers = calls.parked(6, () -> queue.waitPop(FOREVER));
        long start = System.nanoTime();

        fill(queue, 6);

        assertThat(Calls.results(consumers)).containsExactlyInAnyOrderElementsOf(range(0, 6));
        assertThat(System.nanoTime() - start).isGreaterThanOrEqualTo(25_000_000);
    }

    @Test
    void aConsumerThatGivesUpOnATokenLeavesTheElementToAnother() throws Exception {
        for (int quitter = 0; quitter < 2; quitter++) {
            IQueue<Integer> queue = rateQueue(100, 1, 1);
            queue.tryPop();
            List<Call<Integer>> consumers =
                    List.of(calls.parked(() -> queue.waitPop(FOREVER)), calls.parked(() -> queue.waitPop(FOREVER)));
            queue.push(7);

            consumers.get(quitter).interrupt();
            eventually().until(consumers.get(quitter)::isDone);
            clock.advance(ofMillis(10));

            assertThat(consumers.get(1 - quitter).result()).isEqualTo(7);
        }
    }

    @Test
    void oneTimeoutCoversElementAndTokenHoweverOftenTheWaiterIsWoken() throws Exception {
        IQueue<Integer> queue = rateQueue(1, 1, 1);
        queue.tryPop();
        Call<Integer> consumer = calls.start(() -> queue.waitPop(ofMillis(100)));

        eventually().until(() -> {
            queue.push(1);
            queue.setRateLimit(1, 1);
            return consumer.isDone();
        });

        assertThat(consumer.result()).isNull();
    }

    @Test
    void aRaisedRateReachesAWaitingConsumer() throws Exception {
        IQueue<Integer> queue = rateQueue(0.001, 1, 2);
        queue.tryPop();
        Call<Integer> consumer = calls.parked(() -> queue.waitPop(FOREVER));

        queue.setRateLimit(500, 1);
        clock.advance(ofMillis(2));

        assertThat(consumer.result()).isOne();
    }

    @Test
    void removingTheLimitReleasesEveryWaitingConsumer() throws Exception {
        IQueue<Integer> queue = rateQueue(0.001, 1, 5);
        queue.tryPop();
        List<Call<Integer>> consumers = calls.parked(4, () -> queue.waitPop(FOREVER));

        queue.setRateLimit(0, 0);

        assertThat(Calls.results(consumers)).containsExactlyInAnyOrder(1, 2, 3, 4);
    }

    @Test
    void aNewLimitBindsConsumersThatAlreadyWait() {
        IQueue<Integer> queue = queue();
        calls.parked(4, () -> queue.waitPop(FOREVER));

        queue.setRateLimit(1, 1);
        fill(queue, 4);

        eventually().during(ofMillis(30)).until(() -> queue.size() == 3);
    }

    @Test
    void aFirstLimitStartsWithAFullBucket() {
        IQueue<Integer> queue = fill(queue(), 100);
        queue.tryPopBulk(50);

        queue.setRateLimit(1, 5);

        assertThat(drain(queue)).hasSize(5);
    }

    @ParameterizedTest
    @CsvSource({"10, 10, 4", "1000, 10, 4", "0.5, 10, 4", "10, 20, 14", "10, 3, 0"})
    void aChangedLimitStaysShortOfTheTokensThatWereSpent(double rate, long burst, int left) {
        IQueue<Integer> queue = rateQueue(10, 10, 100);
        queue.tryPopBulk(6);

        queue.setRateLimit(rate, burst);

        assertThat(drain(queue)).hasSize(left);
    }

    @Test
    void settingTheSameLimitOftenNeitherMintsNorLosesTokens() {
        IQueue<Integer> queue = rateQueue(10, 10, 100);
        drain(queue);

        for (int i = 0; i < 55; i++) {
            clock.advance(ofMillis(10));
            queue.setRateLimit(10, 10);
        }

        assertThat(drain(queue)).hasSize(5);
    }

    @Test
    void tokensSpentWhileTheLimitChangesStaySpent() {
        notInADatabase("the thread that polls reads the clock too");
        AtomicReference<Runnable> atNextTick = new AtomicReference<>(() -> {});
        IQueue<Integer> queue = fill(
                queue(b -> b.rate(1).burst(10).clock(() -> {
                    atNextTick.getAndSet(() -> {}).run();
                    return 0;
                })),
                100);
        List<Integer> popped = new ArrayList<>();

        atNextTick.set(() -> popped.addAll(drain(queue)));
        queue.setRateLimit(2, 10);
        popped.addAll(drain(queue));

        assertThat(popped).hasSize(10);
    }
}
