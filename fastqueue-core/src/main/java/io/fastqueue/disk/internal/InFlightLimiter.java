package io.fastqueue.disk.internal;

import io.fastqueue.internal.Padded;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/**
 * One queue's part of the bound on decoded elements, which all disk queues of the process share. It keeps the heap flat
 * however many queues there are, and whatever their backlogs.
 *
 * <p>A queue may take more for as long as all together have less than a sixteenth of the heap in hand. Beyond that it may
 * still take up to an equal share of that sixteenth, so no queue can starve another, and all together stay below an eighth.
 * The last element that a queue takes may cross the line, so one of any size gets through. The take lock guards it.
 */
@SuppressWarnings("unused")
final class InFlightLimiter extends Padded {
    private static final long MAX_BYTES = Runtime.getRuntime().maxMemory() / 16;

    /** About what an element in hand retains beside its decoded form. */
    private static final int OVERHEAD_BYTES = 128;

    /** A queue tells the others of changes in steps of this size, so that queues seldom write to the shared counter. */
    private static final long STEP_BYTES = MAX_BYTES / 256;

    private static final AtomicLong BYTES_OF_ALL = new AtomicLong();
    private static final AtomicInteger QUEUES = new AtomicInteger();

    // Longs, so that the JVM keeps them between the pads.
    private long bytes;
    private long published;
    private long q0, q1, q2, q3, q4, q5, q6, q7, q8, q9, q10, q11, q12, q13, q14, q15;

    /** Counts a queue among those that share the bound, until {@link #leave}. */
    void join() {
        QUEUES.incrementAndGet();
    }

    void leave() {
        QUEUES.decrementAndGet();
    }

    boolean isFull() {
        return bytes * QUEUES.get() >= MAX_BYTES && BYTES_OF_ALL.get() - published + bytes >= MAX_BYTES;
    }

    void add(int footprint) {
        set(bytes + footprint + OVERHEAD_BYTES);
    }

    void remove(int footprint) {
        set(bytes - footprint - OVERHEAD_BYTES);
    }

    void clear() {
        bytes = 0;
        publish();
    }

    private void set(long now) {
        bytes = now;
        if (Math.abs(now - published) >= STEP_BYTES) {
            publish();
        }
    }

    private void publish() {
        BYTES_OF_ALL.addAndGet(bytes - published);
        published = bytes;
    }
}
