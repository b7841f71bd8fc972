package io.fastqueue.worker.internal.stats;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLongArray;

/**
 * Weighted durations on their way from the threads that measure them to one that reports them. Adding is lock-free,
 * allocates nothing and runs none of the reader's code, so a reader that is slow, fails or never comes harms no writer.
 *
 * <p>Samples go round a fixed number of slots. One that finds its slot taken merges with what is there: the weights add
 * up, and either duration survives with a probability in proportion to its weight. That is weighted reservoir sampling with
 * a reservoir of one. It keeps the total weight, and the expected weight of every range of durations.
 *
 * <p>A slot is one word, so that it changes atomically: the duration as a {@code float}, then the weight. Zero is empty.
 */
public final class Tally {

    /**
     * A duration that was measured.
     *
     * @param weight how many calls or elements it stands for
     */
    public record Sample(long nanos, long weight) {}

    private static final int SLOTS = 1024;
    private static final long MAX_WEIGHT = 0xFFFF_FFFFL;

    private final AtomicLongArray slots = new AtomicLongArray(SLOTS);
    private final AtomicInteger next = new AtomicInteger();

    /** Adds a duration with a weight of 1 or more. */
    public void add(long nanos, long weight) {
        int index = next.getAndIncrement() & (SLOTS - 1);
        long added = (long) Float.floatToRawIntBits((float) nanos) << Integer.SIZE;
        long old;
        long merged;
        do {
            old = slots.get(index);
            long total = weightOf(old) + weight;
            boolean replaces = old == 0 || ThreadLocalRandom.current().nextLong(total) < weight;
            merged = (replaces ? added : old & ~MAX_WEIGHT) | Math.min(total, MAX_WEIGHT);
        } while (!slots.compareAndSet(index, old, merged));
    }

    /** Removes and returns what has been added, in no order. */
    public List<Sample> drain() {
        List<Sample> samples = new ArrayList<>();
        for (int index = 0; index < SLOTS; index++) {
            long slot = slots.get(index) == 0 ? 0 : slots.getAndSet(index, 0);
            if (slot != 0) {
                samples.add(new Sample((long) Float.intBitsToFloat((int) (slot >>> Integer.SIZE)), weightOf(slot)));
            }
        }
        return samples;
    }

    private static long weightOf(long slot) {
        return slot & MAX_WEIGHT;
    }
}
