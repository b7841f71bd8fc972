package io.fastqueue.worker.internal.stats;

import io.fastqueue.worker.Percentiles;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The latest sampled durations. Reading them changes nothing. */
public final class Samples {

    private static final int KEPT = 1024;

    private final AtomicLongArray nanos = new AtomicLongArray(KEPT);
    private final AtomicLong count = new AtomicLong();
    private volatile @Nullable Tally tally;

    /** Adds a duration that stands for {@code weight} calls or elements. Only the {@link #tally} heeds the weight. */
    public void add(long duration, int weight) {
        nanos.setRelease((int) (count.getAndIncrement() % KEPT), duration);
        Tally wanted = tally;
        if (wanted != null) {
            wanted.add(duration, weight);
        }
    }

    /** Returns the tally that gets every sample from the first call of this method on. */
    public synchronized Tally tally() {
        Tally wanted = tally;
        if (wanted == null) {
            wanted = new Tally();
            tally = wanted;
        }
        return wanted;
    }

    public Percentiles percentiles() {
        return Percentiles.ofNanos(
                IntStream.range(0, (int) Math.min(KEPT, count.get())).mapToLong(nanos::get));
    }
}
