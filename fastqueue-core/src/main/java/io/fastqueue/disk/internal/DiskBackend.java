package io.fastqueue.disk.internal;

import io.fastqueue.ContextCodec;
import io.fastqueue.IQueue;
import io.fastqueue.internal.backend.Acknowledgment;
import io.fastqueue.internal.backend.Batch;
import io.fastqueue.internal.backend.Delays;
import io.fastqueue.worker.internal.durable.DurableBackend;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** What a disk queue's workers take from. It tells the {@link Deliveries} when they start and stop. */
final class DiskBackend extends DurableBackend {

    private final DiskStore store;

    // Guarded by this.
    private final Set<Object> consumers = Collections.newSetFromMap(new IdentityHashMap<>());
    private final Set<Object> draining = Collections.newSetFromMap(new IdentityHashMap<>());

    DiskBackend(IQueue<?> front, DiskStore store, @Nullable ContextCodec contexts) {
        super(front, contexts);
        this.store = store;
    }

    @Override
    public synchronized void attach(Object consumer) {
        if (consumers.add(consumer) || draining.remove(consumer)) {
            tellStore(false);
        }
    }

    @Override
    public synchronized void beginDrain(Object consumer) {
        if (consumers.contains(consumer) && draining.add(consumer)) {
            tellStore(false);
        }
    }

    @Override
    public synchronized void detach(Object consumer) {
        draining.remove(consumer);
        if (consumers.remove(consumer)) {
            tellStore(true);
        }
    }

    private void tellStore(boolean oneHasStopped) {
        store.deliveries.setConsumed(!consumers.isEmpty(), draining.size() == consumers.size(), oneHasStopped);
    }

    @Override
    public @Nullable Function<Object, ? extends @Nullable Object> key() {
        return fetched.key();
    }

    @Override
    public void offerKey(Function<Object, ? extends @Nullable Object> key) {
        fetched.offerKey(key);
    }

    @Override
    public Delays delays() {
        return store.deliveries.delays;
    }

    @Override
    public long unload(Acknowledgment acknowledgment) {
        return acknowledgment instanceof Delivery delivery ? store.deliveries.unload(delivery) : NOT_UNLOADED;
    }

    @Override
    public long load(long handle, Batch batch) {
        return store.deliveries.load(handle, batch);
    }

    @Override
    public long discard(long handle) {
        return store.deliveries.discard(handle);
    }

    @Override
    public boolean isSaturated() {
        return store.deliveries.isSaturated();
    }

    @Override
    public boolean remembersEachElement() {
        return true;
    }

    @Override
    public boolean isExhaustedSince(long nanos) {
        return store.size() == 0;
    }
}
