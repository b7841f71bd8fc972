package io.fastqueue.worker.internal.call;

/**
 * Chooses how many elements a worker takes at once. The number doubles for as long as a batch is done within a
 * millisecond. So a slow stage takes single elements, and its workers share the work and pass each result on at once.
 */
public final class AdaptiveBatchSizer {

    private static final long BATCH_NANOS = 1_000_000;

    private final int min;
    private final int max;
    private int size;

    public AdaptiveBatchSizer(int min, int max) {
        this.min = min;
        this.max = max;
        this.size = min;
    }

    public int size() {
        return size;
    }

    /** Records how long the calls for some elements took. */
    public void record(int elements, long nanos) {
        long next = nanos > BATCH_NANOS ? elements * BATCH_NANOS / nanos : Math.max(size, 2L * elements);
        size = (int) Math.max(min, Math.min(max, next));
    }
}
