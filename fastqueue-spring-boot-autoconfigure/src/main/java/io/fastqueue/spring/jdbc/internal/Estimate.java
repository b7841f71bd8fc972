package io.fastqueue.spring.jdbc.internal;

/**
 * A total over a queue's rows, which this instance keeps up with its own changes, and corrects by each count of the table.
 *
 * <p>A count may or may not include the changes that were under way while it ran. So it corrects only what those cannot
 * explain, and the total is exact while no other instance changes the rows.
 */
final class Estimate {

    /** The total of the committed rows. It is below zero while rows have been finished before their push has returned. */
    long value;

    /** What pushes have been promised, and have not yet committed. */
    long reserved;

    private long underWay;
    private long endedDuringCount;

    /** Says that a statement is about to add or remove an amount. */
    void beginChange(long amount) {
        underWay += amount;
    }

    void endChange(long amount) {
        underWay -= amount;
        endedDuringCount += amount;
    }

    void beginCount() {
        endedDuringCount = 0;
    }

    void endCount(long counted) {
        long doubt = underWay + endedDuringCount;
        value = Math.min(counted + doubt, Math.max(counted - doubt, value));
    }

    /** Returns whether an amount fits beside the rest, under a limit that is 0 if there is none. */
    boolean hasRoom(long amount, long limit) {
        return limit == 0 || amount == 0 || amount <= limit - value - reserved;
    }

    boolean isUnused() {
        return value <= 0 && reserved == 0 && underWay == 0;
    }
}
