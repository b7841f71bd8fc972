package io.fastqueue.worker.internal.run;

/**
 * Tells whether a stage is <em>light</em>: its recent batches took less time than handing them to another thread would. So
 * a stage of a microsecond is light while elements come singly, and gets its own core when they come by the hundred.
 *
 * <p>Workers share the count without synchronisation, since a lost update costs one poor choice.
 */
final class FusionHeuristic {
    /** What a wake-up costs the two threads ({@code cpu}, at 10,000 a second). */
    static final long NANOS_PER_BATCH = 5_000;

    /** What moving an element to another core's cache costs ({@code pipeline-light}). */
    static final long NANOS_PER_ELEMENT = 40;

    private static final int MAX_CREDIT = 16;

    /** A light batch gains 1. So two heavy ones in a row end fusion, and a lone pause of the collector does not. */
    private static final int PENALTY = 4;

    private volatile int credit;

    boolean isLight() {
        return credit > MAX_CREDIT / 2;
    }

    /** Returns whether none of the last few batches was heavy. */
    boolean isSteady() {
        return credit == MAX_CREDIT;
    }

    void record(int elements, long nanos) {
        int before = credit;
        int after = nanos <= NANOS_PER_BATCH + elements * NANOS_PER_ELEMENT
                ? Math.min(MAX_CREDIT, before + 1)
                : Math.max(0, before - PENALTY);
        if (after != before) {
            credit = after;
        }
    }

    /** Says that the stage has kept another's thread for too long. */
    void reset() {
        credit = 0;
    }
}
