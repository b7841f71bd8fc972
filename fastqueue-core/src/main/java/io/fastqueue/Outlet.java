package io.fastqueue;

import io.fastqueue.internal.ElementSource;
import io.fastqueue.internal.Envelope;
import io.fastqueue.internal.Store;
import io.fastqueue.internal.Waiters;
import io.fastqueue.limit.RateLimiter;
import java.util.Arrays;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The consumers' half of a queue: pays tokens, takes items and waits for more.
 *
 * <p>Tokens are taken only for elements that were seen in the store. If another consumer gets those first, the tokens
 * are refunded.
 *
 * <p><b>Memory ordering.</b> Closing writes {@code closed} and then wakes the consumers, who look at the store. The last
 * pop changes the store and then reads {@code closed}. By the {@link Store}'s contract one of the two sees the other, and
 * ends the wait of a consumer that lacks a token.
 */
final class Outlet implements ElementSource {

    private static final Object[] NONE = {};

    private final Buffer buffer;
    private final Store store;
    private final Waiters producers;
    private final Waiters consumers;
    private final Throttle throttle;
    private final boolean evicts;
    private final boolean enveloped;

    /** Repeats the store's flag, which lies on the producers' cache line. */
    private volatile boolean closed;

    private volatile boolean measured;

    /**
     * @param evicts whether the queue's overflow policy evicts
     * @param enveloped whether its pushes put the elements in envelopes
     */
    Outlet(Buffer buffer, Throttle throttle, boolean evicts, boolean enveloped) {
        this.buffer = buffer;
        this.store = buffer.store;
        this.producers = buffer.producers;
        this.consumers = buffer.consumers;
        this.throttle = throttle;
        this.evicts = evicts;
        this.enveloped = enveloped;
    }

    /** From now on, workers read each item's size as they take it. */
    void expectSizes() {
        measured = true;
    }

    @Override
    public boolean isMeasured() {
        return measured;
    }

    /** Says that the store has been closed. The caller then wakes the consumers. */
    void close() {
        closed = true;
    }

    @Nullable
    Object pop() {
        Object item = takeOne(throttle.limiter(), null);
        return enveloped ? Envelope.elementOf(item) : item;
    }

    /** Waits for one element, after a failed {@link #pop()}. */
    @Nullable
    Object awaitPop(long timeoutNanos) throws InterruptedException {
        @Nullable Object[] popped = {null};
        retry(timeoutNanos, () -> {
            popped[0] = pop();
            return popped[0] != null;
        });
        return popped[0];
    }

    /** Pops {@code min(max, size, burst)} items. Short of tokens, it pops fewer if {@code partly}, or else none. */
    @Nullable
    Object[] pop(int max, boolean partly) {
        RateLimiter limiter = throttle.limiter();
        int paid = Throttle.take(limiter, available(max), partly);
        if (paid == 0) {
            return NONE;
        }
        @Nullable Object[] items = new Object[paid];
        int count = takePaid(limiter, items, null, paid);
        return count == paid ? items : Arrays.copyOf(items, count);
    }

    /** Waits for up to {@code max} items, after a failed {@link #pop(int, boolean)}. */
    @Nullable
    Object[] awaitPop(int max, long timeoutNanos) throws InterruptedException {
        @Nullable Object[][] popped = {NONE};
        retry(timeoutNanos, () -> {
            popped[0] = pop(max, true);
            return popped[0].length > 0;
        });
        return popped[0];
    }

    private void retry(long timeoutNanos, BooleanSupplier attempt) throws InterruptedException {
        consumers.begin(timeoutNanos, () -> delay(1)).until(store::isDrained).retry(attempt);
    }

    @Override
    public int available(int max) {
        if (max > 1) {
            store.slip(max);
        }
        return store.available(max);
    }

    @Override
    public int countWithin(int max, long bytes) {
        return store.countWithin(max, bytes);
    }

    @Override
    public int take(@Nullable Object[] into, long @Nullable [] sizes, int max, boolean metered) {
        RateLimiter limiter = metered ? throttle.limiter() : null;
        if (max == 1) {
            Object item = takeOne(limiter, sizes);
            into[0] = item;
            return item == null ? 0 : 1;
        }
        int paid = Throttle.take(limiter, store.available(max), true);
        return paid == 0 ? 0 : takePaid(limiter, into, sizes, paid);
    }

    private @Nullable Object takeOne(@Nullable RateLimiter limiter, long @Nullable [] size) {
        if (limiter != null && Throttle.take(limiter, store.available(1), false) == 0) {
            return null;
        }
        Object item;
        boolean locked = evicts && buffer.lockAgainstEviction();
        try {
            item = store.poll(size);
        } finally {
            if (locked) {
                buffer.evictionLock.unlock();
            }
        }
        settle(limiter, 1, item == null ? 0 : 1);
        return item;
    }

    private int takePaid(@Nullable RateLimiter limiter, @Nullable Object[] into, long @Nullable [] sizes, int paid) {
        int count;
        boolean locked = evicts && buffer.lockAgainstEviction();
        try {
            count = store.poll(into, sizes, paid);
        } finally {
            if (locked) {
                buffer.evictionLock.unlock();
            }
        }
        settle(limiter, paid, count);
        return count;
    }

    /** Refunds the tokens of elements that another consumer got first. */
    private void settle(@Nullable RateLimiter limiter, int paid, int taken) {
        if (limiter != null && taken < paid) {
            limiter.refund(paid - taken);
            consumers.signalNow();
        }
        if (taken > 0) {
            afterTaking();
        }
    }

    /** Signals a waiting producer and, if the pop has emptied a closed queue, wakes all consumers. */
    void afterTaking() {
        producers.signal();
        if (closed && store.isDrained()) {
            consumers.wakeAll(); // those that wait have nothing left to wait for
        }
    }

    @Override
    public long delay(int count) {
        int size = store.deliverable();
        if (size == 0 || (size < count && !store.isClosed() && !buffer.isHalfFull(size))) {
            return Waiters.FOREVER;
        }
        return throttle.delay(Math.min(count, size));
    }
}
