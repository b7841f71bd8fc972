package io.fastqueue.worker.internal.schedule;

import io.fastqueue.internal.backend.Batch;
import org.jspecify.annotations.Nullable;

/** Elements that wait inside a scheduler, in order: a {@code Lane} or a {@code DeferredBatch}. */
abstract class Waiting {

    /**
     * A place in the order of age.
     *
     * @param since a {@link System#nanoTime()}
     * @param serial breaks ties
     */
    record Rank(long since, long serial) implements Comparable<Rank> {
        @Override
        public int compareTo(Rank other) {
            return Long.signum(since != other.since ? since - other.since : serial - other.serial);
        }
    }

    /** Its place in the scheduler's {@code Timer}. */
    final Ring<Waiting> scheduled = new Ring<>(this);

    /** The time for which it is scheduled, on the timer's own scale. */
    long slot;

    /** Its place among the {@code HeldElements} that are not yet sorted by age. */
    final Ring<Waiting> unsorted = new Ring<>(this);

    /** Its place among those that are, or null. */
    @Nullable
    Rank rank;

    /** Returns how many elements wait. */
    abstract int size();

    /** Returns the {@link System#nanoTime()} from which the first has waited. It never moves back. */
    abstract long since();

    /** Moves the first elements to the end of a batch, and returns their size in bytes. */
    abstract long moveTo(Batch target, int count);
}
