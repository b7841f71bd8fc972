package io.fastqueue.disk.internal;

import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.Codec;
import io.fastqueue.QueueBuilder;
import io.fastqueue.disk.DiskQueue;
import io.fastqueue.worker.Listener;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

class LargeBacklogTest {
    private static final int ELEMENT_BYTES = 1024;
    private static final int POPPED = 100;

    @TempDir
    Path scratch;

    /** Does one step, and dies without a shutdown. */
    static final class Step {
        private Step() {}

        public static void main(String[] arguments) throws Exception {
            long start = System.nanoTime();
            DiskQueue<byte[]> queue = DiskQueue.open(
                    QueueBuilder.<byte[]>named("q").capacity(1 << 22), Path.of(arguments[1]), Codec.ofBytes());
            long millis = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - start);
            switch (arguments[0]) {
                case "fill" -> fill(queue, Integer.parseInt(arguments[2]));
                case "drain" -> drain(queue);
                default -> System.out.println("Opened in " + millis + " ms");
            }
            System.out.println(
                    "size " + queue.size() + ", damaged " + queue.diskStats().damaged());
            Runtime.getRuntime().halt(0);
        }

        private static void fill(DiskQueue<byte[]> queue, int count) {
            for (int i = 0; i < count; i++) {
                queue.push(ByteBuffer.allocate(ELEMENT_BYTES).putInt(i).array());
            }
            queue.tryPopBulk(POPPED);
        }

        private static void drain(DiskQueue<byte[]> queue) throws InterruptedException {
            AtomicInteger next = new AtomicInteger(POPPED);
            Listener<byte[]> listener = Listener.on(queue).concurrency(1).handle(bytes -> {
                int number = ByteBuffer.wrap(bytes).getInt();
                next.compareAndSet(number, number + 1);
            });
            listener.start();
            listener.awaitIdle(Duration.ofMinutes(10));
            System.out.println("In order up to " + next);
        }
    }

    @Test
    void aBacklogOfThreeHeapsPassesAndReopeningReadsOnlyTheSegmentsInUse() throws Exception {
        passThrough(72 << 10, "24m");
    }

    @Test
    @Tag("long")
    @Timeout(value = 20, unit = TimeUnit.MINUTES)
    void twoGigabytesPassThroughSixtyFourMegabytesAndReopeningReadsOnlyTheSegmentsInUse() throws Exception {
        passThrough(2 << 20, "64m");
    }

    /** An opening that reads a segment finds its damage, so damage shows which ones it reads. */
    private void passThrough(int count, String heap) throws Exception {
        Path directory = scratch.resolve("queues");
        String whole = "size " + (count - POPPED) + ", damaged ";
        assertThat(Disks.run(scratch, heap, Step.class, "fill", directory, count))
                .isEqualTo(whole + 0);

        List<Path> segments = Disks.segments(directory.resolve("q"));
        flipFirstRecords(segments.subList(0, segments.size() - 1));
        String reopened = Disks.run(scratch, heap, Step.class, "open", directory);
        assertThat(reopened).contains(segments.get(0) + " at offset 32").endsWith(whole + 1);
        flipFirstRecords(segments.subList(0, segments.size() - 1));
        System.out.println(reopened);

        assertThat(Disks.run(scratch, heap, Step.class, "drain", directory).lines())
                .containsExactly("In order up to " + count, "size 0, damaged 0");
    }

    private static void flipFirstRecords(List<Path> segments) throws IOException {
        for (Path segment : segments) {
            Disks.flip(segment, SegmentFile.HEADER_BYTES);
        }
    }
}
