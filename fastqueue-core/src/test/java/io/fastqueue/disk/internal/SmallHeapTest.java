package io.fastqueue.disk.internal;

import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.Codec;
import io.fastqueue.QueueBuilder;
import io.fastqueue.disk.DiskQueue;
import io.fastqueue.worker.Listener;
import io.fastqueue.worker.Retry;
import io.fastqueue.worker.RetryLaterException;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Backlogs that outgrow the heap, each in a JVM of its own, which ends at an {@code OutOfMemoryError}. */
@Tag("long")
class SmallHeapTest {
    private static final Duration HOUR = Duration.ofHours(1);
    private static final String DONE = "done";

    @TempDir
    Path scratch;

    private static DiskQueue<byte[]> open(String name, String directory, Codec<byte[]> codec) {
        QuickDevice device = new QuickDevice();
        device.maxFileBytes = 4L << 30;
        return LogQueue.open(
                QueueBuilder.<byte[]>named(name).capacity(1 << 23), Path.of(directory), codec, null, device);
    }

    private static void await(String what, BooleanSupplier condition) throws InterruptedException {
        long start = System.nanoTime();
        while (!condition.getAsBoolean()) {
            if (System.nanoTime() - start > TimeUnit.SECONDS.toNanos(50)) {
                System.out.println("Waited in vain for " + what);
                Runtime.getRuntime().halt(1);
            }
            Thread.sleep(5);
        }
    }

    private static long usedHeap() {
        System.gc();
        return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
    }

    private static void succeed() {
        System.out.println(DONE);
        Runtime.getRuntime().halt(0);
    }

    /** An element's first byte is its key, and key 0 is away. It prints by how many bytes the heap has grown. */
    static final class Outage {
        private Outage() {}

        public static void main(String[] arguments) throws Exception {
            int queues = Integer.parseInt(arguments[1]);
            int waiting = Integer.parseInt(arguments[2]);
            byte[] away = new byte[Integer.parseInt(arguments[3])];
            LongAdder healthy = new LongAdder();
            List<DiskQueue<byte[]>> all = new ArrayList<>();
            for (int i = 0; i < queues; i++) {
                all.add(open("q" + i, arguments[0], new Swelling()));
            }
            for (DiskQueue<byte[]> queue : all) {
                for (int i = 0; i < waiting; i++) {
                    queue.push(away);
                }
                for (byte key = 1; key <= 100; key++) {
                    queue.push(new byte[] {key});
                }
            }
            long emptyHeap = usedHeap();
            for (DiskQueue<byte[]> queue : all) {
                Listener.Builder<byte[]> options = Listener.on(queue).workers(queues > 2 ? 2 : 8);
                if (Boolean.parseBoolean(arguments[4])) {
                    options.key(bytes -> bytes[0]);
                }
                options.handle(bytes -> {
                            if (bytes[0] == 0) {
                                throw new RetryLaterException(HOUR);
                            }
                            healthy.increment();
                        })
                        .start();
            }
            await("the healthy elements", () -> healthy.sum() == 100L * queues);
            await("all others to count as queued", () -> all.stream().allMatch(queue -> queue.size() == waiting));
            System.out.println(usedHeap() - emptyHeap);
            succeed();
        }
    }

    /** Like JSON, its elements are several times as large on the heap. */
    private static final class Swelling implements Codec<byte[]> {
        @Override
        public byte[] encode(byte[] element) {
            return element;
        }

        @Override
        public byte[] decode(byte[] bytes) {
            byte[] element = new byte[3 * bytes.length];
            element[0] = bytes[0];
            return element;
        }
    }

    @ParameterizedTest(name = "{0} heap, {1} queues of {2} elements of {3} bytes, keyed: {4}")
    @CsvSource({
        "256m, 1, 2000, 10240, true",
        "256m, 1, 200, 102400, false",
        "32m, 2, 20000, 1024, true",
        "32m, 20, 2000, 1024, true"
    })
    void whatWaitsHoldsUpNoOtherElement(String heap, int queues, int waiting, int bytes, boolean keyed)
            throws Exception {
        assertThat(Disks.run(scratch, heap, Outage.class, scratch, queues, waiting, bytes, keyed))
                .endsWith(DONE);
    }

    @ParameterizedTest(name = "{0} elements, keyed: {1}")
    @CsvSource({"3000000, true", "1000000, false"})
    void aWaitingElementTakesSixteenBytesOfHeap(int waiting, boolean keyed) throws Exception {
        List<String> output = Disks.run(scratch, "128m", Outage.class, scratch, 1, waiting, 8, keyed)
                .lines()
                .toList();

        assertThat(output).endsWith(DONE);
        long grownBy = Long.parseLong(output.get(output.size() - 2));
        assertThat(grownBy).as("with the arrays' headers, and the workers").isLessThan(17L * waiting + (2 << 20));
    }

    /** Twenty queues have all in hand that they may, in calls that never return. Then another one starts. */
    static final class Crowd {
        private Crowd() {}

        public static void main(String[] arguments) throws Exception {
            List<DiskQueue<byte[]>> all = new ArrayList<>();
            for (int i = 0; i <= 20; i++) {
                all.add(open("q" + i, arguments[0], new Swelling()));
                for (int n = 0; n < 300; n++) {
                    all.get(i).push(new byte[10 << 10]);
                }
            }
            LongAdder handled = new LongAdder();
            CountDownLatch never = new CountDownLatch(1);
            for (DiskQueue<byte[]> queue : all.subList(0, 20)) {
                Listener.on(queue)
                        .batchSize(300)
                        .linger(HOUR)
                        .handleBatches(batch -> never.await())
                        .start();
                await("the bound", Disks.backendOf(queue)::isSaturated);
            }
            Listener.on(all.get(20)).handle(bytes -> handled.increment()).start();
            await("the last queue", () -> handled.sum() == 300);
            succeed();
        }
    }

    @Test
    void queuesShareOneBoundAndNoneStarvesAnother() throws Exception {
        assertThat(Disks.run(scratch, "32m", Crowd.class, scratch)).endsWith(DONE);
    }

    static final class Lingering {
        private Lingering() {}

        public static void main(String[] arguments) throws Exception {
            DiskQueue<byte[]> queue = open("q", arguments[0], Codec.ofBytes());
            LongAdder handled = new LongAdder();
            Listener.on(queue)
                    .workers(Integer.parseInt(arguments[1]))
                    .batchSize(1000)
                    .linger(HOUR)
                    .handleBatches(batch -> handled.add(batch.size()))
                    .start();
            for (int i = 0; i < 4000; i++) {
                queue.push(new byte[20 << 10]);
            }
            await("all full batches", () -> handled.sum() > 3000);
            succeed();
        }
    }

    @ParameterizedTest(name = "{0} workers")
    @CsvSource({"1", "3"})
    void aBatchDoesNotLingerForMoreThanTheBoundAllows(int workers) throws Exception {
        assertThat(Disks.run(scratch, "128m", Lingering.class, scratch, workers))
                .endsWith(DONE);
    }

    static final class LargeDeadLetters {
        private LargeDeadLetters() {}

        public static void main(String[] arguments) throws Exception {
            AtomicBoolean broken = new AtomicBoolean(true);
            LongAdder handled = new LongAdder();
            for (int start = 1; start <= 2; start++) {
                DiskQueue<byte[]> queue = open("q", arguments[0], Codec.ofBytes());
                Listener<byte[]> listener = Listener.on(queue)
                        .workers(2)
                        .retry(Retry.NONE)
                        .handle(bytes -> {
                            if (bytes.length > 1 && broken.get()) {
                                throw new IOException("too large");
                            }
                            handled.increment();
                        });
                listener.start();
                for (int i = 0; start == 1 && i < 2; i++) {
                    queue.push(new byte[50 << 20]);
                }
                await("two dead letters", () -> queue.deadLetters().size() == 2);
                queue.push(new byte[1]);
                int small = start;
                await("a small element", () -> handled.sum() == small);
                if (start == 2) {
                    broken.set(false);
                    queue.deadLetters().replay();
                    await("the replays", () -> handled.sum() == 4);
                }
                listener.stop(HOUR);
                queue.shutdown();
            }
            succeed();
        }
    }

    @Test
    void aQueueGoesOnWithTwoDeadLettersOfFiftyMegabytes() throws Exception {
        assertThat(Disks.run(scratch, "256m", LargeDeadLetters.class, scratch)).endsWith(DONE);
    }
}
