package io.fastqueue.spring.jdbc.internal;

import io.fastqueue.IQueue;
import io.fastqueue.internal.backend.Acknowledgment;
import io.fastqueue.internal.backend.BackedQueue;
import io.fastqueue.internal.backend.Backend;
import io.fastqueue.worker.internal.deadletter.DeadLetterBounds;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Fetches and decodes the ready rows of this instance's partitions, into the inbox that workers and pops take from. Only
 * the poller's thread reads.
 *
 * <p>One statement reads on from a {@linkplain Tenure#position position} that never passes the {@link Horizon}. So it also
 * finds a row that has committed late, and finds it before any that was pushed after that commit.
 */
final class Reader {

    /** Reading pauses while this many elements wait in the inbox. */
    static final int PREFETCH = 8192;

    final ElementTable table;
    final IQueue<FetchedRow> inbox;
    final Backend inboxBackend;
    final Outcomes outcomes;
    final Share share;

    private final RowFormat format;
    private final DeadLetterBounds deadLetters;
    private final LongSupplier maxDecodedBytes;

    /** The earliest time of a delayed row that is known to be due. */
    private final AtomicLong firstDue = new AtomicLong(Long.MAX_VALUE);

    private volatile boolean hasNewRows;
    private volatile boolean saturated;

    Reader(
            ElementTable table,
            RowFormat format,
            IQueue<FetchedRow> inbox,
            Share share,
            Outcomes outcomes,
            DeadLetterBounds deadLetters,
            LongSupplier maxDecodedBytes) {
        this.table = table;
        this.format = format;
        this.inbox = inbox;
        this.inboxBackend = BackedQueue.backendOf((BackedQueue) inbox);
        this.share = share;
        this.outcomes = outcomes;
        this.deadLetters = deadLetters;
        this.maxDecodedBytes = maxDecodedBytes;
    }

    /** Says that the queue has ready rows that may be new. Any thread may. */
    void expectRows() {
        hasNewRows = true;
    }

    /** Says that the queue has a delayed row that has fallen due at some time. Any thread may. */
    void expectDueRow(long dueAt) {
        firstDue.accumulateAndGet(dueAt, Math::min);
    }

    /** Returns whether the decoded elements take so much memory that no more are fetched. */
    boolean isSaturated() {
        return saturated;
    }

    /**
     * Reads as much as there is room for.
     *
     * @param horizon the reader has been told of any rows up to its settled id
     * @param now milliseconds since 1970
     * @return whether it has rows to read at once
     */
    boolean read(Sql sql, Horizon horizon, long now) throws SQLException {
        List<Tenure> tenures = share.live();
        boolean moreAreDue = !tenures.isEmpty() && promote(sql, tenures, now);
        if (hasNewRows) {
            hasNewRows = false;
            tenures.forEach(tenure -> tenure.hasMore = true);
        }
        tenures.stream().filter(tenure -> !tenure.hasMore).forEach(tenure -> tenure.moveTo(horizon.settled()));
        for (int reads = 0; reads < PREFETCH / ElementTable.BATCH + 1; reads++) {
            // A partition that has just been taken over is further back than the others, and is read by itself.
            Map<Long, List<Tenure>> byPosition = tenures.stream()
                    .filter(tenure -> tenure.hasMore)
                    .collect(Collectors.groupingBy(tenure -> tenure.position));
            long room = room(tenures);
            if (byPosition.isEmpty() || room == 0) {
                return moreAreDue;
            }
            for (List<Tenure> group : byPosition.values()) {
                fetch(sql, group, horizon, room / byPosition.size());
            }
        }
        return true;
    }

    /** Returns whether further delayed rows may be due. */
    private boolean promote(Sql sql, List<Tenure> tenures, long now) throws SQLException {
        long from = firstDue.getAndSet(Long.MAX_VALUE);
        int promoted = from > now ? 0 : table.promote(sql, partitionsOf(tenures), from, now);
        if (promoted > 0) {
            outcomes.promoted(promoted);
            expectRows();
        }
        if (promoted == ElementTable.BATCH) {
            expectDueRow(from);
        }
        return promoted == ElementTable.BATCH;
    }

    /** Returns how many bytes may be fetched now. It waits for half of the memory to be free, so that reads are large. */
    private long room(List<Tenure> tenures) {
        long max = maxDecodedBytes.getAsLong();
        long room = max
                - tenures.stream()
                        .mapToLong(tenure -> tenure.decodedBytes.get())
                        .sum();
        boolean wasSaturated = saturated;
        saturated = room < max / 2;
        if (saturated && !wasSaturated) {
            inboxBackend.consumers().signalNow(); // so that a scheduler unloads what it holds
        }
        return saturated || deadLetters.isFull() || inboxBackend.available(PREFETCH) >= PREFETCH ? 0 : room;
    }

    /** Fetches the next rows of partitions that have the same position: as many as fit in some bytes, but one at least. */
    private void fetch(Sql sql, List<Tenure> group, Horizon horizon, long room) throws SQLException {
        long settled = horizon.settled();
        long position = group.get(0).position;
        int limit = ElementTable.BATCH;
        long newest = position;
        for (Tenure tenure : group) {
            limit += tenure.fetched.size();
            newest = Math.max(newest, tenure.fetched.isEmpty() ? 0 : tenure.fetched.last());
        }
        List<Row> found = table.scan(sql, partitionsOf(group), position, newest, limit);
        List<Row> fresh = new ArrayList<>();
        int seen = 0;
        for (long left = room; seen < found.size() && (left > 0 || fresh.isEmpty()); seen++) {
            Row row = found.get(seen);
            NavigableSet<Long> fetched = tenureOf(row).fetched;
            if (row.id() > newest || !fetched.contains(row.id())) {
                fresh.add(row);
                left -= row.heapBytes();
            }
            if (row.id() > settled) {
                fetched.add(row.id());
            }
        }
        horizon.checkOverdue(sql);
        deliver(table.withBodies(sql, fresh));
        boolean hasMore = seen < found.size() || seen == limit;
        for (Tenure tenure : group) {
            tenure.hasMore = hasMore;
            tenure.moveTo(hasMore ? Math.min(settled, found.get(seen - 1).id()) : settled);
        }
    }

    private void deliver(List<Row> rows) {
        List<FetchedRow> decoded = new ArrayList<>(rows.size());
        for (Row row : rows) {
            FetchedRow fetched = decode(row, tenureOf(row));
            if (fetched != null) {
                decoded.add(fetched);
            }
        }
        inbox.tryPushBulk(decoded);
    }

    /** Returns a row's element in its envelope. If it cannot be decoded, it makes a dead letter and returns null. */
    @Nullable
    FetchedRow decode(Row row, Tenure tenure) {
        try {
            return new FetchedRow(format.elementOf(row.body()), format.contextOf(row.context()), row, tenure, outcomes);
        } catch (Exception | StackOverflowError | LinkageError unreadable) {
            new FetchedRow(null, null, row, tenure, outcomes)
                    .failed(new Acknowledgment.Failure(table.queue, row.stages(), 0, unreadable, false));
            return null;
        }
    }

    /** Takes the stale rows out of the inbox, so that they cost no tokens. */
    void dropStale() {
        @Nullable Object[] all = new Object[inbox.size()];
        int count = all.length == 0 ? 0 : inboxBackend.drain(all);
        inbox.tryPushBulk(Stream.of(all)
                .limit(count)
                .map(FetchedRow.class::cast)
                .filter(fetched -> !fetched.isStale())
                .toList());
    }

    private Tenure tenureOf(Row row) {
        return Objects.requireNonNull(share.tenureOf(row.partition()));
    }

    static List<Integer> partitionsOf(List<Tenure> tenures) {
        return tenures.stream().map(tenure -> tenure.partition).toList();
    }
}
