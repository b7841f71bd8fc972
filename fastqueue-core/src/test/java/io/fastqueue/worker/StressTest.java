package io.fastqueue.worker;

import static io.fastqueue.testing.Call.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.IQueue;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Mixes every change of state with traffic and failures, and accounts for each element exactly once. */
class StressTest extends ListenerFixture {

    private static final int ELEMENTS = 20_000;
    private static final int ROUNDS = 200;

    private final AtomicIntegerArray outcomes = new AtomicIntegerArray(ELEMENTS);
    private final AtomicIntegerArray attempts = new AtomicIntegerArray(ELEMENTS);
    private final AtomicIntegerArray latestByKey = new AtomicIntegerArray(10);
    private final AtomicInteger outOfOrder = new AtomicInteger();

    /** What each thread's latest call has handled. */
    private final Map<Thread, List<Integer>> latestCalls = new ConcurrentHashMap<>();

    /** Handled elements that may come once more, because a halt may have interrupted their call as it returned. */
    private final Set<Integer> inDoubt = ConcurrentHashMap.newKeySet();

    @ParameterizedTest
    @EnumSource(Mode.class)
    void everyElementIsHandledOrHandedOverOnce(Mode mode) throws Exception {
        stress(mode, Duration.ZERO);
    }

    @ParameterizedTest
    @EnumSource(names = {"BATCH", "KEYED_BATCH"})
    void theSameHoldsForLingeringBatches(Mode mode) throws Exception {
        stress(mode, Duration.ofNanos(100_000));
    }

    private void stress(Mode mode, Duration linger) throws Exception {
        SplittableRandom random = new SplittableRandom(mode.name().hashCode());
        IQueue<Integer> queue = queue(b -> b.capacity(ELEMENTS)
                .clock(System::nanoTime)
                .rate(500_000)
                .burst(20)
                .maxBytes(ELEMENTS, n -> 1));
        Listener<Integer> listener = start(mode.listener(
                on(queue)
                        .concurrency(3)
                        .batchSize(7)
                        .linger(linger)
                        .retry(atOnce(2))
                        .deadLetterCapacity(ELEMENTS),
                this::handle));

        for (int round = 0; round < ROUNDS; round++) {
            disturb(listener, random);
            range(round * ELEMENTS / ROUNDS, (round + 1) * ELEMENTS / ROUNDS).forEach(queue::push);
            listener.awaitIdle(Duration.ofNanos(random.nextInt(200_000)));
        }
        listener.resume();
        listener.start();
        awaitIdle(listener);
        settle(listener.stop(PATIENCE));

        assertThat(IntStream.range(0, ELEMENTS).filter(n -> outcomes.get(n) != 1))
                .as("lost or repeated")
                .isEmpty();
        assertThat(listener.stats().failed()).isPositive();
        assertThat(queue.bytesUsed()).isZero();
        if (mode == Mode.KEYED || mode == Mode.KEYED_BATCH) {
            assertThat(outOfOrder).hasValue(0);
        }
    }

    private void disturb(Listener<Integer> listener, SplittableRandom random) {
        switch (random.nextInt(10)) {
            case 0 -> listener.pause();
            case 1, 2 -> listener.resume();
            case 3 -> suspend(listener, Duration.ofNanos(random.nextInt(500_000)));
            case 4 -> {
                suspend(listener, Duration.ZERO);
                settle(listener.stop(Duration.ZERO));
                listener.start();
            }
            case 5 -> threads.forEach(Thread::interrupt);
            default -> listener.start();
        }
    }

    private void suspend(Listener<Integer> listener, Duration timeout) {
        QueueConsumer.suspend(List.of(listener), timeout);
        eventually().until(() -> threads.stream().noneMatch(Thread::isAlive));
        latestCalls.values().forEach(inDoubt::addAll);
        latestCalls.clear();
    }

    private void settle(List<Leftover<Integer>> left) {
        for (Leftover<Integer> one : left) {
            if (one.kind() == Leftover.Kind.BACKLOG || !inDoubt.remove(one.element())) {
                outcomes.incrementAndGet(one.element());
            }
        }
    }

    /** Some calls always fail, some fail at first, and all give way to an interrupt. */
    private void handle(List<Integer> batch) throws Exception {
        int first = batch.get(0);
        latestCalls.remove(Thread.currentThread());
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
        if (first % 53 == 0
                || batch.contains(ELEMENTS - 1)
                || (first % 13 == 0 && attempts.getAndIncrement(first) == 0)) {
            throw new IOException();
        }
        latestCalls.put(Thread.currentThread(), batch);
        for (int n : batch) {
            if (inDoubt.remove(n)) {
                continue;
            }
            outcomes.incrementAndGet(n);
            if (latestByKey.getAndSet(n % 10, n) > n) {
                outOfOrder.incrementAndGet();
            }
        }
    }
}
