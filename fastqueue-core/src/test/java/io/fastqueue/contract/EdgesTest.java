package io.fastqueue.contract;

import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.IQueue;
import io.fastqueue.Overflow;
import io.fastqueue.QueueBuilder;
import io.fastqueue.QueueStats;
import io.fastqueue.TinyQueue;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Numbers at which something could overflow or run out. */
class EdgesTest extends QueueContract {

    @ParameterizedTest
    @ValueSource(longs = {1L << 31, 1L << 32})
    void everyCallWorksAsTheIndexesPassABoundary(long boundary) {
        for (int before = 1; before <= 16; before++) {
            IQueue<Integer> queue = aged(5, boundary - before);

            assertThat(queue.tryPushBulk(range(0, 7))).isEqualTo(5);
            range(5, 9).forEach(queue::push);
            assertThat(queue.size()).isEqualTo(5);
            assertThat(queue.tryPopBulk(9)).isEqualTo(range(4, 9));
            assertThat(range(9, 15).stream().filter(queue::tryPush)).isEqualTo(range(9, 14));
            assertThat(drain(queue)).isEqualTo(range(9, 14));

            assertThat(queue.stats())
                    .returns(boundary - before + 14, QueueStats::pushed)
                    .returns(boundary - before + 10, QueueStats::popped)
                    .returns(4L, QueueStats::evicted)
                    .returns(5, QueueStats::peakSize);
        }
    }

    @ParameterizedTest
    @ValueSource(longs = {0, Integer.MAX_VALUE - 5000L, (1L << 32) - 5000})
    void theLargestQueueCountsRightWhateverItsIndexesAndTheBatchAskedFor(long traffic) {
        IQueue<Integer> queue = aged(IQueue.MAX_CAPACITY, traffic);
        queue.setByteLimit(Long.MAX_VALUE, element -> 1L << 40);

        fill(queue, 10_000);

        assertThat(queue.approxFreeSlots()).isEqualTo((1 << 30) - 10_000);
        assertThat(queue.bytesUsed()).isEqualTo(10_000L << 40);
        assertThat(queue.tryPopBulk(Integer.MAX_VALUE)).isEqualTo(range(0, 10_000));
        assertThat(queue.bytesUsed()).isZero();
    }

    @ParameterizedTest
    @ValueSource(longs = {Long.MAX_VALUE, -1})
    void tokensArriveOnTimeAsTheClockChangesSign(long lastInstant) {
        long tenth = Duration.ofMillis(100).toNanos();
        AtomicLong now = new AtomicLong(lastInstant - 3 * tenth / 2);
        IQueue<Integer> queue = fill(queue(b -> b.rate(10).burst(5).clock(now::get)), 100);
        assertThat(drain(queue)).hasSize(5);

        for (int element = 5; element < 9; element++) {
            now.addAndGet(tenth - 1);
            assertThat(drain(queue)).isEmpty();
            now.incrementAndGet();
            assertThat(drain(queue)).containsExactly(element);
        }
    }

    @Test
    void aThousandQueuesKeepTheirElementsAndLimitsApart() {
        List<IQueue<Integer>> queues = Stream.generate(() -> this.<Integer>queue(b -> b.capacity(IQueue.MAX_CAPACITY)
                        .maxBytes(3, element -> 1)
                        .rate(2)))
                .limit(rounds(1000, 20))
                .toList();

        for (int i = 0; i < queues.size(); i++) {
            assertThat(queues.get(i).tryPushBulk(range(i, i + 4))).isEqualTo(3);
        }
        for (int i = 0; i < queues.size(); i++) {
            assertThat(drain(queues.get(i))).isEqualTo(range(i, i + 2));
        }
    }

    @Test
    void aPushThatRunsOutOfMemoryLeavesTheQueueWhole(@TempDir Path directory) throws Exception {
        onlyInMemory("a backlog on disk takes no heap, so its pushes never run out of it");
        Path output = directory.resolve("output");
        Process jvm = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-Xmx8m",
                        "-XX:+UseSerialGC",
                        "-XX:TieredStopAtLevel=1",
                        "-cp",
                        System.getProperty("java.class.path"),
                        FullHeap.class.getName(),
                        kind.name())
                .redirectErrorStream(true)
                .redirectOutput(output.toFile())
                .start();
        try {
            int status = jvm.waitFor();
            assertThat(status).as(Files.readString(output)).isZero();
        } finally {
            jvm.destroyForcibly();
        }
    }

    private IQueue<Integer> aged(int capacity, long traffic) {
        if (traffic == 0) {
            return queue(b -> b.capacity(capacity).overflow(Overflow.DROP_OLDEST));
        }
        onlyInMemory("the indexes of a disk queue start afresh when it is opened");
        return TinyQueue.aged(
                QueueBuilder.<Integer>named("aged")
                        .implementation(implementation())
                        .overflow(Overflow.DROP_OLDEST),
                capacity,
                traffic);
    }
}
