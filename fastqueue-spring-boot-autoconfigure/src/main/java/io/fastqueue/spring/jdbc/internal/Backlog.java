package io.fastqueue.spring.jdbc.internal;

import io.fastqueue.Overflow;
import io.fastqueue.QueueStats;
import io.fastqueue.Refusal;
import io.fastqueue.internal.Overdraft;
import io.fastqueue.internal.Transaction;
import io.fastqueue.internal.backend.Throttle;
import java.time.Duration;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import java.util.function.ObjLongConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What this instance knows of a queue's whole backlog, and the limits on it. The monitor guards it, and pushes wait on it
 * for room.
 */
final class Backlog {

    /** An instance asks for a count whenever it has accepted this part of a limit since the last. */
    private static final double SHARE_BETWEEN_COUNTS = 1.0 / 8;

    /** How often a push that waits for room asks for a count, since other instances may be making some. */
    private static final long WAITING_COUNT_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    /** How long a push waits for room that only open transactions can free. One may be waiting for the pusher's locks. */
    private static final long PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(30);

    private record Room(long count, long bytes) {
        static final Room NONE = new Room(0, 0);

        static Room of(List<NewRow> rows, int sign) {
            return new Room(
                    (long) sign * rows.size(),
                    sign * rows.stream().mapToLong(NewRow::size).sum());
        }

        Room plus(Room other) {
            return new Room(count + other.count, bytes + other.bytes);
        }
    }

    private final String name;
    final int capacity;
    final int maxPerKey;
    private final LongSupplier clock;
    private final Runnable requestCount;

    private final Estimate elements = new Estimate();
    private final Estimate bytes = new Estimate();
    private final Estimate delayed = new Estimate();

    /** It is kept only under {@code max-per-key}. */
    private final Map<String, Estimate> byKey = new HashMap<>();

    /** The rows that each thread has reserved room for, also in the transactions that it has suspended. */
    private final Map<Thread, Room> held = new HashMap<>();

    /** The row that each waiting thread wants room for. */
    private final Map<Thread, NewRow> waiting = new HashMap<>();

    private final Map<Refusal, Long> refusals = new EnumMap<>(Refusal.class);
    private long maxBytes;
    private boolean closed;
    private long pushed;
    private long popped;
    private long peak;
    private double acceptedSinceCount;
    private long countBegunAt;

    /** When the last count began that found nothing to do, or null if a later one has found something. */
    private @Nullable Long idleAt;

    private Duration oldestAge = Duration.ZERO;

    Backlog(String name, int capacity, int maxPerKey, LongSupplier clock, Runnable requestCount) {
        this.name = name;
        this.capacity = capacity;
        this.maxPerKey = maxPerKey;
        this.clock = clock;
        this.requestCount = requestCount;
    }

    /**
     * Reserves room for as many of the first rows as fit, and returns their number. If none does, it waits for up to some
     * nanoseconds, and then counts them all as refused.
     *
     * @param overdraft lets the first row in without room, in place of the wait, unless it is null
     */
    synchronized int reserve(List<NewRow> rows, long nanos, boolean inTransaction, @Nullable Overdraft overdraft)
            throws InterruptedException {
        NewRow first = rows.get(0);
        Refusal refusal = whyNot(first);
        try {
            if (isTransient(refusal) && inTransaction && !fitsBeside(Set.of(Thread.currentThread()), first)) {
                throw outgrown("This transaction pushes more than fits in");
            } else if (isTransient(refusal) && overdraft != null && (refusal == Refusal.KEY || !overdraft.isUsedUp())) {
                overdraw(first, overdraft);
                refusal = null;
            } else if (isTransient(refusal)) {
                boolean isStuck = !awaitRoom(first, nanos);
                refusal = whyNot(first);
                if (isStuck && inTransaction) {
                    throw outgrown("Open transactions hold all the room of");
                }
            }
        } finally {
            if (refusal != null) {
                refusals.merge(refusal, (long) rows.size(), Long::sum);
            }
        }
        int count = 0;
        for (; refusal == null && count < rows.size() && (count == 0 || whyNot(rows.get(count)) == null); count++) {
            change(rows.get(count), (total, amount) -> total.reserved += amount);
        }
        if (count > 0) {
            held.merge(Thread.currentThread(), Room.of(rows.subList(0, count), 1), Room::plus);
        }
        return count;
    }

    /** Waits up to some nanoseconds for a row to fit. Returns false if it gives up, because transactions have the room. */
    private synchronized boolean awaitRoom(NewRow row, long nanos) throws InterruptedException {
        long start = System.nanoTime();
        long hopefulAt = clock.getAsLong();
        waiting.put(Thread.currentThread(), row);
        try {
            for (long left = nanos; left > 0 && isTransient(whyNot(row)); left = nanos - (System.nanoTime() - start)) {
                hopefulAt = fitsBeside(held.keySet(), row) ? clock.getAsLong() : hopefulAt;
                if (isDeadlocked(row) || clock.getAsLong() - hopefulAt >= PATIENCE_NANOS) {
                    return false;
                }
                TimeUnit.NANOSECONDS.timedWait(this, Math.min(left, WAITING_COUNT_NANOS));
                requestCount.run();
            }
            return true;
        } finally {
            waiting.remove(Thread.currentThread());
        }
    }

    /** Consumers cannot free what waiting threads hold. If that leaves no room for any of them, one has to give up. */
    private boolean isDeadlocked(NewRow row) {
        return held.containsKey(Thread.currentThread())
                && (!fitsBeside(Set.of(Thread.currentThread()), row)
                        || waiting.values().stream().noneMatch(each -> fitsBeside(waiting.keySet(), each)));
    }

    /** Returns whether a row would fit if the queue had nothing but what some threads hold. */
    private boolean fitsBeside(Set<Thread> threads, NewRow row) {
        Room taken = threads.stream()
                .map(thread -> held.getOrDefault(thread, Room.NONE))
                .reduce(Room.NONE, Room::plus);
        return taken.count < capacity && (maxBytes == 0 || row.size() <= maxBytes - taken.bytes);
    }

    private IllegalStateException outgrown(String problem) {
        return Transaction.outgrown(problem, name, capacity, maxBytes);
    }

    private void overdraw(NewRow row, Overdraft overdraft) {
        Estimate ofKey = byKey.get(row.key());
        if (ofKey != null && !ofKey.hasRoom(1, (long) Overdraft.QUEUE_LIMIT * maxPerKey)) {
            throw Overdraft.keyExceeded(name);
        } else if (fractionOf(slotsTaken(), bytesTaken()) >= Overdraft.QUEUE_LIMIT) {
            throw Overdraft.exceeded(name);
        }
        overdraft.add(this, fractionOf(1, row.size()), () -> {
            try {
                awaitRoom(row, Long.MAX_VALUE);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        });
    }

    /** Returns how much of the tighter bound some rows take, where 1 is all of it. */
    private double fractionOf(long count, long size) {
        return Math.max((double) count / capacity, maxBytes == 0 ? 0 : (double) size / (double) maxBytes);
    }

    private static boolean isTransient(@Nullable Refusal refusal) {
        return refusal != null && refusal != Refusal.CLOSED && refusal != Refusal.OVERSIZED;
    }

    private @Nullable Refusal whyNot(NewRow row) {
        if (closed || (maxBytes > 0 && row.size() > maxBytes)) {
            return closed ? Refusal.CLOSED : Refusal.OVERSIZED;
        }
        Estimate ofKey = byKey.get(row.key());
        if (ofKey != null && !ofKey.hasRoom(1, maxPerKey)) {
            return Refusal.KEY;
        }
        if (!bytes.hasRoom(row.size(), maxBytes)) {
            return Refusal.BYTES;
        }
        return elements.hasRoom(1, capacity) ? null : Refusal.FULL;
    }

    private void change(NewRow row, ObjLongConsumer<Estimate> change) {
        change(row.key(), row.size(), change);
        if (row.isDelayed()) {
            change.accept(delayed, 1);
        }
    }

    /** Applies a change to each total that a row is part of, with the row's amount in that. */
    private void change(@Nullable String key, long size, ObjLongConsumer<Estimate> change) {
        change.accept(elements, 1);
        change.accept(bytes, size);
        if (maxPerKey > 0 && key != null) {
            change.accept(byKey.computeIfAbsent(key, unused -> new Estimate()), 1);
        }
    }

    /** Says that reserved rows are about to be inserted. */
    synchronized void inserting(List<NewRow> rows) {
        rows.forEach(row -> change(row, Estimate::beginChange));
    }

    /** Frees the reservation of rows, which are now in the backlog if they have been {@code committed}. */
    synchronized void settle(Thread pusher, List<NewRow> rows, boolean wereInserted, boolean committed) {
        held.merge(pusher, Room.of(rows, -1), Room::plus);
        held.remove(pusher, Room.NONE);
        for (NewRow row : rows) {
            change(row, (total, amount) -> {
                total.reserved -= amount;
                total.value += committed ? amount : 0;
                total.endChange(wereInserted ? amount : 0);
            });
            acceptedSinceCount += fractionOf(1, row.size());
        }
        pushed += committed ? rows.size() : 0;
        peak = Math.max(peak, elements.value);
        if (acceptedSinceCount >= SHARE_BETWEEN_COUNTS) {
            requestCount.run();
        }
        notifyAll();
    }

    /** Says that a row is finished or has failed for good, which is yet to be written. */
    synchronized void leaving(Row row) {
        popped++;
        change(row.key(), row.size(), (total, amount) -> {
            total.value -= amount;
            total.beginChange(amount);
        });
        notifyAll();
    }

    synchronized void left(Row row) {
        change(row.key(), row.size(), Estimate::endChange);
    }

    /** Counts dead letters that have joined the queue again. The next count finds their rows. */
    synchronized void replayed(int count) {
        pushed += count;
        requestCount.run();
    }

    synchronized void promoted(int count) {
        delayed.value -= count;
    }

    /** Says that rows of a key have been deleted. */
    synchronized void discarded(String key, int readyRows, int delayedRows, long size) {
        popped += readyRows + delayedRows;
        bytes.value -= size;
        elements.value -= readyRows + delayedRows;
        delayed.value -= delayedRows;
        byKey.getOrDefault(key, new Estimate()).value -= readyRows + delayedRows;
        notifyAll();
    }

    synchronized void beginCount() {
        countBegunAt = System.nanoTime();
        acceptedSinceCount = 0;
        Stream.concat(Stream.of(elements, bytes, delayed), byKey.values().stream())
                .forEach(Estimate::beginCount);
    }

    /** Takes the result of a count, and its time in milliseconds since 1970. */
    synchronized void endCount(Census.Total ready, Census.Total later, Map<String, Long> perKey, long now) {
        elements.endCount(ready.count() + later.count());
        bytes.endCount(ready.bytes() + later.bytes());
        delayed.endCount(later.count());
        perKey.keySet().forEach(key -> byKey.computeIfAbsent(key, unused -> new Estimate()));
        byKey.forEach((key, total) -> total.endCount(perKey.getOrDefault(key, 0L)));
        byKey.values().removeIf(Estimate::isUnused);
        long firstDue = Math.min(ready.firstDue(), later.firstDue());
        oldestAge = Duration.ofMillis(now - Math.min(now, firstDue));
        idleAt = ready.count() == 0 && firstDue > now ? countBegunAt : null;
        peak = Math.max(peak, elements.value);
        notifyAll();
    }

    /** Returns whether a count that began after a {@link System#nanoTime()} has found no row that is due. */
    synchronized boolean wasIdleSince(long nanos) {
        return idleAt != null && idleAt - nanos >= 0;
    }

    /** Returns how long the oldest row had been due at the last count. */
    synchronized Duration oldestAge() {
        return oldestAge;
    }

    synchronized void setMaxBytes(long maxBytes) {
        this.maxBytes = maxBytes;
        notifyAll();
    }

    synchronized long maxBytes() {
        return maxBytes;
    }

    synchronized boolean isClosed() {
        return closed;
    }

    synchronized void close() {
        closed = true;
        notifyAll();
    }

    /** Returns the number of rows, with those that pushes have reserved room for. */
    synchronized int slotsTaken() {
        return countOf(elements.value + elements.reserved);
    }

    synchronized long bytesTaken() {
        return Math.max(0, bytes.value + bytes.reserved);
    }

    synchronized QueueStats stats(Overflow overflow, Throttle rate, Duration heldAge) {
        return new QueueStats(
                "jdbc",
                overflow,
                closed,
                capacity,
                countOf(elements.value),
                countOf(peak),
                maxBytes,
                Math.max(0, bytes.value),
                rate.rate(),
                rate.burst(),
                pushed,
                popped,
                0,
                refusals,
                heldAge,
                countOf(delayed.value));
    }

    private static int countOf(long estimate) {
        return (int) Math.max(0, Math.min(estimate, Integer.MAX_VALUE));
    }
}
