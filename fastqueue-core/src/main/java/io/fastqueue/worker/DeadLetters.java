package io.fastqueue.worker;

import java.util.Collection;
import java.util.List;

/**
 * The elements that failed, oldest first. Their store is full at its capacity, when the elements fill a byte budget of the
 * same size as the queue's, or when elements and exceptions retain about a sixteenth of the heap. {@link
 * DeadLetterOverflow} says what happens then.
 *
 * <p>A jdbc queue keeps them in its table, and a Kafka queue on a topic, where all instances share them. On those queues, every
 * method but {@link #size()} and {@link #lost()} waits for the database or broker, and throws an exception that names the
 * cause if that fails. A list then has only as many of the oldest as fit into the store's share of the heap.
 *
 * <p>On Kafka, the following holds as well:
 *
 * <ul>
 *   <li>A failed request throws an {@link IllegalStateException}.
 *   <li>An instance keeps track of as many dead letters as fit into a sixteenth of its heap, at 384 bytes each. It counts,
 *       replays and discards only those. As they go, further ones from the topic take their place.
 *   <li>Dead letters no longer count once another queue of the same consumer group has consumed them from their topic.
 *   <li>If retention deletes dead letters that were neither replayed nor discarded, every instance that notices counts them as
 *       {@linkplain #lost() lost}. If it deletes records that the instance had not read yet, a warning is logged. Later starts
 *       repeat that warning only if the state topic cannot be written.
 * </ul>
 *
 * @param <T> the type of the elements
 */
public interface DeadLetters<T> {

    /** How many are kept unless configured otherwise. */
    int DEFAULT_CAPACITY = 10_000;

    /**
     * Returns the dead letters, and keeps them.
     *
     * @return a copy, oldest first
     */
    List<DeadLetter<T>> list();

    /**
     * Removes the dead letters that {@link #list()} would return.
     *
     * @return those dead letters, oldest first
     */
    List<DeadLetter<T>> drain();

    /**
     * Gives each dead letter back to the listener or stage that failed, with all its attempts, even if the queue is full.
     * Replayed elements take turns with the backlog; in a jdbc queue they join its end. A durable queue stores the original
     * element, so there a replay starts at a pipeline's first stage, and skips the branches that had finished with the element.
     * A replayed batch that fails is split until its bad elements are alone.
     *
     * @return how many were given back
     */
    int replay();

    /**
     * Like {@link #replay()}, for some of the dead letters. If the rest still fill the store, these wait until it has room.
     *
     * @param ids their {@linkplain DeadLetter#id() ids}; any that is not kept is ignored
     * @return how many were given back
     */
    int replay(Collection<Long> ids);

    /**
     * Removes all the dead letters for good. They do not count as {@linkplain #lost() lost}.
     *
     * @return how many were removed
     */
    default int discard() {
        return drain().size();
    }

    /**
     * Removes some of the dead letters for good. They do not count as {@linkplain #lost() lost}.
     *
     * @param ids their {@linkplain DeadLetter#id() ids}; any that is not kept is ignored
     * @return how many were removed
     */
    int discard(Collection<Long> ids);

    /**
     * Returns how many are kept.
     *
     * @return the number now
     */
    int size();

    /**
     * Returns how many were dropped under {@link DeadLetterOverflow#DROP_OLDEST}, or deleted by a topic's retention.
     *
     * @return the number in all
     */
    long lost();
}
