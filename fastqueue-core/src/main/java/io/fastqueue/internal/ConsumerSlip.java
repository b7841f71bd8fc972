package io.fastqueue.internal;

import java.util.function.LongSupplier;

/**
 * Keeps consumers off the producers' heels, as temporal slipping does in FastForward (Giacomoni et al., 2008). A consumer
 * that is a few elements behind a very fast stream may never find the queue empty, and so never waits. It then trades
 * cache lines with the producers for every few elements, which slows both threefold where their cores share no cache. A
 * short spin lets the producers get ahead. A spin that adds little to the backlog was only a delay, so the {@link Trial}
 * then skips the next ones.
 */
final class ConsumerSlip {

    /** A backlog so short that the processor's prefetching reaches the lines that producers are writing. */
    static final int NEAR = 1024;

    /** The elements that a slip must add to the backlog. Behind a slower stream it only burns a core ({@code cpu-3m}). */
    static final int MIN_GAIN = 128;

    /** Chosen by {@code limits-single-4to4} and the batch listener. */
    private static final long SLIP_NANOS = 8_000;

    private final Trial trial = new Trial(1);
    private final LongSupplier backlog;

    ConsumerSlip(LongSupplier backlog) {
        this.backlog = backlog;
    }

    /** Spins for a moment if the backlog is short and that has been worthwhile. */
    void slip() {
        if (!trial.takeTurn() || !Backoff.maySpin()) {
            return;
        }
        long before = backlog.getAsLong();
        if (before < NEAR) {
            Backoff.spin(SLIP_NANOS);
            trial.record(backlog.getAsLong() - before >= MIN_GAIN ? 1 : -1);
        }
    }
}
