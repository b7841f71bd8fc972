package io.fastqueue.worker.internal;

import io.fastqueue.IQueue;
import io.fastqueue.PushContext;
import io.fastqueue.internal.Envelope;
import io.fastqueue.internal.Feed;
import io.fastqueue.internal.Upstream;
import io.fastqueue.internal.Waiter;
import io.fastqueue.internal.Waiters;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Takes batches from a queue, charging tokens as it does. A lingering batch fills inside the queue and is taken in one
 * go, so that lingering adds nothing to the burst or to what is held outside.
 */
public class QueueIntake extends Intake {

    final IQueue<Object> queue;
    final Feed feed;

    private final @Nullable Upstream upstream;
    private final boolean enveloped;
    private final long lingerNanos;

    /** One worker lingers at a time, or each would take a part of the same batch. */
    private final ReentrantLock lingering = new ReentrantLock();

    /** Workers that wait for the tokens to call again. The rest hold back, or a batch might never get enough at once. */
    private final AtomicInteger debtors = new AtomicInteger();

    @SuppressWarnings("unchecked")
    public QueueIntake(IQueue<?> queue, Duration linger) {
        this.queue = (IQueue<Object>) queue;
        this.feed = Job.feedOf(queue);
        this.upstream = queue instanceof Upstream remote ? remote : null;
        this.enveloped = upstream != null || feed.capture() != null;
        this.lingerNanos = TimeUnit.NANOSECONDS.convert(linger);
    }

    @Override
    boolean take(Worker worker, Batch batch, int max) throws InterruptedException {
        if (!lingers()) {
            return super.take(worker, batch, max);
        }
        worker.idleFor(lingering);
        try {
            return linger(worker, max) && deal(worker, batch, max, false);
        } finally {
            lingering.unlock();
        }
    }

    /** Waits for an element, and then for a full batch or the end of the linger. Returns false if held up. */
    private boolean linger(Worker worker, int max) throws InterruptedException {
        if (delay(1) > 0 && !worker.idle(awaitElements(), () -> delay(1) == 0)) {
            return false;
        }
        LongSupplier untilFull = () -> worker.isHurried() ? 0 : delay(reachable(max));
        if (untilFull.getAsLong() > 0) {
            worker.idle(feed.await(lingerNanos, untilFull), () -> untilFull.getAsLong() == 0);
        }
        return !worker.isHeld();
    }

    /** Returns how large a batch can grow. */
    private int reachable(int max) {
        return upstream != null && upstream.isSaturated() ? Math.max(1, Math.min(max, upstream.fetched())) : max;
    }

    @Override
    final Optional<Upstream> upstream() {
        return Optional.ofNullable(upstream);
    }

    final boolean lingers() {
        return lingerNanos > 0;
    }

    /** Returns the nanoseconds until a batch of {@code count} can be dealt, as a {@link Waiter} wants them. */
    private long delay(int count) {
        return areTokensOwed() ? Waiters.FOREVER : supplyDelay(count);
    }

    /** Returns the nanoseconds until there are {@code count} elements and their tokens. */
    long supplyDelay(int count) {
        return feed.delay(count);
    }

    final boolean areTokensOwed() {
        return debtors.get() > 0;
    }

    @Override
    protected int available(int max) {
        return feed.available(max);
    }

    @Override
    protected void fill(Batch batch, int max) {
        if (!areTokensOwed()) {
            fetch(batch, max, true);
        }
    }

    final void fetch(Batch batch, int max, boolean metered) {
        batch.reserve(max);
        batch.size = feed.take(batch.elements, feed.isMeasured() ? batch.sizes() : null, max, metered);
        if (enveloped) {
            batch.openEnvelopes();
        }
    }

    @Override
    protected final Waiter awaitElements() {
        return feed.await(Waiters.FOREVER, () -> delay(1));
    }

    @Override
    final boolean recharge(Worker worker, int count) throws InterruptedException {
        if (feed.charge(count, false) > 0) {
            return true;
        }
        debtors.incrementAndGet();
        try {
            return worker.await(feed.awaitTokens(count), () -> feed.charge(count, false) > 0);
        } finally {
            if (debtors.decrementAndGet() == 0) {
                feed.wakeAll();
            }
        }
    }

    @Override
    protected void wakeConsumers() {
        feed.wakeAll();
    }

    @Override
    protected void removeAll(Batch into) {
        Batch backlog = new Batch(1);
        int size = upstream == null ? queue.size() : 0; // an upstream empties the feed itself
        if (size > 0) {
            fetch(backlog, size, false);
        }
        for (int i = 0; i < backlog.size; i++) {
            into.add(backlog.element(i), Batch.UNNUMBERED, 0, null);
        }
    }

    @Override
    @SuppressWarnings("try")
    protected final boolean replay(Object element, long sequence, long bytes, @Nullable Envelope envelope) {
        if (!DeadLetterStore.hasRoom(queue, () -> bytes)) {
            return false;
        }
        if (envelope == null || !(envelope.context() instanceof PushContext context)) {
            return queue.tryPush(element);
        }
        try (AutoCloseable entered = context.enter()) {
            return queue.tryPush(element);
        } catch (RuntimeException e) {
            throw e;
        } catch (Exception e) {
            throw new IllegalStateException("A push context could not be left", e);
        }
    }
}
