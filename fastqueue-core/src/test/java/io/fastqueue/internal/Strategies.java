package io.fastqueue.internal;

import java.util.concurrent.TimeUnit;

/** Strategies whose choice does not depend on the clock. */
final class Strategies {

    private Strategies() {}

    /** Returns a strategy that always naps: it has seen a steady stream, and its window ends only tomorrow. */
    static WaitStrategy napping() {
        long tomorrow = System.nanoTime() + TimeUnit.DAYS.toNanos(1);
        WaitStrategy strategy = new WaitStrategy(() -> 1000, () -> Long.MAX_VALUE, tomorrow);
        if (strategy.begin(tomorrow + WaitStrategy.WINDOW_NANOS, false) != WaitStrategy.Tactic.NAP) {
            throw new AssertionError("The strategy does not nap in a steady stream");
        }
        return strategy;
    }
}
