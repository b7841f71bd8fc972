package io.fastqueue.internal.backend;

import io.fastqueue.internal.Waiters;
import io.fastqueue.internal.WorkerThread;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Where a stage's elements wait until a worker is ready for them: a queue in memory, on disk or on Kafka, a user's own
 * queue, or the link from the stage before. It is all that the engine knows of any of them.
 *
 * <p>A backend that stores its elements outside the process hands each out in an {@link Envelope} with an {@link
 * Acknowledgment}, which records the element's outcome. In memory an element travels bare, and is finished as soon as it
 * is taken, so the default methods do nothing.
 *
 * <p>An element that has been taken and then has to wait, behind its key or for a retry, is <em>held</em>. To producers
 * and operators it has not left the queue, so it still takes a slot and its bytes. It is counted a moment after it was
 * taken, and a push may get its room in between. So a queue can exceed its bounds by what the workers had in hand.
 */
public interface Backend {

    /** What {@link #unload} returns for an element that has to stay in memory. */
    long NOT_UNLOADED = -1;

    /** What keeps held elements. */
    interface Holder {

        /** Returns for how many nanoseconds its oldest element has been held, or 0 if it has none. */
        long oldestAge();

        /** Drops its oldest element and returns it in an {@link Envelope}, or returns null if it has none. */
        @Nullable
        Object evictOldest();

        /** Forgets the elements that have become {@linkplain Acknowledgment#isStale stale}, so that they hold up no others. */
        default void dropStale() {}
    }

    /** Returns how many elements can be taken now, up to {@code max}. It may first spin for a few microseconds. */
    int available(int max);

    /**
     * Moves up to {@code max} elements to an empty batch, without waiting. The caller pays the {@link #throttle()}.
     *
     * @param maxBytes what the elements may have together, unless there is only one
     */
    void take(Batch batch, int max, long maxBytes);

    /** Like {@link #take}, for one element, in place of a batch's only one, which is done and was no retry. */
    default void takeNext(Batch batch) {
        batch.clear();
        take(batch, 1, Batch.ANY_SIZE);
    }

    /**
     * Returns the nanoseconds until {@code count} elements and their tokens are there, or {@link Waiters#FOREVER} if that
     * takes a signal to the {@link #consumers()}. If waiting for more would be in vain, as in a closed or congested
     * queue, fewer elements are enough.
     */
    long delay(int count);

    /** Returns the threads that wait for elements. */
    Waiters consumers();

    /** Returns the rate limit, which every call pays, a retry too. */
    Throttle throttle();

    /** Returns how many elements wait here, without those that were pushed for later. */
    int depth();

    /** Returns how many elements can wait here. */
    int capacity();

    /** Returns what captures a thread's {@code PushContext}, or null if no context travels with the elements. */
    default @Nullable Supplier<?> capture() {
        return null;
    }

    /** Returns the queue's own key function, if it has one. A listener or first stage without a key takes this one. */
    default @Nullable Function<Object, ? extends @Nullable Object> key() {
        return null;
    }

    /** Offers a consumer's key function, which a queue takes as its own if it has a limit per key and no key. */
    default void offerKey(Function<Object, ? extends @Nullable Object> key) {}

    /** Returns the elements that were pushed for later, or null if a consumer cannot reach all that the queue has. */
    default @Nullable Delays delays() {
        return null;
    }

    /** Returns what waits under each key, or null if that is for the consumer to find out. */
    default @Nullable KeyBacklog keys() {
        return null;
    }

    /** Moves elements, bare or in envelopes, to an array for a stop. Returns their number, which is 0 if none must leave. */
    default int drain(@Nullable Object[] into) {
        return 0;
    }

    /** Counts elements as held or, with negative numbers, as no longer held. */
    default void hold(int count, long bytes) {}

    /**
     * Lets go of the decoded form of a held element, if the backend can read it again. The element stays unfinished, and its
     * acknowledgment is not used again. Returns a handle to {@link #load} it by, which is good until the consumer {@linkplain
     * #detach detaches}, or else {@link #NOT_UNLOADED}.
     */
    default long unload(Acknowledgment acknowledgment) {
        return NOT_UNLOADED;
    }

    /**
     * Adds an unloaded element to the end of a batch, with its size and a new, opened envelope, whatever the bound on decoded
     * elements. It adds nothing if the element has turned out to be damaged or undecodable, or if the handle is stale.
     * Returns the size in bytes with which the element was taken, in any case, or 0 for a stale handle.
     */
    default long load(long handle, Batch batch) {
        throw new IllegalStateException("This backend unloads nothing");
    }

    /** Returns whether the element behind a handle is {@linkplain Acknowledgment#isStale stale}. */
    default boolean isStale(long handle) {
        return false;
    }

    /** Returns whether a handler has failed because the backend's own storage was down, which costs the element no attempt. */
    default boolean isOutage(Throwable error) {
        return false;
    }

    /** Finishes an unloaded element without reading it, for an eviction. Returns its size, as {@link #load} does. */
    default long discard(long handle) {
        throw new IllegalStateException("This backend unloads nothing");
    }

    /** Returns whether consumers have as much in hand as they may, so that no more is handed out until they finish some. */
    default boolean isSaturated() {
        return false;
    }

    /** Says whether a holder has elements, and so must be asked for the oldest. */
    default void setHolder(Holder holder, boolean present) {}

    /** Returns whether a push may evict held elements. */
    default boolean evicts() {
        return false;
    }

    /** Marks the current thread as a consumer, so that its own pushes do not wait for it. See {@link WorkerThread}. */
    default void beginConsuming() {
        WorkerThread.begin(consumers());
    }

    /** Returns whether the elements are stored outside the process, so that all that is unfinished at a stop comes again. */
    default boolean isDurable() {
        return false;
    }

    /** Says, before a consumer {@linkplain #attach attaches}, by which key and with how many workers it takes elements. */
    default void prepareFor(@Nullable Function<?, ?> key, int workers) {}

    /**
     * Says that a consumer has started, or still runs. A durable backend fetches elements only while it has one. A
     * consumer is any object, compared by identity. This call, {@link #beginDrain} and {@link #detach} may be repeated, and
     * do not wait.
     */
    default void attach(Object consumer) {}

    /** Says that a consumer is about to stop. If it is the last, a durable backend hands out no more. */
    default void beginDrain(Object consumer) {}

    /** Says that a consumer has stopped. What is finished is made final, and all else comes again, whoever has it. */
    default void detach(Object consumer) {}

    /** Waits, for a bounded time, until the last {@link #detach} has taken effect. */
    default void awaitDetached() {}

    /**
     * Returns whether a finished element never comes again, even if earlier ones do. A stop then has no reason to wait for
     * those.
     */
    default boolean remembersEachElement() {
        return false;
    }

    /** Returns whether a check that began after a {@link System#nanoTime()} found nothing left to fetch. */
    default boolean isExhaustedSince(long nanos) {
        return true;
    }
}
