package io.fastqueue.spring.jdbc.internal;

import static io.fastqueue.spring.jdbc.internal.ElementTable.DEAD;
import static io.fastqueue.spring.jdbc.internal.ElementTable.DELAYED;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.fastqueue.internal.backend.KeyBacklog;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/** What waits under each key of a queue, on all instances. */
final class TableKeys implements KeyBacklog {

    private final TableQueue<?> queue;
    private final ElementTable table;
    private final Poller poller;
    private volatile boolean isMonitored;
    private volatile Optional<Figures> largestKnown = Optional.empty();

    TableKeys(TableQueue<?> queue, ElementTable table, Poller poller) {
        this.queue = queue;
        this.table = table;
        this.poller = poller;
    }

    private String waiting() {
        return " FROM " + table.name + " WHERE queue = ? AND key_hash IS NOT NULL AND state < " + DEAD;
    }

    /** Returns the number of rows under each key. */
    Map<String, Long> countAll() {
        String query = "SELECT key_text, COUNT(*)" + waiting() + " GROUP BY key_text";
        return poller
                .database
                .run(sql -> sql.query(query, row -> Map.entry(keyOf(row), row.getLong(2)), table.queue))
                .stream()
                .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
    }

    @Override
    public List<Figures> largest(int limit) {
        String query = "SELECT key_text, COUNT(*), MIN(due_at), MAX(attempts), MAX(retry_at),"
                + " MAX(error_class)" + waiting()
                + " GROUP BY key_text ORDER BY COUNT(*) DESC, key_text LIMIT " + limit;
        long now = poller.now();
        return poller.request(sql -> sql.query(query, row -> figuresOf(row, now), table.queue));
    }

    private static Figures figuresOf(ResultSet row, long now) throws SQLException {
        long firstDue = row.getLong(3);
        long nextDue = Math.max(firstDue, row.getLong(5));
        return new Figures(
                keyOf(row),
                row.getInt(2),
                Duration.ofMillis(Math.max(0, now - firstDue)),
                row.getInt(4),
                nextDue > now ? Instant.ofEpochMilli(nextDue) : null,
                row.getString(6));
    }

    private static String keyOf(ResultSet row) throws SQLException {
        return new String(row.getBytes(1), UTF_8);
    }

    /** Monitoring must not wait for the database, so it gets what the census has found since it last asked. */
    @Override
    public Optional<Figures> largestKnown() {
        isMonitored = true;
        return largestKnown;
    }

    void updateLargestKnown() {
        boolean isWanted = isMonitored && queue.inserts.key() != null;
        isMonitored = false;
        if (isWanted) {
            largestKnown = largest(1).stream().findFirst();
        }
    }

    /** The instance that has fetched the rows hears through its lease that it must read their partition again. */
    @Override
    public int discard(String text) {
        String key = NewRow.storedKey(text);
        int hash = NewRow.hashOf(key);
        long partition = 1L << (hash % ElementTable.PARTITIONS);
        String rows = waiting() + " AND key_hash = " + hash + " AND key_text = ?";
        Object[] values = {table.queue, key.getBytes(UTF_8)};
        String tell = "UPDATE " + poller.schema.leases() + " SET discarded = "
                + poller.schema.dialect().withBits("discarded", partition) + " WHERE queue = ?";
        Sql.Work<Integer> discard = sql -> {
            long bytes = sql.numbers("SELECT SUM(size)" + rows, values).get(0);
            int delayed = sql.update("DELETE" + rows + " AND state = " + DELAYED, values);
            int ready = sql.update("DELETE" + rows, values);
            if (ready > 0) {
                queue.reader.share.end(partition);
                sql.update(tell, table.queue);
            }
            queue.backlog.discarded(key, ready, delayed, bytes);
            return ready + delayed;
        };
        synchronized (poller.census) { // a count in between would have the rows subtracted twice
            return poller.request(discard);
        }
    }
}
