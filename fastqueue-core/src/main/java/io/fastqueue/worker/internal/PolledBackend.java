package io.fastqueue.worker.internal;

import io.fastqueue.IQueue;
import io.fastqueue.QueueStats;
import io.fastqueue.internal.Waiters;
import io.fastqueue.internal.WorkerThread;
import io.fastqueue.internal.backend.BackedQueue;
import io.fastqueue.internal.backend.Backend;
import io.fastqueue.internal.backend.Batch;
import io.fastqueue.internal.backend.Throttle;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Consumes a user's own {@link IQueue}, such as a decorator, through its public methods. Its pushes send us no signal, so
 * one worker polls it while it is idle, at intervals of a tenth of the idle time, from 50 µs to 10 ms.
 *
 * <p>A worker could block in {@code waitPop} instead, but nobody would then know whether it is idle.
 */
public final class PolledBackend implements Backend {

    private static final long MIN_INTERVAL_NANOS = TimeUnit.MICROSECONDS.toNanos(50);
    private static final long MAX_INTERVAL_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

    private static final Set<String> DURABLE = Set.of("disk", "jdbc", "kafka");

    private final IQueue<?> queue;
    private final Waiters consumers = new Waiters(() -> true, () -> 0, () -> 0);

    /** The queue applies its own rate limit to each pop. */
    private final Throttle unlimited = new Throttle(System::nanoTime);

    private volatile long lastSuccess = System.nanoTime();

    /** Before this time no pop is tried again. A queue that is not empty may refuse one, by its rate limit. */
    private volatile long nextAttempt = lastSuccess;

    private PolledBackend(IQueue<?> queue) {
        this.queue = queue;
    }

    /** Returns the backend of a queue of this library, or one that polls any other. */
    public static Backend unlessBacked(IQueue<?> queue) {
        return queue instanceof BackedQueue ours ? BackedQueue.backendOf(ours) : new PolledBackend(queue);
    }

    /** Returns whether a queue is a decorator round a durable one, as far as its statistics show. */
    public static boolean hidesDurableQueue(IQueue<?> queue) {
        try {
            return !(queue instanceof BackedQueue)
                    && DURABLE.contains(queue.stats().implementation());
        } catch (RuntimeException | LinkageError e) {
            return false; // a queue without statistics passes on none of ours
        }
    }

    @Override
    public int available(int max) {
        return Math.min(max, queue.size());
    }

    @Override
    public void take(Batch batch, int max, long maxBytes) {
        batch.reserve(max);
        batch.size = popInto(batch.elements, max);
    }

    private int popInto(@Nullable Object[] into, int max) {
        List<?> popped = pop(max);
        if (popped.isEmpty()) {
            nextAttempt = System.nanoTime() + interval();
        } else {
            lastSuccess = System.nanoTime();
        }
        System.arraycopy(popped.toArray(), 0, into, 0, popped.size());
        return popped.size();
    }

    /** The public methods have no way round the rate limit but to lift it. */
    @Override
    public int drain(@Nullable Object[] into) {
        int count = popInto(into, into.length);
        if (count > 0 || queue.isEmpty()) {
            return count;
        }
        QueueStats limits = queue.isClosed() ? null : queue.stats(); // a closed queue needs its limit no more
        queue.setRateLimit(0, 0);
        try {
            return popInto(into, into.length);
        } finally {
            if (limits != null) {
                queue.setRateLimit(limits.rate(), limits.burst());
            }
        }
    }

    /** A bulk pop gives nothing unless it has tokens for all, so this falls back to a single pop. */
    private List<?> pop(int max) {
        List<?> batch = max == 1 ? List.of() : queue.tryPopBulk(max);
        Object one = batch.isEmpty() ? queue.tryPop() : null;
        return one == null ? batch : List.of(one);
    }

    @Override
    public long delay(int count) {
        boolean enough = queue.size() >= Math.min(count, Math.max(1, queue.capacity() / 2));
        return enough ? Math.max(0, nextAttempt - System.nanoTime()) : interval();
    }

    private long interval() {
        return Math.max(MIN_INTERVAL_NANOS, Math.min((System.nanoTime() - lastSuccess) / 10, MAX_INTERVAL_NANOS));
    }

    @Override
    public Waiters consumers() {
        return consumers;
    }

    @Override
    public Throttle throttle() {
        return unlimited;
    }

    @Override
    public int depth() {
        return queue.size();
    }

    @Override
    public int capacity() {
        return queue.capacity();
    }

    /** The queue may be a decorator round one of ours, which only its name can tell. */
    @Override
    public void beginConsuming() {
        WorkerThread.begin(queue.name());
    }
}
