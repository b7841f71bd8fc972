package io.fastqueue;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.fastqueue.internal.ProducerRules;
import io.fastqueue.internal.Store;
import io.fastqueue.internal.Transaction;
import io.fastqueue.internal.Transactions;
import io.fastqueue.internal.Waiters;
import io.fastqueue.internal.WorkerThread;
import io.fastqueue.internal.backend.Attempts;
import io.fastqueue.internal.backend.BackedQueue;
import io.fastqueue.internal.backend.Backend;
import io.fastqueue.internal.backend.DurableStore;
import io.fastqueue.internal.backend.Envelope;
import io.fastqueue.internal.backend.KeyBacklog;
import io.fastqueue.internal.backend.Stamped;
import io.fastqueue.internal.backend.Throttle;
import io.fastqueue.limit.ByteLimiter;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.LongConsumer;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Implements {@link IQueue} over a {@link Store}. It checks arguments, and runs the size and key functions and the context capture,
 * so that the {@link Inlet} and the {@link Outlet} never run the user's code. Plain pushes and pops go straight to the store.
 */
abstract class QueueFront<T> extends BackedQueue implements IQueue<T> {

    static final String UNNAMED = "unnamed";

    private final String name;
    private final Implementation implementation;
    private final int capacity;
    private final Overflow overflow;
    private final Store store;
    private final ByteLimiter bytes;

    /** Keeps racing changes from leaving one's budget with the other's size function. */
    private final ReentrantLock byteLimitLock = new ReentrantLock();

    private final boolean popsPlainly;

    /** Whether every push puts its element in an envelope. */
    private final boolean wraps;

    private final UnaryOperator<Object> elementOf;
    private final Buffer buffer;
    private final Waiters consumers;
    private final Throttle throttle;
    private final Inlet inlet;
    private final Outlet outlet;
    private final @Nullable Supplier<? extends PushContext> capture;

    // Set before other threads can see the queue.
    private @Nullable Transactions transactions;
    private BooleanSupplier mayBlock = ProducerRules.NONE.mayBlock();

    /** Null while there is no byte budget. */
    private volatile @Nullable ToLongFunction<? super T> sizeOf;

    /** Kept while the budget is 0, so that {@link #setMaxBytes} can switch it on again. Guarded by the lock. */
    private @Nullable ToLongFunction<? super T> lastSizeOf;

    QueueFront(QueueBuilder<T> settings, Implementation implementation, Function<LongConsumer, Store> newStore) {
        this.name = settings.name;
        this.implementation = implementation;
        this.capacity = settings.capacity;
        this.overflow = settings.overflow;
        this.buffer = new Buffer(settings, newStore);
        this.store = buffer.store;
        this.bytes = buffer.bytes;
        this.consumers = buffer.consumers;
        this.capture = settings.capture;
        this.popsPlainly = overflow != Overflow.DROP_OLDEST && !buffer.wraps;
        this.wraps = buffer.wraps || buffer.keyLimit != null;
        this.elementOf = settings.elementOf;
        this.throttle = new Throttle(settings.clock);
        this.inlet = new Inlet(name, buffer, settings.clock);
        this.outlet = new Outlet(buffer, throttle, capture, settings.key);
        setRateLimit(settings.rate, settings.burst);
        this.lastSizeOf = settings.sizeOf;
        setMaxBytes(settings.maxBytes);
    }

    @Override
    public boolean push(T element) {
        return pushPlainly(element) || pushByPolicy(element, 0, transaction());
    }

    @Override
    public boolean pushAfter(T element, Duration delay) {
        long nanos = Math.min(NANOSECONDS.convert(delay), Attempts.MAX_DELAY_NANOS);
        return nanos <= 0
                ? push(element)
                : pushByPolicy(Objects.requireNonNull(element, "element"), nanos, transaction());
    }

    /** The fast path, for a push without a byte budget, envelope or transaction. Returns false, and counts nothing, if it cannot. */
    private boolean pushPlainly(T element) {
        Objects.requireNonNull(element, "element");
        if (sizeOf == null
                && !wraps
                && (transactions == null || !transactions.mayBeActive())
                && store.offer(element, 0)) {
            consumers.signal();
            return true;
        }
        return false;
    }

    private @Nullable Transaction transaction() {
        return transactions == null || !transactions.mayBeActive() ? null : transactions.current();
    }

    @Override
    @SuppressWarnings("unchecked")
    protected final boolean pushAtOnce(Object element) {
        return pushByPolicy((T) Objects.requireNonNull(element, "element"), 0, null);
    }

    private boolean pushByPolicy(T element, long delay, @Nullable Transaction transaction) {
        if (overflow != Overflow.BLOCK) {
            return pushNow(element, delay, overflow == Overflow.DROP_OLDEST, transaction);
        }
        boolean waits = !WorkerThread.consumes(consumers, name) && mayBlock.getAsBoolean();
        try {
            return pushWithin(element, delay, waits ? Waiters.FOREVER : 0, transaction);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        }
    }

    private boolean pushNow(T element, long delay, boolean evicting, @Nullable Transaction transaction) {
        if (transaction != null) {
            return prepare(new Object[] {element}, delay, transaction).pushNow(evicting) == 1;
        }
        long size = measure(element);
        Object item = wrap(element, delay, context());
        return evicting ? inlet.putEvicting(item, size) : inlet.put(item, size);
    }

    private boolean pushWithin(T element, long delay, long nanos, @Nullable Transaction transaction)
            throws InterruptedException {
        if (transaction != null || buffer.keyLimit != null) {
            return prepare(new Object[] {element}, delay, transaction).pushWithin(nanos) == 1;
        }
        long size = measure(element);
        return inlet.put(wrap(element, delay, context()), size, nanos);
    }

    @Override
    public boolean tryPush(T element) {
        return pushPlainly(element) || pushNow(element, 0, false, transaction());
    }

    @Override
    public boolean waitPush(T element, Duration timeout) throws InterruptedException {
        Objects.requireNonNull(timeout, "timeout");
        return pushPlainly(element) || pushWithin(element, 0, NANOSECONDS.convert(timeout), transaction());
    }

    @Override
    public int tryPushBulk(List<? extends T> elements) {
        return prepare(elements.toArray(), 0, transaction()).pushNow(false);
    }

    @Override
    public int waitPushBulk(List<? extends T> elements, Duration timeout) throws InterruptedException {
        return prepare(elements.toArray(), 0, transaction()).pushWithin(NANOSECONDS.convert(timeout));
    }

    /** Returns an element's size in bytes, which is 0 without a budget. */
    private long measure(T element) {
        ToLongFunction<? super T> sizeOf = this.sizeOf;
        return sizeOf == null ? 0 : requireSize(sizeOf.applyAsLong(element));
    }

    /** Checks, measures and wraps the elements of a bulk push. */
    @SuppressWarnings("unchecked")
    private BulkPush prepare(Object[] elements, long delay, @Nullable Transaction transaction) {
        ToLongFunction<? super T> sizeOf = this.sizeOf;
        if (sizeOf == null) {
            for (Object element : elements) {
                Objects.requireNonNull(element, "element");
            }
            return new BulkPush(inlet, wrapAll(elements, delay), null, 0, transaction);
        }
        long[] sizes = SizeBuffers.borrow(elements.length);
        long total = 0;
        long bits = 0;
        for (int i = 0; i < elements.length; i++) {
            long size = requireSize(sizeOf.applyAsLong((T) Objects.requireNonNull(elements[i], "element")));
            sizes[i] = size;
            total += size;
            bits |= size;
        }
        boolean mayOverflow = bits >>> Integer.SIZE != 0; // if every size is below 2^32, their sum fits a long
        return new BulkPush(inlet, wrapAll(elements, delay), sizes, mayOverflow ? -1 : total, transaction);
    }

    private long requireSize(long size) {
        if (size < 0) {
            throw new IllegalArgumentException("The size function of queue '" + name + "' returned " + size);
        }
        return size;
    }

    private @Nullable PushContext context() {
        return capture == null ? null : capture.get();
    }

    /** Returns what the store gets for an element: an envelope with what the push knows of it, or else the element itself. */
    private Object wrap(Object element, long delay, @Nullable PushContext context) {
        Function<Object, ? extends @Nullable Object> key = wraps ? outlet.key() : null;
        if (key == null && delay == 0) {
            return buffer.wraps ? new Envelope(element, context, null) : element;
        }
        Stamped item = new Stamped(element, context);
        if (key != null) {
            item.keyedBy = key;
            item.key = key.apply(elementOf.apply(element));
            item.limit = buffer.keyLimit;
        }
        if (item.limit != null) {
            String text = KeyBacklog.textOf(item.key);
            item.countedAs = store instanceof DurableStore ? KeyBacklog.hashOf(text) : text;
        }
        if (delay > 0) {
            item.clock = buffer.delays.clock;
            item.dueAt = item.clock.getAsLong() + delay;
        }
        return item;
    }

    /** Replaces each element as {@link #wrap} does, with one context for all, and returns the array. */
    private Object[] wrapAll(Object[] elements, long delay) {
        if (wraps || delay > 0) {
            PushContext context = context();
            Arrays.setAll(elements, i -> wrap(elements[i], delay, context));
        }
        return elements;
    }

    @Override
    @SuppressWarnings("unchecked")
    public @Nullable T tryPop() {
        return (T) pop();
    }

    /** Without a rate, eviction or context, a pop skips the outlet: each object on the way costs a tenth of its time. */
    private @Nullable Object pop() {
        if (!popsPlainly || throttle.limiter() != null) {
            return outlet.pop();
        }
        Object element = store.poll(null);
        if (element != null) {
            outlet.afterTaking();
        }
        return element;
    }

    @Override
    @SuppressWarnings("unchecked")
    public @Nullable T waitPop(Duration timeout) throws InterruptedException {
        Objects.requireNonNull(timeout, "timeout");
        Object element = pop();
        return (T) (element != null ? element : outlet.awaitPop(NANOSECONDS.convert(timeout)));
    }

    @Override
    public List<T> tryPopBulk(int max) {
        return listOf(outlet.pop(requireCount(max), false));
    }

    @Override
    public List<T> waitPopBulk(int max, Duration timeout) throws InterruptedException {
        Objects.requireNonNull(timeout, "timeout");
        @Nullable Object[] items = outlet.pop(requireCount(max), true);
        return listOf(items.length > 0 || max == 0 ? items : outlet.awaitPop(max, NANOSECONDS.convert(timeout)));
    }

    private static int requireCount(int max) {
        if (max < 0) {
            throw new IllegalArgumentException("max must be 0 or more, but is " + max);
        }
        return max;
    }

    @SuppressWarnings("unchecked")
    private List<T> listOf(@Nullable Object[] items) {
        for (int i = 0; buffer.wraps && i < items.length; i++) {
            items[i] = Envelope.elementOf(items[i]);
        }
        return (List<T>) Arrays.asList(items);
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    public int capacity() {
        return capacity;
    }

    @Override
    public int size() {
        return buffer.size();
    }

    @Override
    public long bytesUsed() {
        return buffer.bytesUsed();
    }

    @Override
    public long maxBytes() {
        return bytes.maxBytes();
    }

    @Override
    public void setByteLimit(long maxBytes, ToLongFunction<? super T> sizeOf) {
        Objects.requireNonNull(sizeOf, "sizeOf");
        limitBytes(maxBytes, sizeOf);
    }

    @Override
    public void setMaxBytes(long maxBytes) {
        limitBytes(maxBytes, null);
    }

    /** Sets the budget, and the size function unless that is null. */
    private void limitBytes(long maxBytes, @Nullable ToLongFunction<? super T> given) {
        byteLimitLock.lock();
        try {
            ToLongFunction<? super T> function = given != null ? given : lastSizeOf;
            if (maxBytes > 0 && function == null) {
                throw new IllegalStateException("Queue '" + name + "' has no size function: use setByteLimit");
            }
            inlet.setMaxBytes(maxBytes);
            if (maxBytes > 0) {
                outlet.expectSizes();
            }
            sizeOf = maxBytes > 0 ? function : null;
            lastSizeOf = function;
        } finally {
            byteLimitLock.unlock();
        }
        buffer.producers.wakeAll();
    }

    @Override
    public void setRate(double perSecond) {
        throttle.setRate(perSecond);
        wakeConsumers();
    }

    @Override
    public void setRateLimit(double perSecond, long burst) {
        throttle.setLimit(perSecond, burst);
        wakeConsumers();
    }

    private void wakeConsumers() {
        consumers.wakeAll();
        throttle.waiters().wakeAll();
    }

    @Override
    public QueueStats stats() {
        buffer.delays.catchUp();
        Inlet.Counts counts = inlet.counts();
        return new QueueStats(
                implementation.name().toLowerCase(Locale.ROOT),
                overflow,
                isClosed(),
                capacity,
                counts.size(),
                store.peak(),
                maxBytes(),
                counts.bytes(),
                throttle.rate(),
                throttle.burst(),
                counts.pushed(),
                counts.popped(),
                counts.evicted(),
                inlet.refusals(),
                buffer.held.oldestAge(),
                counts.delayed());
    }

    @Override
    public void close() {
        inlet.close();
        outlet.close();
        if (buffer.keyLimit != null) {
            buffer.keyLimit.producers.wakeAll();
        }
        buffer.producers.wakeAll();
        wakeConsumers();
    }

    @Override
    public boolean isClosed() {
        return store.isClosed();
    }

    @Override
    protected final Backend backend() {
        return outlet;
    }

    @Override
    protected final void setProducerRules(ProducerRules rules) {
        transactions = rules.transactions();
        mayBlock = rules.mayBlock();
        inlet.reservations.setRules(rules);
    }

    @Override
    public String toString() {
        return getClass().getSimpleName() + "[" + name + ", " + size() + "/" + capacity + "]";
    }
}
