package io.fastqueue.spring.jdbc.internal;

import static io.fastqueue.spring.jdbc.internal.ElementTable.DEAD;

import io.fastqueue.worker.DeadLetter;
import io.fastqueue.worker.DeadLetters;
import io.fastqueue.worker.RecordedException;
import io.fastqueue.worker.internal.deadletter.DeadLetterBounds;
import io.fastqueue.worker.internal.deadletter.DeadLetterEntry;
import io.fastqueue.worker.internal.deadletter.DeadLetterService;
import io.fastqueue.worker.internal.deadletter.DeadLetterStore;
import io.fastqueue.worker.internal.deadletter.DeadLetterSummary;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The dead letters of one queue, which are rows that any instance may change. The index catches up with the table before each
 * request, and whenever the census finds a change. A handle is the length of the row's body.
 */
final class TableDeadLetters implements DeadLetterStore<Long> {

    /** About what an entry of the index takes of the heap. */
    private static final long ENTRY_BYTES = 256;

    /** The length of the bodies in one list. Their elements take room too. */
    private static final long MAX_LISTED_BYTES = DeadLetterBounds.MAX_HEAP_BYTES / 2;

    final DeadLetterBounds bounds;
    final DeadLetterService<Long> service;
    private final TableQueue<?> queue;
    private final ElementTable table;
    private final RowFormat format;
    private final Poller poller;

    /** How many dead letters have been written here, and still count as on their way since the index lacks them. */
    private final AtomicInteger written = new AtomicInteger();

    // The monitor guards these.
    private Set<Long> indexed = new HashSet<>();
    private Census.Total counted = Census.Total.NONE;

    TableDeadLetters(TableQueue<?> queue, ElementTable table, RowFormat format, Poller poller) {
        this.queue = queue;
        this.table = table;
        this.format = format;
        this.poller = poller;
        this.bounds = new DeadLetterBounds(
                "Queue '" + table.queue + "'", queue::maxBytes, DeadLetters.DEFAULT_CAPACITY, poller::wake);
        this.service = new DeadLetterService<>(this, bounds);
    }

    void expectOne() {
        bounds.addUnwritten(1);
    }

    void oneWritten() {
        written.incrementAndGet();
    }

    /** Follows what the census has counted, and drops the dead letters that are too many. */
    synchronized void catchUp(Census.Total total) {
        if (!total.equals(counted) || total.count() != indexed.size() || written.get() > 0) {
            index();
            counted = total;
        }
        bounds.addLost(service.dropSurplus(0));
    }

    private void index() {
        int arrived = written.get();
        String query = "SELECT id, failed_at, error_class, size, stages, OCTET_LENGTH(body) FROM " + table.name
                + " WHERE state = " + DEAD + " AND queue = ?";
        Set<Long> present = new HashSet<>();
        for (DeadLetterEntry<Long> entry : poller.request(sql -> sql.query(query, this::entryOf, table.queue))) {
            present.add(entry.id());
            if (!indexed.remove(entry.id())) {
                service.added(entry);
            }
        }
        indexed.forEach(service::removed);
        indexed = present;
        written.addAndGet(-arrived);
        bounds.addUnwritten(-arrived);
    }

    private DeadLetterEntry<Long> entryOf(ResultSet row) throws SQLException {
        Set<String> stages = ElementTable.stagesOf(row.getString(5));
        return new DeadLetterEntry<>(
                row.getLong(1),
                row.getLong(2),
                row.getString(3),
                row.getLong(4),
                ENTRY_BYTES,
                () -> bounds.mayDrop(stages),
                row.getLong(6));
    }

    @Override
    public <R> R exclusively(Supplier<R> request) {
        poller.request(sql -> queue.reader.outcomes.writeChanges(sql));
        synchronized (this) {
            index();
            return request.get();
        }
    }

    @Override
    public List<DeadLetterSummary> describe(List<DeadLetterEntry<Long>> entries) {
        return select(entries, "", this::summaryOf);
    }

    @Override
    public List<DeadLetter<Object>> read(List<DeadLetterEntry<Long>> entries) {
        int count = 0;
        for (long bytes = 0; count < entries.size() && bytes < MAX_LISTED_BYTES; count++) {
            bytes += entries.get(count).handle();
        }
        return select(
                entries.subList(0, count),
                ", body",
                row -> summaryOf(row).withElement(format.elementOrBytes(row.getBytes(10))));
    }

    private <R> List<R> select(List<DeadLetterEntry<Long>> entries, String moreColumns, Sql.Mapper<R> mapper) {
        Map<Long, R> found = new HashMap<>();
        for (List<DeadLetterEntry<Long>> batch : Sql.batchesOf(entries, ElementTable.BATCH)) {
            String query = "SELECT id, failed_at, stage, attempts, error_class, error_message, context,"
                    + " cause_class, cause_message" + moreColumns
                    + " FROM " + table.name + " WHERE " + conditionOf(batch);
            poller.request(sql -> sql.query(query, row -> Map.entry(row.getLong(1), mapper.map(row))))
                    .forEach(entry -> found.put(entry.getKey(), entry.getValue()));
        }
        return entries.stream()
                .map(entry -> found.get(entry.id()))
                .filter(Objects::nonNull)
                .toList();
    }

    private DeadLetterSummary summaryOf(ResultSet row) throws SQLException {
        String causeClass = row.getString(8);
        RecordedException cause =
                causeClass == null ? null : new RecordedException(causeClass, ElementTable.textOf(row.getBytes(9)));
        return new DeadLetterSummary(
                row.getLong(1),
                Instant.ofEpochMilli(row.getLong(2)),
                row.getString(3),
                row.getInt(4),
                new RecordedException(row.getString(5), ElementTable.textOf(row.getBytes(6)), cause),
                format.contextOf(row.getBytes(7)));
    }

    @Override
    public List<DeadLetterEntry<Long>> replay(List<DeadLetterEntry<Long>> entries) {
        List<DeadLetterEntry<Long>> replayed = remove(entries, Long.toString(poller.now()));
        queue.expectRows();
        queue.backlog.replayed(replayed.size());
        return replayed;
    }

    @Override
    public List<DeadLetterEntry<Long>> discard(List<DeadLetterEntry<Long>> entries) {
        return remove(entries, null);
    }

    /** See {@link ElementTable#remove}. */
    private List<DeadLetterEntry<Long>> remove(List<DeadLetterEntry<Long>> entries, @Nullable String readySince) {
        Set<Long> removed = new HashSet<>();
        for (List<DeadLetterEntry<Long>> batch : Sql.batchesOf(entries, ElementTable.BATCH)) {
            removed.addAll(poller.request(sql -> table.remove(sql, conditionOf(batch), readySince)));
        }
        removed.forEach(service::removed);
        indexed.removeAll(removed);
        bounds.update();
        return entries.stream().filter(entry -> removed.contains(entry.id())).toList();
    }

    private static String conditionOf(List<DeadLetterEntry<Long>> entries) {
        return "state = " + DEAD + " AND id IN "
                + Sql.listOf(entries.stream().map(DeadLetterEntry::id).toList());
    }
}
