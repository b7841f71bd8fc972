package io.fastqueue.spring.listener;

import io.fastqueue.spring.internal.MappedList;
import io.fastqueue.worker.Leftover;
import io.fastqueue.worker.internal.Leftovers;
import java.util.Collections;
import java.util.List;

/**
 * What a queue had accepted and nobody had handled when the context closed. It is published once for each queue that has
 * such elements, before any bean is destroyed. What its listeners do not save is lost.
 *
 * <p>It is also published at the end of a transaction, for elements that did not reach their queue:
 *
 * <ul>
 *   <li>pushes that the queue could no longer take when their transaction committed;
 *   <li>an event that the queue refused when no publisher could catch the exception;
 *   <li>as {@link Leftover.Kind#IN_DOUBT}, the pushes of a transaction whose outcome is unknown.
 * </ul>
 *
 * <p>The listeners of this event are called one at a time, each on a thread of its own. At shutdown, if a listener has not
 * returned after 2 seconds, the next one is called beside it. A listener that is still running is interrupted once {@code
 * fastqueue.shutdown-timeout} is over, but it always gets at least a minute.
 *
 * <p>A start-up that fails after all singletons were created publishes these events too. One that fails earlier only logs how
 * many elements are lost. When a child context closes, a queue of its parent stays open and keeps its backlog. The child
 * publishes only the elements that its own listener or pipeline had taken from that queue.
 *
 * @param queue the name that the properties declare for the queue, or else its bean name
 * @param leftovers interrupted work, the backlog and the dead letters, in that order. Those of a pipeline hold the
 *     input of the stage that they name, so their types vary.
 */
public record LeftoverEvent(String queue, List<Leftover<?>> leftovers) {

    /**
     * Copies the leftovers, unless they are the unchanging list that a stop has returned, which may be huge.
     *
     * @param queue the name of the queue
     * @param leftovers what is left of it
     */
    public LeftoverEvent {
        leftovers = leftovers instanceof Leftovers ? Collections.unmodifiableList(leftovers) : List.copyOf(leftovers);
    }

    /**
     * Returns the elements alone, which must all be of {@code type}.
     *
     * @param <T> the type of the elements
     * @param type their class
     * @return the elements in order, as an unmodifiable view that takes no memory
     * @throws ClassCastException if one is of another type, as those of a pipeline may be
     */
    public <T> List<T> elements(Class<T> type) {
        List<T> elements = new MappedList<>(leftovers, left -> type.cast(left.element()));
        elements.forEach(element -> {}); // so that a wrong type fails here, and not halfway through a save
        return elements;
    }

    /**
     * Leaves out the elements, so that logging the event shows no payload.
     *
     * @return the name of the queue and the number of leftovers
     */
    @Override
    public String toString() {
        return "LeftoverEvent[queue=" + queue + ", leftovers=" + leftovers.size() + "]";
    }
}
