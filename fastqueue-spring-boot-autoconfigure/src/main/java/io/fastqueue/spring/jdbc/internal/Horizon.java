package io.fastqueue.spring.jdbc.internal;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Finds the <em>settled</em> id, up to which no further row can appear.
 *
 * <p>A row gets its id at the insert, and appears at the commit, so ids appear out of order. A reader may therefore pass
 * only settled ids for good, and has to look at the others again. It cannot simply start at the lowest id each time: it
 * would pass every waiting row, and every deleted one that a long transaction keeps in the index.
 *
 * <p>The highest id that has been seen becomes a candidate. It is settled once the inserts that were open after it was seen
 * have ended. That is soon, since a transaction's pushes are inserted just before its commit. PostgreSQL shows open inserts
 * as locks on the table. The other databases show their rows to a dirty read.
 *
 * <p>An instance that freezes before its commit may keep an insert open for hours. Such an insert is <em>overdue</em>, and
 * the horizon goes on without it. When it ends, the readers start again from the first row.
 */
final class Horizon {

    /** A dirty read misses a row between the drawing of its id and its insert, so a candidate first gets this old. */
    private static final long DIRTY_READ_DELAY_NANOS = TimeUnit.SECONDS.toNanos(2);

    private static final long PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(5);

    private static final int PAGE = 20_000;

    private final Schema schema;
    private final Runnable readAgain;
    private final Set<Object> overdue = new HashSet<>();
    private long settled;
    private long highest;
    private long candidate;
    private long candidateSince;

    /** The open inserts that the candidate waits for, or null before the first look. */
    private @Nullable Set<Object> awaited;

    /** @param readAgain makes all fetched rows stale */
    Horizon(Sql sql, Schema schema, Runnable readAgain) throws SQLException {
        this.schema = schema;
        this.readAgain = readAgain;
        saw(sql.numbers("SELECT MAX(id) FROM " + schema.elements()).get(0));
        advance(sql);
    }

    long settled() {
        return settled;
    }

    void saw(long id) {
        highest = Math.max(highest, id);
    }

    void advance(Sql sql) throws SQLException {
        checkOverdue(sql);
        if (candidate == settled) {
            candidate = highest;
            candidateSince = System.nanoTime();
            awaited = null;
        }
        long age = System.nanoTime() - candidateSince;
        if (candidate == settled || (!hasLocks() && age < DIRTY_READ_DELAY_NANOS)) {
            return;
        }
        Set<Object> open = awaited != null ? stillOpen(sql, awaited) : hasLocks() ? writers(sql) : uncommittedIds(sql);
        open.removeAll(overdue);
        // A first look proves nothing about how long an insert has been open.
        if (open.isEmpty() || (awaited != null && age > PATIENCE_NANOS)) {
            overdue.addAll(open);
            settled = candidate;
        }
        awaited = open;
    }

    /** Has all rows read again if an overdue insert has ended. Rows that were read before this call overtake none of its own. */
    void checkOverdue(Sql sql) throws SQLException {
        if (!overdue.isEmpty() && overdue.retainAll(stillOpen(sql, overdue))) {
            readAgain.run();
        }
    }

    private boolean hasLocks() {
        return schema.dialect() == Dialect.POSTGRESQL;
    }

    private Set<Object> stillOpen(Sql sql, Set<Object> inserts) throws SQLException {
        Set<Object> open;
        if (hasLocks()) {
            open = writers(sql);
        } else {
            String query = "SELECT id FROM " + schema.elements() + " WHERE id IN "
                    + Sql.listOf(inserts.stream().map(Long.class::cast).toList());
            open = new HashSet<>(readDirty(sql, query));
            sql.numbers(query).forEach(open::remove);
        }
        open.retainAll(inserts);
        return open;
    }

    private Set<Object> writers(Sql sql) throws SQLException {
        String query = "SELECT virtualtransaction FROM pg_locks WHERE relation = CAST(? AS regclass)"
                + " AND mode = 'RowExclusiveLock'";
        return new HashSet<>(sql.query(query, row -> row.getString(1), schema.elements()));
    }

    /** Also returns ids that are deleted meanwhile, which the next look no longer finds. */
    private Set<Object> uncommittedIds(Sql sql) throws SQLException {
        Set<Object> uncommitted = new HashSet<>();
        for (long from = settled; from < candidate; ) {
            List<Long> all = readDirty(sql, idsBetween(from, candidate) + " ORDER BY id LIMIT " + PAGE);
            long to = all.size() < PAGE ? candidate : all.get(PAGE - 1);
            uncommitted.addAll(all);
            sql.numbers(idsBetween(from, to)).forEach(uncommitted::remove);
            from = to;
        }
        return uncommitted;
    }

    private String idsBetween(long after, long upTo) {
        return "SELECT id FROM " + schema.elements() + " WHERE id > " + after + " AND id <= " + upTo;
    }

    private static List<Long> readDirty(Sql sql, String query) throws SQLException {
        int isolation = sql.connection().getTransactionIsolation();
        sql.connection().setTransactionIsolation(Connection.TRANSACTION_READ_UNCOMMITTED);
        try {
            return sql.numbers(query);
        } finally {
            sql.connection().setTransactionIsolation(isolation);
        }
    }
}
