package io.fastqueue.spring.jdbc.internal;

import io.fastqueue.internal.Overdraft;
import io.fastqueue.internal.ProducerRules;
import io.fastqueue.internal.Transaction;
import io.fastqueue.internal.backend.KeyBacklog;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.ToLongBiFunction;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/**
 * The pushes of one queue: encodes the elements, takes their room, and inserts them.
 *
 * <p>Inside a transaction the rows are inserted just before the commit. By then the transaction has all its locks, so
 * transactions that wait for each other get ids in the order of their commits, and a long one holds up no {@link Horizon}.
 * If the transaction is on another database, the rows are committed at that moment by themselves.
 */
final class Inserts<T> {

    private static final Duration LONGEST_DELAY = Duration.ofDays(1_000_000);

    /** The function of the queue's {@code key} property, or null. */
    final @Nullable Function<Object, ? extends @Nullable Object> ownKey;

    private final ElementTable table;
    private final RowFormat format;
    private final Backlog backlog;
    private final Poller poller;
    private final Runnable onCommit;
    private volatile @Nullable Function<Object, ? extends @Nullable Object> key;
    private volatile boolean hasPushed;

    /** Measures an element and its body against the byte budget. */
    private volatile ToLongBiFunction<T, byte[]> sizeOf = (element, body) -> 0;

    Inserts(
            ElementTable table,
            RowFormat format,
            @Nullable Function<Object, ? extends @Nullable Object> ownKey,
            Backlog backlog,
            Poller poller,
            Runnable onCommit) {
        this.table = table;
        this.format = format;
        this.ownKey = ownKey;
        this.backlog = backlog;
        this.poller = poller;
        this.onCommit = onCommit;
        if (ownKey != null) {
            keyBy(ownKey);
        }
    }

    /** Stores a key with each later row. Returns false if there have been earlier ones. */
    boolean keyBy(Function<Object, ? extends @Nullable Object> function) {
        key = function;
        table.partitionByKey();
        return !hasPushed;
    }

    @Nullable
    Function<Object, ? extends @Nullable Object> key() {
        return key;
    }

    void measureBy(ToLongBiFunction<T, byte[]> function) {
        sizeOf = function;
    }

    List<NewRow> encode(List<? extends T> elements, Duration delay) {
        hasPushed = true;
        boolean isDelayed = delay.compareTo(Duration.ZERO) > 0;
        long dueAt = isDelayed ? dueAfter(Collections.min(List.of(delay, LONGEST_DELAY))) : poller.now();
        byte[] context = format.captureContext();
        Function<Object, ? extends @Nullable Object> keyOf = key;
        List<NewRow> rows = new ArrayList<>();
        for (T element : elements) {
            byte[] body = format.elements().encode(Objects.requireNonNull(element, "element"));
            long size = sizeOf.applyAsLong(element, body);
            Assert.isTrue(size >= 0, () -> "The size function of queue '" + table.queue + "' returned " + size);
            String text = keyOf == null ? null : NewRow.storedKey(KeyBacklog.textOf(keyOf.apply(element)));
            rows.add(new NewRow(text, size, context, body, isDelayed, dueAt));
        }
        return rows;
    }

    /** Rounds up to milliseconds, so that a row is never early. */
    private long dueAfter(Duration delay) {
        return poller.clock.instant().plus(delay).plusNanos(999_999).toEpochMilli();
    }

    /**
     * Pushes rows in order until one does not fit within some nanoseconds, and returns how many it has pushed. If it is
     * interrupted after some, it returns with the flag set.
     */
    int push(List<NewRow> rows, long nanos, @Nullable Transaction transaction, @Nullable Overdraft overdraft)
            throws InterruptedException {
        long start = System.nanoTime();
        int pushed = 0;
        try {
            while (pushed < rows.size()) {
                long left = Math.max(0, nanos) - (System.nanoTime() - start);
                int count = backlog.reserve(
                        rows.subList(pushed, rows.size()), Math.max(0, left), transaction != null, overdraft);
                if (count == 0) {
                    break;
                }
                store(new Pending(rows.subList(pushed, pushed + count), transaction != null), transaction);
                pushed += count;
            }
        } catch (InterruptedException e) {
            if (pushed == 0) {
                throw e;
            }
            Thread.currentThread().interrupt();
        }
        return pushed;
    }

    private void store(Pending pending, @Nullable Transaction transaction) {
        try {
            if (transaction != null) {
                transaction.add(pending);
                return;
            }
            pending.prepare();
        } catch (RuntimeException | Error e) {
            pending.rollBack();
            throw e;
        }
        pending.commit(Map.of());
    }

    /** Rows that have their room. */
    private final class Pending implements Transaction.Reservation {
        private final List<NewRow> rows;
        private final boolean joinsTransaction;
        private final Thread pusher = Thread.currentThread();
        private boolean isInserted;

        Pending(List<NewRow> rows, boolean joinsTransaction) {
            this.rows = rows;
            this.joinsTransaction = joinsTransaction;
        }

        @Override
        public void prepare() {
            List<List<NewRow>> parts = ElementTable.statementsOf(rows);
            Sql.Work<Integer> insert = sql -> table.insert(sql, parts);
            backlog.inserting(rows);
            isInserted = true;
            if (!joinsTransaction || poller.database.runInTransaction(insert) == null) {
                poller.database.runForCaller(parts.size() == 1 ? insert : sql -> sql.atomically(insert));
            }
        }

        @Override
        public void commit(Map<ProducerRules, List<Object>> left) {
            backlog.settle(pusher, rows, isInserted, true);
            onCommit.run();
        }

        @Override
        public void rollBack() {
            backlog.settle(pusher, rows, isInserted, false);
        }

        /** The rows share the unknown outcome of their transaction, so nothing is left to hand over. */
        @Override
        public void abandon(Map<ProducerRules, List<Object>> left) {
            rollBack();
        }
    }
}
