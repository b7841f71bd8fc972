package io.fastqueue.disk;

import static io.fastqueue.testing.Call.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.worker.RetryLaterException;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A key whose retry an earlier run has stored, beside healthy keys. Each thousand numbers have one key. */
class KeyedRetriesTest extends DiskFixture {

    private final Queue<List<Integer>> postponed = new ConcurrentLinkedQueue<>();

    /** Number 0 is away, and the handler takes all others. */
    private void listenWhileAway(int batchSize, Duration delay) {
        listenToBatches(options -> options.key(number -> number / 1000).batchSize(batchSize), batch -> {
            if (batch.contains(0)) {
                postponed.add(List.copyOf(batch));
                throw new RetryLaterException(delay);
            }
        });
    }

    private void storeARetry(Duration delay) {
        push(0, 1);
        listenWhileAway(100, delay);
        eventually().until(() -> !postponed.isEmpty());
    }

    @Test
    void aRetryThatIsDueAtTheStartHoldsUpNoOtherKey() throws Exception {
        storeARetry(Duration.ofMillis(1));
        restart();
        Thread.sleep(5); // so that it is due
        push(1000, 1010);
        listenWhileAway(100, Duration.ofHours(1));

        awaitHandled(10);
    }

    @ParameterizedTest
    @ValueSource(ints = {2, 100})
    void aRetryBehindReplaysOfItsKeyKeepsItsTimeAndHoldsUpNoOtherKey(int batchSize) throws Exception {
        push(1, 9);
        listen(DEFAULTS, number -> failIf(true));
        awaitIdle();
        restart();
        storeARetry(Duration.ofHours(1));
        restart();
        assertThat(queue.deadLetters().replay()).isEqualTo(8);
        push(1000, 1010);
        listenWhileAway(batchSize, Duration.ofHours(1));

        eventually().untilAsserted(() -> assertThat(handled).containsAll(range(1000, 1010)));
        restart();
        assertThat(postponed).hasSize(1);
    }

    @Test
    void whatWaitsBehindAStoredRetryInItsBatchStaysOnDisk() throws Exception {
        storeARetry(Duration.ofMillis(1));
        AtomicInteger decoded = new AtomicInteger();
        codec = new Numbers() {
            @Override
            public Integer decode(byte[] bytes) {
                Integer number = super.decode(bytes);
                if (number == 500) {
                    decoded.incrementAndGet();
                }
                return number;
            }
        };
        restart();
        Thread.sleep(5); // so that it is due
        postponed.clear();
        push(500, 510);
        listenWhileAway(100, Duration.ofMillis(1));

        eventually().until(() -> postponed.size() >= 3);
        assertThat(decoded).as("it is read again for each retry").hasValueGreaterThan(1);
    }
}
