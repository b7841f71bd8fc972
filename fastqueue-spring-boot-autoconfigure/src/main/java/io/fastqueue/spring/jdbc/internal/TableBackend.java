package io.fastqueue.spring.jdbc.internal;

import io.fastqueue.IQueue;
import io.fastqueue.internal.backend.Acknowledgment;
import io.fastqueue.internal.backend.Attempts;
import io.fastqueue.internal.backend.Batch;
import io.fastqueue.internal.backend.KeyBacklog;
import io.fastqueue.worker.internal.durable.DurableBackend;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.DataAccessException;

/**
 * What workers take from: the inbox, which is filled for as long as one of them is attached.
 *
 * <p>An element that waits is unloaded to a handle, which has its row's id, its partition and its tenure's serial number.
 * Its row stays in a bounded cache, so that a short wait costs no statement. A row that has to be read again brings its next
 * neighbours into the cache, since they are likely to follow.
 */
final class TableBackend extends DurableBackend {

    private static final int SERIAL_BITS = 10;
    private static final int PARTITION_BITS = 5;
    private static final int READ_AHEAD = 128;
    private static final long DETACH_NANOS = TimeUnit.SECONDS.toNanos(5);

    private final TableQueue<?> queue;
    private final Reader reader;
    private final Poller poller;
    private final Set<Object> consumers = ConcurrentHashMap.newKeySet();
    private volatile boolean exclusive;
    private volatile @Nullable Holder holder;

    // The cache's monitor guards both. It drops the rows that have waited longest.
    private final LinkedHashMap<Long, Row> cache = new LinkedHashMap<>();
    private long cachedBytes;

    TableBackend(TableQueue<?> queue, Reader reader, RowFormat format, Poller poller) {
        super(reader.inbox, format.contexts());
        this.queue = queue;
        this.reader = reader;
        this.poller = poller;
    }

    /** Returns how the attached consumers want to share the queue with other instances. */
    Share.Sharing sharing() {
        if (consumers.isEmpty()) {
            return Share.Sharing.LEAVING;
        }
        return exclusive ? Share.Sharing.EXCLUSIVE : Share.Sharing.SHARED;
    }

    /** Only the queue's own key has its elements in one partition. Any other order needs the whole queue in one place. */
    @Override
    public void prepareFor(@Nullable Function<?, ?> key, int workers) {
        exclusive = key == null ? workers == 1 : !key.equals(queue.inserts.key());
    }

    @Override
    public void attach(Object consumer) {
        consumers.add(consumer);
        queue.start();
        poller.wake();
    }

    @Override
    public void detach(Object consumer) {
        consumers.remove(consumer);
        if (consumers.isEmpty()) {
            reader.share.end(-1);
            poller.wake();
        }
    }

    @Override
    public void awaitDetached() {
        poller.await(() -> queue.sharing() != Share.Sharing.LEAVING || reader.share.isOut(), DETACH_NANOS);
    }

    @Override
    public boolean remembersEachElement() {
        return true;
    }

    @Override
    public boolean isExhaustedSince(long nanos) {
        poller.census.request();
        return queue.backlog.wasIdleSince(nanos);
    }

    @Override
    public boolean isOutage(Throwable error) {
        return poller.database.explains(error);
    }

    @Override
    public boolean isSaturated() {
        return reader.isSaturated();
    }

    /** A batch cannot grow beyond what the inbox may have. */
    @Override
    public long delay(int count) {
        return super.delay(Math.min(count, Reader.PREFETCH));
    }

    /** The backlog may exceed the queue's capacity, and one key's excess must not keep the others from being read. */
    @Override
    public int capacity() {
        return IQueue.MAX_CAPACITY;
    }

    @Override
    public @Nullable Function<Object, ? extends @Nullable Object> key() {
        return queue.inserts.ownKey;
    }

    @Override
    public void offerKey(Function<Object, ? extends @Nullable Object> key) {
        if (queue.backlog.maxPerKey > 0 && queue.inserts.key() == null) {
            queue.inserts.keyBy(key);
        }
    }

    @Override
    public @Nullable KeyBacklog keys() {
        return queue.inserts.key() == null ? null : queue.keys;
    }

    @Override
    public void setHolder(Holder holder, boolean present) {
        super.setHolder(holder, present);
        this.holder = present ? holder : null;
    }

    /** Has the scheduler drop the elements of tenures that are over, before their rows are read again. */
    void dropStale() {
        reader.dropStale();
        Holder current = holder;
        if (current != null) {
            current.dropStale();
        }
    }

    @Override
    public long unload(Acknowledgment acknowledgment) {
        FetchedRow fetched = (FetchedRow) acknowledgment;
        keep(fetched.row);
        fetched.release();
        poller.wake();
        return handleOf(fetched.row.id(), fetched.tenure);
    }

    private static long handleOf(long id, Tenure tenure) {
        return (id << PARTITION_BITS | tenure.partition) << SERIAL_BITS | tenure.serial % (1 << SERIAL_BITS);
    }

    private static long idOf(long handle) {
        return handle >>> (PARTITION_BITS + SERIAL_BITS);
    }

    /** Returns a handle's tenure, or null if that has ended. */
    private @Nullable Tenure tenureOf(long handle) {
        Tenure tenure = reader.share.tenureOf((int) ((handle >>> SERIAL_BITS) % ElementTable.PARTITIONS));
        return tenure != null && tenure.isLive() && handleOf(idOf(handle), tenure) == handle ? tenure : null;
    }

    @Override
    public boolean isStale(long handle) {
        return tenureOf(handle) == null;
    }

    @Override
    public long load(long handle, Batch batch) {
        Tenure tenure = tenureOf(handle);
        Row row = tenure == null ? null : find(idOf(handle), tenure);
        FetchedRow fetched = tenure == null || row == null ? null : reader.decode(row, tenure);
        if (fetched != null) {
            batch.add(
                    Objects.requireNonNull(fetched.open()),
                    0,
                    0,
                    fetched,
                    fetched.isReplay() ? Attempts.replayed() : Attempts.NONE);
        }
        return 0;
    }

    @Override
    public long discard(long handle) {
        Tenure tenure = tenureOf(handle);
        Row row = tenure == null ? null : find(idOf(handle), tenure);
        if (tenure != null && row != null) {
            new FetchedRow(null, null, row, tenure, reader.outcomes).done();
        }
        return 0;
    }

    /** Returns a row, or null if it is gone. If it cannot be read, the tenure ends, so that no later row overtakes it. */
    private @Nullable Row find(long id, Tenure tenure) {
        Row cached = forget(id);
        try {
            return cached != null
                    ? cached
                    : poller.database.run(sql -> readAhead(sql, id)).orElse(null);
        } catch (DataAccessException e) {
            tenure.end();
            return null;
        }
    }

    private Optional<Row> readAhead(Sql sql, long id) throws SQLException {
        reader.outcomes.writeChanges(sql);
        List<Integer> partitions = Reader.partitionsOf(reader.share.live());
        List<Row> rows = partitions.isEmpty() ? List.of() : reader.table.scan(sql, partitions, id - 1, 0, READ_AHEAD);
        if (rows.isEmpty() || rows.get(0).id() != id) {
            return Optional.empty();
        }
        rows.stream().skip(1).filter(row -> row.body() != null).forEach(this::keep);
        return reader.table.withBodies(sql, rows.subList(0, 1)).stream().findFirst();
    }

    private void keep(Row row) {
        long maxBytes = poller.heapShare();
        synchronized (cache) {
            forget(row.id());
            cache.put(row.id(), row);
            cachedBytes += row.heapBytes();
            while (cachedBytes > maxBytes) {
                forget(cache.keySet().iterator().next());
            }
        }
    }

    private @Nullable Row forget(long id) {
        synchronized (cache) {
            Row row = cache.remove(id);
            cachedBytes -= row == null ? 0 : row.heapBytes();
            return row;
        }
    }
}
