package io.fastqueue.benchmark;

import com.sun.management.ThreadMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.HdrHistogram.Histogram;
import org.HdrHistogram.Recorder;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.infra.BenchmarkParams;

/**
 * Measures a channel by the wall clock. The traffic has threads of its own and JMH's thread only watches it: JMH would
 * add up rates that each thread took over its own interval, and cannot end an iteration while a thread is parked in a
 * queue.
 *
 * <p>In a {@link Sweep} the traffic runs on through all iterations, and each of them measures one step.
 */
@State(Scope.Benchmark)
@BenchmarkMode(Mode.SingleShotTime)
public abstract class TrafficBenchmark {

    /** How long a step runs before it is measured: many time slices, and enough to drain a full queue. */
    private static final int SETTLING_MILLIS = 50;

    @Param("1")
    public int producers = 1;

    @Param("1")
    public int consumers = 1;

    @Param("131072")
    public int capacity = 131_072;

    /** The steps of a sweep, which the runner sets. */
    @Param(Step.NONE)
    public String steps = Step.NONE;

    /** Nanoseconds, from the benchmarks that time single elements. */
    final Recorder latencies = new Recorder(TimeUnit.MINUTES.toNanos(1), 3);

    Traffic traffic;

    private List<Step> sweep;
    private int nextStep;
    private BusyLoad busy;

    /** The threads that were there before the contender. All later ones but the producers count as its consumers. */
    private Set<Long> harnessThreads;

    /** Returns the contender, ready for traffic. */
    abstract Channel open(Tallies tallies) throws Exception;

    Tallies tallies() {
        return new Tallies();
    }

    ThreadFactory threads() {
        return Traffic.DAEMONS;
    }

    /** Lets the traffic run on an idle machine until the JIT has compiled it. */
    void warmUp(long millis) throws InterruptedException {
        Thread.sleep(millis);
    }

    /** Changes the rate of arrivals, in a benchmark that has one. */
    void pace(int perSecond) {}

    /** Returns the time that the producer has spent in its push calls, in a benchmark that times them. */
    long pushNanos() {
        return 0;
    }

    /** Adds what follows from the common figures. */
    void derive(Figures figures) {}

    /** Returns the load of single elements and waiting calls. */
    Load load() {
        return new Load(producers, consumers, capacity, 1, Calls.WAIT);
    }

    @Setup
    public void start() throws Exception {
        sweep = Step.parse(steps);
        busy = new BusyLoad(sweep.stream().map(Step::setting).toList());
        harnessThreads = LongStream.of(ManagementFactory.getThreadMXBean().getAllThreadIds())
                .boxed()
                .collect(Collectors.toSet());
        Tallies tallies = tallies();
        Channel channel = open(tallies);
        // A queue in service is in the old generation, where G1 makes each store of a reference dearer. Without this,
        // a score would depend on whether the queue happened to be promoted before the measurement.
        System.gc();
        traffic = new Traffic(channel, producers, consumers, tallies, threads());
    }

    /** Warms up and measures in one iteration, since JMH's reporting between two would take a core from the traffic. */
    @Benchmark
    public void watch(BenchmarkParams timing, Figures figures) throws InterruptedException, IOException {
        if (nextStep == 0) {
            read(); // Loads the classes that a reading needs.
            warmUp(timing.getWarmup().getTime().convertTo(TimeUnit.MILLISECONDS));
        }
        if (sweep.isEmpty()) {
            measure(timing.getMeasurement().getTime().convertTo(TimeUnit.MILLISECONDS), figures);
        } else {
            measure(sweep.get(nextStep++), figures);
        }
    }

    private void measure(Step step, Figures figures) throws InterruptedException, IOException {
        pace(step.setting().perSecond());
        busy.apply(step.setting());
        Thread.sleep(SETTLING_MILLIS);
        measure(step.measureMillis(), figures);
        busy.apply(Setting.IDLE); // so that JMH's reporting is soon over
    }

    private void measure(long millis, Figures figures) throws InterruptedException {
        latencies.reset();
        Reading before = read();
        Thread.sleep(millis);
        Reading after = read();
        Histogram times = latencies.getIntervalHistogram();

        double nanos = (double) (after.nanos - before.nanos);
        double delivered = (double) (after.delivered - before.delivered);
        figures.speed = 1e3 * delivered / nanos;
        figures.cpu = 100.0 * (after.consumerNanos - before.consumerNanos) / nanos;
        figures.pushing = Math.max(0, 100.0 * (after.pushNanos - before.pushNanos) / nanos);
        figures.p50 = times.getValueAtPercentile(50) / 1e3;
        figures.p99 = times.getValueAtPercentile(99) / 1e3;
        figures.slow = 100 - times.getPercentileAtOrBelowValue(TimeUnit.MILLISECONDS.toNanos(1));
        derive(figures);
    }

    @TearDown
    public void stop() throws InterruptedException, ExecutionException, TimeoutException, IOException {
        busy.stop();
        traffic.stop();
    }

    private Reading read() {
        ThreadMXBean threads = ManagementFactory.getPlatformMXBean(ThreadMXBean.class);
        long consumerNanos = LongStream.of(threads.getAllThreadIds())
                .filter(id -> !harnessThreads.contains(id) && !traffic.isProducer(id))
                .map(threads::getThreadCpuTime)
                .sum();
        return new Reading(consumerNanos, pushNanos(), traffic.delivered(), System.nanoTime());
    }

    private record Reading(long consumerNanos, long pushNanos, long delivered, long nanos) {}
}
