package io.fastqueue;

import io.fastqueue.internal.OutOfLine;
import io.fastqueue.internal.Store;
import io.fastqueue.internal.Transaction;
import io.fastqueue.internal.Waiters;
import io.fastqueue.internal.backend.Stamped;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** The progress of one bulk push, or of any push inside a transaction. */
final class BulkPush {
    private final Inlet inlet;
    private final Buffer buffer;
    private final Object[] items;
    private final long @Nullable [] sizes;
    private final long totalBytes;
    private final @Nullable Transaction transaction;
    private boolean insists;
    private int taken;
    private @Nullable Refusal refusal;

    /**
     * @param sizes from {@link SizeBuffers}, or null if the items are not measured
     * @param totalBytes their sum, or a negative number if that may have overflowed
     * @param transaction the one that the push belongs to, if any
     * @throws IllegalStateException if the transaction would outgrow the queue
     */
    BulkPush(Inlet inlet, Object[] items, long @Nullable [] sizes, long totalBytes, @Nullable Transaction transaction) {
        this.inlet = inlet;
        this.buffer = inlet.buffer;
        this.items = items;
        this.sizes = sizes;
        this.totalBytes = totalBytes;
        this.transaction = transaction;
        if (transaction != null) {
            inlet.reservations.requireFit(items.length, sizes);
        }
    }

    /**
     * Adds the prefix that fits now, and returns its length.
     *
     * @param evicting whether it is in a transaction whose commit will evict to make room
     */
    int pushNow(boolean evicting) {
        insists = evicting;
        offer();
        return finish();
    }

    /** Adds the items in order, waiting up to a timeout, and returns how many went in. */
    int pushWithin(long timeoutNanos) throws InterruptedException {
        insists = timeoutNanos == Waiters.FOREVER && !buffer.evicts;
        offer();
        long left = Math.max(0, timeoutNanos);
        try {
            while (mayPass() && left > 0) {
                left = awaitRoom(left);
            }
        } catch (InterruptedException e) {
            if (taken == 0) {
                finish();
                throw e;
            }
            Thread.currentThread().interrupt();
        }
        if (finish() == 0 && refusal != null && transaction != null && left == Reservations.DEADLOCKED) {
            throw inlet.reservations.outgrown("Open transactions hold all the room of");
        }
        return taken;
    }

    private boolean mayPass() {
        return Inlet.isTransient(refusal) || refusal == Refusal.KEY;
    }

    private long awaitRoom(long nanos) throws InterruptedException {
        long size = sizes == null ? 0 : sizes[taken];
        boolean forKey = refusal == Refusal.KEY;
        BooleanSupplier attempt = () -> offer() || !mayPass() || forKey != (refusal == Refusal.KEY);
        if (forKey) {
            return inlet.awaitKey((Stamped) items[taken], nanos, attempt);
        }
        return transaction == null
                ? inlet.awaitRoom(size, nanos, attempt)
                : inlet.reservations.awaitRoom(size, nanos, attempt);
    }

    /** Makes one attempt, and returns whether any item went in. */
    private boolean offer() {
        return OutOfLine.applyToBatch(this::offerUpTo, items.length) > 0;
    }

    private int offerUpTo(int length) {
        int before = taken;
        boolean oneByOne = length > 0 && Inlet.needsLock(items[0]);
        if (sizes == null && transaction == null && !oneByOne && !inlet.reservations.wereEverMade()) {
            offerUnmeasured(length);
        } else if (taken < length) {
            inlet.admission.lock();
            try {
                if (transaction != null) {
                    reserve(transaction);
                } else if (oneByOne) {
                    admitEach();
                } else if (sizes != null) {
                    admitMeasured(sizes);
                } else {
                    offerUnmeasured(length);
                }
            } finally {
                inlet.admission.unlock();
            }
        }
        inlet.signalAfter(taken > before, refusal);
        return taken - before;
    }

    private void admitEach() {
        do {
            long size = sizes == null ? 0 : sizes[taken];
            refusal = insists ? inlet.overdraw(items[taken], size) : inlet.admit(items[taken], size);
        } while (refusal == null && ++taken < items.length);
    }

    private void offerUnmeasured(int length) {
        taken += buffer.store.offer(items, null, taken, length);
        refusal = taken == length ? null : inlet.whyNoSlot();
    }

    private void reserve(Transaction into) {
        Reservations.Outcome outcome = inlet.reservations.reserve(into, items, sizes, taken, insists);
        taken += outcome.count();
        refusal = outcome.refusal();
    }

    private void admitMeasured(long[] sizes) {
        Store store = buffer.store;
        // Mostly the whole batch fits, which takes no look at the consumers' cache lines.
        int last = items.length;
        int end = last;
        if (refusal != null || totalBytes < 0 || !buffer.tryAcquire(totalBytes)) {
            // A pass is bounded by what can fit, so a long list that trickles in takes linear time.
            long free = Math.max(0, buffer.capacity - (store.added() - store.removed()));
            last = (int) Math.min(last, taken + free + 1);
            end = acquireUpTo(sizes, last);
        }
        try {
            taken += store.offer(items, sizes, taken, end);
        } finally {
            for (int unplaced = taken; unplaced < end; unplaced++) { // no allocation: memory may have run out
                buffer.bytes.release(sizes[unplaced]);
            }
        }
        if (taken == items.length) {
            refusal = null;
        } else {
            refusal = taken < end || end == last ? inlet.whyNoSlot() : inlet.whyNoBytes(sizes[taken]);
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
        inlet.recordOutcome(refusal, items.length - taken);
        return taken;
    }
}
