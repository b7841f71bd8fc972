package io.fastqueue.pipeline;

import static io.fastqueue.testing.Call.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.CQueue;
import io.fastqueue.IQueue;
import io.fastqueue.worker.Transform;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A worker chooses its portion by how fast its calls were, so these tests begin with instant ones. */
class PaceTest extends PipelineFixture {

    private static final int INSTANT = 50_000;

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void callsThatTurnSlowAreSharedAmongTheWorkers(boolean ordered) throws Exception {
        int slow = 64;
        IQueue<Integer> input = new CQueue<>(2 * INSTANT);
        input.tryPushBulk(range(0, 2 * INSTANT));
        Set<Thread> callers = ConcurrentHashMap.newKeySet();
        Transform<Integer, Integer> call = n -> {
            if (n >= INSTANT && n < INSTANT + slow) {
                callers.add(Thread.currentThread());
                Thread.sleep(callers.size() < 4 ? 100 : 0);
            }
            return n;
        };

        awaitIdle(start(Pipeline.from("test", input)
                .map("call", call, stage -> stage.workers(8).ordered(ordered))
                .sink("store", sunk::add)));

        assertThat(callers).as("the slow calls were in one or two portions").hasSizeGreaterThanOrEqualTo(4);
        assertThat(ordered ? sunk : sunk.stream().sorted().toList()).isEqualTo(range(0, 2 * INSTANT));
    }

    @Test
    void theResultsOfCallsThatTurnSlowGoOnBeforeThePortionIsDone() throws Exception {
        AtomicInteger slowCalls = new AtomicInteger();
        Pipeline pipeline = start(from().map("call", n -> {
                    if (n >= INSTANT && sunk.size() <= INSTANT) {
                        slowCalls.incrementAndGet();
                        Thread.sleep(50);
                    }
                    return n;
                })
                .sink("store", sunk::add));
        push(0, INSTANT);
        awaitIdle(pipeline);

        push(INSTANT, INSTANT + 400);

        eventually().until(() -> sunk.size() == INSTANT + 400);
        assertThat(slowCalls).hasValueLessThan(100);
    }
}
