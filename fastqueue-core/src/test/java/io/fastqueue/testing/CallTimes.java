package io.fastqueue.testing;

import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.worker.Percentiles;
import java.time.Duration;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;

/**
 * Ten calls of different lengths, for one worker. However busy the machine is, the time measured for a call is at least
 * what it took inside, and at most the gap between its neighbours. So each percentile has bounds on both sides.
 */
public final class CallTimes {

    public static final int COUNT = 10;

    private static final int[] MILLIS = {2, 12, 2, 6, 2, 40, 12, 2, 24, 12};

    /** Indexed from 1, with room for a neighbour at each end. */
    private final long[] starts = new long[COUNT + 2];

    private final long[] ends = new long[COUNT + 2];

    public CallTimes() {
        ends[0] = System.nanoTime();
    }

    /** Makes the call with a number from 0 to 9. */
    public void call(int number) throws InterruptedException {
        starts[number + 1] = System.nanoTime();
        Thread.sleep(MILLIS[number]);
        ends[number + 1] = System.nanoTime();
    }

    /** Asserts that percentiles are the 5th, 9th and 10th shortest of the calls. */
    public void assertDescribedBy(Percentiles times) {
        starts[COUNT + 1] = System.nanoTime();
        IntToLongFunction inside = i -> ends[i] - starts[i];
        IntToLongFunction around = i -> starts[i + 1] - ends[i - 1];
        assertThat(times.p50()).isBetween(ranked(5, inside), ranked(5, around));
        assertThat(times.p90()).isBetween(ranked(9, inside), ranked(9, around));
        assertThat(times.p99()).isBetween(ranked(10, inside), ranked(10, around));
    }

    private static Duration ranked(int rank, IntToLongFunction nanos) {
        long[] sorted =
                IntStream.rangeClosed(1, COUNT).mapToLong(nanos).sorted().toArray();
        return Duration.ofNanos(sorted[rank - 1]);
    }
}
