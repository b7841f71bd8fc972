package io.fastqueue.spring.jdbc.internal;

import static io.fastqueue.spring.jdbc.internal.ElementTable.DELAYED;
import static io.fastqueue.spring.jdbc.internal.ElementTable.READY;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.fastqueue.spring.internal.RetryingThread;
import io.fastqueue.worker.internal.durable.DurableSource;
import java.sql.SQLException;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.dao.DataAccessException;

/**
 * Does the work of all of a context's queues on one database, in rounds on one thread: writes the outcomes, keeps the
 * leases, and reads. While the queues are idle, the number of its statements does not depend on theirs.
 *
 * <p>A commit on this instance wakes it. Those of other instances are found by one probe, ten times a second. After any
 * failure it trusts nothing that it has read, since the database may have failed over, and starts again from the first row.
 */
final class Poller {

    private static final long PROBE_MILLIS = 100;
    private static final long LEASE_NANOS = MILLISECONDS.toNanos(200);

    /** The pause that lets work gather between two rounds, so that a busy queue needs few statements. */
    private static final long GATHER_MILLIS = 5;

    /** How far back a probe looks for delayed rows. The census finds any that are older. */
    private static final long DUE_WINDOW_MILLIS = 5_000;

    /** What the queues together may have decoded, and as much again in their caches. */
    private static final long MAX_HEAP_BYTES = Runtime.getRuntime().maxMemory() / 32;

    private static final Log log = LogFactory.getLog("io.fastqueue.spring.jdbc");

    private record Sighting(String queue, int state, long value) {}

    final Database database;
    final Schema schema;
    final Census census;

    final InstantSource clock;
    final Leases leases;
    private final RetryingThread thread;
    private final Set<TableQueue<?>> open = ConcurrentHashMap.newKeySet();
    private final CopyOnWriteArrayList<TableQueue<?>> started = new CopyOnWriteArrayList<>();

    /** The cause of each thread's present failure. */
    private final Map<Object, String> troubles = new ConcurrentHashMap<>();

    private final AtomicLong roundsBegun = new AtomicLong();
    private volatile long roundsEnded;

    // Used by the thread alone.
    private @Nullable Horizon horizon;
    private long probedAt;
    private long leasesReadAt;

    /** @param clock that of the due times */
    Poller(Database database, Schema schema, InstantSource clock) {
        this.database = database;
        this.schema = schema;
        this.clock = clock;
        this.leases = new Leases(schema);
        this.census = new Census(this);
        this.thread = new RetryingThread("fastqueue-jdbc", this::run, error -> failed(this, error));
    }

    long now() {
        return clock.millis();
    }

    List<TableQueue<?>> queues() {
        return List.copyOf(started);
    }

    /** Returns how many bytes one queue may have decoded. */
    long heapShare() {
        return MAX_HEAP_BYTES / Math.max(1, started.size());
    }

    /** Adds a queue, which knows its backlog when this returns. */
    void open(TableQueue<?> queue) {
        open.add(queue);
        census.take(List.of(queue));
    }

    synchronized void start(TableQueue<?> queue) {
        if (open.contains(queue) && started.addIfAbsent(queue)) {
            thread.start();
            census.thread.start();
        }
    }

    /** Stops working for a queue, and ends the threads with the last. */
    synchronized void suspend(TableQueue<?> queue) {
        if (started.remove(queue) && started.isEmpty()) {
            thread.suspend();
            census.thread.suspend();
        }
    }

    synchronized void close(TableQueue<?> queue) {
        suspend(queue);
        if (open.remove(queue) && open.isEmpty()) {
            database.close();
        }
    }

    /** Runs an operator's request. */
    <R> R request(Sql.Work<R> work) {
        try {
            return database.run(work);
        } catch (DataAccessException e) {
            throw new DurableSource.UnavailableException("The database has failed: " + describe(e), e);
        }
    }

    void wake() {
        thread.wake();
    }

    /** Waits for a whole round that begins after this call. */
    void awaitRound(long nanos) {
        long begun = roundsBegun.get();
        await(() -> roundsEnded > begun, nanos);
    }

    /** Waits for some nanoseconds at most, until the rounds have made a condition true or one has failed. */
    void await(BooleanSupplier condition, long nanos) {
        boolean interrupted = false;
        long start = System.nanoTime();
        wake();
        while (!condition.getAsBoolean()
                && !started.isEmpty()
                && !troubles.containsKey(this)
                && System.nanoTime() - start < nanos) {
            LockSupport.parkNanos(MILLISECONDS.toNanos(1));
            interrupted |= Thread.interrupted();
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private void run() throws InterruptedException {
        try {
            while (!thread.isStopping()) {
                long round = roundsBegun.incrementAndGet();
                boolean hasMore = round();
                succeeded(this);
                roundsEnded = round;
                if (!hasMore) {
                    thread.pause(
                            GATHER_MILLIS,
                            Math.max(GATHER_MILLIS, PROBE_MILLIS - NANOSECONDS.toMillis(System.nanoTime() - probedAt)));
                }
            }
        } finally {
            horizon = null;
            endTenures();
        }
    }

    private void endTenures() {
        started.forEach(queue -> queue.reader.share.end(-1));
    }

    /** Returns whether there is more to do at once. */
    private boolean round() {
        List<Reader> readers = started.stream()
                .map(queue -> queue.reader)
                .filter(reader -> !reader.share.isOut())
                .toList();
        if (readers.isEmpty()) {
            horizon = null;
            probedAt = System.nanoTime();
            return false;
        }
        List<Share> shares = readers.stream().map(reader -> reader.share).toList();
        shares.forEach(Share::release);
        return database.run(sql -> {
            for (Reader reader : readers) {
                reader.outcomes.write(sql);
            }
            if (System.nanoTime() - leasesReadAt >= LEASE_NANOS
                    || shares.stream().anyMatch(Share::hasNews)) {
                leasesReadAt = System.nanoTime();
                leases.update(sql, shares);
            }
            return read(sql, readers);
        });
    }

    private boolean read(Sql sql, List<Reader> readers) throws SQLException {
        Horizon current = horizon != null ? horizon : new Horizon(sql, schema, this::endTenures);
        horizon = current;
        if (NANOSECONDS.toMillis(System.nanoTime() - probedAt) >= PROBE_MILLIS) {
            probedAt = System.nanoTime();
            probe(sql, current, readers);
        }
        boolean hasMore = false;
        for (Reader reader : readers) {
            hasMore |= reader.read(sql, current, now());
        }
        return hasMore;
    }

    /** Advances the horizon, and then tells each reader of any rows beyond its old place, and of any that are due. */
    private void probe(Sql sql, Horizon horizon, List<Reader> readers) throws SQLException {
        long before = horizon.settled();
        horizon.advance(sql);
        long now = now();
        // With two bounds on the id, a planner that lacks statistics still takes the index.
        String query = "SELECT queue, " + READY + ", MAX(id) FROM " + schema.elements() + " WHERE id > " + before
                + " AND id < " + Long.MAX_VALUE + " GROUP BY queue"
                + " UNION ALL SELECT queue, " + DELAYED + ", MIN(due_at) FROM " + schema.elements() + " WHERE state = "
                + DELAYED + " AND due_at BETWEEN " + (now - DUE_WINDOW_MILLIS) + " AND " + now + " GROUP BY queue";
        for (Sighting seen : sql.query(query, row -> new Sighting(row.getString(1), row.getInt(2), row.getLong(3)))) {
            Stream<Reader> ofQueue = readers.stream().filter(reader -> reader.table.queue.equals(seen.queue));
            if (seen.state == READY) {
                horizon.saw(seen.value);
                ofQueue.forEach(Reader::expectRows);
            } else {
                ofQueue.forEach(reader -> reader.expectDueRow(seen.value));
            }
        }
    }

    /** Reports the failure of one of the two threads. */
    void failed(Object part, Throwable error) {
        String text = describe(error);
        if (troubles.put(part, text) == null && troubles.size() == 1) {
            log.warn("The jdbc queues cannot use their database (" + text + "), and keep trying.");
        }
    }

    /** A driver's message is safe to show, since no element is ever part of a statement's text. */
    private static String describe(Throwable error) {
        return NestedExceptionUtils.getMostSpecificCause(error).toString().replaceAll("\\p{Cntrl}+", " ");
    }

    void succeeded(Object part) {
        if (troubles.remove(part) != null && troubles.isEmpty()) {
            log.info("The jdbc queues can use their database again.");
        }
    }

    @Nullable
    String trouble() {
        return troubles.values().stream().findAny().orElse(null);
    }
}
