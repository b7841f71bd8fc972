package io.fastqueue.benchmark;

import io.fastqueue.CQueue;
import io.fastqueue.IQueue;
import io.fastqueue.worker.Listener;
import java.time.Duration;
import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.ObjLongConsumer;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;

/** A burst of pushes with random delays: how fast they are accepted, and how late and at what cost they are delivered. */
@State(Scope.Benchmark)
@BenchmarkMode(Mode.SingleShotTime)
public class DelayBenchmark {
    private static final int WARM_UPS = 4;
    private static final int WARM_UP_MILLIS = 400;

    /** Who delays the elements. Each has one thread that handles them. */
    public enum Delayer {
        PUSH_AFTER("pushAfter"),
        SCHEDULED_POOL("ScheduledThreadPoolExecutor");

        private final String label;

        Delayer(String label) {
            this.label = label;
        }

        @Override
        public String toString() {
            return label;
        }
    }

    @Param("PUSH_AFTER")
    public Delayer contender;

    @Param("1000000")
    public int elements;

    /** The longest delay. */
    @Param("10000")
    public int spreadMillis;

    /** An element, which is its own task for the pool. */
    private record Reminder(long dueAt, Lateness lateness) implements Runnable {
        @Override
        public void run() {
            lateness.nanos[lateness.count++] = System.nanoTime() - dueAt;
            if (lateness.count == lateness.nanos.length) {
                lateness.done.countDown();
            }
        }
    }

    private static final class Lateness {
        final CountDownLatch done = new CountDownLatch(1);
        final long[] nanos;
        int count;

        Lateness(int elements) {
            nanos = new long[elements];
        }
    }

    @Benchmark
    public void delay(Figures figures) throws InterruptedException {
        for (int i = 0; i < WARM_UPS; i++) {
            run(elements / WARM_UPS, WARM_UP_MILLIS, figures);
        }
        System.gc();
        run(elements, spreadMillis, figures);
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private void run(int count, int millis, Figures figures) throws InterruptedException {
        if (contender == Delayer.PUSH_AFTER) {
            IQueue<Reminder> queue = new CQueue<>(Math.max(count, IQueue.MIN_CAPACITY));
            Listener<Reminder> listener = Listener.on(queue).handle(Reminder::run);
            listener.start();
            measure(count, millis, figures, (reminder, nanos) -> queue.pushAfter(reminder, Duration.ofNanos(nanos)));
            listener.stop(Duration.ZERO);
        } else {
            ScheduledThreadPoolExecutor pool = new ScheduledThreadPoolExecutor(1);
            measure(count, millis, figures, (reminder, nanos) -> pool.schedule(reminder, nanos, TimeUnit.NANOSECONDS));
            pool.shutdown();
        }
    }

    private static void measure(int count, int millis, Figures figures, ObjLongConsumer<Reminder> push)
            throws InterruptedException {
        long[] delays = new Random(1)
                .longs(count, 1, TimeUnit.MILLISECONDS.toNanos(millis))
                .toArray();
        Lateness lateness = new Lateness(count);
        Duration cpuBefore = processCpu();
        long start = System.nanoTime();
        for (long delay : delays) {
            push.accept(new Reminder(System.nanoTime() + delay, lateness), delay);
        }
        figures.speed = 1e3 * count / (double) (System.nanoTime() - start);
        lateness.done.await();
        figures.cpu = 100.0 * (double) processCpu().minus(cpuBefore).toNanos() / (double) (System.nanoTime() - start);
        Arrays.sort(lateness.nanos);
        if (lateness.nanos[0] < 0) {
            throw new IllegalStateException("An element came early");
        }
        figures.p50 = (double) lateness.nanos[count / 2] / 1e3;
        figures.p99 = (double) lateness.nanos[count - 1 - count / 100] / 1e3;
    }

    private static Duration processCpu() {
        return ProcessHandle.current().info().totalCpuDuration().orElseThrow();
    }
}
