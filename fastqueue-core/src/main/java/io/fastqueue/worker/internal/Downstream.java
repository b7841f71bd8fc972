package io.fastqueue.worker.internal;

import io.fastqueue.internal.Waiter;

/** Where a stage's results go. */
interface Downstream {

    /** Takes over the results of the input batch with a ticket, if there is room. They may be none. */
    boolean offer(long ticket, Batch results);

    /** Begins a wait for room. */
    Waiter awaitRoom(long ticket, Batch results);

    /** Makes every worker that waits for room look again. */
    void wakeProducers();

    /** Returns the most results that fit at once. */
    int capacity();

    /** Returns the name of the stage that takes the results. */
    String stage();
}
