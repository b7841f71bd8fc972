package io.fastqueue.worker.internal;

import java.util.concurrent.ThreadLocalRandom;

/**
 * Chooses which of a worker's calls are timed. It aims at one a millisecond, so slow or rare calls are all timed, and
 * fast ones about one in a thousand, at random so as to follow no pattern.
 */
final class CallSampler {

    private static final long SPACING_NANOS = 1_000_000;
    private static final int MAX_STRIDE = 1024;

    private final Samples samples;
    private int stride = 1;
    private long sampledAt = System.nanoTime();

    CallSampler(Samples samples) {
        this.samples = samples;
    }

    /** Records a timed call, and returns how many calls may pass before the next. */
    int record(long start, long end) {
        samples.add(end - start);
        long fitting = stride * SPACING_NANOS / Math.max(1, end - sampledAt);
        stride = (int) Math.max(1, Math.min(fitting, Math.min(2L * stride, MAX_STRIDE)));
        sampledAt = end;
        return ThreadLocalRandom.current().nextInt(2 * stride - 1);
    }
}
