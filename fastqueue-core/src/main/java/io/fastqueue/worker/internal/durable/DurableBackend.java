package io.fastqueue.worker.internal.durable;

import io.fastqueue.ContextCodec;
import io.fastqueue.IQueue;
import io.fastqueue.internal.Waiters;
import io.fastqueue.internal.backend.BackedQueue;
import io.fastqueue.internal.backend.Backend;
import io.fastqueue.internal.backend.Batch;
import io.fastqueue.internal.backend.Throttle;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The {@link Backend} of a queue that stores its elements outside the process. It hands out what the queue has put in an
 * ordinary one, so that rate limits, waiting and counting are that queue's. Each item there is an {@link Envelope} with an
 * {@link Acknowledgment}. A subclass adds what its storage needs to know of the consumers.
 */
public abstract class DurableBackend implements Backend {

    protected final Backend fetched;
    private final @Nullable Supplier<?> capture;

    /**
     * @param fetched the queue of the envelopes
     * @param contexts what has restored their contexts, or null if they have none
     */
    protected DurableBackend(IQueue<?> fetched, @Nullable ContextCodec contexts) {
        this.fetched = BackedQueue.backendOf((BackedQueue) fetched);
        this.capture = contexts == null ? null : () -> contexts.restore(contexts.capture());
    }

    @Override
    public final boolean isDurable() {
        return true;
    }

    @Override
    public final @Nullable Supplier<?> capture() {
        return capture;
    }

    @Override
    public final int available(int max) {
        return fetched.available(max);
    }

    @Override
    public final void take(Batch batch, int max, long maxBytes) {
        fetched.take(batch, max, maxBytes);
        batch.openEnvelopes();
    }

    @Override
    public long delay(int count) {
        return fetched.delay(count);
    }

    @Override
    public final Waiters consumers() {
        return fetched.consumers();
    }

    @Override
    public final Throttle throttle() {
        return fetched.throttle();
    }

    @Override
    public final int depth() {
        return fetched.depth();
    }

    @Override
    public int capacity() {
        return fetched.capacity();
    }

    @Override
    public final void hold(int count, long bytes) {
        fetched.hold(count, bytes);
    }

    @Override
    public void setHolder(Holder holder, boolean present) {
        fetched.setHolder(holder, present);
    }

    @Override
    public final boolean evicts() {
        return fetched.evicts();
    }
}
