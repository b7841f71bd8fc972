package io.fastqueue.disk;

import static io.fastqueue.testing.Call.FOREVER;
import static io.fastqueue.testing.Call.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fastqueue.Codec;
import io.fastqueue.ContextCodec;
import io.fastqueue.NotDurableException;
import io.fastqueue.PushContext;
import io.fastqueue.QueueBuilder;
import io.fastqueue.Refusal;
import io.fastqueue.disk.internal.LogQueue;
import io.fastqueue.internal.ProducerRules;
import io.fastqueue.internal.Transaction;
import io.fastqueue.internal.Transactions;
import io.fastqueue.internal.backend.BackedQueue;
import io.fastqueue.testing.Call;
import io.fastqueue.testing.Calls;
import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Codecs, contexts, durable pushes, transactions, and the end of a queue's life. */
class ProducersTest extends DiskFixture {
    private static final ThreadLocal<String> TRACE = ThreadLocal.withInitial(() -> "none");

    private final List<Object> handedOver = new ArrayList<>();

    private <T> DiskQueue<T> openOther(Codec<T> other) {
        return LogQueue.open(QueueBuilder.named("other"), directory, other, null, device);
    }

    @Test
    void textComesBackEqualOrIsRefusedAtThePush() {
        List<String> texts = List.of("", "\0", "é€😀", "x".repeat(200_000));
        DiskQueue<String> other = openOther(Codec.ofString());
        try {
            other.tryPushBulk(texts);
            for (String broken : List.of("a\ud83d", "\ude00a", "\ud83d\ud83d\ude00")) {
                assertThatIllegalArgumentException()
                        .isThrownBy(() -> other.tryPushBulk(List.of("fine", broken)))
                        .withMessageContaining("surrogate");
            }
            assertThat(other.tryPopBulk(10)).isEqualTo(texts);
        } finally {
            other.shutdown();
        }
    }

    @Test
    void anArrayIsStoredAsItWasAtThePushAlsoInATransaction() {
        DiskQueue<byte[]> other = openOther(Codec.ofBytes());
        try {
            byte[] reused = {1};
            other.push(reused);
            Transaction transaction = begin(other);
            reused[0] = 2;
            other.push(reused);
            reused[0] = 3;
            transaction.commit();
            assertThat(other.tryPopBulk(10)).containsExactly(new byte[] {1}, new byte[] {2});
        } finally {
            other.shutdown();
        }
    }

    /** Makes all later pushes part of a transaction. */
    private Transaction begin(DiskQueue<?> target) {
        Transaction transaction = new Transaction();
        Transactions transactions = new Transactions() {
            @Override
            public boolean mayBeActive() {
                return true;
            }

            @Override
            public Transaction current() {
                return transaction;
            }
        };
        BackedQueue.applyRules(
                (BackedQueue) target,
                new ProducerRules(transactions, () -> true, (items, inDoubt, kept) -> handedOver.addAll(items)));
        return transaction;
    }

    @Test
    void aCommitHandsOverWhatTheDiskHasNoSpaceFor() {
        restart(builder -> builder.maxBytes(1 << 20));
        push(0, 1);
        Transaction transaction = begin(queue);
        push(1, 5000);
        device.full = true;
        transaction.commit();

        int stored = queue.size();
        assertThat(handedOver).isNotEmpty().isEqualTo(range(stored, 5000));
        assertThat(queue.stats().rejectedByReason()).containsEntry(Refusal.STORAGE, 5000L - stored);
        assertThat(popAll()).isEqualTo(range(0, stored));
        assertThat(queue.bytesUsed()).isZero();
    }

    @Test
    void aPreparedCommitLeavesDeadLettersOfWhatTheDiskHasNoSpaceFor() {
        restart(builder -> builder.maxBytes(1 << 20));
        push(0, 1);
        Transaction transaction = begin(queue);
        push(1, 5000);
        transaction.prepare();
        device.full = true;
        transaction.commit();

        int stored = queue.size();
        assertThat(deadElements()).isNotEmpty().isEqualTo(range(stored, 5000));
        assertThat(queue.deadLetters().list().get(0).error()).isInstanceOf(NotDurableException.class);
        device.full = false;
        restart();
        assertThat(queue.deadLetters().replay()).isEqualTo(5000 - stored);
        assertThat(popAll().stream().sorted().toList()).isEqualTo(range(0, 5000));
        assertThat(queue.bytesUsed()).isZero();
    }

    @Test
    void aTransactionWhosePushesCannotAllBeStoredFailsAndLeavesNone() {
        Transaction first = begin(queue);
        push(0, 1);
        first.prepare();
        first.commit();
        Transaction second = begin(queue);
        push(1, 5000);
        device.full = true;

        assertThatThrownBy(second::prepare)
                .isInstanceOf(IllegalStateException.class)
                .hasMessageContaining("Queue 'orders' cannot store the pushes of this transaction");
        second.rollBackTo(0);
        assertThat(queue.stats().rejectedByReason()).containsEntry(Refusal.STORAGE, 4999L);
        assertThat(queue.size()).isOne();
        device.full = false;
        restart();
        assertThat(deadElements()).isEmpty();
        assertThat(popAll()).containsExactly(0);
    }

    @Test
    void aCommitThatAShutdownOvertakesIsInDoubtAtTheNextStartAndOnlyOnce() {
        Transaction transaction = begin(queue);
        push(0, 2);
        transaction.prepare();
        queue.shutdown();
        transaction.commit();
        open();

        assertThat(queue.deadLetters().list()).allMatch(each -> each.error() instanceof InDoubtException);
        assertThat(deadElements()).containsExactly(0, 1);
        restart();
        assertThat(deadElements()).containsExactly(0, 1);
        assertThat(queue.size()).isZero();
    }

    @Test
    void settledTransactionsLeaveNoFiles() {
        for (int number : range(0, 2000)) {
            Transaction transaction = begin(queue);
            queue.push(number);
            transaction.prepare();
            if (number % 2 == 0) {
                transaction.commit();
            } else {
                transaction.rollBackTo(0);
            }
        }
        File folder = directory.resolve("orders/transactions").toFile();
        eventually()
                .untilAsserted(() ->
                        assertThat(folder.listFiles(file -> file.length() > 0)).hasSizeLessThanOrEqualTo(2));
        restart();

        assertThat(folder).isEmptyDirectory();
        assertThat(deadElements()).isEmpty();
        assertThat(queue.size()).isEqualTo(1000);
    }

    @Test
    void aDurablePushIsNoPartOfATransaction() throws Exception {
        Transaction transaction = begin(queue);
        queue.push(0);
        queue.pushDurably(1).get();
        transaction.rollBackTo(0);

        assertThat(popAll()).containsExactly(1);
    }

    @Test
    void theContextOfAPushTravelsThroughRestartsAndDeadLetters() throws Exception {
        contexts = new ContextCodec() {
            @Override
            public Map<String, String> capture() {
                return Map.of("trace", TRACE.get());
            }

            @Override
            public PushContext restore(Map<String, String> captured) {
                assertThat(captured).containsOnlyKeys("trace");
                return () -> {
                    String before = TRACE.get();
                    TRACE.set(captured.get("trace"));
                    return () -> TRACE.set(before);
                };
            }
        };
        restart();
        for (int number : range(0, 2)) {
            TRACE.set("é" + number);
            queue.push(number);
        }
        TRACE.remove();
        List<String> seen = new CopyOnWriteArrayList<>();
        for (int round = 0; round < 2; round++) {
            restart();
            queue.deadLetters().replay();
            listen(DEFAULTS, number -> failIf(seen.add(TRACE.get()) && number == 0));
            awaitIdle();
        }

        assertThat(seen).containsExactly("é0", "é1", "é0");
    }

    @Test
    void aContextThatCannotBeStoredIsRefusedAndLeavesTheFolderFree() {
        queue.shutdown();
        settings = builder -> builder.context(() -> () -> () -> {});
        assertThatIllegalArgumentException().isThrownBy(this::open).withMessageContaining("ContextCodec");

        restart(builder -> builder);
        assertThat(queue.push(0)).isTrue();
    }

    @Test
    void durablePushesCompleteAfterTheirSyncAndThoseThatComeDuringOneShareTheNext() throws Exception {
        device.onBacklogSync = this::stall;
        CompletableFuture<Void> first = queue.pushDurably(0);
        stalled.await();
        List<CompletableFuture<Void>> later =
                range(1, 500).stream().map(queue::pushDurably).toList();
        assertThat(first).isNotDone();
        assertThat(later).noneMatch(CompletableFuture::isDone);
        openTheGate();

        assertThat(later).allSatisfy(result -> assertThat(result).succeedsWithin(PATIENCE));
        assertThat(device.backlogSyncs).hasValue(2);
    }

    private static void assertNotDurable(CompletableFuture<Void> result, String why) {
        assertThat(result)
                .failsWithin(PATIENCE)
                .withThrowableThat()
                .havingCause()
                .isInstanceOf(NotDurableException.class)
                .withMessageContainingAll("orders", why);
    }

    @Test
    void aRefusedDurablePushSaysWhy() {
        restart(builder -> builder.maxBytes(4));
        device.full = true;
        assertNotDurable(queue.pushDurably(0), "No space left");
        device.full = false;
        eventually().until(() -> queue.push(0));
        assertNotDurable(queue.pushDurably(1), "no room");
        queue.shutdown();
        assertNotDurable(queue.pushDurably(1), "closed");
    }

    @Test
    void aFailedSyncFailsItsPushesAndIsTroubleUntilOneSucceeds() throws Exception {
        device.onBacklogSync = () -> {
            throw new IOException("Input/output error");
        };
        assertNotDurable(queue.pushDurably(0), "Input/output error");
        assertThat(queue.diskStats().trouble()).contains("Input/output error");

        device.onBacklogSync = () -> {};
        queue.pushDurably(1).get();
        assertThat(queue.diskStats().trouble()).isNull();
    }

    @Test
    void aCallbackThatBlocksHoldsUpNeitherSyncsNorTheShutdown() throws Exception {
        CountDownLatch attached = new CountDownLatch(1);
        device.onBacklogSync = () -> eventually().until(() -> attached.getCount() == 0);
        CompletableFuture<Void> callback = queue.pushDurably(0).thenRun(this::stall);
        attached.countDown();
        stalled.await();
        CompletableFuture<Void> second = queue.pushDurably(1);
        eventually().until(() -> device.backlogSyncs.get() == 2);
        queue.shutdown();

        assertThat(second).isCompleted();
        assertThat(callback).isNotDone();
    }

    @Test
    void ofDurablePushesThatRaceTheShutdownExactlyThoseThatSucceedAreStored() throws Exception {
        for (int round = 0; round < 20; round++) {
            DiskQueue<Integer> racing = queue;
            List<Call<List<CompletableFuture<Void>>>> producers = calls.start(2, producer -> () -> {
                List<CompletableFuture<Void>> results = new ArrayList<>();
                do {
                    results.add(racing.pushDurably(producer));
                } while (!racing.isClosed());
                return results;
            });
            eventually().until(() -> !racing.isEmpty());
            restart();

            long stored = Calls.results(producers).stream()
                    .flatMap(List::stream)
                    .filter(result ->
                            result.handle((done, error) -> error == null).join())
                    .count();
            assertThat(popAll().size()).isEqualTo(stored);
        }
    }

    @Test
    void aQueueThatWasOnlyClosedGivesWayWhenItsFolderIsOpenedAgain() {
        push(0, 3);
        DiskQueue<Integer> closed = queue;
        closed.close();
        assertThat(closed.tryPop()).isZero();
        open();

        assertThat(closed.tryPop()).isNull();
        assertThat(popAll()).containsExactly(1, 2);
    }

    @Test
    void theShutdownEndsEveryWaitForTheBacklogThatItLeaves() throws Exception {
        restart(builder -> builder.rate(0.001).burst(1));
        push(0, 3);
        queue.tryPop();
        Call<Integer> waiting = calls.parked(() -> queue.waitPop(FOREVER));
        queue.shutdown();

        assertThat(waiting.result()).isNull();
        assertThat(calls.start(() -> queue.waitPopBulk(5, FOREVER)).result()).isEmpty();
    }

    @Test
    void theShutdownEndsTheThreads() throws Exception {
        List<Thread> before = threads().toList();
        DiskQueue<Integer> other = openOther(codec);
        other.pushDurably(0).get();
        List<Thread> own = threads()
                .filter(thread -> !before.contains(thread) && thread.getName().contains("other"))
                .toList();
        other.shutdown();

        assertThat(own).hasSize(2);
        eventually().until(() -> own.stream().noneMatch(Thread::isAlive));
    }

    private static Stream<Thread> threads() {
        return Thread.getAllStackTraces().keySet().stream();
    }
}
