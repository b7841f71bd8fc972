package io.fastqueue.benchmark;

import java.util.List;
import org.openjdk.jmh.annotations.Param;

/** The wait, and the CPU on each side, when elements arrive on a {@link Timetable}. */
public class ArrivalBenchmark extends TrafficBenchmark {

    private static final int IDLE_MILLIS = 20;

    /**
     * The rates through which a sweep's warm-up cycles. The fast ones give the JIT enough calls, and the slow ones make
     * every contender park and wake.
     */
    private static final List<Integer> WARM_UP_RATES = List.of(1_000_000, 100_000, 20_000, 200_000, 1000);

    private static final int WARM_UP_SLICE_MILLIS = 50;

    @Param("CQUEUE")
    public Route contender;

    /** Elements per second, unless a sweep sets them; with 0 the consumers only wait. */
    @Param("10000")
    public int perSecond;

    /** How many are due at the same moment. */
    @Param("1")
    public int burst;

    /** Whether the producer sleeps between pushes, and does not spin. */
    @Param("false")
    public boolean sleeping;

    private Timetable timetable;

    @Override
    Channel open(Tallies tallies) {
        if (producers != 1) {
            throw new IllegalArgumentException("One producer keeps the timetable, but there are " + producers);
        }
        return contender.open(load(), this::producer, new WaitTimer(tallies, latencies));
    }

    private Channel.Side producer(Port port) {
        if (perSecond == 0) {
            return tally -> Thread.sleep(IDLE_MILLIS);
        }
        timetable = new Timetable(port, perSecond, burst, sleeping);
        return timetable;
    }

    @Override
    void warmUp(long millis) throws InterruptedException {
        if (steps.equals(Step.NONE)) {
            super.warmUp(millis);
            return;
        }
        for (int slice = 0; slice < millis / WARM_UP_SLICE_MILLIS; slice++) {
            pace(WARM_UP_RATES.get(slice % WARM_UP_RATES.size()));
            Thread.sleep(WARM_UP_SLICE_MILLIS);
        }
    }

    @Override
    void pace(int rate) {
        timetable.setRate(rate);
    }

    @Override
    long pushNanos() {
        return timetable == null ? 0 : timetable.pushNanos();
    }
}
