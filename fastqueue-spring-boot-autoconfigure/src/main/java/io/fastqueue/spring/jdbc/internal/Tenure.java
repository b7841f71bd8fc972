package io.fastqueue.spring.jdbc.internal;

import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * One unbroken time for which this instance consumes a partition. When it ends, all that was fetched in it is stale, and
 * whoever has the partition next reads its rows again. Only the poller's thread uses the fields that are not atomic.
 */
final class Tenure {

    /** The time without calls after which no worker is still about to begin one, or to report its outcome. */
    private static final long QUIET_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    final int partition;
    final Lease lease;

    /** Tells it from the partition's other tenures. */
    final int serial;

    /** How many of its elements are in a call. */
    final AtomicInteger calls = new AtomicInteger();

    /** What its decoded, unfinished elements take of the heap. */
    final AtomicLong decodedBytes = new AtomicLong();

    /** All its rows up to this id have been fetched. */
    long position;

    /** The ids beyond the position that have been fetched, and not deleted. */
    final NavigableSet<Long> fetched = new TreeSet<>();

    /** Whether it may have further rows. */
    boolean hasMore = true;

    private final AtomicBoolean ended;

    /** The {@link System#nanoTime()} from which it has been seen ended and without calls, or null. */
    private @Nullable Long quietSince;

    /** @param ended may be that of other tenures too, which then all end at the same instant */
    Tenure(int partition, Lease lease, int serial, AtomicBoolean ended) {
        this.ended = ended;
        this.partition = partition;
        this.lease = lease;
        this.serial = serial;
    }

    void end() {
        ended.set(true);
    }

    boolean isLive() {
        return !ended.get() && lease.holds();
    }

    /** Returns whether it has ended, and its last call is well over. It has to be asked again and again. */
    boolean isOver() {
        if (isLive() || calls.get() > 0) {
            quietSince = null;
        } else if (quietSince == null) {
            quietSince = System.nanoTime();
        }
        return quietSince != null && System.nanoTime() - quietSince > QUIET_NANOS;
    }

    void moveTo(long id) {
        position = Math.max(position, id);
        fetched.headSet(position, true).clear();
    }
}
