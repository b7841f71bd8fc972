package io.fastqueue.worker.internal.deadletter;

import io.fastqueue.worker.DeadLetter;
import java.util.List;
import java.util.function.Supplier;

/**
 * What a backend does with its dead letters for a {@link DeadLetterService}. Each method takes many at once, so that a
 * remote store needs few round trips. The store also tells the service of every dead letter that comes or goes, for
 * whatever reason: only the store knows when that has become true.
 *
 * @param <H> the handle by which it finds a dead letter
 */
public interface DeadLetterStore<H> {

    /** Returns the summaries, in the given order. It leaves out those that are gone, and may stop when memory is short. */
    List<DeadLetterSummary> describe(List<DeadLetterEntry<H>> entries);

    /** Like {@link #describe}, with the elements. One that cannot be decoded is given as its bytes. */
    List<DeadLetter<Object>> read(List<DeadLetterEntry<H>> entries);

    /** Gives the elements back to the consumer, and returns the entries for which it could. */
    List<DeadLetterEntry<H>> replay(List<DeadLetterEntry<H>> entries);

    /** Deletes the dead letters, and returns the entries for which it could. */
    List<DeadLetterEntry<H>> discard(List<DeadLetterEntry<H>> entries);

    /**
     * Runs an operator's request, while no other one runs. A store that other instances change first brings the service up
     * to date. Afterwards the store {@linkplain DeadLetterBounds#update updates the bounds}.
     */
    <R> R exclusively(Supplier<R> request);
}
