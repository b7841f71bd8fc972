package io.fastqueue.worker;

import static io.fastqueue.testing.Call.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.IQueue;
import io.fastqueue.Overflow;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A user's own {@link IQueue} can be consumed. This one decorates one of ours, and negates what a pop returns. */
class OwnQueueTest extends ListenerFixture {

    @SuppressWarnings("unchecked")
    private IQueue<Integer> negating(IQueue<Integer> queue) {
        return (IQueue<Integer>) Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {IQueue.class}, (proxy, method, arguments) -> {
                    Object result = method.invoke(queue, arguments);
                    if (result instanceof List<?> popped) {
                        return popped.stream().map(n -> -(Integer) n).toList();
                    }
                    return method.getName().endsWith("Pop") && result != null ? -(Integer) result : result;
                });
    }

    @ParameterizedTest
    @EnumSource(Mode.class)
    void workersGetWhatItsPopsReturnAlsoAfterTheyHaveParked(Mode mode) throws Exception {
        IQueue<Integer> queue = negating(fill(queue(b -> b), range(1, 50)));
        Listener<Integer> listener = run(mode.listener(on(queue).concurrency(3), seen::addAll));
        awaitParked();

        fill(queue, range(50, 100));

        awaitIdle(listener);
        assertThat(seen).containsExactlyInAnyOrderElementsOf(range(-99, 0));
    }

    @Test
    void aHandlerThatPushesThroughItToTheFullQueueInsideIsRefused() throws Exception {
        IQueue<Integer> queue = negating(fill(queue(b -> b.overflow(Overflow.BLOCK)), range(0, IQueue.MIN_CAPACITY)));
        List<Boolean> accepted = new CopyOnWriteArrayList<>();

        run(on(queue).handle(n -> {
            if (n == 0) {
                accepted.add(queue.push(1));
                accepted.add(queue.push(1));
            }
        }));

        assertThat(accepted).containsExactly(true, false);
    }

    @Test
    void aBatchLingersUntilItIsFull() throws Exception {
        IQueue<Integer> queue = negating(fill(queue(b -> b), List.of(1, 2)));
        Listener<Integer> listener = start(
                on(queue).batchSize(3).linger(PATIENCE.multipliedBy(2)).handleBatches(batch -> seen.add(batch.size())));
        assertBusy(listener);

        queue.push(3);

        awaitIdle(listener);
        assertThat(seen).containsExactly(3);
    }

    @ParameterizedTest
    @EnumSource(Mode.class)
    void itsRateLimitHoldsAndKeepsNothingFromAStop(Mode mode) throws Exception {
        IQueue<Integer> queue = negating(fill(queue(b -> b.rate(1000).burst(10)), range(1, 31)));
        Listener<Integer> listener = start(mode.listener(on(queue).concurrency(2), seen::addAll));
        awaitSeen(10);
        clock.advance(Duration.ofMillis(3));
        eventually().until(() -> listener.stats().handled() == 13);

        assertThat(listener.stop(BRIEFLY).stream().map(left -> -left.element())).isEqualTo(range(14, 31));
        assertThat(queue.stats().rate()).isEqualTo(1000);
    }
}
