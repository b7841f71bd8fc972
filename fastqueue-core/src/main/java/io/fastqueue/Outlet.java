package io.fastqueue;

import io.fastqueue.internal.Store;
import io.fastqueue.internal.Waiters;
import io.fastqueue.internal.backend.Backend;
import io.fastqueue.internal.backend.Batch;
import io.fastqueue.internal.backend.Delays;
import io.fastqueue.internal.backend.Envelope;
import io.fastqueue.internal.backend.Stamped;
import io.fastqueue.internal.backend.Throttle;
import io.fastqueue.limit.RateLimiter;
import java.util.Arrays;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The consumers' half of a queue: pays tokens, takes items and waits for more. It is also the {@link Backend} of a
 * queue in memory, whose workers pay the tokens themselves.
 *
 * <p>Tokens are taken only for elements that were seen in the store. If another consumer gets those first, the tokens
 * are refunded.
 *
 * <p><b>Memory ordering.</b> Closing writes {@code closed} and then wakes the consumers, who look at the store. The last
 * pop changes the store and then reads {@code closed}. By the {@link Store}'s contract one of the two sees the other, and
 * ends the wait of a consumer that lacks a token.
 */
final class Outlet implements Backend {

    private static final Object[] NONE = {};

    private final Buffer buffer;
    private final Store store;
    private final Waiters producers;
    private final Waiters consumers;
    private final Throttle throttle;
    private final boolean evicts;
    private final boolean wraps;
    private final @Nullable Supplier<?> capture;

    /** Repeats the store's flag, which lies on the producers' cache line. */
    private volatile boolean closed;

    private volatile boolean measured;

    private volatile @Nullable Function<Object, ? extends @Nullable Object> key;

    /**
     * @param capture what captures the context that a push puts in its element's envelope, or null if there is none
     */
    Outlet(
            Buffer buffer,
            Throttle throttle,
            @Nullable Supplier<?> capture,
            @Nullable Function<Object, ? extends @Nullable Object> key) {
        this.buffer = buffer;
        this.store = buffer.store;
        this.producers = buffer.producers;
        this.consumers = buffer.consumers;
        this.throttle = throttle;
        this.evicts = buffer.evicts;
        this.capture = capture;
        this.wraps = buffer.wraps;
        this.key = key;
    }

    /** From now on, workers read each item's size as they take it. */
    void expectSizes() {
        measured = true;
    }

    /** Says that the store has been closed. The caller then wakes the consumers. */
    void close() {
        closed = true;
    }

    @Nullable
    Object pop() {
        Object item = takeOne(throttle.limiter(), null);
        return wraps ? Envelope.elementOf(item) : item;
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
    public void take(Batch batch, int max, long maxBytes) {
        int fitting = maxBytes == Batch.ANY_SIZE ? max : store.countWithin(max, maxBytes);
        batch.reserve(fitting);
        long[] sizes = measured ? batch.sizes() : null;
        if (fitting == 1) {
            Object item = takeOne(null, sizes);
            batch.elements[0] = item;
            batch.size = item == null ? 0 : 1;
        } else {
            batch.size = takePaid(null, batch.elements, sizes, fitting);
        }
        if (wraps) {
            batch.openEnvelopes();
        }
    }

    /** An element without a size or a context only has to replace the other, which saves a third ({@code listener-1}). */
    @Override
    public void takeNext(Batch batch) {
        if (measured || wraps) {
            Backend.super.takeNext(batch);
            return;
        }
        Object element = store.poll(null);
        if (element != null) {
            batch.elements[0] = element;
            batch.position = 0;
            afterTaking();
        }
    }

    @Override
    public int drain(@Nullable Object[] into) {
        int count = takePaid(null, into, null, into.length);
        if (count > 0 || !(buffer.delays instanceof MemoryDelays delays)) {
            return count;
        }
        // Under the lock nothing can fall due between the two.
        count = buffer.admission.call(
                () -> store.size() > 0 ? takePaid(null, into, null, into.length) : delays.drain(into));
        producers.signal();
        return count;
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
        if (wraps) {
            Stamped.count(item, -1);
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
        for (int i = 0; wraps && i < count; i++) {
            Stamped.count(into[i], -1);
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

    @Override
    public Waiters consumers() {
        return consumers;
    }

    @Override
    public Throttle throttle() {
        return throttle;
    }

    @Override
    public int depth() {
        return Math.max(0, buffer.size() - buffer.delays.size());
    }

    @Override
    public int capacity() {
        return buffer.capacity;
    }

    @Override
    public @Nullable Supplier<?> capture() {
        return capture;
    }

    @Override
    public @Nullable Function<Object, ? extends @Nullable Object> key() {
        return key;
    }

    @Override
    public void offerKey(Function<Object, ? extends @Nullable Object> offered) {
        if (key == null && buffer.keyLimit != null) {
            key = offered;
        }
    }

    @Override
    public Delays delays() {
        return buffer.delays;
    }

    @Override
    public void hold(int count, long bytes) {
        buffer.held.add(count, bytes);
    }

    @Override
    public void setHolder(Holder holder, boolean present) {
        buffer.held.setHolder(holder, present);
    }

    @Override
    public boolean evicts() {
        return evicts;
    }
}
