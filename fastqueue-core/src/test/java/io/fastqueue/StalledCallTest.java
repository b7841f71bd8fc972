package io.fastqueue;

import static io.fastqueue.testing.Call.FOREVER;
import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.internal.SegmentStore;
import io.fastqueue.internal.Store;
import io.fastqueue.testing.Call;
import io.fastqueue.testing.Calls;
import java.lang.reflect.Proxy;
import java.util.Collections;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Interleavings that take more switches between threads than a quick model check makes, forced by a store that stalls. */
class StalledCallTest {

    private final QueueBuilder<Integer> settings =
            QueueBuilder.<Integer>named("stalled").capacity(IQueue.MIN_CAPACITY);

    /** The name of the store's method whose next call does its work, stalls, and then returns {@link #answer}. */
    private volatile String stall = "";

    private final CompletableFuture<Object> answer = new CompletableFuture<>();

    @AutoClose
    private final Calls calls = new Calls();

    @Test
    void aRefundedTokenWakesAConsumerThatSleepsForWantOfIt() throws Exception {
        IQueue<Integer> queue = stalling(settings.rate(1e-6).burst(1));
        queue.push(1);
        stall = "poll";
        Call<Integer> loser = calls.parked(queue::tryPop);
        queue.push(2);
        Call<Integer> sleeper = calls.parked(() -> queue.waitPop(FOREVER));

        answer.complete(null); // as if another consumer had been first

        assertThat(loser.result()).isNull();
        assertThat(sleeper.result()).isEqualTo(2);
    }

    @Test
    void bytesThatARefusedPushHeldDuringAPopWakeAProducerOnceTheyAreBack() throws Exception {
        IQueue<Integer> queue = stalling(settings.maxBytes(4, Integer::longValue));
        queue.tryPushBulk(Collections.nCopies(queue.capacity(), 0));
        Call<Boolean> sleeper = calls.parked(() -> queue.waitPush(1, FOREVER));
        stall = "offer";
        Call<Boolean> refused = calls.parked(() -> queue.tryPush(4));
        queue.tryPop();

        answer.complete(false);

        assertThat(refused.result()).isFalse();
        assertThat(sleeper.result()).isTrue();
    }

    private IQueue<Integer> stalling(QueueBuilder<Integer> limits) {
        return new QueueFront<>(
                limits, Implementation.CQUEUE, release -> stalling(new SegmentStore(limits.capacity, release))) {};
    }

    private Store stalling(Store store) {
        return (Store) Proxy.newProxyInstance(
                Store.class.getClassLoader(), new Class<?>[] {Store.class}, (self, method, arguments) -> {
                    Object result = method.invoke(store, arguments);
                    if (!method.getName().equals(stall)) {
                        return result;
                    }
                    stall = "";
                    return answer.get();
                });
    }
}
