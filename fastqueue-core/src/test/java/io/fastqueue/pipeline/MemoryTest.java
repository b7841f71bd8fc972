package io.fastqueue.pipeline;

import static io.fastqueue.testing.Call.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import io.fastqueue.CQueue;
import io.fastqueue.IQueue;
import io.fastqueue.Overflow;
import io.fastqueue.PushContext;
import io.fastqueue.QueueBuilder;
import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.util.Collections;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MemoryTest extends PipelineFixture {

    @ParameterizedTest
    @ValueSource(strings = {"REJECT", "DROP_OLDEST"})
    void aStalledSinkFillsTheLinksAndThenTheQueueWhosePolicyApplies(Overflow overflow) throws Exception {
        IQueue<Integer> input = QueueBuilder.<Integer>named("input")
                .capacity(8192)
                .overflow(overflow)
                .build();
        Consumer<StageOptions<?>> small = stage -> stage.batchSize(1).linkCapacity(100);
        Pipeline pipeline = start(Pipeline.from("test", input)
                .map("first", n -> n, small.andThen(stage -> stage.workers(4)))
                .map("second", n -> n, small)
                .sink("store", this::sinkAfterGate, small));
        range(0, 8192).forEach(input::push);
        eventually().until(() -> stage(pipeline, "store").linkDepth() >= 99);

        for (int n = 8192; n < 500_000; n++) {
            input.push(n);
        }

        long held = input.stats().popped();
        assertThat(held)
                .as("two links, one batch beyond the ordered one, and six workers")
                .isBetween(100L, 207L);
        assertThat(stage(pipeline, "store").linkDepth()).isBetween(99, 100);
        long dropped = overflow == Overflow.REJECT
                ? input.stats().rejected()
                : input.stats().evicted();
        assertThat(dropped).isBetween(500_000 - 8192 - held, 500_000L - 8192);
        gate.countDown();
        awaitIdle(pipeline);
        assertThat(sunk).hasSize((int) (500_000 - dropped)).isSorted().doesNotHaveDuplicates();
    }

    @Test
    void whatAFilterLetsThroughToAStalledSinkTakesLittleMemory() throws Exception {
        List<Integer> oneInThousands = range(0, 4096);
        Pipeline pipeline = start(from().filter("rare", n -> n == 0, stage -> stage.batchSize(4096))
                .sink("store", this::sinkAfterGate));
        long before = usedHeap();

        for (int i = 0; i < 1000; i++) {
            queue.waitPushBulk(oneInThousands, PATIENCE);
        }
        eventually().until(() -> stage(pipeline, "rare").out() == 1000);

        assertThat(usedHeap() - before)
                .as("the batches that they came in take 48 MB")
                .isLessThan(12 << 20);
    }

    @Test
    void noObjectIsAllocatedPerElement() throws Exception {
        int count = 1 << 20;
        IQueue<String> input = new CQueue<>(count);
        assertThat(input.tryPushBulk(Collections.nCopies(count, "same"))).isEqualTo(count);

        Pipeline pipeline = start(Pipeline.from("test", input)
                .map("map", text -> text)
                .filter("filter", text -> true)
                .sink("store", text -> {}));
        awaitIdle(pipeline);

        ThreadMXBean meter = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        long bytes = threads.stream()
                .mapToLong(thread -> meter.getThreadAllocatedBytes(thread.getId()))
                .sum();
        assertThat(stage(pipeline, "store").out()).isEqualTo(count);
        // In each of two links an element takes a reference and a sequence number. The smallest object has 16 bytes.
        assertThat((double) bytes / count).isPositive().isLessThan(2 * (4 + 8) + 16);
    }

    @Test
    void anIdlePipelineKeepsNoElementResultOrContextAlive() throws Exception {
        Queue<WeakReference<Object>> seen = new ConcurrentLinkedQueue<>();
        Thread producer =
                Thread.currentThread(); // a worker captures a context of its own for a batch of several pushes
        IQueue<Object> input = QueueBuilder.named("input")
                .context(() -> Thread.currentThread() == producer ? watch(seen, new NoContext()) : new NoContext())
                .build();
        Pipeline pipeline = start(Pipeline.from("test", input)
                .traceEvery(10)
                .map("map", element -> watch(seen, new Object()), stage -> stage.workers(2))
                .mapBatch("batch", batch -> batch)
                .sink("store", element -> {}));

        IntStream.range(0, 100).forEach(i -> input.push(watch(seen, new Object())));
        awaitIdle(pipeline);

        assertThat(seen).hasSize(300);
        eventually().until(() -> {
            System.gc();
            return seen.stream().allMatch(reference -> reference.refersTo(null));
        });
        assertThat(pipeline.stats().traces()).hasSize(10);
    }

    private static <T> T watch(Queue<WeakReference<Object>> seen, T object) {
        seen.add(new WeakReference<>(object));
        return object;
    }

    private static long usedHeap() {
        System.gc();
        return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
    }

    private static final class NoContext implements PushContext {
        @Override
        public AutoCloseable enter() {
            return () -> {};
        }
    }
}
