package io.fastqueue.benchmark;

import org.jspecify.annotations.Nullable;

/**
 * One contender, as the loops that drive it.
 *
 * @param producer what each producer thread calls over and over; it returns with all that it produced in the queue
 * @param consumer what each consumer thread calls until it is interrupted, or null if the contender has its own threads
 * @param drain what is called once when the producers have stopped, to let the rest be delivered
 * @param close what is called once everything is delivered
 */
record Channel(Side producer, @Nullable Side consumer, Side drain, Runnable close) {

    Channel(Side producer, @Nullable Side consumer) {
        this(producer, consumer, tally -> {}, () -> {});
    }

    /** A channel that needs no consumer threads. */
    Channel(Side producer) {
        this(producer, null);
    }

    Channel producedBy(Side side) {
        return new Channel(side, consumer, drain, close);
    }

    Channel drainedBy(Side action) {
        return new Channel(producer, consumer, action, close);
    }

    Channel closedBy(Runnable action) {
        return new Channel(producer, consumer, drain, action);
    }

    /**
     * A short run of calls. Each contender has a JVM to itself, so the call sites in it are monomorphic.
     * The run is short so that it is compiled as a whole method, not on the stack.
     */
    interface Side {
        void run(Tally tally) throws InterruptedException;
    }
}
