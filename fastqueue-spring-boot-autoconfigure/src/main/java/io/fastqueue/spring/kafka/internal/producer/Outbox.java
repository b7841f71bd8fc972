package io.fastqueue.spring.kafka.internal.producer;

import io.fastqueue.IQueue;
import io.fastqueue.spring.kafka.internal.format.RecordFormat.Encoded;
import io.fastqueue.worker.DeadLetters;
import io.fastqueue.worker.Leftover;
import io.fastqueue.worker.internal.DurableSource.Diagnosis;
import io.fastqueue.worker.internal.DurableSource.Metric;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The local queue, in memory or on disk: what is accepted and not yet sent, and what cannot be sent. */
public interface Outbox<T> {

    /** Returns the queue that pushes go to, which has the limits. */
    IQueue<Outgoing> queue();

    /** Returns whether what it holds outlasts the process. */
    boolean isPersistent();

    /** Returns the item of an element that is being pushed. */
    Outgoing wrap(T element);

    /** Pushes at once, and returns a result that completes when the element would survive a power cut. */
    CompletableFuture<Void> pushDurably(T element);

    /**
     * Moves up to {@code max} elements, each with its {@code size}, to the start of an array, and returns their number.
     * Replayed ones go first. One thread calls it.
     */
    int take(@Nullable Outgoing[] into, int max);

    /** Returns whether there is something to {@link #take}. The queue's consumers are signalled when that begins. */
    boolean hasNext();

    /** Returns how many elements wait to be taken, or are held. */
    int waiting();

    /** Keeps an element that is not yet settled among the {@link #unsendable} ones. */
    void keep(Outgoing outgoing, Encoded element, Throwable error);

    DeadLetters<T> unsendable();

    /** Returns whether unsendable elements fill their store, so that nothing is taken from the queue. */
    boolean isBlocked();

    default void budgetChanged() {}

    /** Returns what keeps it from taking pushes, or null. */
    default @Nullable String trouble() {
        return null;
    }

    /** Returns the same for the queue's list of troubles. */
    default @Nullable Diagnosis diagnosis() {
        return null;
    }

    default List<Metric> metrics() {
        return List.of();
    }

    /** Takes back the elements that were taken and not settled, ends its threads, and returns what the process would lose. */
    List<Leftover<?>> shutdown(List<Outgoing> unsettled);
}
