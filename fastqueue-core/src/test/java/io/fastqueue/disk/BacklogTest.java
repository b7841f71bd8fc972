package io.fastqueue.disk;

import static io.fastqueue.testing.Call.FOREVER;
import static io.fastqueue.testing.Call.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.IQueue;
import io.fastqueue.Overflow;
import io.fastqueue.QueueStats;
import io.fastqueue.Refusal;
import io.fastqueue.disk.internal.QuickDevice;
import io.fastqueue.testing.Call;
import io.fastqueue.worker.internal.durable.DurableSource;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Sizes, limits and ages are about the whole backlog, and the files follow it. */
class BacklogTest extends DiskFixture {
    private static final int CAPACITY = IQueue.MIN_CAPACITY;
    private static final long FOUR_SEGMENTS = 4L * QuickDevice.SEGMENT_BYTES;
    private static final long RESERVE = QuickDevice.SEGMENT_BYTES;

    @Test
    void anOldBacklogFillsTheCapacity() {
        push(0, CAPACITY);
        restart(builder -> builder.capacity(CAPACITY));

        assertThat(queue.push(-1)).isFalse();
        assertThat(queue.stats())
                .returns(CAPACITY, QueueStats::size)
                .returns(CAPACITY, QueueStats::peakSize)
                .returns(1L, stats -> stats.rejectedByReason().get(Refusal.FULL));
        queue.tryPop();
        assertThat(queue.tryPushBulk(List.of(-1, -2))).isOne();
    }

    @Test
    void anOldBacklogFillsTheBudgetWithTheSizesThatItWasCharged() {
        restart(builder -> builder.maxBytes(100, Integer::longValue));
        queue.tryPushBulk(List.of(10, 30, 50));
        queue.tryPop();
        restart(builder -> builder.maxBytes(84));

        assertThat(queue.bytesUsed()).isEqualTo(80);
        assertThat(queue.tryPushBulk(List.of(1000, 2000))).isOne();
        assertThat(popAll()).containsExactly(30, 50, 1000);
        assertThat(queue.bytesUsed()).isZero();
    }

    @Test
    void aPushWaitsForAnOldBacklog() throws Exception {
        restart(builder -> builder.maxBytes(8).overflow(Overflow.BLOCK));
        push(0, 2);
        restart();
        Call<Boolean> producer = calls.parked(() -> queue.push(2));
        queue.tryPop();

        assertThat(producer.result()).isTrue();
        assertThat(popAll()).containsExactly(1, 2);
    }

    @Test
    void whatIsEvictedFromAnOldBacklogStaysGone() {
        push(0, CAPACITY);
        restart(builder -> builder.capacity(CAPACITY).overflow(Overflow.DROP_OLDEST));
        range(CAPACITY, CAPACITY + 3000).forEach(queue::push);
        assertThat(queue.stats().evicted()).isEqualTo(3000);
        restart();

        assertThat(popAll()).isEqualTo(range(3000, CAPACITY + 3000));
    }

    @Test
    void aBacklogBeyondLoweredLimitsIsCountedAndDeliveredInFull() throws Exception {
        restart(builder -> builder.maxBytes(1 << 20));
        push(0, 20_000);
        restart(builder -> builder.capacity(CAPACITY).maxBytes(100));

        assertThat(queue.push(-1)).isFalse();
        assertThat(queue.size()).isEqualTo(20_000);
        assertThat(queue.approxFreeSlots()).isZero();
        assertThat(queue.stats())
                .returns(20_000, QueueStats::size)
                .returns(0, QueueStats::freeSlots)
                .returns(80_000L, QueueStats::bytesUsed);
        listen(options -> options.workers(2).key(n -> 0), number -> {});
        awaitIdle();
        assertThat(List.copyOf(handled)).isEqualTo(range(0, 20_000));
        assertThat(queue.push(-1)).isTrue();
    }

    @Test
    void theAgeOfTheOldestElementGoesOnAcrossARestart() {
        push(0, 1);
        eventually().until(() -> !oldestAge().isZero());
        Duration before = oldestAge();
        restart();

        assertThat(oldestAge()).isGreaterThanOrEqualTo(before);
        assertThat(queue.stats().heldAge())
                .as("the wait behind a key or for a retry")
                .isZero();
        queue.tryPop();
        assertThat(oldestAge()).isZero();
    }

    private Duration oldestAge() {
        return ((DurableSource) queue).report().oldestAge();
    }

    @Test
    void theFilesShrinkWhileTheOldestElementIsStuck() throws Exception {
        push(0, 100_000);
        assertThat(bytesOnDisk()).isGreaterThan(10 * FOUR_SEGMENTS);
        listen(options -> options.workers(2).retry(TOMORROW), number -> failIf(number == 0));
        awaitHandled(99_999);

        eventually().until(() -> queue.diskStats().fileBytes() <= FOUR_SEGMENTS + RESERVE);
        restart();
        assertThat(bytesOnDisk()).isLessThan(2L * QuickDevice.SEGMENT_BYTES + RESERVE);
        assertThat(popAll()).containsExactly(0);
    }

    @Test
    void deadLettersKeepNoSegmentOfTheBacklog() throws Exception {
        push(0, 100_000);
        listen(DEFAULTS, number -> failIf(number % 1000 == 0));
        awaitIdle();

        eventually().until(() -> queue.diskStats().fileBytes() <= FOUR_SEGMENTS + RESERVE);
        assertThat(queue.deadLetters().size()).isEqualTo(100);
    }

    private long bytesOnDisk() throws IOException {
        try (Stream<Path> files = Files.walk(directory)) {
            return files.filter(file -> Files.isRegularFile(file) && !file.endsWith("calls")) // which has a fixed size
                    .mapToLong(file -> file.toFile().length())
                    .sum();
        }
    }

    /** Pushes until the files are at their bound, and returns how many elements that took. */
    private int fillTheFiles(Overflow overflow) {
        device.maxFileBytes = FOUR_SEGMENTS;
        restart(builder -> builder.overflow(overflow));
        int count = queue.tryPushBulk(range(0, 100_000));
        assertThat(queue.diskStats().fileBytes()).isEqualTo(FOUR_SEGMENTS);
        return count;
    }

    @Test
    void atTheBoundOfTheFilesPushesAreRefusedUntilABudgetRaisesIt() {
        int count = fillTheFiles(Overflow.REJECT);

        assertThat(queue.push(-1)).isFalse();
        assertThat(queue.stats().rejectedByReason()).containsEntry(Refusal.STORAGE, 100_001L - count);
        assertThat(queue.diskStats().trouble()).contains("max-bytes");

        queue.setMaxBytes(FOUR_SEGMENTS);
        eventually().until(() -> queue.push(count));
        assertThat(queue.diskStats().trouble()).isNull();
        assertThat(popAll()).isEqualTo(range(0, count + 1));
    }

    @Test
    void atTheBoundOfTheFilesAPushWaitsForConsumers() throws Exception {
        int count = fillTheFiles(Overflow.BLOCK);
        Call<Integer> producer = calls.parked(() -> queue.waitPushBulk(range(count, 50_000), FOREVER));
        listen(DEFAULTS, number -> {});

        assertThat(producer.result()).isEqualTo(50_000 - count);
        awaitIdle();
        assertThat(List.copyOf(handled)).isEqualTo(range(0, 50_000));
    }

    @Test
    void atTheBoundOfTheFilesTheOldestMakeWayASegmentAtATime() {
        int count = fillTheFiles(Overflow.DROP_OLDEST);

        assertThat(range(count, 50_000)).allMatch(queue::push);
        assertThat(queue.diskStats().fileBytes()).isEqualTo(FOUR_SEGMENTS);
        int size = queue.size();
        assertThat(size).isGreaterThan(count * 3 / 4);
        assertThat(queue.stats().evicted()).isEqualTo(50_000 - size);
        assertThat(popAll()).isEqualTo(range(50_000 - size, 50_000));
    }
}
