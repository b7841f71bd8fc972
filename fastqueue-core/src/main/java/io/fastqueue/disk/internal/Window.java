package io.fastqueue.disk.internal;

import io.fastqueue.internal.Padded;
import java.util.concurrent.TimeUnit;

/**
 * Limits the elements that consumers have in hand, and so the heap that a backlog of any size takes.
 *
 * <p>It also finds an element that kills the process. All that were in hand at a crash are suspects. After two crashes they
 * go out few at a time, and after three singly, so that only the culprit sees a fourth. Elements that stay in hand for long,
 * as for a retry, stop counting against that. The store's take lock guards it.
 */
@SuppressWarnings("unused")
final class Window extends Padded {
    /** An element becomes a dead letter after so many crashes, or one more if it is the codec that it kills. */
    static final int MAX_CRASHES = 4;

    /** About what an element in hand retains beside its decoded form. */
    private static final int OVERHEAD_BYTES = 128;

    private static final int HEAP_DIVISOR = 16;
    private static final int FEW = 32;
    private static final long PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(10);

    // Longs, so that the JVM keeps them between the pads.
    private final long maxBytes = Runtime.getRuntime().maxMemory() / HEAP_DIVISOR;
    private long bytes;
    private long count;
    private long suspects;
    private long excused;
    private long maxCount = Long.MAX_VALUE;
    private long suspectTakenAt;
    private long q0, q1, q2, q3, q4, q5, q6, q7, q8, q9, q10, q11, q12, q13, q14, q15;

    static boolean isSuspect(int crashes) {
        return crashes >= MAX_CRASHES - 2;
    }

    boolean isFull() {
        return bytes >= maxBytes || count - excused >= maxCount;
    }

    /** Narrows the window for the next element, if that is a suspect. */
    void expect(int crashes) {
        if (isSuspect(crashes)) {
            if (maxCount == Long.MAX_VALUE) {
                suspectTakenAt = System.nanoTime();
            }
            maxCount = Math.min(maxCount, crashes == MAX_CRASHES - 2 ? FEW : 1);
        }
    }

    void add(int footprint, int crashes) {
        bytes += footprint + OVERHEAD_BYTES;
        count++;
        if (isSuspect(crashes)) {
            suspects++;
            suspectTakenAt = System.nanoTime();
        }
    }

    void remove(int footprint, int crashes) {
        bytes -= footprint + OVERHEAD_BYTES;
        count--;
        if (excused > count) {
            excused = count;
        }
        if ((isSuspect(crashes) && --suspects == 0) || count == 0) {
            maxCount = Long.MAX_VALUE;
        }
    }

    /** Stops waiting for what is in hand, if that has held a suspect up for long. */
    void losePatience() {
        if (maxCount != Long.MAX_VALUE && System.nanoTime() - suspectTakenAt > PATIENCE_NANOS) {
            excused = count;
            maxCount = Long.MAX_VALUE;
        }
    }

    void clear() {
        bytes = 0;
        count = 0;
        suspects = 0;
        excused = 0;
        maxCount = Long.MAX_VALUE;
    }
}
