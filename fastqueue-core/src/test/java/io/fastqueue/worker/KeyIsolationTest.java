package io.fastqueue.worker;

import static io.fastqueue.testing.Call.FOREVER;
import static io.fastqueue.testing.Call.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.IQueue;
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
                .key(n -> {
                    Object key = new Object();
                    keys.add(new WeakReference<>(key));
                    return key;
                })
                .ratePerKey(ratePerKey, 1)
                .handle(n -> {}));

        clock.advance(Duration.ofMillis(1));

        assertThat(keys).hasSize(5000);
        eventually().until(() -> {
            System.gc();
            return keys.stream().allMatch(key -> key.refersTo(null));
        });
    }
}
