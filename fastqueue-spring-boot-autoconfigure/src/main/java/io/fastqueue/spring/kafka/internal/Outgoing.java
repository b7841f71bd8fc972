package io.fastqueue.spring.kafka.internal;

import io.fastqueue.internal.Evictable;
import io.fastqueue.spring.kafka.internal.RecordFormat.Encoded;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/** A pushed element, until it is settled: acknowledged, a dead letter or a leftover. If threads race to settle it, one wins. */
class Outgoing extends Evictable {

    /** What the caller waits on, if it does. */
    final @Nullable CompletableFuture<Void> durable;

    private volatile @Nullable Encoded element;

    /** The object that was pushed, kept only until the byte budget has measured it. */
    @Nullable
    Object unmeasured;

    // Only the sender's thread uses these: the size of the record, and the answer to its latest send.
    int size;

    @Nullable
    Future<?> sending;

    Outgoing(Encoded element, @Nullable CompletableFuture<Void> durable) {
        this.element = element;
        this.durable = durable;
    }

    /** Returns the element, or null once it is settled. */
    @Nullable
    Encoded element() {
        return element;
    }

    /** Returns the element to the first caller, and null to all others. */
    synchronized @Nullable Encoded settle() {
        Encoded content = element;
        element = null;
        return content;
    }

    @Override
    public void evicted() {}
}
