package io.fastqueue.worker;

import static io.fastqueue.testing.Call.FOREVER;
import static io.fastqueue.testing.Call.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.IQueue;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** One key holds up no other, and costs memory only while it is in use. */
class KeyIsolationTest extends ListenerFixture {

    @ParameterizedTest
    @ValueSource(ints = {1025, IQueue.MIN_CAPACITY - 1})
    void anotherKeyPassesTheBacklogOfAStuckOne(int backlog) {
        IQueue<Integer> queue = fill(queue(b -> b), Collections.nCopies(backlog, 0));
        fill(queue, List.of(1));

        start(on(queue).concurrency(8).key(n -> n).handle(this::stall));

        awaitSeen(2);
        assertThat(seen).containsExactlyInAnyOrder(0, 1);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void otherKeysFlowThroughTheLastFreeSlot(boolean batches) throws Exception {
        IQueue<Integer> queue = queue(b -> b);
        Listener.Builder<Integer> builder = on(queue).concurrency(2).key(n -> n);
        Handler<Integer> handler = n -> {
            if (n == 0) {
                stall(n);
            }
            seen.add(n);
        };
        queue.push(0);
        start(batches ? builder.handleBatches(batch -> handler.handle(batch.get(0))) : builder.handle(handler));
        awaitSeen(1);
        List<Integer> backlog = Collections.nCopies(queue.capacity() - 1, 0);
        assertThat(queue.waitPushBulk(backlog, PATIENCE)).isEqualTo(backlog.size());

        for (int n = 1; n <= 20; n++) {
            assertThat(queue.waitPush(n, PATIENCE)).isTrue();
            awaitSeen(n + 1);
        }

        assertThat(seen).containsExactlyElementsOf(range(0, 21));
    }

    /** No call returns until every worker is in one. */
    @ParameterizedTest
    @ValueSource(ints = {2, 4})
    void lingeredBatchesRunSideBySide(int workers) {
        CyclicBarrier all = new CyclicBarrier(workers);

        start(lingering(workers).handleBatches(batch -> {
            all.await();
            stall(batch.size());
        }));

        awaitSeen(workers);
        assertThat(seen).as("batch sizes").allMatch(size -> size > 800);
    }

    @Test
    void lingeredBatchesStayFullWhileThereIsABacklog() {
        Semaphore returns = new Semaphore(0);
        start(lingering(4).handleBatches(batch -> {
            seen.add(batch.size());
            returns.acquire();
        }));

        for (int calls = 4; calls < 20; calls++) {
            awaitSeen(calls);
            returns.release();
        }

        assertThat(seen).as("batch sizes").allMatch(size -> size > 800);
    }

    private Listener.Builder<Integer> lingering(int workers) {
        return on(fill(queue(b -> b.capacity(100_000)), range(0, 30_000)))
                .concurrency(workers)
                .key(n -> n % 50)
                .batchSize(1000)
                .linger(FOREVER);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1000})
    void aKeyIsForgottenOnceItIsIdleAndItsBucketIsFull(int ratePerKey) throws Exception {
        Queue<WeakReference<Object>> keys = new ConcurrentLinkedQueue<>();
        run(on(queueOf(5000))
                .concurrency(2)
                .key(n -> newKey(keys))
                .ratePerKey(ratePerKey, 1)
                .handle(n -> {}));

        clock.advance(Duration.ofMillis(1));

        assertThat(keys).hasSize(5000);
        awaitCollected(keys);
    }

    @Test
    void forgettingAKeyDoesNotCutALingerShort() throws Exception {
        Queue<WeakReference<Object>> keys = new ConcurrentLinkedQueue<>();
        IQueue<Integer> queue = queueOf(2);
        Listener<Integer> listener = start(on(queue)
                .key(n -> newKey(keys))
                .ratePerKey(1000, 1)
                .batchSize(2)
                .linger(FOREVER)
                .handleBatches(seen::addAll));
        awaitSeen(2);
        queue.push(2);

        clock.advance(Duration.ofMillis(1));

        awaitCollected(keys);
        assertBusy(listener);
        assertThat(seen).containsExactlyInAnyOrder(0, 1);
    }

    @Test
    void aQueueKeepsNothingOfAListenerThatWasStoppedWithElementsDue() throws Exception {
        IQueue<Integer> queue = queueOf(1);
        Queue<WeakReference<Object>> handlers = new ConcurrentLinkedQueue<>();

        stopWithAReplayWaiting(queue, newKey(handlers));

        awaitCollected(handlers);
        assertThat(queue.size()).isZero();
    }

    private static void stopWithAReplayWaiting(IQueue<Integer> queue, Object state) throws InterruptedException {
        Listener<Integer> listener = Listener.on(queue).key(n -> state).handle(n -> {
            throw new IOException("down");
        });
        listener.start();
        assertThat(listener.awaitIdle(PATIENCE)).isTrue();
        listener.pause();
        assertThat(listener.deadLetters().replay()).isOne();
        assertThat(listener.stop(Duration.ZERO)).hasSize(1);
    }

    private static Object newKey(Queue<WeakReference<Object>> made) {
        Object key = new Object();
        made.add(new WeakReference<>(key));
        return key;
    }

    private static void awaitCollected(Queue<WeakReference<Object>> references) {
        eventually().until(() -> {
            System.gc();
            return references.stream().allMatch(reference -> reference.refersTo(null));
        });
    }
}
