package io.fastqueue.internal;

import java.util.function.LongSupplier;

/**
 * Keeps one side of a queue off the other's heels, as temporal slipping does in FastForward (Giacomoni et al., 2008).
 * Consumers that are a few elements behind a very fast stream may never find the queue empty, and producers that are
 * refused may try again at once. Then nobody waits, and the sides trade cache lines for every few elements, which
 * slows both fourfold where their cores share no cache. A short spin lets the other side get ahead. A spin that adds
 * little to its lead was only a delay, so the {@link Trial} then skips the next ones.
 */
final class Slip {

    /** A lead so short that the processor's prefetching reaches the lines that the other side is writing. */
    static final int NEAR = 1024;

    /** The elements that a slip must add to the lead. Behind a slower stream it only burns a core ({@code cpu-3m}). */
    static final int MIN_GAIN = 128;

    /** Chosen by {@code try-1to1}, {@code limits-single-4to4} and the batch listener. */
    private static final long SLIP_NANOS = 8_000;

    private final Trial trial = new Trial(1);
    private final OutOfLine.Call<RuntimeException> spinIfNear = this::spinIfNear;
    private final LongSupplier lead;

    /** Takes the other side's lead: the backlog for consumers, and the free slots for producers. */
    Slip(LongSupplier lead) {
        this.lead = lead;
    }

    /** Spins for a moment if the other side's lead is short and that has been worthwhile. */
    void slip() {
        if (trial.takeTurn()) {
            OutOfLine.call(spinIfNear);
        }
    }

    private boolean spinIfNear() {
        long before = lead.getAsLong();
        boolean spins = before < NEAR && Backoff.maySpin();
        if (spins) {
            Backoff.spin(SLIP_NANOS);
            trial.record(lead.getAsLong() - before >= MIN_GAIN ? 1 : -1);
        }
        return spins;
    }
}
