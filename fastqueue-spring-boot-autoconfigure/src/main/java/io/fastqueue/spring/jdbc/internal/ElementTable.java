package io.fastqueue.spring.jdbc.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fastqueue.internal.backend.Acknowledgment;
import io.fastqueue.worker.RecordedException;
import io.fastqueue.worker.internal.Causes;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The statements on one queue's rows.
 *
 * <p>A row is ready, delayed or a dead letter. Ready rows are in the order of their ids, so a row that becomes ready is
 * copied to a new id. That is the only change that takes several statements. All others are one, so that a process which
 * freezes holds no lock.
 */
final class ElementTable {

    static final int PARTITIONS = 32;

    /** The most rows of one statement. */
    static final int BATCH = 1000;

    // The values of the column "state".
    static final int READY = 0;
    static final int DELAYED = 1;
    static final int DEAD = 2;

    /** A scan brings only bodies up to this length, which bounds its memory. Longer ones are read by their ids. */
    private static final int MAX_SCANNED_BODY = 4096;

    /** Well below MariaDB's default limit on a packet. */
    private static final int MAX_INSERTED_BYTES = 4 << 20;

    private static final int MIN_RANGE = 32;
    private static final int MAX_MESSAGE_LENGTH = 2000;

    final String name;
    final String queue;
    private final boolean isMysql;

    /** Rows without a key share a partition if the queue has a key, since their order may then matter. */
    private volatile String partition = "MOD(id, " + PARTITIONS + ")";

    ElementTable(Schema schema, String queue) {
        this.name = schema.elements();
        this.queue = queue;
        this.isMysql = schema.dialect() == Dialect.MYSQL;
    }

    void partitionByKey() {
        partition = "MOD(COALESCE(key_hash, 0), " + PARTITIONS + ")";
    }

    /** Splits rows into the parts that {@link #insert} takes. */
    static List<List<NewRow>> statementsOf(List<NewRow> rows) {
        long longest = rows.stream().mapToLong(row -> row.body().length).max().orElse(0);
        return Sql.batchesOf(rows, (int) Math.max(1, Math.min(8 * BATCH, MAX_INSERTED_BYTES / (longest + 1))));
    }

    /** Inserts the parts from {@link #statementsOf}, each by one statement. Returns the number of rows. */
    int insert(Sql sql, List<List<NewRow>> parts) throws SQLException {
        int inserted = 0;
        for (List<NewRow> rows : parts) {
            List<@Nullable Object> values = new ArrayList<>();
            for (NewRow row : rows) {
                String key = row.key();
                Collections.addAll(values, queue, row.isDelayed() ? DELAYED : READY, row.dueAt());
                Collections.addAll(values, key == null ? null : NewRow.hashOf(key), bytesOf(key));
                Collections.addAll(values, row.size(), row.context(), row.body());
            }
            inserted += sql.update(
                    "INSERT INTO " + name + " (queue, state, due_at, key_hash, key_text, size, context, body) VALUES "
                            + String.join(",", Collections.nCopies(rows.size(), "(?,?,?,?,?,?,?,?)")),
                    values.toArray());
        }
        return inserted;
    }

    /**
     * Returns the first ready rows of some partitions that come after an id.
     *
     * @param bodiesAfter the id up to which rows come without their bodies
     */
    List<Row> scan(Sql sql, Collection<Integer> partitions, long after, long bodiesAfter, int limit)
            throws SQLException {
        String body =
                "CASE WHEN id > " + bodiesAfter + " AND OCTET_LENGTH(body) <= " + MAX_SCANNED_BODY + " THEN body END";
        // The planner cannot see into a CASE. So it walks the primary key, whatever its statistics say, and never
        // sorts.
        String filter = "CASE WHEN queue = ? AND state = " + READY + " AND " + partition + " IN "
                + Sql.listOf(partitions) + " THEN 1 END IS NOT NULL";
        return select(sql, body, "id > " + after + " AND " + filter + " ORDER BY id LIMIT " + limit);
    }

    /** Reads the bodies that a scan has left out. It drops a row that has been deleted since. */
    List<Row> withBodies(Sql sql, List<Row> rows) throws SQLException {
        List<Long> ids =
                rows.stream().filter(row -> row.body() == null).map(Row::id).toList();
        if (ids.isEmpty()) {
            return rows;
        }
        List<Row> whole = select(sql, "body", "queue = ? AND id IN " + Sql.listOf(ids));
        rows.stream().filter(row -> row.body() != null).forEach(whole::add);
        whole.sort(Comparator.comparingLong(Row::id));
        return whole;
    }

    private List<Row> select(Sql sql, String body, String condition) throws SQLException {
        String columns = "id, " + partition + ", key_text, size, OCTET_LENGTH(body), context, " + body
                + ", retry_at, stage, attempts, stages, failed_at, due_at";
        return sql.query("SELECT " + columns + " FROM " + name + " WHERE " + condition, ElementTable::rowOf, queue);
    }

    private static Row rowOf(ResultSet row) throws SQLException {
        long retryAt = row.getLong(8);
        return new Row(
                row.getLong(1),
                row.getInt(2),
                textOf(row.getBytes(3)),
                row.getLong(4),
                row.getInt(5),
                row.getBytes(6),
                row.getBytes(7),
                retryAt == 0 ? null : new Row.Retry(row.getString(9), row.getInt(10), retryAt),
                stagesOf(row.getString(11)),
                row.getLong(12) != 0,
                row.getLong(13));
    }

    void delete(Sql sql, List<Long> ids) throws SQLException {
        for (List<Long> batch : Sql.batchesOf(ids, 8 * BATCH)) {
            sql.update("DELETE " + (isMysql ? name : "") + fromRowsWith(batch));
        }
    }

    /** For a list or a range of ids MySQL may scan the table, and lock or wait for other rows. A join looks up each id. */
    private String fromRowsWith(List<Long> ids) {
        if (!isMysql) {
            return " FROM " + name + " WHERE " + conditionOf(ids);
        }
        // MySQL refuses FOR UPDATE beside a JSON_TABLE, unless that is in a subquery.
        return " FROM (SELECT wanted FROM JSON_TABLE('" + ids + "', '$[*]' COLUMNS (wanted BIGINT PATH '$')) j) ids"
                + " STRAIGHT_JOIN " + name + " FORCE INDEX (PRIMARY) ON id = wanted";
    }

    /** Locks some rows without waiting, and returns their ids. It leaves out those that are gone, or that others have locked. */
    List<Long> lock(Sql sql, List<Long> ids) throws SQLException {
        return present(sql, ids, " FOR UPDATE SKIP LOCKED");
    }

    /** Returns which of some rows another transaction has locked, such as that of an instance which froze before its commit. */
    Set<Long> lockedByOthers(Sql sql, List<Long> ids) throws SQLException {
        Set<Long> others = new HashSet<>(ids);
        lock(sql, ids).forEach(others::remove);
        return new HashSet<>(present(sql, List.copyOf(others), ""));
    }

    private List<Long> present(Sql sql, List<Long> ids, String locking) throws SQLException {
        List<Long> found = new ArrayList<>();
        for (List<Long> batch : Sql.batchesOf(ids, 8 * BATCH)) {
            found.addAll(sql.numbers("SELECT id" + fromRowsWith(batch) + locking));
        }
        return found;
    }

    /** Selects some ids. A long run of them becomes a range, for which the index is searched only once ({@code jdbc-backlog}). */
    private static String conditionOf(List<Long> ids) {
        List<Long> sorted = ids.stream().sorted().distinct().toList();
        List<Long> single = new ArrayList<>();
        StringJoiner terms = new StringJoiner(" OR ");
        for (int from = 0, to = 1; from < sorted.size(); from = to++) {
            while (to < sorted.size() && sorted.get(to) - sorted.get(from) == to - from) {
                to++;
            }
            if (to - from < MIN_RANGE) {
                single.addAll(sorted.subList(from, to));
            } else {
                terms.add("id BETWEEN " + sorted.get(from) + " AND " + sorted.get(to - 1));
            }
        }
        return (single.isEmpty() ? terms : terms.add("id IN " + Sql.listOf(single))).toString();
    }

    void recordRetry(Sql sql, long id, Row.Retry retry, @Nullable String errorClass) throws SQLException {
        update(
                sql,
                id,
                "stage = ?, attempts = ?, retry_at = ?, error_class = ?",
                retry.stage(),
                retry.attempts(),
                retry.dueAt(),
                errorClass);
    }

    void recordStages(Sql sql, long id, Set<String> stages) throws SQLException {
        update(sql, id, "stages = ?", String.join("\n", stages));
    }

    void recordFailure(Sql sql, long id, Acknowledgment.Failure failure, long failedAt) throws SQLException {
        Throwable cause = Causes.rootOf(failure.error());
        update(
                sql,
                id,
                "state = " + DEAD
                        + ", failed_at = ?, stage = ?, stages = ?, attempts = ?, error_class = ?, error_message = ?,"
                        + " cause_class = ?, cause_message = ?",
                failedAt,
                failure.stage(),
                String.join("\n", failure.stages()),
                failure.attempts(),
                RecordedException.classNameOf(failure.error()),
                bytesOf(Causes.messageOf(failure.error(), MAX_MESSAGE_LENGTH)),
                cause == null ? null : RecordedException.classNameOf(cause),
                cause == null ? null : bytesOf(Causes.messageOf(cause, MAX_MESSAGE_LENGTH)));
    }

    private void update(Sql sql, long id, String assignments, @Nullable Object... values) throws SQLException {
        sql.update("UPDATE " + name + " SET " + assignments + " WHERE state = " + READY + " AND id = " + id, values);
    }

    /** Makes ready the first delayed rows of some partitions that have fallen due in a span of time. Returns their number. */
    int promote(Sql sql, Collection<Integer> partitions, long from, long to) throws SQLException {
        String due = "state = " + DELAYED + " AND due_at BETWEEN " + from + " AND " + to + " AND " + partition + " IN "
                + Sql.listOf(partitions) + " ORDER BY due_at, id LIMIT " + BATCH;
        return remove(sql, due, "due_at").size();
    }

    /**
     * Deletes rows, and returns their ids. It passes over those that another instance is removing.
     *
     * @param readySince the {@code due_at} of a ready copy of each, or null if there is to be no copy
     */
    List<Long> remove(Sql sql, String condition, @Nullable String readySince) throws SQLException {
        return sql.atomically(unused -> {
            String locking = "SELECT id FROM " + name + " WHERE queue = ? AND " + condition + " FOR UPDATE SKIP LOCKED";
            List<Long> ids = sql.numbers(locking, queue);
            if (readySince != null && !ids.isEmpty()) {
                String kept = "queue, key_hash, key_text, size, context, body, stages, failed_at";
                sql.update("INSERT INTO " + name + " (state, due_at, " + kept + ") SELECT " + READY + ", " + readySince
                        + ", " + kept + " FROM " + name + " e WHERE id IN " + Sql.listOf(ids)
                        + " ORDER BY COALESCE(e.failed_at, e.due_at), e.id");
            }
            delete(sql, ids);
            return ids;
        });
    }

    static Set<String> stagesOf(@Nullable String lines) {
        return lines == null ? Set.of() : lines.lines().collect(Collectors.toUnmodifiableSet());
    }

    /** Users' text is stored as UTF-8 bytes, which no encoding refuses and no collation confuses. */
    static byte @Nullable [] bytesOf(@Nullable String text) {
        return text == null ? null : text.getBytes(UTF_8);
    }

    static @Nullable String textOf(byte @Nullable [] bytes) {
        return bytes == null ? null : new String(bytes, UTF_8);
    }
}
