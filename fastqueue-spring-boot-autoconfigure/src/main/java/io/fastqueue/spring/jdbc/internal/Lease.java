package io.fastqueue.spring.jdbc.internal;

import java.util.concurrent.TimeUnit;

/** The time for which this instance may consume its partitions. Once it has lapsed it stays so, and a new one begins. */
final class Lease {

    /** How long other instances respect a lease after its renewal, by the database's clock. */
    static final long MILLIS = 12_000;

    /** How long this instance trusts it, by its own clock, from before the renewal. */
    private static final long TRUSTED_NANOS = TimeUnit.SECONDS.toNanos(10);

    private volatile long renewedAt;
    private volatile boolean lapsed;

    Lease(long renewedAt) {
        this.renewedAt = renewedAt;
    }

    boolean holds() {
        if (!lapsed && age() > TRUSTED_NANOS) {
            lapsed = true;
        }
        return !lapsed;
    }

    long age() {
        return System.nanoTime() - renewedAt;
    }

    /** Returns this lease or, if it has lapsed, the next. The renewal began at a {@link System#nanoTime()}. */
    Lease renewed(long at) {
        if (!holds()) {
            return new Lease(at);
        }
        renewedAt = at;
        return this;
    }
}
