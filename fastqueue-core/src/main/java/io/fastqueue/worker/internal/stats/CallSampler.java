package io.fastqueue.worker.internal.stats;

import java.util.concurrent.ThreadLocalRandom;

/**
 * Chooses which of a worker's calls are timed. It aims at one a millisecond, so slow or rare calls are all timed, and
 * fast ones about one in a thousand, at random so as to follow no pattern.
 *
 * <p>Taken as they are, such samples would favour slow spells, and the first call after a wait. So each is weighted by
 * the inverse of the chance that its call was timed, given all that went before, as in the Horvitz-Thompson estimator. The
 * expected weight of every call is then 1, whatever the durations are and whenever a gap is cut short.
 */
public final class CallSampler {

    private static final long SPACING_NANOS = 1_000_000;
    private static final int MAX_STRIDE = 1024;

    private final Samples samples;
    private int stride = 1;

    /** The weight of the next sample. */
    private int weight = 1;

    private long sampledAt = System.nanoTime();

    public CallSampler(Samples samples) {
        this.samples = samples;
    }

    /** Records a timed call, and returns how many calls may pass before the next. */
    public int record(long start, long end) {
        samples.add(end - start, weight);
        long fitting = stride * SPACING_NANOS / Math.max(1, end - sampledAt);
        stride = (int) Math.max(1, Math.min(fitting, Math.min(2L * stride, MAX_STRIDE)));
        sampledAt = end;
        int candidates = 2 * stride - 1;
        int gap = ThreadLocalRandom.current().nextInt(candidates);
        weight = candidates - gap; // once the gap has passed, so many calls are left that were equally likely
        return gap;
    }

    /** Says that the next call is timed for certain, so that it stands only for itself. */
    public void cutGapShort() {
        weight = 1;
    }
}
