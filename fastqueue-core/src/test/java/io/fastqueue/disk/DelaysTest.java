package io.fastqueue.disk;

import static io.fastqueue.testing.Call.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.Codec;
import io.fastqueue.QueueBuilder;
import io.fastqueue.disk.internal.LogQueue;
import io.fastqueue.disk.internal.QuickDevice;
import io.fastqueue.worker.Listener;
import io.fastqueue.worker.internal.durable.DurableSource;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class DelaysTest extends DiskFixture {
    private static final Duration HOUR = Duration.ofHours(1);

    @Test
    void aDelaySurvivesARestartAndKeepsItsPlace() {
        push(0, 1);
        queue.pushAfter(3, HOUR.multipliedBy(2));
        queue.pushAfter(2, HOUR);
        push(1, 2);

        restart();

        assertThat(queue.stats()).extracting("size", "delayed").containsExactly(4, 2);
        assertThat(popAll()).containsExactly(0, 1);
        clock.advance(HOUR);
        assertThat(queue.stats().delayed()).isEqualTo(1);
        assertThat(popAll()).containsExactly(2);
        restart();
        assertThat(popAll()).isEmpty();
        clock.advance(HOUR.multipliedBy(2));
        assertThat(queue.stats().delayed()).isZero();
        assertThat(popAll()).containsExactly(3);
    }

    @Test
    void whatFellDueWhileTheQueueWasShutComesBeforeLaterPushes() {
        restart(builder -> QueueBuilder.named("orders"));
        queue.pushAfter(1, BRIEFLY);
        long due = System.currentTimeMillis() + BRIEFLY.toMillis() + 1;
        queue.shutdown();
        eventually().until(() -> System.currentTimeMillis() > due);

        open();
        push(2, 3);

        assertThat(popAll()).containsExactly(1, 2);
    }

    @Test
    void theCountOfEachKeyAndADiscardSurviveARestart() {
        restart(builder -> builder.key(number -> number / 10).maxPerKey(2));
        push(10, 12);
        push(20, 21);
        queue.pushAfter(21, HOUR);
        queue.pushAfter(30, HOUR);
        assertThat(Listener.on(queue).handle(number -> {}).discardKey(3)).isEqualTo(1);
        assertThat(queue.tryPop()).isEqualTo(10);

        restart();

        assertThat(queue.size()).isEqualTo(3);
        assertThat(List.of(queue.push(12), queue.push(13), queue.push(22))).containsExactly(true, false, false);
        assertThat(Listener.on(queue).handle(number -> {}).discardKey(2)).isEqualTo(2);
        assertThat(popAll()).containsExactly(11, 12);
    }

    @Test
    void scatteredDelayedElementsPinNoFilesAndAreNotDecodedWhileTheyWait() {
        AtomicInteger decoded = new AtomicInteger();
        Codec<Integer> large = new Numbers() {
            @Override
            public byte[] encode(Integer number) {
                return Arrays.copyOf(super.encode(number), 1000);
            }

            @Override
            public Integer decode(byte[] bytes) {
                decoded.incrementAndGet();
                return super.decode(bytes);
            }
        };
        queue.shutdown();
        queue = LogQueue.open(QueueBuilder.<Integer>named("small").clock(clock), directory, large, null, device);
        int between = QuickDevice.SEGMENT_BYTES / 1000;
        for (int number = 0; number < 50; number++) {
            queue.pushAfter(number, HOUR);
            push(0, between);
            assertThat(popAll()).hasSize(between);
        }

        eventually().until(() -> queue.diskStats().fileBytes() < 10L * QuickDevice.SEGMENT_BYTES);

        assertThat(decoded).hasValue(50 * between);
        assertThat(((DurableSource) queue).report().oldestAge()).isZero();
        clock.advance(HOUR);
        assertThat(queue.stats().delayed()).isZero();
        assertThat(popAll()).isEqualTo(range(0, 50));
    }
}
