package io.fastqueue.disk.internal;

import io.fastqueue.internal.Mutex;
import io.fastqueue.worker.internal.FailureLog;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The producers' side of a backlog: it appends under a lock, and notices when there is no space for another segment. It
 * then refuses records until a segment is retired, or a {@linkplain #retry retry} finds space.
 */
final class Writer {
    /** Guards the appender, and the store's tail index. */
    final Mutex lock = new Mutex();

    private final SegmentLog log;
    private final Appender appender;
    private final FailureLog failures;

    /** The time that records get. Reading the clock would cost as much as the rest of a push, so the syncer sets it. */
    volatile long epochMillis = System.currentTimeMillis();

    private volatile @Nullable String obstacle;
    private final AtomicReference<@Nullable IOException> unlogged = new AtomicReference<>();
    private int wantedFootprint;

    Writer(SegmentLog log, FailureLog failures) {
        this.log = log;
        this.appender = new Appender(log);
        this.failures = failures;
    }

    /** Appends a record, unless there is no space. The caller has the lock. */
    boolean append(Body body, long size) {
        int footprint = SegmentFile.footprint(body.length());
        if (!appender.fits(footprint) && (isObstructedFor(footprint) || !roll(footprint))) {
            return false;
        }
        appender.append(body, size, epochMillis);
        return true;
    }

    /** A large record that has found no space does not keep smaller ones out. */
    private boolean isObstructedFor(int footprint) {
        return isObstructed()
                && wantedFootprint <= Math.max(footprint, log.pool.usualLength() - SegmentFile.HEADER_BYTES);
    }

    /** Returns whether a record would have room if the backlog were empty. */
    boolean couldHold(Body body) {
        return log.pool.couldHold(SegmentFile.HEADER_BYTES + SegmentFile.footprint(body.length()));
    }

    private boolean roll(int footprint) {
        try {
            appender.roll(footprint);
            epochMillis = System.currentTimeMillis();
            obstacle = null;
            return true;
        } catch (IOException e) {
            if (obstacle == null) {
                unlogged.set(e);
            }
            wantedFootprint = footprint;
            obstacle = "No space for another file in " + log.directory + ": " + e.getMessage();
            return false;
        }
    }

    /** Logs a new obstacle. The caller has no lock, since a log's appender may push to this queue. */
    void log() {
        IOException cause = unlogged.getAndSet(null);
        if (cause != null) {
            failures.noSpace(log.directory, cause);
        }
    }

    boolean isObstructed() {
        return obstacle != null && !log.pool.hasSpare();
    }

    /** Returns why records are refused, or null. */
    @Nullable
    String obstacle() {
        return obstacle;
    }

    /** Tries again for the segment that was wanted. Returns whether that has ended an obstruction. */
    boolean retry() {
        return obstacle != null && locked(() -> obstacle == null || roll(wantedFootprint) || roll(0));
    }

    void seal() {
        locked(() -> {
            appender.seal();
            return true;
        });
    }

    boolean hasWaiting() {
        return locked(appender::hasWaiting);
    }

    Appender.Unsynced takeUnsynced() {
        return locked(appender::takeUnsynced);
    }

    private <R> R locked(Supplier<R> section) {
        lock.lock();
        try {
            return section.get();
        } finally {
            lock.unlock();
        }
    }
}
