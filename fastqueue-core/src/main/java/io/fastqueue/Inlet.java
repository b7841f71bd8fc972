package io.fastqueue;

import io.fastqueue.internal.Backoff;
import io.fastqueue.internal.Envelope;
import io.fastqueue.internal.Evictable;
import io.fastqueue.internal.Mutex;
import io.fastqueue.internal.OutOfLine;
import io.fastqueue.internal.Store;
import io.fastqueue.internal.Waiter;
import io.fastqueue.internal.Waiters;
import io.fastqueue.limit.ByteLimiter;
import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;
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

    private final Buffer buffer;
    private final Store store;
    private final ByteLimiter bytes;
    private final Waiters producers;
    private final Waiters consumers;
    private final Mutex admission = new Mutex();
    private final LongAdder[] refusals =
            Stream.generate(LongAdder::new).limit(REASONS.length).toArray(LongAdder[]::new);

    /** Guarded by the admission lock. */
    private long evicted;

    /** The most that was ever reported as popped. Guarded by the admission lock. */
    private long popped;

    Inlet(Buffer buffer) {
        this.buffer = buffer;
        this.store = buffer.store;
        this.bytes = buffer.bytes;
        this.producers = buffer.producers;
        this.consumers = buffer.consumers;
    }

    /** Adds an item, waiting up to a timeout for room. */
    boolean put(Object item, long size, long timeoutNanos) throws InterruptedException {
        Refusal refusal = offer(item, size);
        if (!isTransient(refusal) || timeoutNanos <= 0) {
            return recordOutcome(refusal, 1);
        }
        @Nullable Refusal[] last = {refusal};
        try {
            awaitRoom(size, timeoutNanos).retry(() -> {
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
            if (isTransient(refusal)) {
                refusal = evictFor(item, size);
            }
        } finally {
            admission.unlock();
        }
        producers.signal();
        consumers.signal();
        return recordOutcome(refusal, 1);
    }

    private @Nullable Refusal evictFor(Object item, long size) {
        for (int round = 0; ; ) {
            // Held elements are the oldest. Workers take the holder's lock before the eviction lock, so this must too.
            Object oldest = buffer.held.evictOldest();
            buffer.evictionLock.lock();
            try {
                if (oldest == null) {
                    long removed = store.removed();
                    Refusal refusal = admit(item, size);
                    if (!isTransient(refusal)) {
                        return refusal;
                    }
                    oldest = store.pollAt(removed); // none if a consumer has popped since the attempt
                }
            } finally {
                buffer.evictionLock.unlock();
            }
            if (oldest == null) {
                Backoff.pause(round++);
            } else {
                evicted++;
                if (Envelope.elementOf(oldest) instanceof Evictable evictable) {
                    evictable.evicted();
                }
            }
            Refusal refusal = admit(item, size);
            if (!isTransient(refusal)) {
                return refusal;
            }
        }
    }

    /**
     * Returns a bulk push that has not begun.
     *
     * @param sizes from {@link SizeBuffers}, or null if the items are not measured
     * @param totalBytes their sum, or a negative number if that may have overflowed
     */
    BulkPush bulkPush(Object[] items, long @Nullable [] sizes, long totalBytes) {
        return new BulkPush(items, sizes, totalBytes);
    }

    /** Makes one attempt, and returns null if the item is in. */
    private @Nullable Refusal offer(Object item, long size) {
        if (size == 0) {
            if (!store.offer(item, 0)) {
                return whyNoSlot();
            }
            consumers.signal();
            return null;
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

    /** Takes bytes and a slot, or neither. The caller holds the admission lock. */
    private @Nullable Refusal admit(Object item, long size) {
        if (size > 0 && !buffer.tryAcquire(size)) {
            return whyNoBytes(size);
        }
        boolean stored = false;
        try {
            stored = store.offer(item, size);
        } finally {
            if (!stored) {
                bytes.release(size);
            }
        }
        return stored ? null : whyNoSlot();
    }

    private void signalAfter(boolean added, @Nullable Refusal refusal) {
        if (added) {
            consumers.signal();
        }
        if (refusal == Refusal.FULL) {
            producers.signal(); // a pop may have woken nobody, because this push briefly had the bytes
        }
    }

    private Refusal whyNoSlot() {
        return store.isClosed() ? Refusal.CLOSED : Refusal.FULL;
    }

    private Refusal whyNoBytes(long size) {
        return store.isClosed() ? Refusal.CLOSED : buffer.isOversized(size) ? Refusal.OVERSIZED : Refusal.BYTES;
    }

    /** Returns whether making room would end a refusal. */
    private static boolean isTransient(@Nullable Refusal refusal) {
        return refusal == Refusal.FULL || refusal == Refusal.BYTES;
    }

    private Waiter awaitRoom(long size, long timeoutNanos) {
        return producers.begin(timeoutNanos, () -> buffer.pushNeedNotWait(size) ? 0 : Waiters.FOREVER);
    }

    /** Counts a refusal if there is one, and returns whether there was none. */
    private boolean recordOutcome(@Nullable Refusal refusal, int elements) {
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
            store.close();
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

    /** Returns the popped and evicted counts. It locks, since a read during an eviction would count that element as popped. */
    Departures departures() {
        admission.lock();
        try {
            // An element that was reported as popped counts as queued again while it waits for a retry. The counter
            // must
            // not fall, so it stands still until later pops have made up for that.
            popped = Math.max(popped, store.removed() - store.reserved() - evicted);
            return new Departures(popped, evicted);
        } finally {
            admission.unlock();
        }
    }

    record Departures(long popped, long evicted) {}

    /** The progress of one bulk push. */
    final class BulkPush {
        private final Object[] items;
        private final long @Nullable [] sizes;
        private final long totalBytes;
        private int taken;
        private @Nullable Refusal refusal;

        private BulkPush(Object[] items, long @Nullable [] sizes, long totalBytes) {
            this.items = items;
            this.sizes = sizes;
            this.totalBytes = totalBytes;
        }

        /** Adds the prefix that fits now, and returns its length. */
        int pushNow() {
            offer();
            return finish();
        }

        /** Adds the items in order, waiting up to a timeout, and returns how many went in. */
        int pushWithin(long timeoutNanos) throws InterruptedException {
            offer();
            try {
                while (isTransient(refusal) && timeoutNanos > 0) {
                    Waiter waiter = awaitRoom(sizes == null ? 0 : sizes[taken], timeoutNanos);
                    waiter.retry(() -> offer() || !isTransient(refusal));
                    timeoutNanos = waiter.remaining();
                }
            } catch (InterruptedException e) {
                if (taken == 0) {
                    finish();
                    throw e;
                }
                Thread.currentThread().interrupt();
            }
            return finish();
        }

        /** Makes one attempt, and returns whether any item went in. */
        private boolean offer() {
            return OutOfLine.applyToBatch(this::offerUpTo, items.length) > 0;
        }

        private int offerUpTo(int length) {
            int before = taken;
            if (taken < items.length && sizes != null) {
                admission.lock();
                try {
                    admitMeasured(sizes);
                } finally {
                    admission.unlock();
                }
            } else {
                taken += store.offer(items, null, taken, length);
                refusal = taken == length ? null : whyNoSlot();
            }
            signalAfter(taken > before, refusal);
            return taken - before;
        }

        private void admitMeasured(long[] sizes) {
            // Mostly the whole batch fits, which takes no look at the consumers' cache lines.
            int last = items.length;
            int end = last;
            if (refusal != null || totalBytes < 0 || !buffer.tryAcquire(totalBytes)) {
                // A pass is bounded by what can fit, so a long list that trickles in takes linear time.
                last = (int) Math.min(last, taken + buffer.capacity - (store.added() - store.removed()) + 1);
                end = acquireUpTo(sizes, last);
            }
            try {
                taken += store.offer(items, sizes, taken, end);
            } finally {
                for (int unplaced = taken; unplaced < end; unplaced++) { // no allocation: memory may have run out
                    bytes.release(sizes[unplaced]);
                }
            }
            if (taken == items.length) {
                refusal = null;
            } else {
                refusal = taken < end || end == last ? whyNoSlot() : whyNoBytes(sizes[taken]);
            }
        }

        /** Takes the bytes of as many items before {@code last} as the budget allows, and returns where they end. */
        private int acquireUpTo(long[] sizes, int last) {
            int end = taken;
            long total = 0;
            for (long free = Math.max(0, buffer.bytesAvailable()); end < last && sizes[end] <= free - total; end++) {
                total += sizes[end];
            }
            return total == 0 || buffer.tryAcquire(total) ? end : taken; // the budget may have been lowered
        }

        private int finish() {
            if (sizes != null) {
                SizeBuffers.giveBack(sizes);
            }
            recordOutcome(refusal, items.length - taken);
            return taken;
        }
    }
}
