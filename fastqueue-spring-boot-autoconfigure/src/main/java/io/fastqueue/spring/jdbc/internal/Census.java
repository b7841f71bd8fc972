package io.fastqueue.spring.jdbc.internal;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.fastqueue.spring.internal.RetryingThread;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;

/**
 * Counts the rows of all queues on a database, on a thread of its own: once a second, and sooner on request. It rests for
 * several times as long as a count has taken, so a large table is counted less often.
 */
final class Census {

    private static final long INTERVAL_MILLIS = 1000;
    private static final long MIN_REST_MILLIS = 10;
    private static final long REST_PER_COUNT = 5;

    /**
     * A queue's rows in one state.
     *
     * @param firstDue the least of their {@code due_at}
     * @param checksum changes if some of them are replaced by others
     */
    record Total(long count, long bytes, long firstDue, long checksum) {
        static final Total NONE = new Total(0, 0, Long.MAX_VALUE, 0);
    }

    private record Group(String queue, int state) {}

    final RetryingThread thread;
    private final Poller poller;

    Census(Poller poller) {
        this.poller = poller;
        this.thread = new RetryingThread("fastqueue-jdbc-census", this::run, error -> poller.failed(this, error));
    }

    void request() {
        thread.wake();
    }

    private void run() throws InterruptedException {
        while (!thread.isStopping()) {
            long start = System.nanoTime();
            take(poller.queues());
            poller.succeeded(this);
            long rest = Math.max(MIN_REST_MILLIS, REST_PER_COUNT * NANOSECONDS.toMillis(System.nanoTime() - start));
            thread.pause(rest, Math.max(INTERVAL_MILLIS, 2 * rest));
        }
    }

    /** Counts now, on the caller's thread, and tells some queues. */
    synchronized void take(List<TableQueue<?>> queues) {
        queues.forEach(queue -> queue.backlog.beginCount());
        long now = poller.now();
        String query = "SELECT queue, state, COUNT(*), SUM(size), MIN(due_at), SUM(MOD(id, 1000000007)) FROM "
                + poller.schema.elements() + " GROUP BY queue, state";
        Map<Group, Total> totals = new HashMap<>();
        poller.database
                .run(sql -> sql.query(query, Census::entryOf))
                .forEach(entry -> totals.put(entry.getKey(), entry.getValue()));
        for (TableQueue<?> queue : queues) {
            IntFunction<Total> of = state -> totals.getOrDefault(new Group(queue.name(), state), Total.NONE);
            Total ready = of.apply(ElementTable.READY);
            Total delayed = of.apply(ElementTable.DELAYED);
            boolean needsKeys = queue.backlog.maxPerKey > 0 && ready.count + delayed.count > 0;
            queue.backlog.endCount(ready, delayed, needsKeys ? queue.keys.countAll() : Map.of(), now);
            if (delayed.firstDue <= now) {
                queue.reader.expectDueRow(delayed.firstDue);
            }
            queue.keys.updateLargestKnown();
            queue.deadLetters.catchUp(of.apply(ElementTable.DEAD));
        }
    }

    private static Map.Entry<Group, Total> entryOf(ResultSet row) throws SQLException {
        return Map.entry(
                new Group(row.getString(1), row.getInt(2)),
                new Total(row.getLong(3), row.getLong(4), row.getLong(5), row.getLong(6)));
    }
}
