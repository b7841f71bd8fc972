package io.fastqueue.contract;

import static io.fastqueue.testing.Call.FOREVER;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fastqueue.IQueue;
import io.fastqueue.Overflow;
import io.fastqueue.QueueStats;
import io.fastqueue.Refusal;
import io.fastqueue.internal.Overdraft;
import io.fastqueue.internal.ProducerRules;
import io.fastqueue.internal.PushJournal;
import io.fastqueue.internal.Transaction;
import io.fastqueue.internal.Transactions;
import io.fastqueue.internal.backend.BackedQueue;
import io.fastqueue.testing.Call;
import io.fastqueue.testing.Calls;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class TransactionTest extends QueueContract {
    private static final ThreadLocal<Transaction> open = new ThreadLocal<>();
    private final List<Object> handedOver = new CopyOnWriteArrayList<>();

    private IQueue<Integer> transactional(IQueue<Integer> queue) {
        return transactional(queue, handedOver::addAll);
    }

    private IQueue<Integer> transactional(IQueue<Integer> queue, Consumer<List<Object>> handOver) {
        Transactions transactions = new Transactions() {
            @Override
            public boolean mayBeActive() {
                return open.get() != null;
            }

            @Override
            public Transaction current() {
                return open.get();
            }
        };
        BackedQueue.applyRules(
                (BackedQueue) queue,
                new ProducerRules(transactions, () -> true, (items, inDoubt, kept) -> handOver.accept(items)));
        return queue;
    }

    private IQueue<Integer> transactional(Overflow overflow) {
        return transactional(this.<Integer>queue(b -> b.overflow(overflow)));
    }

    /** Makes some pushes in a transaction, and returns that still open but no longer the thread's. */
    private Open pushed(Callable<?> pushes) throws Exception {
        Transaction transaction = new Transaction();
        open.set(transaction);
        try {
            pushes.call();
        } catch (Exception e) {
            transaction.rollBackTo(0);
            throw e;
        } finally {
            open.remove();
        }
        return new Open(transaction, kind == Kind.JDBC);
    }

    /** A transaction as its manager drives it. Only the jdbc queue needs to be told that the commit begins. */
    private record Open(Transaction transaction, boolean prepares) {
        void commit() {
            if (prepares) {
                transaction.prepare();
            }
            transaction.commit();
        }

        void rollBackTo(int savepoint) {
            transaction.rollBackTo(savepoint);
        }

        void abandon() {
            transaction.abandon();
        }
    }

    @Test
    void aHandOverThatFailsDoesNotKeepTheNextQueueFromItsOwn() throws Exception {
        notInADatabase("a row shares the outcome of its transaction, so none is handed over");
        RuntimeException failure = new IllegalStateException();
        IQueue<Integer> failing = transactional(this.<Integer>queue(b -> b.overflow(Overflow.BLOCK)), items -> {
            throw failure;
        });
        IQueue<Integer> next = transactional(Overflow.BLOCK);
        Open transaction = pushed(() -> failing.push(1) && next.push(2));
        assertThatThrownBy(transaction::abandon).isSameAs(failure);
        assertThat(handedOver).containsExactly(2);
    }

    @ParameterizedTest
    @EnumSource
    void everyKindOfPushAppearsAtTheCommitInOrder(Overflow overflow) throws Exception {
        IQueue<Integer> queue = transactional(overflow);
        Open transaction = pushed(() -> assertThat(List.of(
                        queue.push(1),
                        queue.tryPush(2),
                        queue.waitPush(3, FOREVER),
                        queue.tryPushBulk(List.of(4, 5)) == 2,
                        queue.waitPushBulk(List.of(6, 7), FOREVER) == 2))
                .containsOnly(true));
        queue.push(0);
        assertThat(drain(queue)).containsExactly(0);
        assertThat(queue.stats().pushed()).isEqualTo(1);
        assertThat(queue.stats().popped()).isEqualTo(1);
        Call<Integer> consumer = calls.parked(() -> queue.waitPop(FOREVER));

        transaction.commit();

        assertThat(consumer.result()).isEqualTo(1);
        assertThat(drain(queue)).isEqualTo(range(2, 8));
    }

    @Test
    void theSlotsAreTakenAtOnceEvenAfterTheQueueHasBeenFull() throws Exception {
        IQueue<Integer> queue = transactional(fullQueue(Overflow.REJECT));
        drain(queue);
        queue.push(0);
        Open transaction = pushed(() -> queue.tryPushBulk(range(0, 100)));

        while (queue.push(-1)) {}

        assertThat(queue.stats().pushed()).isEqualTo(2L * CAPACITY - 100);
        assertThat(queue.approxFreeSlots()).isZero();
        transaction.commit();
        assertThat(drain(queue)).hasSize(CAPACITY).endsWith(98, 99);
    }

    @Test
    void aRollbackFreesSlotsAndBytesForAPushThatWaits() throws Exception {
        IQueue<Integer> queue = transactional(budgetQueue(100, Overflow.BLOCK));
        Open transaction = pushed(() -> queue.push(60));
        assertThat(queue.bytesUsed()).isEqualTo(60);
        Call<Boolean> waiting = calls.parked(() -> queue.push(50));

        transaction.rollBackTo(0);

        assertThat(waiting.result()).isTrue();
        assertThat(drain(queue)).containsExactly(50);
    }

    @Test
    void aPushWaitsInItsTransactionForRoomThatConsumersMake() throws Exception {
        IQueue<Integer> queue = transactional(fullQueue(Overflow.BLOCK));
        Call<Open> waiting = calls.parked(() -> pushed(() -> queue.waitPushBulk(List.of(-1, -2), FOREVER)));

        queue.tryPopBulk(2);
        waiting.result().commit();

        assertThat(drain(queue)).hasSize(CAPACITY).endsWith(-1, -2);
    }

    @Test
    void nothingIsEvictedBeforeTheCommit() throws Exception {
        IQueue<Integer> queue = transactional(budgetQueue(100, Overflow.DROP_OLDEST, 30, 31));
        Open undone = pushed(() -> queue.push(35));
        Open kept = pushed(() -> queue.push(60));
        queue.push(32);
        undone.rollBackTo(0);
        assertThat(queue.stats().evicted()).isZero();

        kept.commit();

        assertThat(drain(queue)).containsExactly(32, 60);
    }

    @Test
    void tryPushDoesNotCountOnEviction() throws Exception {
        IQueue<Integer> queue = transactional(fullQueue(Overflow.DROP_OLDEST));
        pushed(() -> assertThat(queue.tryPush(-1)).isFalse()).commit();
        assertRefused(queue, Refusal.FULL, 1);
    }

    @ParameterizedTest
    @EnumSource
    void trueStaysTrueWhenTheBudgetIsLoweredBeforeTheCommit(Overflow overflow) throws Exception {
        IQueue<Integer> queue = transactional(budgetQueue(100, overflow));
        Open transaction = pushed(() -> queue.tryPushBulk(List.of(8, 9, 50)));
        queue.setMaxBytes(10);
        transaction.commit();
        assertThat(drain(queue)).containsExactly(8, 9, 50);
    }

    @ParameterizedTest
    @EnumSource
    void aTransactionThatOutgrowsTheQueueIsToldWhatToChange(Overflow overflow) {
        IQueue<Integer> slots = transactional(overflow);
        IQueue<Integer> bytes = transactional(budgetQueue(100, overflow));
        List<Callable<?>> outgrowing = List.of(
                () -> slots.tryPushBulk(range(0, CAPACITY)) == CAPACITY && slots.push(-1),
                () -> slots.waitPushBulk(range(0, CAPACITY + 1), FOREVER),
                () -> bytes.push(60) && bytes.tryPush(41));
        for (Callable<?> pushes : outgrowing) {
            assertThatThrownBy(() -> pushed(pushes))
                    .isInstanceOf(IllegalStateException.class)
                    .hasMessageContainingAll("queue 'test", "transactional: false");
        }
        assertThat(slots.size() + bytes.size()).isZero();
    }

    @Test
    void anOversizedElementIsRefusedAsOutsideATransaction() throws Exception {
        IQueue<Integer> queue = transactional(budgetQueue(100, Overflow.BLOCK));
        pushed(() -> assertThat(queue.waitPushBulk(List.of(1, 101, 2), FOREVER)).isEqualTo(1))
                .commit();
        assertRefused(queue, Refusal.OVERSIZED, 2);
    }

    @Test
    void ofTwoTransactionsThatWaitForEachOthersRoomOneFailsAndTheOtherGoesOn() throws Exception {
        IQueue<Integer> queue = transactional(Overflow.BLOCK);
        CountDownLatch halfTaken = new CountDownLatch(2);
        Callable<Boolean> work = () -> {
            try {
                pushed(() -> {
                            queue.tryPushBulk(range(0, CAPACITY / 2));
                            halfTaken.countDown();
                            halfTaken.await();
                            return queue.push(-1);
                        })
                        .commit();
                return true;
            } catch (IllegalStateException e) {
                assertThat(e).hasMessageContaining("transactional: false");
                return false;
            }
        };
        assertThat(Calls.results(calls.start(2, i -> work))).containsExactlyInAnyOrder(true, false);
        assertThat(queue.size()).isEqualTo(CAPACITY / 2 + 1);
    }

    @Test
    void aTransactionWaitsForAnotherThatNeedsOnlyTheConsumersToGoOn() throws Exception {
        IQueue<Integer> queue = transactional(budgetQueue(100, Overflow.BLOCK, 20));
        List<Call<Open>> small = new CopyOnWriteArrayList<>();
        CountDownLatch smallWaits = new CountDownLatch(1);
        Call<Open> large = calls.start(() -> pushed(() -> {
            queue.push(40);
            small.add(calls.parked(() -> pushed(() -> queue.push(39) && queue.push(10))));
            smallWaits.countDown();
            return queue.push(30);
        }));
        smallWaits.await();
        large.awaitParked();

        queue.tryPop();
        small.get(0).result().commit();
        assertThat(queue.tryPopBulk(2)).containsExactly(39, 10);
        large.result().commit();

        assertThat(drain(queue)).containsExactly(40, 30);
    }

    @Test
    void aWaitForRoomThatIsPromisedUnderDropOldestSleeps() throws Exception {
        IQueue<Integer> queue = transactional(fill(queue(b -> b.overflow(Overflow.DROP_OLDEST)), CAPACITY - 1));
        Open other = pushed(() -> queue.push(-1));
        Call<Open> waiting = calls.parked(() -> pushed(() -> queue.waitPush(-2, FOREVER)));

        other.rollBackTo(0);
        waiting.result().commit();

        assertThat(drain(queue)).hasSize(CAPACITY).startsWith(0).endsWith(-2);
    }

    @Test
    void underDropOldestAPlainPushWaitsWhateverTransactionsHold() throws Exception {
        IQueue<Integer> queue = transactional(budgetQueue(100, Overflow.DROP_OLDEST, 70));
        Call<Boolean> waiting = calls.parked(() -> {
            Open suspended = pushed(() -> queue.push(80));
            boolean accepted = queue.waitPush(40, FOREVER);
            suspended.rollBackTo(0);
            return accepted;
        });

        queue.tryPop();

        assertThat(waiting.result()).isTrue();
    }

    @Test
    void theMostNegativeTimeoutIsNoDeadlock() throws Exception {
        IQueue<Integer> queue = transactional(fullQueue(Overflow.BLOCK));
        pushed(() -> assertThat(queue.waitPush(-1, Duration.ofSeconds(Long.MIN_VALUE)))
                        .isFalse())
                .commit();
    }

    @ParameterizedTest
    @EnumSource
    void theStatsShowNoBacklogBeforeTheCommit(Overflow overflow) throws Exception {
        IQueue<Integer> queue = transactional(budgetQueue(100, overflow, 5));
        Open transaction = pushed(() -> queue.push(90));
        assertThat(queue.stats())
                .extracting(QueueStats::pushed, QueueStats::size, QueueStats::bytesUsed)
                .containsExactly(1L, 1, 5L);

        transaction.commit();

        assertThat(queue.stats())
                .extracting(QueueStats::pushed, QueueStats::size, QueueStats::bytesUsed)
                .containsExactly(2L, 2, 95L);
    }

    @Test
    void aThreadDoesNotWaitForTheRoomOfATransactionThatItHasSuspended() throws Exception {
        IQueue<Integer> queue = transactional(Overflow.BLOCK);
        Open suspended = pushed(() -> queue.tryPushBulk(range(0, CAPACITY)));
        assertThat(queue.push(-1)).isFalse();
        suspended.commit();
    }

    @Test
    void aWaitForRoomThatATransactionNeverFreesEnds() throws Exception {
        IQueue<Integer> queue = transactional(Overflow.BLOCK);
        Open stuck = pushed(() -> queue.tryPushBulk(range(0, CAPACITY)));
        Call<Boolean> waiting = calls.parked(() -> queue.push(-1));

        clock.advance(Duration.ofSeconds(30));

        assertThat(waiting.result()).isFalse();
        assertRefused(queue, Refusal.FULL, 1);
        stuck.rollBackTo(0);
    }

    @ParameterizedTest
    @EnumSource
    void aCommitAfterTheCloseIsCountedAndHandedOver(Overflow overflow) throws Exception {
        notInADatabase("a push that has its room at the close is still stored");
        IQueue<Integer> queue = transactional(budgetQueue(100, overflow, 7));
        Open late = pushed(() -> queue.push(1) && queue.push(2));
        Open undone = pushed(() -> queue.push(3));
        queue.close();
        queue.close();

        late.commit();
        undone.rollBackTo(0);

        assertThat(handedOver).containsExactly(1, 2);
        assertRefused(queue, Refusal.CLOSED, 2);
        assertThat(queue.bytesUsed()).isEqualTo(7);
    }

    @Test
    void aCommitGetsNoOtherPushRefused() throws Exception {
        IQueue<Integer> queue = transactional(Overflow.REJECT);
        AtomicBoolean over = new AtomicBoolean();
        Call<Void> other = calls.start(() -> {
            while (!over.get()) {
                assertThat(queue.push(-1)).isTrue();
                queue.tryPop();
            }
            return null;
        });
        List<Integer> most = range(0, CAPACITY - 10);
        for (int round = 0; round < rounds(200, 3); round++) {
            pushed(() -> queue.tryPushBulk(most)).commit();
            do { // the jdbc queue pops only what it has fetched
                queue.tryPopBulk(CAPACITY);
            } while (kind == Kind.JDBC && queue.size() > 1);
        }
        over.set(true);
        other.result();
        assertThat(queue.stats().rejected()).isZero();
    }

    @ParameterizedTest
    @EnumSource
    void randomTransactionsOfSeveralThreadsDeliverExactlyWhatWasCommitted(Overflow overflow) throws Exception {
        IQueue<Integer> queue =
                transactional(this.<Integer>queue(b -> b.overflow(overflow).maxBytes(200, element -> element % 3)));
        Set<Integer> committed = ConcurrentHashMap.newKeySet();
        Call<List<Integer>> consumer = calls.start(() -> {
            List<Integer> popped = new ArrayList<>();
            for (Integer next = queue.waitPop(FOREVER); next != null; next = queue.waitPop(FOREVER)) {
                popped.add(next);
            }
            return popped;
        });
        Calls.results(calls.start(3, seed -> () -> {
            Random random = new Random(seed);
            for (int first = seed * 1_000_000, round = 0; round < rounds(1000, 30); round++, first += 50) {
                List<Integer> wanted = range(first, first + random.nextInt(50));
                List<Integer> accepted = new ArrayList<>();
                Open transaction = pushed(() ->
                        accepted.addAll(wanted.stream().filter(queue::push).toList()));
                int kept = random.nextInt(accepted.size() + 1);
                transaction.rollBackTo(kept);
                committed.addAll(accepted.subList(0, kept));
                transaction.commit();
            }
            return null;
        }));
        queue.close();

        List<Integer> popped = consumer.result();
        assertThat(committed.containsAll(popped)).isTrue();
        assertThat(new HashSet<>(popped)).hasSameSizeAs(popped);
        assertThat(popped.size() + queue.stats().evicted()).isEqualTo(committed.size());
    }

    @ParameterizedTest
    @EnumSource
    void aDelayedPushFollowsItsTransaction(Overflow overflow) throws Exception {
        IQueue<Integer> queue = transactional(budgetQueue(10, overflow));
        pushed(() -> queue.pushAfter(9, FOREVER)).rollBackTo(0);
        Open transaction = pushed(() -> queue.pushAfter(7, FOREVER) && queue.push(1));
        assertThat(queue.stats().delayed()).isZero();

        transaction.commit();

        assertThat(drain(queue)).containsExactly(1);
        assertThat(queue.stats()).extracting("delayed", "bytesUsed").containsExactly(1, 7L);
        advance(queue, FOREVER);
        assertThat(drain(queue)).containsExactly(7);
    }

    @Test
    void aPushCountsAgainstItsKeyUntilItsRollback() throws Exception {
        IQueue<Integer> queue =
                transactional(this.<Integer>queue(b -> b.key(number -> "same").maxPerKey(2)));
        Open transaction =
                pushed(() -> assertThat(queue.tryPushBulk(range(0, 3))).isEqualTo(2));
        assertThat(queue.push(3)).isFalse();

        transaction.rollBackTo(0);
        pushed(() -> queue.push(4)).commit();

        assertThat(queue.tryPushBulk(range(5, 7))).isEqualTo(1);
        assertThat(drain(queue)).containsExactly(4, 5);
        assertRefused(queue, Refusal.KEY, 3);
    }

    @Test
    void aThreadThatMustNotWaitOverdrawsItsKeyUpToTwiceTheLimit() throws Exception {
        IQueue<Integer> queue = queue(b -> b.key(number -> "same").maxPerKey(1).overflow(Overflow.BLOCK));
        Overdraft overdraft = new Overdraft();
        BackedQueue.applyRules(
                (BackedQueue) queue,
                new ProducerRules(null, () -> true, () -> overdraft, (items, inDoubt, kept) -> {}, PushJournal.NONE));

        assertThat(queue.push(1) && queue.push(2)).isTrue();
        assertThatThrownBy(() -> queue.push(3)).hasMessageStartingWith("A key of queue 'test' holds twice");

        Call<Object> repaying = calls.parked(Executors.callable(overdraft::repay));
        assertThat(drain(queue)).containsExactly(1, 2);
        assertThat(repaying.result()).isNull();
    }
}
