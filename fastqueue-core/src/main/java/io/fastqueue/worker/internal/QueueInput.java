package io.fastqueue.worker.internal;

import io.fastqueue.IQueue;
import io.fastqueue.internal.Consumable;
import io.fastqueue.internal.ConsumerView;
import io.fastqueue.internal.ElementSource;
import io.fastqueue.internal.Holds;
import io.fastqueue.internal.TokenSource;
import io.fastqueue.internal.Waiters;
import io.fastqueue.internal.WorkerThread;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A queue, as the input of a first stage. */
final class QueueInput implements Input {

    final ConsumerView view;

    /** The queue, if it keeps its elements outside the process. */
    final @Nullable DurableSource durable;

    private final IQueue<?> queue;
    private final ElementSource elements;
    private final boolean enveloped;
    private final @Nullable Consumer<Batch> tracer;

    /** Takes the {@link Plan#tracer()}. */
    QueueInput(IQueue<?> queue, @Nullable Consumer<Batch> tracer) {
        this.queue = queue;
        this.view = viewOf(queue);
        this.elements = view.elements();
        this.durable = queue instanceof DurableSource source ? source : null;
        this.enveloped = durable != null || view.capture() != null;
        this.tracer = tracer;
    }

    static ConsumerView viewOf(IQueue<?> queue) {
        return queue instanceof Consumable ours ? ConsumerView.of(ours) : PolledQueue.viewOf(queue);
    }

    /** Says that the current thread consumes the queue, until {@link WorkerThread#end()}. */
    void beginConsuming() {
        WorkerThread.begin(queue instanceof Consumable ? view : queue.name());
    }

    @Override
    public int available(int max) {
        return elements.available(max);
    }

    @Override
    public void fill(Batch batch, int most, long maxBytes, boolean metered) {
        int max = maxBytes == ByteBudget.UNLIMITED ? most : elements.countWithin(most, maxBytes);
        if (tracer == null) {
            take(batch, max, metered);
            return;
        }
        try {
            take(batch, max, metered);
        } finally {
            tracer.accept(batch);
        }
    }

    private void take(Batch batch, int max, boolean metered) {
        batch.reserve(max);
        batch.size = elements.take(batch.elements, elements.isMeasured() ? batch.sizes() : null, max, metered);
        if (enveloped) {
            batch.openEnvelopes();
        }
    }

    @Override
    public long delay(int count) {
        boolean cannotGrow = count > 1 && durable != null && durable.isSaturated();
        return elements.delay(cannotGrow ? Math.max(1, Math.min(count, depth())) : count);
    }

    /** A slow consumer leaves the bucket nearly full, and one that the limit holds back keeps it nearly empty. */
    boolean lacksTokens() {
        if (!view.tokens().isLimited() || depth() == 0) {
            return false;
        }
        long halfABurst = (queue.stats().burst() + 1) / 2;
        return view.tokens().delay((int) Math.min(halfABurst, Integer.MAX_VALUE)) > 0;
    }

    @Override
    public Waiters waiters() {
        return view.waiters();
    }

    @Override
    public TokenSource tokens() {
        return view.tokens();
    }

    @Override
    public Holds holds() {
        return view.holds();
    }

    @Override
    public int depth() {
        return durable == null ? queue.size() : durable.fetched();
    }

    @Override
    public int capacity() {
        return queue.capacity();
    }
}
