package io.fastqueue;

import io.fastqueue.internal.Envelope;
import io.fastqueue.internal.Feed;
import io.fastqueue.internal.Mutex;
import io.fastqueue.internal.Store;
import io.fastqueue.internal.Waiter;
import io.fastqueue.internal.Waiters;
import io.fastqueue.limit.ByteLimiter;
import io.fastqueue.limit.RateLimiter;
import java.util.Arrays;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The consumers' half of a queue: charges tokens, takes items and waits for more.
 *
 * <p>Tokens are taken only for elements that were seen in the store. If another consumer gets those first, the tokens
 * are refunded.
 *
 * <p><b>Memory ordering.</b> Closing writes {@code closed} and then wakes those who look at the store; the last pop
 * changes the store and then reads {@code closed}. All are volatile accesses, which stay in order on ARM too, so one of
 * the two ends the wait of a consumer that lacks a token.
 */
final class Outlet implements Feed {

    private static final Object[] NONE = {};

    final Inlet inlet;
    final RateLimiter rate;

    private final Store store;
    private final int capacity;
    private final ByteLimiter bytes;
    private final Waiters producers;
    private final Waiters consumers;

    /** Workers that already hold their elements, and wait for tokens alone. */
    private final Waiters debtors = new Waiters(() -> true, () -> 0, () -> 0);

    private final Set<Thread> workers = ConcurrentHashMap.newKeySet();
    private final @Nullable Mutex settling;
    private final @Nullable Supplier<? extends PushContext> capture;

    /** The same as {@link #rate} while there is a limit, and null otherwise. */
    private volatile @Nullable RateLimiter limiter;

    /** The burst as it was set, where 0 follows the rate. Guarded by {@link #rate}. */
    private long givenBurst;

    /** Repeats the store's flag, which lies on the producers' cache line. */
    private volatile boolean closed;

    private volatile boolean measured;

    private volatile boolean heldElsewhere;

    Outlet(
            Store store,
            int capacity,
            ByteLimiter bytes,
            LongSupplier clock,
            Overflow overflow,
            @Nullable Supplier<? extends PushContext> capture) {
        this.store = store;
        this.capacity = capacity;
        this.bytes = bytes;
        this.rate = new RateLimiter(0, 0, clock);
        this.consumers = new Waiters(() -> heldElsewhere || store.size() > 0, store::removed, this::slack);
        this.inlet = new Inlet(store, capacity, bytes, consumers);
        this.producers = inlet.producers;
        this.settling = overflow == Overflow.DROP_OLDEST ? inlet.settling : null;
        this.capture = capture;
    }

    @Override
    public @Nullable Supplier<? extends PushContext> capture() {
        return capture;
    }

    void expectSizes() {
        measured = true;
    }

    @Override
    public boolean isMeasured() {
        return measured;
    }

    /** Returns about how many elements the empty queue takes, by its slots and by the size of the latest. */
    private long slack() {
        long maxBytes = bytes.maxBytes();
        long size = store.recentSize();
        return maxBytes == 0 || size == 0 ? capacity : Math.min(capacity, maxBytes / size);
    }

    void setRateLimit(double perSecond, long burst) {
        synchronized (rate) {
            limitRate(perSecond, burst);
        }
        wakeAll();
    }

    void setRate(double perSecond) {
        synchronized (rate) {
            limitRate(perSecond, givenBurst);
        }
        wakeAll();
    }

    private void limitRate(double perSecond, long burst) {
        rate.setLimit(perSecond, burst);
        givenBurst = burst;
        limiter = perSecond == 0 ? null : rate;
    }

    void close() {
        inlet.close();
        closed = true;
        producers.wakeAll();
        wakeAll();
    }

    @Nullable
    Object pop() {
        Object item = takeOne(limiter, null);
        return capture != null ? Envelope.elementOf(item) : item;
    }

    /** Waits for one element, after a failed {@link #pop()}. */
    @Nullable
    Object awaitPop(long timeoutNanos) throws InterruptedException {
        @Nullable Object[] popped = {null};
        awaitAttempt(timeoutNanos, () -> {
            popped[0] = pop();
            return popped[0] != null;
        });
        return popped[0];
    }

    private void awaitAttempt(long timeoutNanos, BooleanSupplier attempt) throws InterruptedException {
        consumers.begin(timeoutNanos, () -> delay(1)).until(this::isDrained).retry(attempt);
    }

    /** Pops {@code min(max, size, burst)} items. Short of tokens, it pops fewer if {@code partly}, or else none. */
    @Nullable
    Object[] pop(int max, boolean partly) {
        RateLimiter limiter = this.limiter;
        int paid = charge(limiter, available(max), partly);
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
        awaitAttempt(timeoutNanos, () -> {
            popped[0] = pop(max, true);
            return popped[0].length > 0;
        });
        return popped[0];
    }

    @Override
    public int available(int max) {
        if (max > 1) {
            store.keepDistance(max);
        }
        return store.available(max);
    }

    @Override
    public int take(@Nullable Object[] into, long @Nullable [] sizes, int max, boolean metered) {
        RateLimiter limiter = metered ? this.limiter : null;
        if (max == 1) {
            Object item = takeOne(limiter, sizes);
            into[0] = item;
            return item == null ? 0 : 1;
        }
        int paid = charge(limiter, store.available(max), true);
        return paid == 0 ? 0 : takePaid(limiter, into, sizes, paid);
    }

    private @Nullable Object takeOne(@Nullable RateLimiter limiter, long @Nullable [] size) {
        if (limiter != null && charge(limiter, store.available(1), false) == 0) {
            return null;
        }
        Object item;
        Mutex held = beginSettling();
        try {
            item = store.poll(size);
        } finally {
            endSettling(held);
        }
        afterTaking(limiter, 1, item == null ? 0 : 1);
        return item;
    }

    private int takePaid(@Nullable RateLimiter limiter, @Nullable Object[] into, long @Nullable [] sizes, int paid) {
        int count;
        Mutex held = beginSettling();
        try {
            count = store.poll(into, sizes, paid);
        } finally {
            endSettling(held);
        }
        afterTaking(limiter, paid, count);
        return count;
    }

    /** Takes {@link Inlet#settling} if this queue can evict for bytes, and returns the lock that it took. */
    private @Nullable Mutex beginSettling() {
        if (settling == null || bytes.maxBytes() == 0) {
            return null;
        }
        settling.lock();
        return settling;
    }

    private static void endSettling(@Nullable Mutex held) {
        if (held != null) {
            held.unlock();
        }
    }

    private void afterTaking(@Nullable RateLimiter limiter, int paid, int taken) {
        if (taken > 0) {
            producers.signal();
        }
        if (limiter != null && taken < paid) {
            limiter.refund(paid - taken);
            consumers.rouse();
        }
        if (closed && taken > 0 && isDrained()) {
            consumers.wakeAll(); // those that wait for a token have nothing left to spend it on
        }
    }

    @Override
    public int charge(int max, boolean partly) {
        return charge(limiter, max, partly);
    }

    private static int charge(@Nullable RateLimiter limiter, int max, boolean partly) {
        if (limiter == null || max == 0) {
            return max;
        }
        if (partly) {
            return (int) limiter.tryAcquireUpTo(max);
        }
        int tokens = atMostABurst(limiter, max);
        return limiter.tryAcquire(tokens) ? tokens : 0;
    }

    private static int atMostABurst(RateLimiter limiter, int count) {
        long burst = limiter.burst();
        return burst == 0 ? count : (int) Math.min(count, burst);
    }

    @Override
    public Waiter await(long timeoutNanos, LongSupplier delay) {
        return consumers.begin(timeoutNanos, delay);
    }

    @Override
    public void nudge() {
        consumers.signal();
    }

    @Override
    public void expectHeldElements() {
        heldElsewhere = true;
    }

    @Override
    public Waiter awaitTokens(int count) {
        return debtors.begin(Waiters.FOREVER, () -> tokenDelay(count));
    }

    private boolean isDrained() {
        return store.isClosed() && store.size() == 0;
    }

    @Override
    public long delay(int count) {
        int size = store.size();
        if (size == 0 || (size < count && mayGrow(size))) {
            return Waiters.FOREVER;
        }
        return tokenDelay(Math.min(count, size));
    }

    /** Returns whether waiting for a fuller batch makes sense: never at the risk of refusing pushes. */
    private boolean mayGrow(int size) {
        return size < capacity / 2 && bytes.used() < bytes.available() && !store.isClosed();
    }

    @Override
    public long tokenDelay(int count) {
        RateLimiter limiter = this.limiter;
        return limiter == null ? 0 : Math.min(limiter.nanosUntil(atMostABurst(limiter, count)), Waiters.FOREVER - 1);
    }

    @Override
    public void wakeAll() {
        consumers.wakeAll();
        debtors.wakeAll();
    }

    @Override
    public void onEviction(Consumer<Object> watcher) {
        inlet.evictionWatcher = watcher;
    }

    @Override
    public void consuming(boolean consuming) {
        if (consuming) {
            workers.add(Thread.currentThread());
        } else {
            workers.remove(Thread.currentThread());
        }
    }

    boolean isConsuming() {
        return workers.contains(Thread.currentThread());
    }
}
