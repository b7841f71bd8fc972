package io.fastqueue.worker.internal;

import io.fastqueue.IQueue;
import io.fastqueue.QueueStats;
import io.fastqueue.internal.ConsumerView;
import io.fastqueue.internal.ElementSource;
import io.fastqueue.internal.Holds;
import io.fastqueue.internal.TokenSource;
import io.fastqueue.internal.Waiters;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Consumes a user's own {@link IQueue}, such as a decorator, through its public methods. Its pushes send us no signal, so
 * one worker polls it while it is idle, at intervals of a tenth of the idle time, from 50 µs to 10 ms.
 *
 * <p>A worker could block in {@code waitPop} instead, but nobody would then know whether it is idle.
 */
final class PolledQueue implements ElementSource {

    private static final long MIN_INTERVAL_NANOS = TimeUnit.MICROSECONDS.toNanos(50);
    private static final long MAX_INTERVAL_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

    private final IQueue<?> queue;
    private volatile long lastSuccess = System.nanoTime();

    /** Before this time no pop is tried again. A queue that is not empty may refuse one, by its rate limit. */
    private volatile long nextAttempt = lastSuccess;

    private PolledQueue(IQueue<?> queue) {
        this.queue = queue;
    }

    static ConsumerView viewOf(IQueue<?> queue) {
        Waiters waiters = new Waiters(() -> true, () -> 0, () -> 0);
        return new ConsumerView(
                new PolledQueue(queue), TokenSource.unlimited(), waiters, Holds.NONE, System::nanoTime, null);
    }

    @Override
    public int available(int max) {
        return Math.min(max, queue.size());
    }

    @Override
    public int take(@Nullable Object[] into, long @Nullable [] sizes, int max, boolean metered) {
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
        int count = take(into, null, into.length, false);
        if (count > 0 || queue.isEmpty()) {
            return count;
        }
        QueueStats limits = queue.isClosed() ? null : queue.stats(); // a closed queue needs its limit no more
        queue.setRateLimit(0, 0);
        try {
            return take(into, null, into.length, false);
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
    public boolean isMeasured() {
        return false;
    }

    @Override
    public long delay(int count) {
        boolean enough = queue.size() >= Math.min(count, Math.max(1, queue.capacity() / 2));
        return enough ? Math.max(0, nextAttempt - System.nanoTime()) : interval();
    }

    private long interval() {
        return Math.max(MIN_INTERVAL_NANOS, Math.min((System.nanoTime() - lastSuccess) / 10, MAX_INTERVAL_NANOS));
    }
}
