package io.fastqueue.benchmark;

import com.sun.management.ThreadMXBean;
import java.lang.management.CompilationMXBean;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** One queue in one scenario, measured in this JVM. */
public record Trial(Scenario scenario, Candidate queue) {

    private static final ThreadMXBean THREADS = ManagementFactory.getPlatformMXBean(ThreadMXBean.class);
    private static final CompilationMXBean COMPILER = ManagementFactory.getCompilationMXBean();
    private static final int SAMPLE_MILLIS = 5;
    private static final int QUIET_SLICES = 4;
    private static final int MAX_SLICES = 15;

    /** What a trial found. {@code elements} is how many went in and were checked to have come out. */
    public record Result(
            Scenario scenario,
            Candidate queue,
            int producers,
            int consumers,
            long elements,
            long elementsPerSecond,
            @Nullable Memory memory) {}

    /** The figures of {@link Scenario#MEMORY}. The bytes per element are those beyond the element's own. */
    public record Memory(double allocatedBytesPerElement, long peakInFlight, long emptyQueueBytes) {}

    private record Reading(long allocated, long produced, long delivered, long nanos) {}

    /** Warms up, then measures for {@code millis}. Fails unless what came out is what went in. */
    public Result measure(int threads, int millis) throws InterruptedException, ExecutionException, TimeoutException {
        Load load = scenario.load(threads);
        Tallies tallies = new Tallies();
        return measure(scenario.open(queue, load, tallies), load, tallies, millis);
    }

    Result measure(Channel channel, Load load, Tallies tallies, int millis)
            throws InterruptedException, ExecutionException, TimeoutException {
        List<Thread> threads = new ArrayList<>();
        Traffic traffic = new Traffic(channel, load.producers(), load.consumers(), tallies, task -> {
            Thread thread = Traffic.DAEMONS.newThread(task);
            threads.add(thread);
            return thread;
        });
        try {
            warmUp(traffic, millis / 2);
            Reading before = read(traffic, threads);
            long peak = watch(traffic, millis);
            Reading after = read(traffic, threads);
            traffic.stop();
            long speed = Math.round(1e9 * (after.delivered - before.delivered) / (after.nanos - before.nanos));
            Memory memory = scenario == Scenario.MEMORY ? memory(load, before, after, peak) : null;
            return new Result(scenario, queue, load.producers(), load.consumers(), traffic.delivered(), speed, memory);
        } finally {
            traffic.abandon();
        }
    }

    /** Waits until the JIT compiler has come to rest. Beside more threads than cores, that can take it seconds. */
    private static void warmUp(Traffic traffic, int sliceMillis) throws InterruptedException, TimeoutException {
        for (int slice = 0, quiet = 0; slice < MAX_SLICES && quiet < QUIET_SLICES; slice++) {
            long compiled = COMPILER.getTotalCompilationTime();
            watch(traffic, sliceMillis);
            quiet = COMPILER.getTotalCompilationTime() - compiled <= sliceMillis / 20 ? quiet + 1 : 0;
        }
    }

    /** Waits that long, and on a busy machine until something has moved. Returns the most that it saw in flight. */
    private static long watch(Traffic traffic, int millis) throws InterruptedException, TimeoutException {
        long end = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(millis);
        long next = traffic.delivered() + 1;
        long peak = 0;
        do {
            Thread.sleep(SAMPLE_MILLIS);
            peak = Math.max(peak, traffic.produced() - traffic.delivered());
        } while (System.nanoTime() - end < 0);
        traffic.awaitDelivery(next);
        return peak;
    }

    private static Reading read(Traffic traffic, List<Thread> threads) {
        long[] ids = threads.stream().mapToLong(Thread::getId).toArray();
        long allocated = LongStream.of(THREADS.getThreadAllocatedBytes(ids)).sum();
        return new Reading(allocated, traffic.produced(), traffic.delivered(), System.nanoTime());
    }

    private Memory memory(Load load, Reading before, Reading after, long peak) {
        double each = (double) (after.allocated - before.allocated) / Math.max(1, after.produced - before.produced);
        double extra = Math.max(0, each - allocatedBy(() -> new Message(0, 0)));
        return new Memory(Math.round(100 * extra) / 100.0, peak, allocatedBy(() -> queue.transfer(load)));
    }

    private static long allocatedBy(Supplier<?> constructor) {
        Objects.requireNonNull(constructor.get()); // Loads its classes.
        long before = THREADS.getCurrentThreadAllocatedBytes();
        Objects.requireNonNull(constructor.get());
        return THREADS.getCurrentThreadAllocatedBytes() - before;
    }
}
