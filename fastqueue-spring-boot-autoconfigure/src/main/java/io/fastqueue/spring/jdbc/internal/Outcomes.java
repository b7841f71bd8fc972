package io.fastqueue.spring.jdbc.internal;

import io.fastqueue.internal.backend.Acknowledgment;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What has become of one queue's fetched rows, until the poller has written it. An outcome stays here through an outage.
 *
 * <p>A finished row is deleted whoever has its partition by now, since the work is done. Any other change is dropped once
 * the lease has lapsed, so that an instance which wakes late does no harm.
 *
 * <p>The poller never waits for a row that a frozen instance has locked. That row's final outcome stays here until it is free.
 */
final class Outcomes {

    /** Each deletion is a commit, so finished rows gather for this long ({@code jdbc-orders}). */
    private static final long DELETE_INTERVAL_NANOS = TimeUnit.MILLISECONDS.toNanos(25);

    private interface Statement {
        void run(Sql sql) throws SQLException;
    }

    /** A change to a row. It {@code isFinal} if that makes a dead letter. */
    private record Change(FetchedRow fetched, boolean isFinal, Statement statement) {}

    private final ElementTable table;
    private final Backlog backlog;
    private final TableDeadLetters deadLetters;
    private final Poller poller;
    private final Queue<Change> changes = new ConcurrentLinkedQueue<>();
    private final Queue<FetchedRow> finished = new ConcurrentLinkedQueue<>();

    /** The deleted rows that their tenures have yet to forget. */
    private final Queue<FetchedRow> deleted = new ConcurrentLinkedQueue<>();

    private final AtomicInteger unwritten = new AtomicInteger();

    private long deletedAt = System.nanoTime();
    private volatile long lastWaitMillis;
    private volatile boolean expectsLocks;

    Outcomes(ElementTable table, Backlog backlog, TableDeadLetters deadLetters, Poller poller) {
        this.table = table;
        this.backlog = backlog;
        this.deadLetters = deadLetters;
        this.poller = poller;
    }

    /** Says that the queue's rows are deleted in its listener's transactions, on other instances too. */
    void expectLocks() {
        expectsLocks = true;
    }

    private Set<Long> lockedAmong(Sql sql, Stream<FetchedRow> rows) throws SQLException {
        return expectsLocks ? table.lockedByOthers(sql, idsOf(rows)) : Set.of();
    }

    private static List<Long> idsOf(Stream<FetchedRow> rows) {
        return rows.filter(fetched -> !fetched.isDeleted)
                .map(fetched -> fetched.row.id())
                .toList();
    }

    /** Says that a row's wait is over. */
    void taken(Row row) {
        lastWaitMillis = Math.max(0, poller.now() - row.dueAt());
    }

    Duration lastWait() {
        return Duration.ofMillis(lastWaitMillis);
    }

    void done(FetchedRow fetched) {
        backlog.leaving(fetched.row);
        unwritten.addAndGet(fetched.isDeleted ? 0 : 1);
        finished.add(fetched);
        poller.wake();
    }

    void deferred(FetchedRow fetched, Row.Retry retry, @Nullable String errorClass) {
        add(new Change(fetched, false, sql -> table.recordRetry(sql, fetched.row.id(), retry, errorClass)));
    }

    void leftTo(FetchedRow fetched, Set<String> stages) {
        add(new Change(fetched, false, sql -> table.recordStages(sql, fetched.row.id(), stages)));
    }

    void failed(FetchedRow fetched, Acknowledgment.Failure failure) {
        long failedAt = System.currentTimeMillis();
        backlog.leaving(fetched.row);
        unwritten.incrementAndGet();
        deadLetters.expectOne();
        add(new Change(fetched, true, sql -> table.recordFailure(sql, fetched.row.id(), failure, failedAt)));
    }

    /** Says that some delayed rows have become ready. */
    void promoted(int count) {
        backlog.promoted(count);
    }

    private void add(Change change) {
        changes.add(change);
        poller.wake();
    }

    /** Writes the changes so far. Any thread may. Returns their number. */
    synchronized int writeChanges(Sql sql) throws SQLException {
        List<Change> due = List.copyOf(changes);
        Set<Long> locked = lockedAmong(sql, due.stream().map(Change::fetched));
        for (Change change : due) {
            poller.leases.renew(sql);
            boolean holds = change.fetched.tenure.lease.holds();
            boolean isLocked = locked.contains(change.fetched.row.id());
            if (holds && !isLocked) {
                change.statement.run(sql);
            }
            changes.remove();
            if (change.isFinal && holds && isLocked) {
                changes.add(change);
            } else if (change.isFinal) {
                backlog.left(change.fetched.row);
                unwritten.decrementAndGet();
                deadLetters.oneWritten();
                poller.census.request();
            }
        }
        return due.size();
    }

    /** Returns whether a row that is finished, or has failed for good, is still ready in the table. */
    boolean hasUnwritten() {
        return unwritten.get() > 0;
    }

    /** Writes all outcomes so far. Any thread may. Returns the number of finished rows. */
    synchronized int writeAll(Sql sql) throws SQLException {
        writeChanges(sql);
        List<FetchedRow> due = List.copyOf(finished);
        Set<Long> locked = lockedAmong(sql, due.stream());
        table.delete(sql, idsOf(due.stream().filter(fetched -> !locked.contains(fetched.row.id()))));
        for (FetchedRow fetched : due) {
            finished.remove();
            if (locked.contains(fetched.row.id())) {
                finished.add(fetched);
            } else {
                unwritten.addAndGet(fetched.isDeleted ? 0 : -1);
                backlog.left(fetched.row);
                deleted.add(fetched);
            }
        }
        return due.size();
    }

    /** Writes the outcomes that are due, on the poller's thread. */
    void write(Sql sql) throws SQLException {
        long now = System.nanoTime();
        if (now - deletedAt < DELETE_INTERVAL_NANOS) {
            writeChanges(sql);
        } else if (writeAll(sql) > 0) {
            deletedAt = now;
        }
        for (FetchedRow next = deleted.poll(); next != null; next = deleted.poll()) {
            next.tenure.fetched.remove(next.row.id());
        }
    }
}
