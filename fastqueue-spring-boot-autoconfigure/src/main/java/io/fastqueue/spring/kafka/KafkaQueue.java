package io.fastqueue.spring.kafka;

import io.fastqueue.DurableQueue;
import io.fastqueue.worker.DeadLetters;
import java.util.concurrent.CompletableFuture;

/**
 * A queue whose elements pass through a Kafka topic, so that they survive a crash and instances share them. Each is
 * delivered at least once, in the order of its partition.
 *
 * <p>A push goes to a local queue, from which a thread sends. The capacity, the byte budget, the overflow policy and
 * {@link #size()} are that queue's. Pops and the rate limit apply to what this instance has fetched, and a popped element
 * counts as consumed. After {@link #close()}, what was accepted is still sent, and pops return empty at once.
 *
 * <p>The local queue is in memory, so a crash loses what is not yet sent. With {@code disk.directory} it is on disk, and an
 * element leaves it only when the broker has acknowledged it.
 *
 * @param <T> the type of the elements
 */
public interface KafkaQueue<T> extends DurableQueue<T> {

    /**
     * Adds an element as {@link #push} does, but at once even inside a transaction, since the caller may wait there. The result completes once every in-sync replica of the element's partition
     * has it, however long that takes. It fails with a {@link NotDurableException} if the element is refused, evicted,
     * cannot be sent or is left over at shutdown. One thread completes all results, so do not block in a callback.
     *
     * <p>With {@code disk.directory}, the result completes once the local disk has synced the element, also during an outage
     * of the broker. It then fails only if the element is refused or, with an {@link io.fastqueue.NotDurableException}, if the
     * sync fails.
     *
     * @param element what to add
     * @return a result that completes once the element would survive a power cut on this machine
     * @throws NullPointerException if {@code element} is null
     * @throws IllegalArgumentException if its copy would differ from it
     */
    @Override
    CompletableFuture<Void> pushDurably(T element);

    /**
     * Returns the elements whose key could not be computed, or that the broker will not take. They are kept where the local queue is.
     * While they fill their store nothing more is sent, unless {@code listener.dead-letter-overflow} lets the oldest go.
     *
     * @return a live view of them, through which they can be sent again
     */
    DeadLetters<T> unsendable();

    /**
     * Returns the state of the topic and of this instance's clients.
     *
     * @return a snapshot
     */
    KafkaStats kafkaStats();
}
