package io.fastqueue;

import io.fastqueue.internal.Backoff;
import io.fastqueue.internal.Evictable;
import io.fastqueue.internal.Mutex;
import io.fastqueue.internal.Overdraft;
import io.fastqueue.internal.Store;
import io.fastqueue.internal.Waiter;
import io.fastqueue.internal.Waiters;
import io.fastqueue.internal.backend.Envelope;
import io.fastqueue.internal.backend.Stamped;
import io.fastqueue.limit.ByteLimiter;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The producers' half of a queue: admits items by slots and bytes, evicts, waits for room and counts refusals.
 *
 * <p>An item of size 0 goes straight to the store. A measured one needs a slot and bytes together, and takes both under the
 * admission lock: without it, bytes held for an item that then finds no slot would get a neighbour refused. Evicting and
 * closing take the same lock, so nothing is evicted for an item that a close then refuses. Consumers never take it.
 */
@SuppressWarnings("EnumOrdinal")
final class Inlet {

    private static final Refusal[] REASONS = Refusal.values();

    final Buffer buffer;
    final Reservations reservations;
    final Mutex admission;
    private final Store store;
    private final ByteLimiter bytes;
    private final Waiters producers;
    private final Waiters consumers;
    private final LongAdder[] refusals =
            Stream.generate(LongAdder::new).limit(REASONS.length).toArray(LongAdder[]::new);

    /** Guarded by the admission lock. */
    private long evicted;

    /** The most that was ever reported as popped. Guarded by the admission lock. */
    private long popped;

    /** Takes the {@code clock} by which a wait for room that transactions hold is given up. */
    Inlet(String name, Buffer buffer, LongSupplier clock) {
        this.reservations = new Reservations(name, this, buffer, clock);
        this.buffer = buffer;
        this.admission = buffer.admission;
        this.store = buffer.store;
        this.bytes = buffer.bytes;
        this.producers = buffer.producers;
        this.consumers = buffer.consumers;
    }

    /** Adds an item, waiting up to a timeout for room. */
    boolean put(Object item, long size, long timeoutNanos) throws InterruptedException {
        Refusal refusal = offer(item, size);
        if (isTransient(refusal) && timeoutNanos == Waiters.FOREVER && reservations.overdraft() != null) {
            refusal = reservations.<@Nullable Refusal>locked(() -> overdraw(item, size));
            consumers.signal();
        }
        if (!isTransient(refusal) || timeoutNanos <= 0) {
            return recordOutcome(refusal, 1);
        }
        @Nullable Refusal[] last = {refusal};
        try {
            awaitRoom(size, timeoutNanos, () -> {
                last[0] = offer(item, size);
                return !isTransient(last[0]);
            });
        } catch (InterruptedException e) {
            recordOutcome(last[0], 1);
            throw e;
        }
        return recordOutcome(last[0], 1);
    }

    /** Adds an item if it fits now. */
    boolean put(Object item, long size) {
        Refusal refusal = offer(item, size);
        if (refusal == Refusal.FULL) {
            store.slipBehindConsumers(); // a caller that tries again at once would otherwise stay on their heels
        }
        return recordOutcome(refusal, 1);
    }

    /** Adds an item, evicting the oldest until it fits. */
    boolean putEvicting(Object item, long size) {
        Refusal refusal;
        admission.lock();
        try {
            refusal = admit(item, size);
            if (evictionCanEnd(refusal)) {
                refusal = evictFor(item, size);
            }
        } finally {
            admission.unlock();
        }
        producers.signal();
        consumers.signal();
        return recordOutcome(refusal, 1);
    }

    /** Evicts until an item is {@linkplain #admit admitted}. The caller holds the admission lock. */
    @Nullable
    Refusal evictFor(@Nullable Object item, long size) {
        if (buffer.delays.size() >= buffer.capacity) { // delayed elements are never evicted
            return Refusal.FULL;
        } else if (size > 0 && buffer.isOversized(buffer.delays.bytes() + size)) {
            return Refusal.BYTES;
        } else if (item != null && !store.couldHold(item)) {
            return Refusal.STORAGE;
        }
        for (int round = 0; ; ) {
            // Held elements are the oldest. Workers take the holder's lock before the eviction lock, so this must too.
            Object oldest = buffer.held.evictOldest();
            buffer.evictionLock.lock();
            try {
                if (oldest == null) {
                    long removed = store.removed();
                    Refusal refusal = admit(item, size);
                    if (!evictionCanEnd(refusal) || (refusal == Refusal.STORAGE && store.size() == 0)) {
                        return refusal;
                    }
                    oldest = store.pollAt(removed); // none if a consumer has popped since the attempt
                    Stamped.count(oldest, -1);
                }
            } finally {
                buffer.evictionLock.unlock();
            }
            if (oldest == null && store.size() == 0 && store.reserved() <= buffer.delays.size()) {
                return admit(item, size); // all that was left has turned out to be delayed
            } else if (oldest == null) {
                Backoff.pause(round++);
            } else {
                evicted++;
                if (oldest instanceof Envelope envelope) {
                    envelope.acknowledge();
                }
                if (Envelope.elementOf(oldest) instanceof Evictable evictable) {
                    evictable.evicted();
                }
            }
            Refusal refusal = admit(item, size);
            if (!evictionCanEnd(refusal)) {
                return refusal;
            }
        }
    }

    /**
     * A file is freed only when all its elements have gone, and delayed ones stay. So while there are any, one push could
     * evict all the others and still find no disk space.
     */
    private boolean evictionCanEnd(@Nullable Refusal refusal) {
        return isTransient(refusal) && (refusal != Refusal.STORAGE || buffer.delays.size() == 0);
    }

    /** Makes one attempt, and returns null if the item is in. */
    private @Nullable Refusal offer(Object item, long size) {
        if (size == 0 && !needsLock(item)) {
            if (store.offer(item, 0)) {
                consumers.signal();
                return null;
            }
            if (!reservations.wereEverMade()) {
                return whyNoSlot();
            }
        }
        Refusal refusal;
        admission.lock();
        try {
            refusal = admit(item, size);
        } finally {
            admission.unlock();
        }
        signalAfter(refusal == null, refusal);
        return refusal;
    }

    /** Returns whether an item is delayed or counts against a key's limit, so that only {@link #admit} may add it. */
    static boolean needsLock(Object item) {
        return item instanceof Stamped stamped && (stamped.clock != null || stamped.limit != null);
    }

    /**
     * Returns why an item's key keeps it out, or null if it does not. The caller holds the admission lock.
     *
     * @param insists whether the key may exceed its limit by the thread's {@link Overdraft}
     */
    @Nullable
    Refusal whyNotKey(@Nullable Object item, boolean insists) {
        if (!(item instanceof Stamped stamped) || stamped.hasRoom(1) || store.isClosed()) {
            return null;
        }
        Overdraft overdraft = insists ? reservations.overdraft() : null;
        if (overdraft == null) {
            return Refusal.KEY;
        } else if (!stamped.hasRoom(Overdraft.QUEUE_LIMIT)) {
            recordOutcome(Refusal.KEY, 1);
            throw reservations.keyOverdrawn();
        }
        overdraft.add(
                List.of(this, stamped.countedAs),
                0,
                () -> awaitWithoutTaking(producersOf(stamped), () -> keyNeedNotWait(stamped)));
        return null;
    }

    private boolean keyNeedNotWait(Stamped item) {
        return item.hasRoom(1) || store.isClosed();
    }

    private static Waiters producersOf(Stamped item) {
        return Objects.requireNonNull(item.limit).producers;
    }

    /** Returns whether an item is to wait in memory, outside the store. */
    boolean waitsOutside(@Nullable Object item) {
        return item instanceof Stamped stamped && stamped.clock != null && buffer.delays instanceof MemoryDelays;
    }

    /** Has such an item take over a slot and bytes that are reserved. The caller holds the admission lock. */
    void delay(Object item, long size) {
        reservations.noteMade();
        ((MemoryDelays) buffer.delays).add((Stamped) item, size);
    }

    /** Takes bytes and a slot, or neither. Without an item, it reserves them. The caller holds the admission lock. */
    @Nullable
    Refusal admit(@Nullable Object item, long size) {
        Refusal byKey = whyNotKey(item, false);
        return byKey != null ? byKey : takeRoom(item, size);
    }

    private @Nullable Refusal takeRoom(@Nullable Object item, long size) {
        if (size > 0 && !buffer.tryAcquire(size)) {
            return whyNoBytes(size);
        }
        boolean reserved = false;
        boolean stored = false;
        try {
            if (item == null || waitsOutside(item)) {
                reserved = store.tryReserve();
                if (reserved && item != null) {
                    delay(item, size);
                }
                stored = reserved;
            } else {
                stored = store.offer(item, size);
            }
        } finally {
            if (!stored) {
                bytes.release(size);
            }
            if (!stored && reserved) { // memory has run out
                store.reserve(-1);
            }
        }
        if (stored) {
            Stamped.count(item, 1);
        }
        return stored ? null : whyNoSlot();
    }

    /** Like {@link #admit}, but may exceed the bounds by the thread's {@link Overdraft}. The caller holds the admission lock. */
    @Nullable
    Refusal overdraw(@Nullable Object item, long size) {
        Refusal byKey = whyNotKey(item, true);
        Refusal refusal = byKey != null ? byKey : takeRoom(item, size);
        Overdraft overdraft = isTransient(refusal) && !store.isObstructed() ? reservations.overdraft() : null;
        if (overdraft == null || overdraft.isUsedUp()) {
            return refusal;
        }
        if (buffer.fractionOf((long) store.size() + store.reserved(), buffer.bytesUsed()) >= Overdraft.QUEUE_LIMIT) {
            recordOutcome(refusal, 1);
            throw reservations.overdrawn();
        }
        overdraft.add(
                this,
                buffer.fractionOf(1, size),
                () -> awaitWithoutTaking(producers, () -> buffer.pushNeedNotWait(size)));
        bytes.forceAcquire(size);
        if (item == null) {
            store.reserve(1);
        } else if (waitsOutside(item)) {
            delay(item, size);
            store.reserve(1);
        } else if (store.offerReserved(new Object[] {item}, size == 0 ? null : new long[] {size}) == 0) {
            bytes.release(size);
            return whyNoSlot();
        }
        Stamped.count(item, 1);
        return null;
    }

    private static void awaitWithoutTaking(Waiters waiters, BooleanSupplier hasRoom) {
        try {
            retry(waiters, hasRoom, Waiters.FOREVER, hasRoom);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    void signalAfter(boolean added, @Nullable Refusal refusal) {
        if (added) {
            consumers.signal();
        }
        if (refusal == Refusal.FULL) {
            producers.signal(); // a pop may have woken nobody, because this push briefly had the bytes
        }
    }

    Refusal whyNoSlot() {
        return store.isClosed() ? Refusal.CLOSED : store.isObstructed() ? Refusal.STORAGE : Refusal.FULL;
    }

    Refusal whyNoBytes(long size) {
        return store.isClosed() ? Refusal.CLOSED : buffer.isOversized(size) ? Refusal.OVERSIZED : Refusal.BYTES;
    }

    /** Returns whether making room would end a refusal. */
    static boolean isTransient(@Nullable Refusal refusal) {
        return refusal == Refusal.FULL || refusal == Refusal.BYTES || refusal == Refusal.STORAGE;
    }

    /**
     * Repeats an attempt whenever there may be room for an item, until it returns true or time is up. Returns the
     * nanoseconds left, or {@link Reservations#DEADLOCKED}.
     */
    long awaitRoom(long size, long timeoutNanos, BooleanSupplier attempt) throws InterruptedException {
        return reservations.mayTakeRoom()
                ? reservations.awaitRoom(size, timeoutNanos, attempt)
                : retry(() -> buffer.pushNeedNotWait(size), timeoutNanos, attempt);
    }

    /** The plain wait of {@link #awaitRoom}. Returns 0 only if time is up. */
    long retry(BooleanSupplier needNotWait, long timeoutNanos, BooleanSupplier attempt) throws InterruptedException {
        return retry(producers, needNotWait, timeoutNanos, attempt);
    }

    private static long retry(Waiters waiters, BooleanSupplier needNotWait, long timeoutNanos, BooleanSupplier attempt)
            throws InterruptedException {
        Waiter waiter = waiters.begin(timeoutNanos, () -> needNotWait.getAsBoolean() ? 0 : Waiters.FOREVER);
        return waiter.retry(attempt) ? Math.max(1, waiter.remaining()) : 0;
    }

    /** Like {@link #awaitRoom}, for room under an item's key. */
    long awaitKey(Stamped item, long timeoutNanos, BooleanSupplier attempt) throws InterruptedException {
        return retry(producersOf(item), () -> keyNeedNotWait(item), timeoutNanos, attempt);
    }

    /** Counts a refusal if there is one, and returns whether there was none. */
    boolean recordOutcome(@Nullable Refusal refusal, int elements) {
        if (refusal != null) {
            refusals[refusal.ordinal()].add(elements);
        }
        return refusal == null;
    }

    /** Changes the budget between admissions, so that nothing is evicted for an item that it then makes oversized. */
    void setMaxBytes(long maxBytes) {
        admission.lock();
        try {
            bytes.setMaxBytes(maxBytes);
        } finally {
            admission.unlock();
        }
    }

    void close() {
        admission.lock();
        try {
            if (!store.isClosed()) {
                store.close();
                reservations.close();
            }
        } finally {
            admission.unlock();
        }
    }

    Map<Refusal, Long> refusals() {
        Map<Refusal, Long> counts = new EnumMap<>(Refusal.class);
        for (Refusal reason : REASONS) {
            counts.put(reason, refusals[reason.ordinal()].sum());
        }
        return counts;
    }

    /**
     * Returns where the pushed elements are, which leaves out those of open transactions. It locks, since a read during an
     * eviction would count that element as popped.
     */
    Counts counts() {
        admission.lock();
        try {
            // An element that was reported as popped counts as queued again while it waits for a retry. The counter
            // must not fall, so it stands still until later pops have made up for that.
            long held = store.reserved() - reservations.slotsTaken();
            long bypassed = buffer.delays instanceof MemoryDelays delays ? delays.bypassed() : 0;
            popped = Math.max(popped, store.removed() + bypassed - held - evicted);
            int size = (int) Math.min(buffer.maxSize, store.size() + held);
            return new Counts(
                    store.added() + bypassed,
                    popped,
                    evicted,
                    size,
                    Math.min(size, buffer.delays.size()),
                    buffer.bytesUsed() - reservations.bytesTaken());
        } finally {
            admission.unlock();
        }
    }

    record Counts(long pushed, long popped, long evicted, int size, int delayed, long bytes) {}
}
