package io.fastqueue.soak;

import java.util.SplittableRandom;

/** What empties a rig's queue. Only the round's director calls it. */
interface Consumers {

    /** Returns the most items that a round should bring. */
    default int appetite() {
        return Ledger.MAX_ITEMS;
    }

    /** Starts the threads of a round. */
    void start(Ledger ledger, int round, SplittableRandom random);

    /** Does something that must lose nothing. */
    default void disturb(SplittableRandom random) throws InterruptedException {}

    /** Clears the dead letters if they block the consumers, as an operator would. Otherwise it wakes nobody. */
    default void unblock() {}

    /** Undoes any disturbance that holds the consumers up. */
    default void calm() {}

    /** Waits, without waking them, until the threads have emptied the open queue, and then ends them. */
    void finish() throws InterruptedException;

    /** Ends the threads after the queue has closed in full flow, and leaves it empty. */
    void abort(SplittableRandom random) throws InterruptedException;

    /** Lets go of the round's ledger, which would pass for a leak. */
    default void release() {}

    /** Returns how many dead letters were ever dropped for lack of room. */
    default long lost() {
        return 0;
    }
}
