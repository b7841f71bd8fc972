package io.fastqueue;

import io.fastqueue.internal.Overdraft;
import io.fastqueue.internal.ProducerRules;
import io.fastqueue.internal.PushJournal;
import io.fastqueue.internal.Transaction;
import io.fastqueue.internal.backend.Stamped;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The elements that open transactions have pushed to one queue. The admission lock guards all of this.
 *
 * <p><b>Room.</b> A push reserves its slot and bytes, so its commit cannot be refused. A commit adds the items and then
 * frees their reservation, so for a moment they count twice. Once there have been reservations, a push is therefore refused
 * only under the lock. A queue that evicts is different: there a reservation would make others evict for an element that
 * may be rolled back, so the room is taken at the commit. In either case, all open transactions together hold no more than
 * the queue can. A close frees all the room, and a later commit hands its items over.
 *
 * <p><b>Crashes.</b> A durable queue has the items in its {@link PushJournal} from before the commit until they are in the
 * store. A crash in between may repeat one as a dead letter, but cannot lose it.
 *
 * <p><b>No endless wait.</b> Consumers cannot free what a transaction holds. If the threads that wait for room hold so
 * much that none of them can go on, the last to begin waiting gives up at once, like the victim of a deadlock. A holder
 * may also wait where we cannot see it, as on a row lock, so any wait for room that only transactions hold is bounded.
 */
final class Reservations {
    /** What {@link #awaitRoom} returns when it gives up. */
    static final long DEADLOCKED = Long.MIN_VALUE;

    private static final long PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(30);
    private static final long LOOK_NANOS = TimeUnit.SECONDS.toNanos(1);

    /** How many items were reserved, and why no more. */
    record Outcome(int count, @Nullable Refusal refusal) {}

    /** An amount of room. Any thread may read it. */
    private static final class Share {
        volatile long slots;
        volatile long bytes;

        @SuppressWarnings("NonAtomicVolatileUpdate") // a shared one is written under the lock
        void add(long moreSlots, long moreBytes) {
            slots += moreSlots;
            bytes += moreBytes;
        }
    }

    /** A thread that holds a share, and waits for room for an item of some size. */
    private record Wait(Share held, long size) {}

    private final String name;
    private final Inlet inlet;
    private final Buffer buffer;
    private final LongSupplier clock;
    private final boolean evicts;
    private final Share all = new Share();
    private final List<Wait> waits = new ArrayList<>();

    /** A thread's share includes that of the transactions which it has suspended. */
    private final Map<Thread, Share> byThread = new HashMap<>();

    private ProducerRules rules = ProducerRules.NONE;
    private volatile boolean everMade;

    Reservations(String name, Inlet inlet, Buffer buffer, LongSupplier clock) {
        this.name = name;
        this.inlet = inlet;
        this.buffer = buffer;
        this.clock = clock;
        this.evicts = buffer.evicts;
    }

    void setRules(ProducerRules rules) {
        this.rules = rules;
    }

    /** Returns whether transactions can keep room from a push that is outside them. */
    boolean mayTakeRoom() {
        return rules.transactions() != null && !evicts;
    }

    /** Returns the overdraft of the current thread, or null if it may wait for room where it is. */
    @Nullable
    Overdraft overdraft() {
        return evicts ? null : rules.overdraft().get();
    }

    /** Says that room is about to be reserved, by a transaction or a delayed push. */
    void noteMade() {
        if (!everMade) {
            everMade = true;
        }
    }

    boolean wereEverMade() {
        return everMade;
    }

    /** Returns how many of the store's reserved slots are ours. The caller has the lock. */
    long slotsTaken() {
        return takesRoom() ? all.slots : 0;
    }

    /** Returns how many of the used bytes are ours. The caller has the lock. */
    long bytesTaken() {
        return takesRoom() ? all.bytes : 0;
    }

    private boolean takesRoom() {
        return !evicts && !buffer.store.isClosed();
    }

    /** Frees all the room. The caller has the lock, and has just closed the store. */
    void close() {
        if (!evicts) {
            free(all.slots, all.bytes);
        }
    }

    private void free(long slots, long bytes) {
        buffer.store.reserve((int) -slots);
        buffer.bytes.release(bytes);
    }

    /** Throws if the current thread's transactions would hold more than the empty queue can, with some more items. */
    void requireFit(int count, long @Nullable [] sizes) {
        Share wanted = locked(this::copyOfOwnShare);
        for (int i = 0; i < count && !buffer.store.isClosed(); i++) {
            long size = sizes == null ? 0 : sizes[i];
            if (buffer.isOversized(size)) {
                return; // the push stops there
            }
            Refusal refusal = whyNotBeside(wanted, size);
            if (refusal != null) {
                inlet.recordOutcome(refusal, count);
                throw outgrown("This transaction pushes more than fits in");
            }
            wanted.add(1, size);
        }
    }

    IllegalStateException outgrown(String problem) {
        return Transaction.outgrown(problem, name, buffer.capacity, buffer.bytes.maxBytes());
    }

    IllegalStateException overdrawn() {
        return Overdraft.exceeded(name);
    }

    IllegalStateException keyOverdrawn() {
        return Overdraft.keyExceeded(name);
    }

    private Share copyOfOwnShare() {
        Share copy = new Share();
        Share own = byThread.get(Thread.currentThread());
        if (own != null) {
            copy.add(own.slots, own.bytes);
        }
        return copy;
    }

    /** Returns why an item would not fit in a queue that holds a share and nothing else, or null if it would. */
    private @Nullable Refusal whyNotBeside(Share share, long size) {
        long maxBytes = buffer.bytes.maxBytes();
        if (share.slots >= buffer.capacity) {
            return Refusal.FULL;
        }
        return maxBytes > 0 && size > 0 && size > maxBytes - share.bytes ? Refusal.BYTES : null;
    }

    /**
     * Reserves room for as many items as fit, from an index on, and adds them to a transaction. The caller has the lock.
     *
     * @param insists whether the items may count on room that their commit makes by evicting, or else on an overdraft
     */
    Outcome reserve(Transaction transaction, Object[] items, long @Nullable [] sizes, int from, boolean insists) {

        noteMade();
        Pending pending = new Pending();
        Refusal refusal = null;
        int end = from;
        boolean enlisted = false;
        try {
            for (; end < items.length; end++) {
                long size = sizes == null ? 0 : sizes[end];
                refusal = inlet.whyNotKey(items[end], insists);
                if (refusal == null) {
                    refusal = evicts
                            ? whyNotAtCommit(size, insists)
                            : insists ? inlet.overdraw(null, size) : inlet.admit(null, size);
                }
                if (refusal != null) {
                    break;
                }
                pending.count(size);
                Stamped.count(items[end], 1);
            }
            if (end > from) {
                pending.items = Arrays.copyOfRange(items, from, end);
                pending.sizes = sizes == null ? null : Arrays.copyOfRange(sizes, from, end);
                transaction.add(pending);
                enlisted = true;
            }
        } finally {
            if (!enlisted) {
                pending.release();
                uncount(items, from, end);
            }
        }
        return new Outcome(end - from, refusal);
    }

    private static void uncount(Object[] items, int from, int to) {
        for (int i = from; i < to; i++) {
            Stamped.count(items[i], -1);
        }
    }

    private @Nullable Refusal whyNotAtCommit(long size, boolean mayEvict) {
        if (buffer.store.isClosed() || buffer.isOversized(size)) {
            return inlet.whyNoBytes(size);
        }
        Share ahead = new Share();
        ahead.add(all.slots, all.bytes);
        if (!mayEvict) {
            ahead.add(buffer.size(), buffer.bytesUsed());
        } else {
            ahead.add(buffer.delays.size(), buffer.delays.bytes());
        }
        return whyNotBeside(ahead, size);
    }

    /** Waits as {@link Inlet#awaitRoom} does, but not for ever for room that only transactions hold. */
    long awaitRoom(long size, long timeoutNanos, BooleanSupplier attempt) throws InterruptedException {
        Wait wait = new Wait(locked(this::copyOfOwnShare), size);
        if (wait.held.slots == 0) {
            return awaitPatiently(size, timeoutNanos, attempt);
        }
        try {
            boolean deadlocked = locked(() -> {
                waits.add(wait);
                return whyNotBeside(wait.held, size) != null || noWaitCanEnd();
            });
            return deadlocked ? DEADLOCKED : awaitPatiently(size, timeoutNanos, attempt);
        } finally {
            inlet.admission.lock();
            waits.remove(wait);
            inlet.admission.unlock();
        }
    }

    private boolean noWaitCanEnd() {
        Share held = new Share();
        waits.forEach(wait -> held.add(wait.held.slots, wait.held.bytes));
        return waits.stream().allMatch(wait -> whyNotBeside(held, wait.size) != null);
    }

    /** Like {@link Buffer#pushNeedNotWait}, but also counts the room that is only promised. It needs no lock. */
    private boolean pushNeedNotWait(long size) {
        return evicts ? !Inlet.isTransient(whyNotAtCommit(size, false)) : buffer.pushNeedNotWait(size);
    }

    private long awaitPatiently(long size, long timeoutNanos, BooleanSupplier attempt) throws InterruptedException {
        long start = System.nanoTime();
        long hopefulAt = clock.getAsLong();
        for (long left = timeoutNanos; left > 0; left = timeoutNanos - (System.nanoTime() - start)) {
            if (inlet.retry(() -> pushNeedNotWait(size), Math.min(left, LOOK_NANOS), attempt) > 0) {
                return Math.max(1, timeoutNanos - (System.nanoTime() - start));
            }
            long now = clock.getAsLong();
            if (locked(() -> whyNotBeside(all, size) == null)) {
                hopefulAt = now;
            } else if (now - hopefulAt >= PATIENCE_NANOS) {
                return DEADLOCKED;
            }
        }
        return 0;
    }

    <R extends @Nullable Object> R locked(Supplier<R> section) {
        inlet.admission.lock();
        try {
            return section.get();
        } finally {
            inlet.admission.unlock();
        }
    }

    /** The items that one attempt has reserved room for. */
    private final class Pending implements Transaction.Reservation {
        private final Thread thread = Thread.currentThread();
        private final Share ofThread = byThread.computeIfAbsent(thread, unused -> new Share());
        private int slots;
        private long bytes;
        private Object[] items = {};
        private long @Nullable [] sizes;
        private PushJournal.Entry journaled = PushJournal.Entry.NONE;

        void count(long size) {
            slots++;
            bytes += size;
            all.add(1, size);
            ofThread.add(1, size);
        }

        /** Gives the room back. The caller has the lock. */
        void release() {
            if (takesRoom()) {
                free(slots, bytes);
            }
            forget();
        }

        private void forget() {
            all.add(-slots, -bytes);
            ofThread.add(-slots, -bytes);
            if (ofThread.slots == 0) {
                byThread.remove(thread);
            }
        }

        @Override
        public void prepare() {
            try {
                journaled = rules.journal().write(items, sizes);
            } catch (IllegalStateException e) {
                inlet.recordOutcome(buffer.store.isClosed() ? Refusal.CLOSED : Refusal.STORAGE, slots);
                throw e;
            }
        }

        @Override
        public void rollBack() {
            releaseAndSignal();
            journaled.rolledBack();
        }

        private void releaseAndSignal() {
            inlet.admission.lock();
            release();
            inlet.admission.unlock();
            uncount(items, 0, slots);
            buffer.producers.signal();
        }

        @Override
        public void abandon(Map<ProducerRules, List<Object>> left) {
            releaseAndSignal();
            journaled.inDoubt();
            leave(0, left);
        }

        private void leave(int from, Map<ProducerRules, List<Object>> left) {
            left.computeIfAbsent(rules, unused -> new ArrayList<>())
                    .addAll(Arrays.asList(items).subList(from, slots));
        }

        @Override
        public void commit(Map<ProducerRules, List<Object>> left) {
            int added = 0;
            Refusal refusal;
            inlet.admission.lock();
            try {
                added = buffer.store.isClosed() ? 0 : addToStore();
                refusal = added == slots ? null : inlet.whyNoSlot();
            } finally {
                forget();
                inlet.admission.unlock();
            }
            buffer.consumers.signal();
            buffer.producers.signal();
            uncount(items, added, slots);
            journaled.committed(added);
            if (!inlet.recordOutcome(refusal, slots - added)) {
                leave(added, left);
            }
        }

        /** Returns how many items the store has taken. That is all, unless memory or disk space has run out. */
        private int addToStore() {
            int reserved = evicts ? 0 : slots;
            long acquired = evicts ? 0 : bytes;
            try {
                for (; reserved < slots; reserved++) {
                    long size = sizeWithin(reserved, acquired);
                    if (inlet.admit(null, size) != null && inlet.evictFor(null, size) != null) {
                        return 0;
                    }
                    acquired += size;
                }
                if (inlet.waitsOutside(items[0])) { // a delayed push has one item
                    inlet.delay(items[0], acquired);
                    reserved = 0;
                    acquired = 0;
                    return 1;
                }
                int added = buffer.store.offerReserved(items, sizes);
                for (int i = 0; sizes != null && i < added; i++) {
                    acquired -= sizes[i]; // they belong to the item now
                }
                return added;
            } catch (OutOfMemoryError e) {
                return 0;
            } finally {
                free(reserved, acquired);
            }
        }

        /** Returns an item's size. That becomes 0 if the budget has been lowered, and has no room for it beside the others. */
        private long sizeWithin(int index, long others) {
            if (sizes != null && buffer.isOversized(others + sizes[index])) {
                sizes[index] = 0;
            }
            return sizes == null ? 0 : sizes[index];
        }
    }
}
