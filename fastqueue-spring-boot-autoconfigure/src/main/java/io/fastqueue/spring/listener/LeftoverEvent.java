package io.fastqueue.spring.listener;

import io.fastqueue.worker.Leftover;
import java.util.List;

/**
 * What a queue had accepted and nobody had handled when the context closed. It is published once for each queue that has
 * such elements, on the closing thread and before any bean is destroyed. What its listeners do not save is lost.
 *
 * @param queue the name that the properties declare for the queue, or else its bean name
 * @param leftovers interrupted work, the backlog and the dead letters, in that order. Those of a pipeline hold the
 *     input of the stage that they name, so their types vary.
 */
public record LeftoverEvent(String queue, List<Leftover<?>> leftovers) {

    /**
     * Copies the leftovers.
     *
     * @param queue the name of the queue
     * @param leftovers what is left of it
     */
    public LeftoverEvent {
        leftovers = List.copyOf(leftovers);
    }

    /**
     * Returns the elements alone, which must all be of {@code type}.
     *
     * @param <T> the type of the elements
     * @param type their class
     * @return the elements in order, as an unmodifiable list
     * @throws ClassCastException if one is of another type, as those of a pipeline may be
     */
    public <T> List<T> elements(Class<T> type) {
        return leftovers.stream().map(left -> type.cast(left.element())).toList();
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
