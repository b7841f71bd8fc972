package io.fastqueue.worker.internal.deadletter;

import java.util.Collection;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Which dead letters an operation is for.
 *
 * @param ids their ids, or null for any
 * @param errorClass the exact name of their error's class, or null for any
 */
public record DeadLetterSelection(
        @Nullable Set<Long> ids, @Nullable String errorClass) {

    public static final DeadLetterSelection ALL = new DeadLetterSelection(null, null);

    static DeadLetterSelection of(Collection<Long> ids) {
        return new DeadLetterSelection(Set.copyOf(ids), null);
    }
}
